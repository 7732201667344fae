//! Fixtures for the files that are written for agents, and for HTTPS.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use crawlsight_catalog::Vantage;
use crawlsight_facts::Gap;

use crate::site::{Case, Response, Site, page};
use crate::sites::{LLMS_TXT, OPENAPI, blog, docs, empty_shell};

pub fn cases() -> Vec<Case> {
    [llms_places(), llms_content(), robots_and_sitemap(), guides(), https()]
        .into_iter()
        .flatten()
        .collect()
}

fn text(path: &str, body: &str) -> Site {
    Site::new().file(path, "text/plain", body)
}

fn llms(body: &str) -> Site {
    text("/llms.txt", body)
}

fn answering(path: &str, status: u16) -> Site {
    Site::new().reply(path, status, &[], "No")
}

fn llms_places() -> Vec<Case> {
    vec![
        Case("llms-txt-present", Pass, llms(LLMS_TXT)),
        Case("llms-txt-present", Pass, text("/.well-known/llms.txt", LLMS_TXT)),
        Case("llms-txt", Pass, text("/docs/llms.txt", LLMS_TXT)),
        Case("llms-txt-present", Partial, llms(" \n")),
        Case("llms-txt-present", Partial, text("/llms-full.txt", "# Lamp")),
        Case("llms-txt-present", Fail, empty_shell()),
        Case("llms-txt-present", Unmeasured, answering("/llms.txt", 403)),
        Case("llms-txt-type", Pass, llms("")),
        Case("llms-txt-type", Partial, Site::new().file("/llms.txt", "text/markdown", LLMS_TXT)),
        Case("llms-txt-type", Fail, Site::new().html("/llms.txt", LLMS_TXT)),
        Case("llms-txt-type", NotApplicable, empty_shell()),
        Case("llms-txt-allowed", Pass, blog()),
        Case("llms-txt-allowed", Fail, Site::new().robots("User-agent: *\nDisallow: /*.txt$")),
        Case("llms-txt-allowed", Fail, Site::new().robots("User-agent: *\nDisallow: /.well-known")),
        Case("llms-full-txt", Pass, text("/docs/llms-full.txt", "# Lamp")),
        Case("llms-full-txt", Fail, empty_shell()),
    ]
}

fn llms_content() -> Vec<Case> {
    let linking = |paths: &[&str]| {
        let links: String = paths.iter().map(|path| format!("- [Page]({path})\n")).collect();
        llms(&format!("# Lamp\n\n{links}")).file("/a.md", "text/markdown", "# A")
    };
    vec![
        Case("llms-txt-syntax", Pass, llms(LLMS_TXT)),
        Case("llms-txt-syntax", Fail, llms("# Lamp\n\n```\n- [A](/a)")),
        Case("llms-txt-syntax", Fail, llms("We sell lamps.")),
        Case("llms-txt-summary", Pass, llms(LLMS_TXT)),
        Case("llms-txt-summary", Fail, llms("# Lamp\n\n## Praise\n\n> Bright.")),
        Case("llms-txt-sections", Pass, llms(LLMS_TXT)),
        Case("llms-txt-sections", Fail, llms("# Lamp\n\n- [A](/a)\n\n## Empty")),
        Case("llms-txt-link-format", Pass, llms(LLMS_TXT)),
        Case("llms-txt-link-format", Partial, linking(&["/a", "/b", "/c d"])),
        Case("llms-txt-link-format", Fail, llms("# Lamp\n\n- A: https://shop.example/a")),
        Case("llms-txt-link-format", NotApplicable, llms("# Lamp")),
        Case("llms-txt-markdown-links", Pass, linking(&["/a.md#top", "/b.MDX?v=1"])),
        Case("llms-txt-markdown-links", Partial, linking(&["/a.md", "/b"])),
        Case("llms-txt-markdown-links", Fail, linking(&["/a.md/b"])),
        Case("llms-txt-links", Pass, docs()),
        Case("llms-txt-links", Partial, linking(&["/", "/a.md", "/gone"])),
        Case("llms-txt-links", Fail, linking(&["/gone"])),
        Case("llms-txt-links", Fail, linking(&["/b.md"]).html("/b.md", page("", "Lamps"))),
        Case("llms-txt-links", Unmeasured, linking(&["/b"]).reply("/b", 403, &[], "No")),
        Case("llms-txt-links", Unmeasured, linking(&["/unsubscribe"])),
        Case("llms-txt-optional", Pass, llms(LLMS_TXT)),
        Case("llms-txt-optional", Pass, linking(&["/a"])),
        Case("llms-txt-optional", Partial, llms("## Optional\n[A](/a)\n## Docs\n[B](/b)")),
        Case("llms-txt-optional", Fail, llms("# Lamp\n## Optional\n- [A](/a)")),
    ]
}

