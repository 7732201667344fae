//! Fixtures for how pages are served, what their HTML holds, and their Markdown copies.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};

use crate::site::{Case, Response, Site, page};
use crate::sites::{BLOG_PAGES, PROSE, blog, docs, empty_shell};

pub fn cases() -> Vec<Case> {
    [delivery(), metadata(), readability(), mirrors()].into_iter().flatten().collect()
}

fn head(markup: &str) -> Site {
    Site::new().html("/", page(markup, "<h1>Lamp</h1>"))
}

fn body(markup: &str) -> Site {
    Site::new().html("/", page("", markup))
}

fn with_header(name: &str, value: &str) -> Site {
    Site::new().reply("/", 200, &[("content-type", "text/html"), (name, value)], page("", "Lamp"))
}

fn redirect(site: Site, from: &str, to: &str) -> Site {
    site.reply(from, 301, &[("location", to)], "")
}

fn delivery() -> Vec<Case> {
    let listing = || Site::new().sitemap(["/a"]);
    let moved = || redirect(Site::new().html("/b", page("", "Lamp")), "/a", "/b");
    let typed = |kind| Site::new().file("/", kind, page("", "Lamp"));
    vec![
        Case("page-status", Pass, docs()),
        Case("page-status", Partial, listing().reply("/a", 403, &[], "No")),
        Case("page-status", Pass, redirect(listing(), "/a", "https://other.example/")),
        Case("page-status", Partial, listing()),
        Case("page-status", Partial, redirect(listing(), "/a", "/a")),
        Case("page-status", Fail, listing().reply("/", 203, &[], page("", "Lamp"))),
        Case("page-redirects", Pass, redirect(moved(), "/", "/b")),
        Case("page-redirects", Fail, redirect(moved(), "/", "/a")),
        Case("page-media-type", Pass, typed("Text/HTML;charset=\"UTF-8\"")),
        Case("page-media-type", Partial, typed("text/html")),
        Case("page-media-type", Partial, typed("text/html; charset=iso-8859-1")),
        Case("page-media-type", Fail, typed("text/plain")),
        Case("page-media-type", Fail, Site::new().reply("/", 200, &[], page("", "Lamp"))),
        Case("robots-header", Pass, with_header("x-robots-tag", "max-image-preview: none")),
        Case("robots-header", Fail, with_header("x-robots-tag", "follow, NoImageAI")),
        Case("robots-header", Fail, with_header("x-robots-tag", "gptbot: noindex")),
    ]
}

