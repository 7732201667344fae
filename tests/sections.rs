//! Faults away from the key pages, on a site of 1,000 listed pages that no crawler visits.

use axum::response::Response;

use crate::harness::{
    Finding, GPTBOT, Origin, Proxy, Seen, Setup, article, eventually, html, page, poll, reply,
    sitemap,
};
use crate::incidents::{SHELL, refuse_ai};

type Release = fn(&Seen) -> Option<Response>;

const SECTIONS: [&str; 10] =
    ["docs", "blog", "cartridges", "news", "help", "guides", "shop", "jobs", "press", "events"];
/// The default budget's fetches in a round, at a hundred times the default pace.
const AUDIT: &str = "fetches_per_second = 200\nwatch_every = \"600ms\"";

fn listed() -> impl Iterator<Item = String> {
    SECTIONS.iter().flat_map(|section| (0..100).map(move |nth| format!("/{section}/{nth}")))
}

fn with_canonical(host: &str, seen: &Seen) -> Response {
    html(page(
        &format!("<link rel=canonical href='https://{host}{}'>", seen.path),
        &article("$49.00"),
    ))
}

fn healthy(seen: &Seen) -> Option<Response> {
    let mut parts = seen.path.split('/').skip(1);
    let is_in_a_section = parts.next().is_some_and(|it| SECTIONS.contains(&it))
        && parts.next().is_some_and(|it| it.parse::<u8>().is_ok());
    match &*seen.path {
        "/sitemap.xml" => Some(sitemap(listed())),
        path => (path == "/" || is_in_a_section).then(|| with_canonical("shop.example", seen)),
    }
}

fn is_docs(seen: &Seen) -> bool {
    seen.path.starts_with("/docs/")
}

fn robots(seen: &Seen, line: &str) -> Option<Response> {
    (seen.path == "/robots.txt")
        .then(|| reply(200, &[], format!("User-agent: *\nDisallow: /private\n{line}\n")))
}

fn noindex() -> Response {
    html(page("<meta name=robots content=noindex>", &article("$49.00")))
}

fn without_docs(seen: &Seen) -> Option<Response> {
    (seen.path == "/sitemap.xml").then(|| sitemap(listed().filter(|it| !it.starts_with("/docs/"))))
}

struct Site {
    origin: Origin,
    proxy: Proxy,
}

impl Site {
    async fn start() -> Self {
        Self::start_as(|_| None).await
    }

    async fn start_as(release: Release) -> Self {
        let origin = Origin::with(move |seen| release(seen).or_else(|| healthy(seen))).await;
        let proxy =
            Proxy::start(&origin.url(), Setup { audit: AUDIT.into(), ..Setup::default() }).await;
        let site = Self { origin, proxy };
        site.passes(1).await;
        site
    }

    fn deploy(&self, release: impl Fn(&Seen) -> Option<Response> + Send + Sync + 'static) {
        self.origin.deploy(move |seen| release(seen).or_else(|| healthy(seen)));
    }

    /// Waits until the watch has gone through the sections so many more times.
    async fn passes(&self, more: usize) {
        let is_a_visit = |seen: &Seen| seen.path.starts_with("/events/") && !seen.is_from("csight");
        let goal = self.origin.count(is_a_visit) + more + 1;
        eventually("the sections are watched", async || self.origin.count(is_a_visit) >= goal)
            .await;
    }

    /// What a release opens under `prefix`. It must close again after a rollback.
    async fn finds(&self, check: &str, prefix: &str, release: Release) -> Finding {
        self.deploy(release);
        let is_it = |it: &Finding| it.check == check && it.path.starts_with(prefix);
        let found = poll(async || self.proxy.findings().await.into_iter().find(is_it)).await;
        let found =
            found.unwrap_or_else(|| panic!("no {check} at {prefix}:\n{}", self.proxy.log()));
        let all = self.proxy.findings().await;
        assert!(all.iter().all(is_it), "{all:#?}");
        self.deploy(|_| None);
        self.proxy.all_closed().await;
        found
    }

