//! What `serve` says at its start: what it watches, what it cannot tell yet, and what would help.

use crawlsight_config::{LogSource, Settings, Site};
use humantime::format_duration;

const NAMED_AT_MOST: usize = 3;

/// Something that crawlsight cannot tell with the settings as they are.
struct BlindSpot {
    is_of: fn(&Settings, &Site) -> bool,
    what: &'static str,
    remedy: &'static str,
}

/// The one that costs the most comes first.
const BLIND_SPOTS: [BlindSpot; 8] = [
    BlindSpot {
        is_of: |settings, site| !is_proxied(settings, site) && site.log_layouts().next().is_none(),
        what: "cannot see real crawlers' requests, since it has neither a proxy listener nor a log",
        remedy: "add a [[site.log]] with the `path` of your access log",
    },
    BlindSpot {
        is_of: |settings, site| lacks_proxies(settings, site) && is_on_loopback(settings),
        what: "cannot verify crawlers by address, since every request will come from this machine",
        remedy: "set trusted_proxies = [\"127.0.0.1\", \"::1\"], and have the server in front send X-Forwarded-For",
    },
    BlindSpot {
        is_of: |settings, site| {
            let is_local = settings.trusted_proxies.iter().all(|it| it.addr().is_loopback());
            let reads_the_chain =
                !settings.trusted_proxies.is_empty() && settings.client_address_header.is_none();
            is_proxied(settings, site) && site.public_url.is_some() && reads_the_chain && is_local
        },
        what: "may not be able to verify crawlers by address behind a CDN, since it trusts only this machine",
        remedy: "add your CDN's address ranges to `trusted_proxies`, unless a server on this machine passes on only the visitor's address",
    },
    BlindSpot {
        is_of: |settings, _| settings.offline && settings.identity.ranges.is_empty(),
        what: "cannot download the crawlers' address lists while offline, so most blocks will stay suspected",
        remedy: "name files of crawlers' addresses under [identity.ranges], or turn `offline` off",
    },
    BlindSpot {
        is_of: |settings, _| settings.offline && !settings.identity.ranges.is_empty(),
        what: "knows the addresses of only the crawlers under [identity.ranges] while offline",
        remedy: "name a file for each crawler that matters to you under [identity.ranges], or turn `offline` off",
    },
    BlindSpot {
        is_of: |_, site| {
            site.first_host().is_none() && site.origin_host.is_none() && site.public_url.is_none()
        },
        what: "does not know the site's host name, and will guess it",
        remedy: "set `hosts` under [[site]] to the names that visitors use",
    },
    BlindSpot {
        is_of: |settings, site| lacks_proxies(settings, site) && !is_on_loopback(settings),
        what: "cannot verify crawlers by address if a CDN or a load balancer stands in front",
        remedy: "if a CDN or a load balancer stands in front, list its addresses in `trusted_proxies`",
    },
    BlindSpot {
        is_of: |_, site| {
            let followed = site.logs.iter().map(|log| log.written_by);
            let mut writers = followed.chain(site.ingest.iter().map(|it| it.written_by));
            site.has_origin() && !site.edge.probe && !writers.any(|it| it == LogSource::Edge)
        },
        what: "cannot see requests that a CDN blocks before they reach the site",
        remedy: "if you use a CDN, have its log pushed to [site.ingest], or set `public_url` and [site.edge]",
    },
];

pub fn of_site(settings: &Settings, site: &Site) -> String {
    let grades = match settings.grade.every {
        Some(every) => format!("and grade the site every {}", format_duration(every)),
        None => "and run no scheduled grades".to_owned(),
    };
    format!(
        "will check robots.txt, the key pages ({}) and a sample of the sitemap every {}, {grades}",
        first_few(&site.key_paths),
        format_duration(settings.audit.watch_every)
    )
}

/// A line for each blind spot, and one for the setting that would help most.
pub fn advice(settings: &Settings) -> Vec<String> {
    let (mut lines, mut remedy) = (Vec::new(), None);
    for spot in &BLIND_SPOTS {
        let sites = settings.sites.iter().filter(|site| (spot.is_of)(settings, site));
        let names: Vec<_> = sites.map(|site| site.name.clone()).collect();
        if names.is_empty() {
            continue;
        }
        remedy = remedy.or(Some(spot.remedy));
        lines.push(match names.len() == settings.sites.len() {
            true => spot.what.to_owned(),
            false => format!("for {}: {}", first_few(&names), spot.what),
        });
    }
    let alerts = "add a [[webhook]] to be told of findings, unless Prometheus alerts you (`crawlsight monitoring write DIR`)";
    let remedy = remedy.or(settings.webhooks.is_empty().then_some(alerts));
    lines.extend(remedy.map(|remedy| format!("the setting that would help most: {remedy}")));
    lines
}

fn listeners(settings: &Settings) -> impl Iterator<Item = std::net::SocketAddr> {
    settings.listen.into_iter().chain(settings.tls.as_ref().and_then(|tls| tls.listen))
}

fn is_proxied(settings: &Settings, site: &Site) -> bool {
    site.has_origin() && listeners(settings).next().is_some()
}

fn is_on_loopback(settings: &Settings) -> bool {
    listeners(settings).all(|address| address.ip().is_loopback())
}

fn lacks_proxies(settings: &Settings, site: &Site) -> bool {
    is_proxied(settings, site) && settings.trusted_proxies.is_empty()
}

fn first_few(names: &[String]) -> String {
    let (shown, rest) = names.split_at(names.len().min(NAMED_AT_MOST));
    match rest.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(top: &str, site: &str) -> Settings {
        let text = format!("{top}\n[[site]]\norigin = 'http://127.0.0.1:3000'\n{site}");
        Settings::parse(&text, "a.toml".as_ref(), &Default::default()).unwrap()
    }

    #[test]
    fn the_costliest_blind_spot_chooses_the_advice() {
        let (trusting, named) = ("trusted_proxies = ['::1']", "hosts = ['a.example']");
        let edge_log = format!("{named}\nlog = [{{ path = 'a.log', written_by = 'edge' }}]");
        for (top, site, blind_spots, key) in [
            ("listen = 'none'", "", 3, "[[site.log]]"),
            ("", "", 3, "set trusted_proxies"),
            ("listen = '0.0.0.0:80'", named, 2, "in `trusted_proxies`"),
            ("listen = 'none'\noffline = true", &edge_log, 1, "[identity.ranges]"),
            (trusting, "public_url = 'https://a.example'", 2, "your CDN's address ranges"),
            (trusting, "", 2, "`hosts`"),
            (trusting, named, 1, "[site.ingest]"),
            (trusting, &edge_log, 0, "[[webhook]]"),
        ] {
            let lines = advice(&settings(top, site));
            assert_eq!(lines.len(), blind_spots + 1, "{lines:?}");
            assert!(lines[blind_spots].contains(key), "{lines:?}");
        }
        let complete = format!("{edge_log}\n[[webhook]]\nurl = 'https://hooks.example/'");
        assert_eq!(advice(&settings(trusting, &complete)), [""; 0]);
    }

    #[test]
    fn the_watch_is_told_as_it_is_set() {
        let settings = settings("grade.every = 'never'", "key_paths = ['/', '/a', '/b', '/c']");
        assert_eq!(
            of_site(&settings, &settings.sites[0]),
            "will check robots.txt, the key pages (/, /a, /b and 1 more) and a sample of the sitemap every 1m, and run no scheduled grades"
        );
    }
}
