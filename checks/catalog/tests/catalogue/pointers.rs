//! A check that asks for a link also looks where it leads.

use crawlsight_catalog::Mark::{Fail, Partial, Pass};

use crate::site::{Case, Site, page};
use crate::sites::{OPENAPI, PROSE};

fn home(head: &str, body: &str) -> Site {
    Site::new().html("/", page(head, &format!("<h1>Lamp</h1>{body}")))
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let canonical = |href: &str| format!("<link rel=canonical href={href}>");
    let to_home = |title: &str| {
        home(&canonical("/"), "").sitemap(["/", "/a"]).html("/a", format!("<title>{title}</title>{}{PROSE}", canonical("/")))
    };
    let alternate = |href: &str| home(&format!("<link rel=alternate type=text/markdown href={href}>"), "");
    let mirror = |link: &str, text: &str| {
        Site::new().reply("/index.md", 200, &[("content-type", "text/markdown"), ("link", link)], format!("# Lamp\n\n{text}"))
    };
    let mapped = || mirror("</>; rel=canonical", "## Sitemap\n\n[All](/sitemap.md)");
    let reference = || Site::new().sitemap(["/api/"]).html("/api/", page("", "<a href=/spec/openapi.json>Schema</a>"));
    let api = || Site::new().file("/openapi.json", "application/json", OPENAPI);
    vec![
        Case("canonical-link", Fail, home(&canonical("file:///srv/index.html"), "")),
        Case("canonical-link", Fail, home(&canonical("/old"), "")),
        Case("canonical-link", Pass, home(&canonical("/new"), "").reply("/new", 403, &[], "No")),
        Case("canonical-link", Partial, to_home("Shades")),
        Case("canonical-link", Pass, to_home("Lamp")),
        Case("markdown-alternate", Fail, alternate("/gone.md")),
        Case("markdown-alternate", Fail, alternate("/a.md").html("/a.md", page("", PROSE))),
        Case("markdown-alternate", Fail, alternate("/")),
        Case("markdown-canonical", Pass, mapped()),
        Case("markdown-canonical", Fail, mirror("</index.md>; rel=canonical", "")),
        Case("markdown-sitemap-section", Pass, mapped().file("/sitemap.md", "text/markdown", "# Map")),
        Case("markdown-sitemap-section", Fail, mapped()),
        Case("markdown-sitemap-section", Fail, mirror("</>; rel=canonical", "## Sitemap")),
        Case("glossary-link", Fail, home("", "<a href=/words>Glossary</a>")),
        Case("api-schema-link", Pass, reference().file("/spec/openapi.json", "application/json", OPENAPI)),
        Case("api-schema-link", Fail, reference()),
        Case("docs-linked", Fail, api().html("/", page("", "<a href=/old/openapi.json>Schema</a>"))),
        Case("sitemap-declared", Fail, Site::new().robots("Sitemap: https://shop.example/gone.xml")),
    ]
}