    async fn assert_quiet(&self) {
        self.passes(3).await;
        assert!(!self.proxy.log().contains("finding opened"), "{}", self.proxy.log());
    }
}

#[tokio::test]
async fn robots_txt_that_closes_listed_pages_names_the_line_and_the_count() {
    let site = Site::start().await;
    let releases: [(&str, &str, Release); 2] = [
        ("/docs/", "Disallow: /docs/", |seen| robots(seen, "Disallow: /docs/")),
        ("/cartridges/", "Disallow: /cart", |seen| robots(seen, "Disallow: /cart")),
    ];
    for (prefix, line, release) in releases {
        let finding = site.finds("robots-policy", prefix, release).await;
        assert!(finding.reason.contains("closes 100 of 1001 listed pages"), "{finding:?}");
        assert_eq!(
            (&finding.evidence[0]["line"], &finding.evidence[0]["rule"]),
            (&3.into(), &line.into())
        );
    }
}

#[tokio::test]
async fn a_section_that_goes_bad_for_everyone_is_one_confirmed_finding() {
    let site = Site::start().await;
    let releases: [(&str, Release); 6] = [
        ("indexable", |seen| is_docs(seen).then(noindex)),
        ("content-without-js", |seen| is_docs(seen).then(|| html(SHELL))),
        ("page-status", |seen| is_docs(seen).then(|| reply(404, &[], "Not found"))),
        ("page-status", |seen| is_docs(seen).then(|| reply(500, &[], "Broken"))),
        ("page-status", |seen| is_docs(seen).then(|| reply(302, &[("location", &seen.path)], ""))),
        ("canonical-link", |seen| {
            is_docs(seen).then(|| with_canonical("staging.shop.example", seen))
        }),
    ];
    for (nth, (check, release)) in releases.into_iter().enumerate() {
        let finding = site.finds(check, "/docs/", release).await;
        assert_eq!((&*finding.agent, &*finding.confidence), ("all", "confirmed"), "{finding:?}");
        assert_eq!(
            site.proxy.log().matches("finding opened").count(),
            nth + 1,
            "{}",
            site.proxy.log()
        );
    }
}

#[tokio::test]
async fn a_finding_gives_its_scope_and_its_share_and_what_was_good_outlasts_a_restart() {
    let mut site = Site::start().await;
    site.passes(2).await;
    site.proxy.kill();
    site.deploy(|seen| is_docs(seen).then(noindex));
    site.proxy.restart().await;
    site.proxy.finding("indexable", "all", "confirmed").await;
    let finding = &site.proxy.api("findings").await[0];
    assert_eq!((&finding["scope"], &finding["pages"]), (&"/docs/*".into(), &100.into()));
    let share = site.proxy.metric("findings_pages_ratio", &["check=indexable"]).await;
    assert_eq!(share, 100.0 / 1001.0);
}

#[tokio::test]
async fn canonicals_and_a_sitemap_that_move_to_a_staging_host_together_are_found() {
    let site = Site::start().await;
    site.deploy(|seen| match &*seen.path {
        "/sitemap.xml" => {
            let urls: String = listed()
                .map(|it| format!("<url><loc>https://staging.example{it}</loc></url>"))
                .collect();
            Some(reply(
                200,
                &[("content-type", "application/xml")],
                format!("<urlset>{urls}</urlset>"),
            ))
        }
        _ => healthy(seen).map(|_| with_canonical("staging.example", seen)),
    });
    let finding = site.proxy.finding("canonical-link", "all", "confirmed").await;
    assert!(finding.reason.contains("staging.example"), "{finding:?}");
    site.proxy.reaches("findings_pages_ratio", &["check=canonical-link"], 1.0).await;
}