fn robots_and_sitemap() -> Vec<Case> {
    let dated = |dates: &[&str]| {
        let entry =
            |date| format!("<url><loc>https://shop.example/</loc><lastmod>{date}</lastmod></url>");
        let entries: String = dates.iter().map(entry).collect();
        Site::new().file("/sitemap.xml", "application/xml", format!("<urlset>{entries}</urlset>"))
    };
    vec![
        Case("robots-present", Pass, Site::new().robots("")),
        Case("robots-present", Fail, Site::new()),
        Case("robots-present", Fail, empty_shell()),
        Case("robots-present", Unmeasured, answering("/robots.txt", 403)),
        Case("ai-crawlers-allowed", Pass, Site::new()),
        Case("ai-crawlers-allowed", Partial, blog()),
        Case("ai-crawlers-allowed", Fail, Site::new().robots("User-agent: *\nDisallow: /")),
        Case("ai-crawlers-allowed", Fail, answering("/robots.txt", 503)),
        Case("ai-crawlers-allowed", Unmeasured, answering("/robots.txt", 403)),
        Case("sitemap-lastmod", Pass, dated(&["2026-03-01T10:00:00+01:00", "2026-03", "", ""])),
        Case("sitemap-lastmod", Partial, dated(&["2026", "", ""])),
        Case("sitemap-lastmod", Fail, dated(&["2026-02-30", "01/03/2026", "soon"])),
        Case("sitemap-lastmod", NotApplicable, Site::new()),
        Case("sitemap-lastmod", Unmeasured, answering("/sitemap.xml", 403)),
    ]
}

fn guides() -> Vec<Case> {
    let api = || {
        Site::new()
            .sitemap(["/api/"])
            .html("/api/", page("", "<h1>API</h1><p>It has one endpoint.</p>"))
    };
    let linked = page("", "<a href=/static/openapi-v2.yml>Schema</a>");
    let long = Site::new().on(|request| {
        let start = Response { gap: Some(Gap::Cut), ..Response::new(200, &[], "# Install\n") };
        let whole = Response::new(200, &[], "# Install\n# Usage");
        (request.path == "/llms-full.txt")
            .then(|| if request.accept == "*/*" { start } else { whole })
    });
    vec![
        Case("sitemap-md", Pass, text("/docs/sitemap.md", "# Map")),
        Case("sitemap-md", Fail, empty_shell()),
        Case("sitemap-md-structure", Pass, text("/sitemap.md", "# Map\n- [A](/a)")),
        Case("sitemap-md-structure", Partial, text("/sitemap.md", "- [A](/a)")),
        Case("sitemap-md-structure", Fail, text("/sitemap.md", "# Map")),
        Case("agents-md", Pass, text("/.cursorrules", "Use the CLI.")),
        Case("agents-md", Pass, text("/llms-full.txt", "# Lamp")),
        Case("agents-md", Fail, answering("/.cursorrules", 403)),
        Case("agents-md", Unmeasured, answering("/AGENTS.md", 403)),
        Case("agents-md-sections", Pass, text("/AGENTS.md", "## Set-up\n### Code examples")),
        Case("agents-md-sections", Pass, long),
        Case("agents-md-sections", Partial, text("/AGENTS.md", "## Usage\n## Examples")),
        Case(
            "agents-md-sections",
            Fail,
            text("/AGENTS.md", "# Housing\nInstall and configure it."),
        ),
        Case("openapi", Pass, text("/openapi.json", OPENAPI)),
        Case(
            "openapi",
            Pass,
            text("/static/openapi-v2.yml", "openapi: 3.0.3\npaths: {/a: {get: {}}}")
                .html("/", linked),
        ),
        Case("openapi", Partial, text("/openapi.yaml", "openapi: 3.0.3")),
        Case("openapi", Fail, text("/openapi.json", r#"{"openapi": "3"#)),
        Case("openapi", Fail, api()),
        Case("openapi", NotApplicable, empty_shell()),
        Case("openapi", Unmeasured, answering("/openapi.json", 403)),
        Case("api-schema-link", Pass, docs()),
        Case("api-schema-link", Fail, api()),
        Case("api-schema-link", NotApplicable, blog()),
    ]
}

fn https() -> Vec<Case> {
    let at = |root: &str, vantage| {
        let mut site = Site::new();
        (site.root, site.vantage) = (root.parse().unwrap(), vantage);
        site
    };
    let (secure, plain) = ("https://shop.example/", "http://shop.example/");
    let home = || page("", "<h1>Lamp</h1>");
    let upgrade = [("location", secure)];
    vec![
        Case("https", Pass, at(secure, Vantage::Public).reply(plain, 301, &upgrade, "")),
        Case(
            "https",
            Pass,
            at(plain, Vantage::Public).reply("/", 308, &upgrade, "").html(secure, home()),
        ),
        Case("https", Partial, at(secure, Vantage::Public).html(plain, home())),
        Case("https", Partial, at(plain, Vantage::Public).html(secure, home())),
        Case("https", Fail, at(plain, Vantage::Public)),
        Case("https", NotApplicable, at(plain, Vantage::Origin)),
    ]
}

#[test]
fn ten_links_are_tried_from_the_first_to_the_last() {
    let links: String = (0..1000).map(|nth| format!("- [Page](/{nth}.md)\n")).collect();
    let site = llms(&format!("# Lamp\n\n- [Code](https://code.example/)\n{links}"));
    site.report();
    let asked = site.asked.lock().unwrap();
    let mut tried: Vec<usize> =
        asked.iter().filter_map(|it| it.path.strip_suffix(".md")?[1..].parse().ok()).collect();
    tried.sort_unstable();
    assert_eq!(tried, (0..10).map(|nth| nth * 111).collect::<Vec<_>>());
    assert!(asked.iter().all(|request| !request.path.contains("code.example")));
}

#[test]
fn each_crawler_has_a_measure() {
    let measures = blog().check("ai-crawlers-allowed").measures;
    let raised: Vec<_> = measures.iter().filter(|(_, value)| *value > 0.0).collect();
    assert_eq!(raised, [&("disallowed", 1.0), &("GPTBot", 1.0)]);
    assert_eq!(measures.len(), 10);
}
