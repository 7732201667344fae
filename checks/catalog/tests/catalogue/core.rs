//! The checks that open findings, and the plainest files and tags.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use crawlsight_catalog::checks::access::edge_parity;
use crawlsight_catalog::checks::robots::obeyed;
use crawlsight_catalog::{Traffic, Vantage, Verdict};
use crawlsight_config::Stance;
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_survey::crawl::survey::Located;

use crate::site::{Case, REGISTRY, Response, Site, page};

const OPEN: &str = "User-agent: *\nDisallow: /private\n";

fn refusing(status: u16) -> Site {
    Site::new().on(move |request| {
        request.user_agent.contains("OAI-SearchBot").then(|| Response::new(status, &[], "No"))
    })
}

fn with_head(head: &str) -> Site {
    Site::new().html("/", page(head, "<h1>Lamp</h1>"))
}

fn declaring(mut site: Site, training: Option<Stance>, search: Option<Stance>) -> Site {
    (site.policy.site_wide.training, site.policy.site_wide.search) = (training, search);
    site
}

fn once_open(robots: &str) -> Site {
    let mut site = Site::new().robots(robots);
    site.pinned = Some(Robots::parse(OPEN.as_bytes()));
    site
}

/// Runs the two checks that need a monitor, on a fetch by GPTBot and on the public robots.txt.
fn monitored(fetched: &str, public: &str) -> Site {
    let mut site = Site::new().robots(OPEN);
    let url = |path| site.root.join(path).unwrap();
    let traffic = site.in_context(&RobotsFile::from_bytes(OPEN.as_bytes()), |context| {
        let obedience = obeyed::judge(
            REGISTRY.get("GPTBot").unwrap(),
            &url(fetched),
            &[&Robots::parse(OPEN.as_bytes())],
            &context,
        );
        let public =
            Located { url: url("/robots.txt"), file: RobotsFile::from_bytes(public.as_bytes()) };
        let at_edge = edge_parity::robots_departures(&public, &context).unwrap().into_iter();
        let all = at_edge
            .map(|departure| ("edge-parity".into(), departure.judgement))
            .chain([("robots-obeyed".into(), obedience.unwrap())]);
        Traffic {
            judged: ["edge-parity".into(), "robots-obeyed".into()].into(),
            failures: all.filter(|(_, judgement)| judgement.verdict == Verdict::Fail).collect(),
        }
    });
    site.traffic = traffic;
    site
}