#[tokio::test]
async fn a_section_or_a_file_that_refuses_agents_is_suspected_with_no_crawler() {
    let site = Site::start().await;
    let releases: [(&str, Release); 5] = [
        ("/blog/", |seen| {
            (seen.path.starts_with("/blog/") && seen.is_from("Googlebot"))
                .then(|| reply(403, &[], "No"))
        }),
        ("/docs/", |seen| refuse_ai(seen).filter(|_| is_docs(seen))),
        ("/blog/", |seen| {
            refuse_ai(seen).filter(|_| seen.path.starts_with("/blog/") && seen.is_from("GPTBot"))
        }),
        ("/sitemap.xml", |seen| refuse_ai(seen).filter(|_| seen.path == "/sitemap.xml")),
        ("/llms.txt", |seen| refuse_ai(seen).filter(|_| seen.path == "/llms.txt")),
    ];
    for (prefix, release) in releases {
        assert_eq!(site.finds("agent-access", prefix, release).await.confidence, "suspected");
    }
}

#[tokio::test]
async fn a_crawler_that_is_refused_llms_txt_confirms_it() {
    let site = Site::start().await;
    site.deploy(|seen| refuse_ai(seen).filter(|_| seen.path == "/llms.txt"));
    site.proxy.visit(GPTBOT, "/llms.txt").await;
    assert_eq!(site.proxy.finding("agent-access", "GPTBot", "confirmed").await.path, "/llms.txt");
}

#[tokio::test]
async fn flat_pages_are_a_section_by_their_sitemap() {
    fn flat(seen: &Seen) -> Option<Response> {
        match &*seen.path {
            "/sitemap.xml" => {
                let files = ["all", "posts"]
                    .map(|it| format!("<sitemap><loc>/{it}.xml</loc></sitemap>"))
                    .concat();
                Some(reply(
                    200,
                    &[("content-type", "application/xml")],
                    format!("<sitemapindex>{files}</sitemapindex>"),
                ))
            }
            "/all.xml" => {
                Some(sitemap(listed().chain((0..200).map(|nth| format!("/page-{nth}/")))))
            }
            "/posts.xml" => Some(sitemap((0..70).map(|nth| format!("/post-{nth}/")))),
            path => path.contains('-').then(|| with_canonical("shop.example", seen)),
        }
    }
    let site = Site::start_as(flat).await;
    site.passes(1).await;
    site.deploy(|seen| seen.path.starts_with("/post-").then(noindex).or_else(|| flat(seen)));
    let finding = site.proxy.finding("indexable", "all", "confirmed").await;
    assert!(finding.reason.contains("/* in /posts.xml has 70 listed pages"), "{finding:?}");
}

#[tokio::test]
async fn a_crawlers_own_replies_find_one_page_that_gains_noindex() {
    let site = Site::start().await;
    site.proxy.visit(GPTBOT, "/docs/7").await;
    site.passes(2).await;
    site.deploy(|seen| (seen.path == "/docs/7").then(noindex));
    site.proxy.visit(GPTBOT, "/docs/7").await;
    assert_eq!(site.proxy.finding("indexable", "all", "confirmed").await.path, "/docs/7");
    assert_eq!(site.proxy.api("findings").await[0]["pages"], 1);
}

#[tokio::test]
async fn an_old_contradiction_is_a_finding_only_if_it_is_large() {
    Site::start_as(|seen| is_docs(seen).then(noindex).or_else(|| robots(seen, "Disallow: /blog/")))
        .await
        .assert_quiet()
        .await;
    let site = Site::start_as(|seen| robots(seen, "Disallow: /*s/")).await;
    site.proxy.finding("robots-policy", "OAI-SearchBot", "confirmed").await;
}

