//! Whole sites, for the tests of any rubric: documentation, a blog and an empty shell.

use crate::site::{Response, Site};

pub const DOCS_PAGES: [&str; 3] = ["/", "/guide", "/api/lamps"];
pub const BLOG_PAGES: [&str; 4] = ["/", "/about/", "/2026/first/", "/2026/second/"];

/// Sixty words.
pub const PROSE: &str = "A lamp is made of a base, an arm and a shade, and each of them can be \
    replaced without tools. The base holds the driver, which takes any mains voltage. The arm \
    carries the cable inside, so nothing hangs loose. The shade turns all the way round, and stays \
    cool enough to touch after a whole evening of reading.";

pub const LLMS_TXT: &str = "# Lamp\n\n> How to build with lamps.\n\n## Docs\n\n\
    - [Home](/index.md)\n- [Guide](https://shop.example/guide.md): start here\n\n\
    ## Optional\n\n- [API](/api/lamps.md)\n";

pub const OPENAPI: &str = r#"{"openapi": "3.1.0", "info": {"title": "Lamps", "version": "1"},
    "paths": {"/lamps": {"get": {}}}}"#;

/// Three pages that follow every convention of readability, and speak no agent protocol.
pub fn docs() -> Site {
    docs_with(|html| html)
}

/// [`docs`], with each page's HTML edited.
pub fn docs_with(edit: impl Fn(String) -> String) -> Site {
    let entries: String = DOCS_PAGES
        .map(|path| {
            format!("<url><loc>https://shop.example{path}</loc><lastmod>2026-03-01</lastmod></url>")
        })
        .concat();
    let site = Site::new()
        .robots("User-agent: *\nAllow: /\nSitemap: https://shop.example/sitemap.xml\n")
        .file("/sitemap.xml", "application/xml", format!("<urlset>{entries}</urlset>"))
        .file("/llms.txt", "text/plain; charset=utf-8", LLMS_TXT)
        .file("/llms-full.txt", "text/plain", format!("# Lamp\n\n{PROSE}"))
        .file("/sitemap.md", "text/markdown", "# Sitemap\n\n- [Guide](/guide)")
        .file("/AGENTS.md", "text/markdown", "# Lamp\n\n## Installation\n\n## Usage\n")
        .file("/openapi.json", "application/json", OPENAPI);
    DOCS_PAGES.into_iter().fold(site, |site, path| {
        let mirror = if path == "/" { "/index.md".to_owned() } else { format!("{path}.md") };
        let link = format!("<https://shop.example{path}>; rel=\"canonical\"");
        let html = edit(docs_page(path, &mirror));
        let kind = ("content-type", "text/markdown; charset=utf-8");
        site.reply(&mirror, 200, &[kind, ("link", &link)], docs_markdown()).on(move |request| {
            let (kind, body) = match request.accept.starts_with("text/markdown") {
                true => (kind, docs_markdown()),
                false => (("content-type", "text/html; charset=utf-8"), html.clone()),
            };
            (request.path == path).then(|| Response::new(200, &[kind, ("vary", "Accept")], body))
        })
    })
}

fn docs_page(path: &str, mirror: &str) -> String {
    format!(
        r#"<!doctype html><html lang="en"><head><title>Lamp</title>
<link rel="canonical" href="https://shop.example{path}">
<link rel="alternate" type="text/markdown" href="{mirror}">
<meta name="description" content="How lamps are put together, and how to order their parts.">
<meta property="og:title" content="Lamp"><meta property="og:description" content="About lamps.">
<script type="application/ld+json">{{"@context": "https://schema.org", "@graph": [
{{"@type": "TechArticle", "dateModified": "2026-03-01"}}, {{"@type": "BreadcrumbList"}}]}}</script>
</head><body><main><h1>Lamp</h1><h2>Parts</h2><p>{PROSE}</p><h2>Order</h2>
<pre><code class="language-sh">lamp order</code></pre></main>
<footer><a href="/guide">Glossary</a> <a href="/openapi.json">Schema</a></footer></body></html>"#
    )
}

fn docs_markdown() -> String {
    format!(
        "---\ntitle: Lamp\ndescription: About lamps.\ndoc_version: 1\nlast_updated: 2026-03-01\n---\n\
         # Lamp\n\n## Parts\n\n{PROSE}\n\n## Order\n\n```sh\nlamp order\n```\n\n\
         ## Sitemap\n\n[All pages](/sitemap.md)\n"
    )
}

/// Four pages as a blog engine writes them, with JSON-LD and three headings on the two posts. It
/// turns GPTBot away, and has an undated sitemap, a bare llms.txt and no Markdown.
pub fn blog() -> Site {
    let site = Site::new()
        .robots("User-agent: GPTBot\nDisallow: /\n\nUser-agent: *\nDisallow: /admin/\n")
        .sitemap(BLOG_PAGES)
        .file("/llms.txt", "text/plain", "# Lamp notes\n\n- [First](/2026/first/)\n");
    BLOG_PAGES.into_iter().fold(site, |site, path| {
        let (data, parts) = match path.starts_with("/2026/") {
            true => (
                r#"<script type="application/ld+json">{"@type": "BlogPosting"}</script>"#,
                "<h2>Share</h2><h2>Comments</h2>",
            ),
            false => ("", ""),
        };
        let html = format!(
            r#"<!doctype html><html lang="en-GB"><head><title>Lamp notes</title>
<link rel="canonical" href="{path}"><meta name="description" content="Notes on lamps.">
<meta property="og:title" content="Lamp notes">{data}</head>
<body><h1>Lamp notes</h1><p>{PROSE}</p>{parts}</body></html>"#
        );
        site.html(path, html)
    })
}

/// An app that answers every path, files included, with one page that only a script fills.
pub fn empty_shell() -> Site {
    Site::new().on(|_| {
        Some(Response::html(
            r#"<!doctype html><html lang="en"><head><title>Lamp</title></head>
<body><div id="root"></div><script src="/app.js"></script></body></html>"#,
        ))
    })
}
