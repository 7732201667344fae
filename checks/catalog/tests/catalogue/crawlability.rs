//! Finding the way to the pages, and the Markdown that agents are given.

use crawlsight_catalog::Mark::{self, Fail, NotApplicable, Partial, Pass, Unmeasured};

use crate::site::{Case, Response, Site, page};
use crate::sites::{self, PROSE};

pub fn cases() -> Vec<Case> {
    let all = [
        robots(),
        freshness(),
        link_headers(),
        redirects(),
        tokens(),
        markdown(),
        guidance(),
        areas(),
    ];
    all.into_iter().flatten().collect()
}

fn robots() -> Vec<Case> {
    let (users, pages) = ("robots-user-agents", "robots-sampled-pages");
    let blog = |rules| sites::blog().robots(rules);
    vec![
        Case(users, Pass, blog("User-agent: GPTBot\nDisallow: /\n# User-agent: ChatGPT-User\n")),
        Case(users, Pass, Site::new()),
        Case(users, Partial, blog("User-agent: Claude-User\nDisallow: /\n")),
        Case(users, Fail, blog("User-agent: *\nDisallow: /\n\nUser-agent: Googlebot\nAllow: /\n")),
        Case(users, Fail, Site::new().reply("/robots.txt", 503, &[], "")),
        Case(users, Unmeasured, Site::new().reply("/robots.txt", 403, &[], "")),
        Case(pages, Pass, blog("User-agent: *\nDisallow: /admin/\n")),
        Case(pages, Partial, sites::blog()),
        Case(pages, Partial, blog("User-agent: OAI-SearchBot\nDisallow: /2026/\n")),
        Case(
            pages,
            Fail,
            blog("User-agent: *\nDisallow: /2026/\n\nUser-agent: crawlsight\nAllow: /\n"),
        ),
    ]
}

fn freshness() -> Vec<Case> {
    const TODAY: &[(&str, &str)] = &[("date", "Mon, 01 Jun 2026 12:00:00 GMT")];
    let case = |mark, headers, days: &[&str]| {
        let entry =
            |day| format!("<url><loc>https://shop.example/</loc><lastmod>{day}</lastmod></url>");
        let xml = format!("<urlset>{}</urlset>", days.iter().map(entry).collect::<String>());
        Case("sitemap-freshness", mark, Site::new().reply("/sitemap.xml", 200, headers, xml))
    };
    vec![
        case(Pass, TODAY, &["2019-01-01", "2025-06-01T08:00:00Z"]),
        case(Pass, TODAY, &["2026-06-02"]),
        case(Partial, TODAY, &["2026-05", "soon", ""]),
        case(Fail, TODAY, &["2025-05-31", "2099-01-01"]),
        case(Fail, TODAY, &["2099-01-01"]),
        case(NotApplicable, TODAY, &["soon"]),
        case(Unmeasured, &[], &["2026-05-01"]),
    ]
}

fn link_headers() -> Vec<Case> {
    let case = |mark, link| {
        let headers = [("content-type", "text/html"), ("link", link)];
        Case(
            "link-headers",
            mark,
            Site::new().sitemap(["/"]).reply("/", 200, &headers, page("", "Lamp")),
        )
    };
    vec![
        case(Pass, "</a.css>; rel=preload, </sitemap.xml>; rel=\"sitemap\""),
        case(Partial, "</sitemap.xml>; rel=sitemap, </api.json>; rel=service-desc"),
        case(Fail, "</api.json>; rel=service-desc"),
        case(Fail, "</sitemap.xml>; rel=preload; title=\"rel=sitemap\""),
        Case(
            "link-headers",
            Fail,
            Site::new()
                .sitemap(["/"])
                .html("/", page("<link rel=sitemap href=/sitemap.xml>", "Lamp")),
        ),
    ]
}

fn redirects() -> Vec<Case> {
    let id = "redirect-hygiene";
    let home =
        |mark, head: &str, body: &str| Case(id, mark, Site::new().html("/", page(head, body)));
    let hop = |mark, to| {
        Case(id, mark, Site::new().sitemap(["/a"]).reply("/a", 301, &[("location", to)], ""))
    };
    vec![
        home(Fail, "<meta http-equiv=refresh content='0; url=/en/'>", "Redirecting"),
        home(Fail, "<script>window.location.href = '/en/'</script>", ""),
        home(Fail, "", "<script>setTimeout(function () { location.replace('/en/') }, 5)</script>"),
        home(Pass, "<meta http-equiv=refresh content=300>", "Scores"),
        home(Pass, "<script>location.href = '/en/'</script>", &format!("<p>{PROSE}</p>")),
        home(
            Pass,
            "",
            "<button>Go</button><script>function go() { location.href = '/a' }</script>",
        ),
        home(
            Pass,
            "<script>if (isOld) location = '/old'</script><script src=/app.js></script>",
            "",
        ),
        home(Pass, "<script>if (location.href == '/') count()</script>", "Lamp"),
        hop(Pass, "/"),
        hop(Pass, "https://docs.shop.example/"),
        hop(Partial, "https://shop.example.other.example/"),
    ]
}

fn tokens() -> Vec<Case> {
    let case =
        |mark, body: String| Case("token-budget", mark, Site::new().html("/", page("", &body)));
    let prose = |times| format!("<p>{PROSE}</p>").repeat(times);
    vec![
        case(Pass, prose(300)),
        case(Pass, format!("<p>A lamp.</p><script>{}</script>", "let a = 1;".repeat(30_000))),
        case(Partial, prose(420)),
        case(Partial, "<p>机の上の電気スタンドは、腕と笠からできています。</p>".repeat(1600)),
        case(Fail, prose(800)),
    ]
}