#[tokio::test]
async fn what_an_owner_does_on_purpose_is_quiet() {
    let releases: [Release; 7] = [
        |seen| {
            robots(seen, "Disallow: /drafts/")
                .or_else(|| seen.path.starts_with("/drafts/").then(noindex))
        },
        |seen| {
            is_docs(seen)
                .then(|| reply(301, &[("location", &seen.path.replace("docs", "help"))], ""))
        },
        |seen| without_docs(seen).or_else(|| is_docs(seen).then(|| reply(410, &[], "Gone"))),
        |seen| {
            without_docs(seen)
                .or_else(|| is_docs(seen).then(noindex))
                .or_else(|| robots(seen, "Disallow: /docs/"))
        },
        |seen| (seen.path == "/docs/7").then(|| reply(404, &[], "Not found")),
        |seen| {
            (is_docs(seen) && seen.is_ai())
                .then(|| reply(402, &[("crawler-price", "USD 0.01")], ""))
        },
        |seen| (is_docs(seen) && !seen.is_from("csight") && !seen.is_ai()).then(|| html(SHELL)),
    ];
    for release in releases {
        let site = Site::start().await;
        site.proxy.visit(GPTBOT, "/docs/7").await;
        site.deploy(release);
        for path in ["/docs/7", "/drafts/1", "/docs/made-up", "/docs/also-made-up"] {
            site.proxy.visit(GPTBOT, path).await;
        }
        site.assert_quiet().await;
    }
}

#[tokio::test]
async fn a_site_that_has_always_refused_a_false_googlebot_is_quiet() {
    let refuses: Release = |seen| {
        (seen.is_from("Googlebot") && !seen.path.contains('.')).then(|| reply(403, &[], "No"))
    };
    let site = Site::start_as(refuses).await;
    site.passes(4).await;
    site.assert_quiet().await;
    assert!(site.origin.count(|seen| refuses(seen).is_some()) > 0);
}

#[tokio::test]
async fn a_listed_page_that_only_agents_still_get_is_a_difference() {
    let site = Site::start().await;
    site.deploy(|seen| {
        (seen.path == "/docs/7" && !seen.is_ai()).then(|| reply(404, &[], "Not found"))
    });
    site.proxy.visit(GPTBOT, "/docs/7").await;
    assert_eq!(site.proxy.finding("content-parity", "GPTBot", "confirmed").await.path, "/docs/7");
}

#[tokio::test]
async fn links_to_other_sites_and_a_file_that_is_never_served_raise_no_alarm() {
    let site = Site::start_as(|seen| {
        let links: String =
            (0..900).map(|nth| format!("- [A](https://other.example/org/{nth})\n")).collect();
        (seen.path == "/llms.txt").then(|| reply(200, &[], format!("# Shop\n\n## Code\n\n{links}")))
    });
    let site = site.await;
    site.assert_quiet().await;
    assert_eq!(site.origin.count(|seen| seen.path.starts_with("/org/")), 0);

    let denied: Release = |seen| (seen.path == "/llms.txt").then(|| reply(403, &[], "Denied"));
    let site = Site::start_as(denied).await;
    site.deploy(move |seen| {
        denied(seen)
            .or_else(|| without_docs(seen))
            .or_else(|| is_docs(seen).then(|| reply(404, &[], "Gone")))
    });
    site.assert_quiet().await;
}

#[tokio::test]
async fn pages_that_crawlers_point_to_count_as_themselves_until_the_fault_spreads() {
    const PATHS: [&str; 3] = ["/docs/7", "/docs/8", "/docs/9"];
    let site = Site::start().await;
    let crawl = async || {
        for path in PATHS {
            site.proxy.visit(GPTBOT, path).await;
        }
        site.passes(2).await;
    };
    let pages =
        async || site.proxy.api("findings").await.first().and_then(|it| it["pages"].as_u64());
    crawl().await;
    site.deploy(|seen| PATHS.contains(&&*seen.path).then(noindex));
    crawl().await;
    site.proxy.finding("indexable", "all", "confirmed").await;
    assert!(pages().await < Some(30), "{:?}", pages().await);
    site.deploy(|seen| is_docs(seen).then(noindex));
    eventually("the whole section counts", async || pages().await == Some(100)).await;
}