fn metadata() -> Vec<Case> {
    let described =
        |length| head(&format!("<meta name=description content=' {} '>", "é".repeat(length)));
    let lang = |tag: &str, other: &str| {
        let link = format!("<link rel=alternate hreflang='{other}' href=/>");
        Site::new().html("/", format!("<html lang='{tag}'>{link}<h1>Lamp</h1>"))
    };
    let in_chinese = |tag: &str, inner: &str| {
        let text = "台灯由底座、灯臂和灯罩组成，每个 LED 部件都可以徒手更换。".repeat(5);
        Site::new().html("/", format!("<html lang={tag}><h1>Lamp</h1><p {inner}>{text}</p>"))
    };
    let german = "<p>Die Lampe besteht aus einem Fuß, einem Arm und einem Schirm. Jedes Teil lässt sich ohne Werkzeug tauschen, und wir schicken Ihnen den Ersatz kostenlos nach Hause.</p>";
    let english = "<p>The lamp is made of a foot, an arm and a shade. Each of them can be changed without any tools, and we will send the spare part to your home for free.</p>";
    let written = |tag: &str, text: &str| Site::new().html("/", format!("<html lang={tag}>{text}"));
    let data = |json: &str| head(&format!("<script type=application/ld+json>{json}</script>"));
    vec![
        Case("canonical-link", Pass, head("<link rel=canonical href='/'>")),
        Case("canonical-link", Pass, with_header("link", "</>; rel=canonical")),
        Case("canonical-link", Fail, Site::new()),
        Case("meta-description", Pass, described(50)),
        Case("meta-description", Partial, described(49)),
        Case("meta-description", Fail, described(0)),
        Case("page-lang", Pass, lang("pt-BR", "x-default")),
        Case("page-lang", Partial, lang("en_US", "de")),
        Case("page-lang", Partial, lang("en", "german")),
        Case("page-lang", Partial, in_chinese("en", "")),
        Case("page-lang", Partial, written("en", german)),
        Case("page-lang", Partial, written("de-AT", english)),
        Case("page-lang", Pass, written("de", german)),
        Case("page-lang", Pass, written("en", &[german.repeat(4), english.repeat(8)].concat())),
        Case("page-lang", Pass, in_chinese("zh-CN", "")),
        Case("page-lang", Pass, in_chinese("en", "lang=zh")),
        Case("json-ld", Pass, docs().html("/de/kasse", page("", "Pay")).sitemap(["/de/kasse"])),
        Case(
            "open-graph",
            Pass,
            docs().html("/checkout/2", page("", "Pay")).sitemap(["/checkout/2"]),
        ),
        Case(
            "json-ld",
            Partial,
            docs().html("/docs/checkout", page("", "Pay")).sitemap(["/docs/checkout"]),
        ),
        Case("page-lang", Fail, lang("", "de")),
        Case("json-ld-fields", Pass, docs()),
        Case(
            "json-ld-fields",
            Pass,
            data(
                r#"{"dateModified": {"@value": "2026"}, "breadcrumb": {"@type": ["schema:BreadcrumbList"]}}"#,
            ),
        ),
        Case("json-ld-fields", Partial, data(r#"{"dateModified": "2026-03-01"}"#)),
        Case("json-ld-fields", Fail, data(r#"{"name": "BreadcrumbList", "dateModified": ""}"#)),
        Case("json-ld-fields", NotApplicable, data("{")),
    ]
}

fn readability() -> Vec<Case> {
    // 200 characters of HTML.
    let share = |text: usize| {
        Site::new()
            .html("/", format!("<p>{}</p><!--{}-->", "a".repeat(text), "b".repeat(186 - text)))
    };
    let scripted = |words: usize, rest: &str| {
        body(&format!("<p>{}</p>{rest}<script src=a.js></script>", "Lamp. ".repeat(words)))
    };
    vec![
        Case("headings", Pass, body("<h1>A</h1><h2>B</h2><h3>C</h3>")),
        Case(
            "headings",
            Partial,
            body(&format!("<h1>A</h1><h2>B</h2><h4>C</h4>{}", "Lamp. ".repeat(400))),
        ),
        Case("headings", Pass, body(&format!("<h1>A</h1>{PROSE}"))),
        Case(
            "headings",
            Pass,
            body(&format!(
                "<h1>A</h1>{}",
                "<li>1. <a href=#a>How to fit a lamp shade</a>".repeat(90)
            )),
        ),
        Case("headings", Fail, body("<h1></h1><p>Lamp</p>")),
        Case("text-share", Pass, share(31)),
        Case("text-share", Fail, share(30)),
        Case(
            "glossary-link",
            Pass,
            body("<a href=/terms>Our Terminology</a>")
                .html("/terms", page("", "<a href=/terms>Glossary</a>")),
        ),
        Case("glossary-link", Fail, body("<p>Glossary</p><a href=/glossary>Words</a>")),
        Case("code-languages", Pass, docs()),
        Case("code-languages", Partial, body("<pre data-language=sh><code>ls</code></pre>")),
        Case("code-languages", Fail, body("<pre><code>ls</code></pre>")),
        Case("code-languages", NotApplicable, body("Run <code>ls</code>.")),
        Case("static-text", Pass, body("<p>Closed today.</p>")),
        Case("static-text", Pass, scripted(5, "<h1>Lamp</h1>")),
        Case("static-text", Pass, scripted(50, "<div id=app></div>")),
        Case("static-text", Pass, Site::new().file("/", "application/json", "{\"a\": 1}")),
        Case("static-text", Partial, scripted(49, "")),
        Case("static-text", Fail, scripted(49, "<div id=app></div>")),
        Case("static-text", Fail, empty_shell()),
    ]
}

fn mirrors() -> Vec<Case> {
    let mirrored = |text: &str| Site::new().file("/index.md", "text/markdown", text);
    let alternate = || head("<link rel=alternate type=text/markdown href=/md/home>");
    let negotiating = |status, kind: &'static str, text: &'static str| {
        Site::new().on(move |request| {
            let is_asked = request.path == "/" && request.accept.starts_with("text/markdown");
            is_asked.then(|| Response::new(status, &[("content-type", kind)], text))
        })
    };
    let not_found = || {
        let home = page("", &format!("<h1>Not found</h1>{PROSE}"));
        negotiating(200, "text/markdown", "# Not found").html("/", home)
    };
    let two = |path: &str, mirror: &str| {
        mirrored("# Lamp").sitemap([path]).html(path, page("", PROSE)).file(
            mirror,
            "text/plain",
            "# A",
        )
    };
    let matter = "---\ntitle: a\ndescription: b\ncanonical_url: /\nlast_updated: 2026-03-01\n---\n";
    vec![
        Case("markdown-mirror", Pass, docs()),
        Case("markdown-mirror", Pass, Site::new().file("/index.html.md", "text/plain", "# Lamp")),
        Case("markdown-mirror", Pass, alternate().file("/md/home", "text/markdown", "# Lamp")),
        Case("markdown-mirror", Pass, two("/a/", "/a.md")),
        Case("markdown-mirror", Pass, two("/a", "/a.mdx")),
        Case("markdown-mirror", Pass, two("/a.html", "/a.html.md")),
        Case("markdown-mirror", Fail, empty_shell()),
        Case("markdown-mirror", Fail, mirrored("# Page not found")),
        Case("markdown-mirror", Unmeasured, Site::new().reply("/index.md", 403, &[], "No")),
        Case("markdown-front-matter", Pass, mirrored(matter)),
        Case("markdown-front-matter", Partial, mirrored("---\ntitle: a\n---\n")),
        Case("markdown-front-matter", Fail, mirrored("# Lamp")),
        Case("markdown-front-matter", NotApplicable, Site::new()),
        Case("markdown-alternate", Pass, alternate().file("/md/home", "text/markdown", "# Lamp")),
        Case(
            "markdown-alternate",
            Pass,
            with_header("link", "<a.md>; rel=alternate; type=\"text/markdown\"").file(
                "/a.md",
                "text/markdown",
                "# Lamp",
            ),
        ),
        Case(
            "markdown-alternate",
            Fail,
            head("<link rel=alternate type=application/rss+xml href=/feed>"),
        ),
        Case("markdown-canonical", Pass, docs()),
        Case("markdown-canonical", Fail, mirrored(matter)),
        Case("markdown-negotiation", Pass, docs()),
        Case("markdown-negotiation", Partial, negotiating(200, "text/plain", "# Lamp")),
        Case("markdown-negotiation", Fail, negotiating(200, "text/markdown", "<html>Lamp")),
        Case("markdown-negotiation", Fail, negotiating(406, "text/plain", "No")),
        Case("markdown-negotiation", Fail, Site::new()),
        Case("markdown-negotiation", Fail, negotiating(200, "text/markdown", "# Not found")),
        Case("markdown-negotiation", NotApplicable, not_found()),
        Case("markdown-mirror", NotApplicable, not_found()),
        Case("markdown-negotiation", Unmeasured, negotiating(403, "text/plain", "No")),
        Case("markdown-sitemap-section", Pass, docs()),
        Case("markdown-sitemap-section", Fail, mirrored("# Lamp\n\n### Sitemap")),
    ]
}

#[test]
fn a_page_of_a_site_without_markdown_costs_two_more_fetches() {
    let site = blog();
    site.report();
    let asked = site.asked.lock().unwrap();
    for path in &BLOG_PAGES[2..] {
        let near =
            asked.iter().filter(|request| request.path.starts_with(path.trim_end_matches('/')));
        let extra =
            near.filter(|request| request.path != *path || request.accept.contains("markdown"));
        assert_eq!(extra.filter(|request| !request.is_agent()).count(), 2, "{path}");
    }
}

#[test]
fn the_further_pages_of_a_large_sample_find_their_mirrors() {
    let mut site = Site::new().sitemap((0..60).map(|nth| format!("/p/{nth}"))).on(|request| {
        if request.path.ends_with(".mdx") {
            return Some(Response::new(200, &[], "# Lamp"));
        }
        (request.path.starts_with("/p/") && !request.path.ends_with(".md"))
            .then(|| Response::html(page("", PROSE)))
    });
    site.pages = 61;
    let check = site.check("markdown-mirror");
    assert_eq!((check.result, check.per_page.len()), (Pass, 61));
}

#[test]
fn a_shell_has_measures_for_other_rubrics() {
    let expected = [
        ("words", 0.0),
        ("characters", 0.0),
        ("external_scripts", 1.0),
        ("empty_root", 1.0),
        ("html", 1.0),
        ("fault_share", 1.0),
    ];
    assert_eq!(empty_shell().check("static-text").measures, expected);
}

#[test]
fn line_numbers_are_no_code_block_and_a_figure_names_its_language() {
    let numbers: String = (1..9).map(|nth| format!("<span>{nth}</span><br>")).collect();
    let reason = |class: &str| {
        let cells = format!("<td><pre>{numbers}</pre></td><td><pre>import lamp</pre></td>");
        let figure = format!("<figure class='{class}'><table><tr>{cells}</tr></table></figure>");
        body(&figure).check("code-languages").reason
    };
    assert!(reason("highlight python").starts_with("/ has 1 code block, 1 with the language"));
    assert_eq!(reason("highlight plaintext"), "/ has 1 code block, and none names its language");
}
