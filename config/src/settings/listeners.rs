//! Listeners that clash with each other or with an origin.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use url::{Host, Url};

use super::{Overrides, Settings, Site, Tls};
use crate::reader::{Loaded, Section, SettingsError, Table};

/// Blames a flag where one is involved, since that is what changed last.
pub(super) fn check(settings: &Settings, top: &Table, flags: &Overrides) -> Loaded<()> {
    if let Some(listen) = settings.listen.filter(|listen| overlap(*listen, settings.admin)) {
        let problem = format!(
            "the proxy listener ({listen}) and the admin listener ({}) clash",
            settings.admin
        );
        let suggestion = "give each its own port, such as 8080 and 9464";
        return Err(match (&flags.admin, &flags.listen) {
            (Some(_), _) => SettingsError::in_flag("--admin", problem, suggestion),
            (None, Some(_)) => SettingsError::in_flag("--listen", problem, suggestion),
            (None, None) => {
                top.get("admin").unwrap_or(top.blame("listen")).error(problem, suggestion)
            }
        });
    }
    let tls = settings.tls.as_ref().and_then(|tls| tls.listen);
    for other in settings.listen.into_iter().chain([settings.admin]) {
        if let Some(tls) = tls.filter(|tls| overlap(*tls, other)) {
            let problem = format!("the TLS listener ({tls}) and the listener on {other} clash");
            return Err(top.blame("tls").error(problem, "give it its own port, such as 8443"));
        }
    }
    for other in settings.listen.into_iter().chain([settings.admin]).chain(tls) {
        if let Some(ingest) = settings.ingest.filter(|ingest| overlap(*ingest, other)) {
            let problem =
                format!("the listener for pushed logs ({ingest}) and the one on {other} clash");
            return Err(top.blame("ingest").error(problem, "give it its own port, such as 9465"));
        }
    }
    if let Some(node) = top.get("tls").filter(|_| tls.or(settings.ingest).is_none()) {
        return Err(node.table(Tls::schema())?.missing("listen"));
    }
    let listeners = [
        ("listen", settings.listen, flags.listen.is_some()),
        ("admin", Some(settings.admin), flags.admin.is_some()),
        ("tls.listen", tls, false),
        ("ingest", settings.ingest, false),
    ];
    let sites =
        top.get("site").map_or(Ok(Vec::new()), |it| it.tables(Site::schema(), usize::MAX))?;
    for (index, site) in settings.sites.iter().enumerate() {
        if let Some(table) =
            sites.get(index).filter(|_| site.ingest.is_some() && settings.ingest.is_none())
        {
            let suggestion = "add ingest = \"127.0.0.1:9465\" at the top of the file";
            return Err(table.blame("ingest").error("no listener takes pushed logs", suggestion));
        }
        let origins = &site.upstream.origins;
        for (key, address, is_flag) in listeners {
            let Some(address) = address else { continue };
            let Some(origin) = origins.iter().find(|origin| reaches(origin, address)) else {
                continue;
            };
            let origin = origin.origin().ascii_serialization();
            let problem =
                format!("the origin {origin} is crawlsight's own listener ({key} = \"{address}\")");
            let has_flag = ["listen", "admin"].contains(&key);
            let flag = if has_flag { format!("--{key} or ") } else { String::new() };
            let suggestion = format!(
                "point the origin at the site's server, or give {flag}`{key}` another port"
            );
            return Err(match sites.get(index).filter(|_| flags.origin.is_none()) {
                None => SettingsError::in_flag("--origin", problem, suggestion),
                Some(_) if is_flag => {
                    SettingsError::in_flag(&format!("--{key}"), problem, suggestion)
                }
                Some(table) => table.blame("origin").error(problem, suggestion),
            });
        }
    }
    Ok(())
}

/// A listener on every IPv6 address takes IPv4 too.
fn is_wildcard_for(listener: IpAddr, ip: IpAddr) -> bool {
    listener.is_unspecified() && (listener.is_ipv6() || ip.is_ipv4())
}

fn overlap(a: SocketAddr, b: SocketAddr) -> bool {
    let shared =
        a.ip() == b.ip() || is_wildcard_for(a.ip(), b.ip()) || is_wildcard_for(b.ip(), a.ip());
    shared && a.port() == b.port() && a.port() != 0
}

/// As far as can be told without resolving a name.
fn reaches(origin: &Url, listener: SocketAddr) -> bool {
    let (v4, v6) = (IpAddr::from(Ipv4Addr::LOCALHOST), IpAddr::from(Ipv6Addr::LOCALHOST));
    let accepts = |ip: IpAddr| {
        ip == listener.ip() || (ip.is_loopback() && is_wildcard_for(listener.ip(), ip))
    };
    origin.port_or_known_default() == Some(listener.port())
        && match origin.host() {
            Some(Host::Domain(name)) => {
                name.trim_end_matches('.') == "localhost" && (accepts(v4) || accepts(v6))
            }
            Some(Host::Ipv4(ip)) => accepts(if ip.is_unspecified() { v4 } else { ip.into() }),
            Some(Host::Ipv6(ip)) => {
                accepts(if ip.is_unspecified() { v6 } else { ip.to_canonical() })
            }
            None => false,
        }
}