pub fn cases() -> Vec<Case> {
    let for_agents = |body: &'static str| {
        Site::new().on(move |request| request.is_agent().then(|| Response::html(page("", body))))
    };
    let json_ld =
        |text: &str| with_head(&format!("<script type=application/ld+json>{text}</script>"));
    let llms_txt = |text: &str| Site::new().file("/llms.txt", "text/plain", text);
    vec![
        Case("agent-access", Pass, Site::new()),
        Case("agent-access", Fail, refusing(403)),
        // A toll is a fault only against a declared policy.
        Case("agent-access", Pass, refusing(402)),
        Case("agent-access", Fail, declaring(refusing(402), None, Some(Stance::Allow))),
        Case("content-parity", Pass, Site::new()),
        Case(
            "content-parity",
            Fail,
            for_agents("<h1>Lamp</h1><p>It is the best lamp there is.</p>"),
        ),
        Case(
            "content-parity",
            Partial,
            for_agents("<h1>Lamp</h1><p>It is bright.</p><footer>Text version</footer>"),
        ),
        Case("content-without-js", Pass, Site::new()),
        Case(
            "content-without-js",
            Fail,
            for_agents("<div id=root></div><script src=/app.js></script>"),
        ),
        Case("edge-parity", Pass, monitored("/", OPEN)),
        Case("edge-parity", Fail, monitored("/", "User-agent: GPTBot\nDisallow: /\n")),
        Case("edge-parity", Unmeasured, Site::new()),
        Case("robots-obeyed", Pass, monitored("/", OPEN)),
        Case("robots-obeyed", Fail, monitored("/private", OPEN)),
        Case("robots-policy", Pass, Site::new().robots(OPEN)),
        Case("robots-policy", Fail, Site::new().robots("User-agent: *\nDisallow: /\n")),
        Case("robots-policy", Fail, declaring(Site::new().robots(OPEN), Some(Stance::Deny), None)),
        Case(
            "robots-policy",
            Partial,
            declaring(
                Site::new().robots("User-agent: GPTBot\nDisallow: /\n"),
                Some(Stance::Deny),
                None,
            ),
        ),
        // A minor agent is judged only when it is newly singled out.
        Case("robots-policy", Pass, Site::new().robots("User-agent: YouBot\nDisallow: /\n")),
        Case("robots-policy", Fail, once_open("User-agent: YouBot\nDisallow: /\n")),
        Case("robots-health", Pass, Site::new()),
        Case("robots-health", Fail, Site::new().reply("/robots.txt", 503, &[], "")),
        Case("indexable", Pass, Site::new()),
        Case("indexable", Fail, with_head("<meta name=robots content=noindex>")),
        Case("sitemap", Pass, Site::new().sitemap(["/"])),
        Case("sitemap", Fail, Site::new()),
        Case("sitemap", Unmeasured, Site::new().reply("/sitemap.xml", 403, &[], "Forbidden")),
        Case("llms-txt", Pass, llms_txt("# Shop\n\n- [Home](/)\n")),
        Case("llms-txt", Partial, llms_txt("# Shop\n")),
        Case("llms-txt", Fail, llms_txt("<!doctype html><html><p>Welcome")),
        Case("json-ld", Pass, json_ld(r#"{"@graph": [{"@type": "Product"}]}"#)),
        Case("json-ld", Fail, json_ld("{")),
        Case(
            "json-ld",
            NotApplicable,
            Site::new().file("/", "text/markdown", "# Lamp\n\nIt is bright.\n"),
        ),
        Case(
            "open-graph",
            Pass,
            with_head(
                "<meta property=og:title content=Lamp><meta property=og:description content=Bright>",
            ),
        ),
        Case("open-graph", Partial, with_head("<meta property=og:title content=Lamp>")),
        Case("open-graph", Fail, Site::new()),
    ]
}

#[test]
fn a_refusal_caps_at_an_origin_and_is_only_suspected_at_a_public_address() {
    assert_eq!(refusing(403).rubric("readiness").capped_by, ["agent-access"]);
    let mut public = refusing(403);
    public.vantage = Vantage::Public;
    assert!(
        public.check("agent-access").suspected && public.rubric("readiness").capped_by.is_empty()
    );
}

#[test]
fn an_agent_that_no_group_names_may_follow_anothers() {
    let allows = |rules: &str, token| {
        let robots = crawlsight_facts::formats::robots::Robots::parse(rules.as_bytes());
        let agent = crate::site::REGISTRY.get(token).unwrap();
        crawlsight_catalog::robots_verdict(&robots, agent, "/a").allowed
    };
    let only = |guest| format!("User-agent: {guest}\nAllow: /\n\nUser-agent: *\nDisallow: /\n");
    for (token, guest) in [
        ("Google-CloudVertexBot", "Googlebot"),
        ("GoogleOther-Image", "GoogleOther"),
        ("GoogleOther-Video", "GoogleOther"),
        ("Amzn-SearchBot", "Googlebot"),
        ("Amzn-SearchBot", "bingbot"),
    ] {
        assert!(allows(&only(guest), token), "{token}");
        assert!(!allows(&only("GPTBot"), token), "{token}");
        assert!(!allows(&format!("{}User-agent: {token}\nDisallow: /", only(guest)), token));
    }
    assert!(allows("User-agent: Googlebot\nDisallow: /", "Amzn-SearchBot"));
}
