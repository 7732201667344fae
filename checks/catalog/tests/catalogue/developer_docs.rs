//! What a site tells buyers and developers.

use crawlsight_catalog::Mark::{self, Fail, NotApplicable, Partial, Pass, Unmeasured};

use crate::site::{Case, Response, Site, page};
use crate::sites::{self, PROSE};

const CODE: &str = "<h1>Lamp API</h1><pre><code class=language-sh>lamp order</code></pre>";
const PARTS: &str = "<a href=/docs/reference>API reference</a> <a href=/docs/start>Quickstart</a> \
    <a href=/login>Get an API key</a>";

pub fn cases() -> Vec<Case> {
    [trust(), organization(), pricing(), docs(), cli()].into_iter().flatten().collect()
}

/// A home page with these links, and a page of its own at each path.
fn linking(links: &str, paths: &[&str]) -> Site {
    let home = Site::new().html("/", page("", &format!("<p>It is bright.</p>{links}")));
    paths
        .iter()
        .fold(home, |site, path| site.html(path, page("", &format!("<p>{path}. {PROSE}</p>"))))
}

fn with_docs(body: &str) -> Site {
    linking("<a href=/docs>Docs</a>", &["/docs/reference", "/docs/start"])
        .html("/docs", page("", body))
}

fn trust() -> Vec<Case> {
    let case = |mark, site| Case("trust-pages", mark, site);
    let links =
        "<a href=/about>Us</a> <a href=/c>Contact us</a> <a href=/legal/privacy-policy>Data</a>";
    let paths = ["/about", "/c", "/legal/privacy-policy"];
    let german =
        "<a href=/1>Über uns</a> <a href=/2>Kontakt</a> <a href=/3>Datenschutzerklärung</a>";
    let others = ["/blog/about", "/about-lamps", "/contact-lenses", "/products/privacy"];
    let other_links =
        others.map(|it| format!("<a href={it}>About contact and privacy</a>")).concat();
    let home = page("", &format!("<p>It is bright.</p>{links}"));
    let listed = ["/about/", "/en/contact.html", "/privacy"];
    vec![
        case(Pass, linking(links, &paths)),
        case(Pass, linking(german, &["/1", "/2", "/3"])),
        case(Partial, linking("", &listed).sitemap(listed)),
        case(Pass, linking(links, &paths).robots("User-agent: *\nDisallow: /legal/\n")),
        case(Partial, linking(links, &paths[..2])),
        case(Fail, linking(&other_links, &others)),
        case(Fail, Site::new().on(move |_| Some(Response::html(home.clone())))),
        case(Unmeasured, linking(links, &paths).reply("/c", 403, &[], "No")),
        case(
            Unmeasured,
            Site::new().html("/", "<html lang=fi><p>Lamppu.</p><a href=/tietoa>Tietoa</a>"),
        ),
        case(Unmeasured, sites::empty_shell()),
    ]
}