#[tokio::test]
async fn a_restart_of_one_sections_server_is_quiet() {
    let site = Site::start().await;
    let errors = || site.origin.count(is_docs);
    let before = errors();
    site.deploy(|seen| is_docs(seen).then(|| reply(502, &[], "Bad Gateway")));
    eventually("the errors are seen", async || errors() >= before + 9).await;
    site.deploy(|_| None);
    site.assert_quiet().await;
}

#[tokio::test]
async fn a_round_fits_the_budget_and_asks_as_every_agent_in_two() {
    let site = Site::start().await;
    let before = site.origin.seen().len();
    site.passes(4).await;
    let seen = site.origin.seen().split_off(before);
    let rounds = seen.iter().filter(|it| it.path == "/robots.txt" && !it.is_from("csight")).count();
    assert!(seen.len() <= 120 * (rounds + 1), "{} fetches in {rounds} rounds", seen.len());

    let in_docs: Vec<_> =
        seen.iter().filter(|it| is_docs(it)).skip_while(|it| it.is_from("csight")).collect();
    let turns: Vec<_> =
        in_docs.split(|it| !it.is_from("csight")).skip(1).take(2).flatten().collect();
    for agent in crawlsight_config::Registry::built_in().agents().iter().filter(|it| it.probe) {
        let name = agent.user_agent.as_deref().unwrap();
        assert!(turns.iter().any(|it| it.is_from(name)), "{} was not asked as", agent.token);
    }
}

#[tokio::test]
async fn a_budget_that_cannot_cover_the_watch_is_said_so() {
    let origin = Origin::healthy().await;
    let site = |nth| {
        format!(
            "[[site]]\nname = 's{nth}'\nhosts = ['s{nth}.example']\norigin = '{}'\n",
            origin.url()
        )
    };
    let other = Origin::healthy().await;
    let apart = format!(
        "[[site]]\nname = 'apart'\nhosts = ['apart.example']\norigin = '{}'\n",
        other.url()
    );
    let rest = (0..9).map(site).collect::<String>() + &apart;
    let setup = Setup {
        audit: String::new(),
        site: "hosts = ['shop.example']".into(),
        rest,
        ..Setup::default()
    };
    let proxy = Proxy::start(&origin.url(), setup).await;
    assert_eq!(
        proxy.log().matches("cannot cover the watch of its 10 site(s)").count(),
        1,
        "{}",
        proxy.log()
    );
    assert!(proxy.metric("watch_budget_ratio", &["site=shop"]).await > 1.0);
    assert!(proxy.metric("watch_budget_ratio", &["site=apart"]).await < 1.0);
    let checked =
        crate::harness::run(&["config", "check", proxy.file("settings.toml").to_str().unwrap()])
            .await;
    assert!(checked.stderr.contains("cannot cover the watch"), "{}", checked.stderr);
}

#[tokio::test]
async fn a_rule_against_false_googlebots_that_spares_the_home_page_opens_nothing() {
    let site = Site::start_as(|seen| {
        (seen.is_from("Googlebot") && seen.path != "/").then(|| reply(403, &[], "No"))
    });
    let site = site.await;
    site.passes(8).await;
    assert!(site.origin.count(|it| it.is_from("Googlebot") && it.path != "/") > 0);
    site.assert_quiet().await;
}

#[tokio::test]
async fn a_section_that_was_just_sampled_for_one_fault_is_sampled_again_for_the_next() {
    let site = Site::start().await;
    site.finds("indexable", "/docs/", |seen| is_docs(seen).then(noindex)).await;
    let visits =
        || site.origin.count(|seen| seen.path.starts_with("/events/") && !seen.is_from("csight"));
    site.deploy(|seen| is_docs(seen).then(|| html(SHELL.to_owned())));
    let before = visits();
    site.proxy.finding("content-without-js", "all", "confirmed").await;
    assert!(visits() - before < 10, "it took {} rounds", visits() - before);
}