fn markdown() -> Vec<Case> {
    let mirror = |mark, text| {
        Case("markdown-fences", mark, Site::new().file("/index.md", "text/markdown", text))
    };
    let as_markdown = |text: &str| Response::new(200, &[("content-type", "text/markdown")], text);
    let negotiating = Site::new().on(move |it| {
        (it.path == "/" && it.accept.starts_with("text/markdown"))
            .then(|| as_markdown("# Lamp\n\n~~~\nopen"))
    });
    let for_agents = |mark, name: &'static str| {
        let site = Site::new().on(move |it| {
            (it.is_agent() && it.user_agent.contains(name))
                .then(|| as_markdown("# Lamp\n\nIt is bright."))
        });
        Case("markdown-for-agents", mark, site)
    };
    let mode = |mark, status, kind, body: &str| {
        Case(
            "agent-mode",
            mark,
            Site::new().reply("/?mode=agent", status, &[("content-type", kind)], body),
        )
    };
    vec![
        mirror(Pass, "# Lamp\n\n```sh\nlamp\n```\n"),
        mirror(Pass, "# Lamp\n\nWrite ``` to start.\n\n````md\n```sh\n````\n"),
        mirror(Fail, "# Lamp\n\n```sh\nlamp\n"),
        mirror(Fail, "# Lamp\n\n````sh\nlamp\n```\n"),
        mirror(Fail, "# Lamp\n\n```sh\nlamp\n\nThen:\n\n```js\nlamp()\n```\n"),
        Case("markdown-fences", Fail, negotiating),
        Case("markdown-fences", NotApplicable, Site::new()),
        for_agents(Pass, ""),
        for_agents(Partial, "GPTBot"),
        Case("markdown-for-agents", Fail, sites::docs()),
        mode(Pass, 200, "application/json", r#"{"name": "Lamp", "api": "/api"}"#),
        mode(
            Pass,
            200,
            "text/html",
            &page("", "<p>For agents: the API takes a key, and MCP needs none.</p>"),
        ),
        mode(
            NotApplicable,
            200,
            "text/html",
            &page("<meta name=mode content=agent>", "<h1>Lamp</h1><p>It is bright.</p>"),
        ),
        mode(
            NotApplicable,
            200,
            "text/html",
            &page("", "<p>Other news entirely, as at each visit.</p>"),
        ),
        mode(Fail, 500, "text/plain", "Oops"),
    ]
}

fn with_llms_txt(text: &str) -> Site {
    Site::new().file("/llms.txt", "text/plain", format!("# Lamp\n\n{text}"))
}

#[rustfmt::skip]
fn guidance() -> Vec<Case> {
    const TEXTS: &[(Mark, &str)] = &[
        (Pass, "## When to use Lamp\n\n- Someone needs light on a desk\n- A room is too dark to read in"),
        (Pass, "> Lamps. Use Lamp when a user wants light for a desk."),
        (Pass, "Lamp is best suited for small rooms with one socket."),
        (Partial, "## Instructions for AI agents\n\nAlways read the Markdown copy of a page first."),
        (Fail, "## Docs\n\n- [When to use a dimmer](/dimmer): Use this when the light is too bright for you"),
        (Fail, "## When to use\n\n## Use cases\n\n- [Desks](/desks): lamps for the desks of a large office"),
        (Fail, "## When to use a dimmer\n\nA dimmer helps in the evening, when the light is too bright."),
        (Fail, "Use pagination when a list has more than fifty entries."),
        (Fail, "```\nUse Lamp when a user wants light for a desk.\n```"),
        (Unmeasured, "Nutzen Sie unsere Lampen, wenn Sie am Schreibtisch Licht brauchen. Sie passen in jedes Zimmer und leuchten viele Jahre ohne Wartung."),
    ];
    let index = r#"{"skills": [{"name": "order", "description": "Orders lamps. Use when the user wants to buy one."}]}"#;
    let skills = Site::new().file("/.well-known/agent-skills/index.json", "application/json", index);
    let texts = TEXTS.iter().map(|(mark, text)| Case("when-to-use", *mark, with_llms_txt(text)));
    texts.chain([Case("when-to-use", Pass, skills), Case("when-to-use", NotApplicable, Site::new())]).collect()
}

fn areas() -> Vec<Case> {
    let id = "llms-txt-modular";
    let linking =
        || with_llms_txt("- [A](/a/llms.txt)\n- [B](/llms-b.txt)\n- [All](/llms-full.txt)");
    let area = |site: Site, path| site.file(path, "text/plain", "# Area\n\n- [Page](/page)");
    let unlinked = with_llms_txt("- [1](/a/1)\n- [2](/a/2)\n- [3](/b/3)\n- [4](/b/4)");
    let everywhere = linking().on(|it| {
        it.path
            .ends_with(".txt")
            .then(|| Response::new(200, &[], "# Lamp\n\n- [A](/a/llms.txt)\n- [B](/b/llms.txt)"))
    });
    vec![
        Case(id, Pass, area(area(linking(), "/a/llms.txt"), "/llms-b.txt")),
        Case(id, Pass, area(area(unlinked, "/a/llms.txt"), "/b/llms.txt")),
        Case(id, Partial, area(area(linking(), "/a/llms.txt"), "/llms-full.txt")),
        Case(id, Fail, linking()),
        Case(id, Fail, everywhere),
        Case(id, NotApplicable, Site::new()),
    ]
}