fn organization() -> Vec<Case> {
    let case = |mark, json: &str| {
        let head = format!("<script type=application/ld+json>{json}</script>");
        Case("organization-details", mark, Site::new().html("/", page(&head, "Lamp")))
    };
    vec![
        case(
            Pass,
            r#"{"@type": "Store", "name": "A", "url": "/", "logo": {"url": "/a.png"}, "description": "B"}"#,
        ),
        case(Partial, r#"{"@type": "Organization", "name": "A", "url": "/", "logo": ""}"#),
        case(
            Fail,
            r#"[{"@type": "Organization", "name": "A"}, {"@type": "WebSite", "url": "/", "description": "B"}]"#,
        ),
        case(
            NotApplicable,
            r#"{"@type": "Product", "brand": {"@type": "Organization", "name": "A"}}"#,
        ),
    ]
}

fn priced(path: &str, body: &str) -> Site {
    linking(&format!("<a href={path}>More</a>"), &[]).html(path, page("", body))
}

fn pricing() -> Vec<Case> {
    let selling = || priced("/pricing", "<p>Pro is $9 a month.</p>");
    let case =
        |mark, kind, text| Case("pricing-md", mark, selling().file("/pricing.md", kind, text));
    vec![
        case(Pass, "text/markdown", "# Prices\n\n| Pro | **$9** a month |"),
        case(Partial, "text/markdown", "# Prices\n\nAsk us. We have 3 plans."),
        case(Fail, "text/html", "<!doctype html><html><body>$9</body></html>"),
        Case("pricing-md", Fail, selling()),
        Case("pricing-md", NotApplicable, sites::blog()),
    ]
}

fn docs() -> Vec<Case> {
    let whole = || with_docs(&format!("{CODE}{PARTS}"));
    let to_login =
        |site: Site, path| site.reply(path, 302, &[("location", "/login?next=/docs")], "");
    let sign_in = "<h1>Welcome</h1><form><input name=user><input type=password name=secret></form>";
    let api = || Site::new().file("/openapi.json", "application/json", sites::OPENAPI);
    let hosted = linking("<a href=https://developers.shop.example/>Build</a>", &[]);
    let hosted = hosted.html("https://developers.shop.example/", page("", CODE));
    let sections =
        format!("{CODE}<h2>Getting started</h2><h2>Authentication</h2><h2>Endpoints</h2>");
    let talk = format!("{CODE}<p>An API reference, guides and API keys are coming soon.</p>");
    vec![
        Case("docs-linked", Pass, whole()),
        Case("docs-linked", Pass, hosted),
        Case("docs-linked", Pass, sites::docs()),
        Case(
            "docs-linked",
            Fail,
            whole().html("/", page("", "<p>Read our API docs.</p>")).sitemap(["/docs"]),
        ),
        Case(
            "docs-linked",
            Fail,
            api().html("/", page("", "<a href=https://other.example/docs>Docs</a>")),
        ),
        Case("docs-linked", Fail, api().html("/", page("", "<a href=/docs>Docs</a>"))),
        Case("docs-linked", NotApplicable, sites::blog()),
        Case("docs-public", Pass, whole()),
        Case("docs-public", Pass, with_docs(&format!("{sign_in}<p>{PROSE}</p>"))),
        Case("docs-public", Partial, to_login(whole(), "/docs/reference")),
        Case("docs-public", Fail, to_login(whole(), "/docs")),
        Case("docs-public", Fail, with_docs(sign_in)),
        Case(
            "docs-public",
            Fail,
            whole().reply("/docs", 401, &[("www-authenticate", "Basic")], ""),
        ),
        Case("docs-public", Unmeasured, whole().reply("/docs", 403, &[], "No")),
        Case("docs-public", NotApplicable, sites::blog()),
        Case("developer-portal", Pass, whole()),
        Case("developer-portal", Pass, with_docs(&sections)),
        Case("developer-portal", Partial, whole().reply("/docs/start", 404, &[], "")),
        Case("developer-portal", Fail, with_docs(&talk)),
        Case("developer-portal", Fail, api()),
        Case(
            "developer-portal",
            Unmeasured,
            whole().html("/docs", format!("<html lang=de>{CODE}")),
        ),
        Case("developer-portal", NotApplicable, with_docs(PROSE)),
    ]
}

fn cli() -> Vec<Case> {
    const TEXTS: [(Mark, &str); 7] = [
        (Pass, "- [CLI](/docs/cli)"),
        (Pass, "- https://shop.example/docs/cli/overview.md"),
        (Pass, "The Lamp command-line tool orders parts."),
        (Pass, "Run `npm install -g @lamp/tools` first."),
        (Fail, "- [Client libraries](/docs/clients): click to open"),
        (Fail, "- [Deploy with the AWS CLI](/docs/aws)"),
        (Fail, "Run `brew install jq` first."),
    ];
    let site = |text| with_docs(CODE).file("/llms.txt", "text/plain", format!("# Lamp\n\n{text}"));
    TEXTS.into_iter().map(|(mark, text)| Case("cli-tool", mark, site(text))).collect()
}

fn has(site: &Site, surface: &str) -> Option<bool> {
    site.report().surfaces.iter().find(|it| it.id == surface).unwrap().present
}

#[test]
fn docs_are_for_developers_only_if_they_read_so() {
    let builders =
        priced("/developers", "<h1>Developers</h1><p>We sell land to property developers.</p>");
    let sites = [
        (with_docs(CODE), Some(true)),
        (with_docs("<p>The API has an SDK, and sends webhooks.</p>"), Some(true)),
        (with_docs(PROSE), Some(false)),
        (builders, Some(false)),
        (priced("/blog/api", CODE), Some(false)),
        (with_docs("").reply("/docs", 403, &[], "No"), None),
        (with_docs("<div id=root></div><script src=/a.js></script>"), None),
    ];
    for (nth, (site, expected)) in sites.iter().enumerate() {
        assert_eq!(has(site, "developers"), *expected, "site {nth}");
    }
}

#[test]
fn a_site_sells_if_it_has_stock_a_price_list_or_an_offer() {
    let offering = |price| {
        let json = format!(
            r#"{{"@type": "SoftwareApplication", "offers": {{"@type": "Offer", "price": "{price}"}}}}"#
        );
        Site::new()
            .html("/", page(&format!("<script type=application/ld+json>{json}</script>"), "Lamp"))
    };
    let sites = [
        (crate::dealership::dealer(), Some(true)),
        (priced("/plans", "<p>Pro is $9 a month.</p>"), Some(true)),
        (priced("/pricing", "<p>Talk to us.</p>"), Some(true)),
        (offering("9.00"), Some(true)),
        (offering("0"), Some(false)),
        (priced("/plans", "<p>The ground floor.</p>"), Some(false)),
        (priced("/blog/pricing", "<p>Oil is $90 a barrel.</p>"), Some(false)),
        (priced("/pricing", "").reply("/pricing", 403, &[], "No"), None),
        (sites::empty_shell(), None),
    ];
    for (nth, (site, expected)) in sites.iter().enumerate() {
        assert_eq!(has(site, "sells"), *expected, "site {nth}");
    }
}

#[test]
fn a_table_of_contents_is_the_entrance_to_the_chapters_that_have_code() {
    let contents = page(
        "",
        "<h1>Lamp</h1><a href=index.en.html>Top</a> <a href=ref.html>Reference</a> <a href=go.html>Tutorial</a>",
    );
    let mut manual = Site::new()
        .html("/doc/lamp/", contents.clone())
        .html("/doc/lamp/index.en.html", contents)
        .html("/doc/lamp/ref.html", page("", CODE))
        .html("/doc/lamp/go.html", page("", PROSE));
    manual.key_path = "/doc/lamp/";
    let check = manual.check("developer-portal");
    assert_eq!(check.result, Pass, "{}", check.reason);
}
