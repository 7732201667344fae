//! What a grade asks of a site.

use std::collections::HashSet;

use crawlsight_catalog::Mark;

use crate::site::{Response, Site, page};

fn large(pages: usize) -> Site {
    let site = Site::new().sitemap((0..pages).map(|nth| format!("/s{}/{nth}", nth % 3)));
    site.on(|request| {
        (request.path.starts_with("/s") && !request.path.contains('.'))
            .then(|| Response::html(page("", "<p>A page.</p>")))
    })
}

#[test]
fn each_url_is_fetched_once_per_variant() {
    let site = large(40).file(
        "/llms.txt",
        "text/plain",
        "# Shop\n\n## Pages\n\n- [Home](/)\n- [One](/s1/1)\n",
    );
    assert_eq!(site.report().pages.len(), 25);
    let asked = site.asked.lock().unwrap();
    let mut seen = HashSet::new();
    assert_eq!(
        asked.iter().filter(|request| !seen.insert(*request)).collect::<Vec<_>>(),
        [] as [&crate::site::Request; 0]
    );
}

#[test]
fn pages_past_those_that_are_kept_are_still_judged() {
    let mut site = large(120);
    site.pages = 121;
    let last = site.report().pages.pop().unwrap();
    let site = site.on(move |request| {
        (request.path == last && request.is_agent()).then(|| Response::new(403, &[], "No"))
    });
    let report = site.report();
    assert_eq!(
        (report.pages.len(), report.check("agent-access").unwrap().result),
        (121, Mark::Fail)
    );
}

#[test]
fn links_and_llms_txt_fill_a_sample_that_has_no_sitemap() {
    let site = Site::new()
        .html("/", page("", "<a href=/about>About</a> <a href=/logout>Leave</a> <a href='/buy?id=1'>Buy</a> <a href=https://other.example/x>Other</a>"))
        .file("/llms.txt", "text/plain", "# Shop\n\n- [Guide](https://www.shop.example/guide)\n");
    let mut pages = site.report().pages;
    pages.sort();
    assert_eq!(pages, ["/", "/about", "/guide"]);
}

#[test]
fn sitemap_indexes_that_loop_or_never_end_are_left() {
    let site = Site::new().on(|request| {
        let nth: usize =
            request.path.strip_prefix("/sitemap")?.strip_suffix(".xml")?.parse().unwrap_or(0);
        let child = |name: String| {
            format!("<sitemap><loc>https://shop.example/sitemap{name}.xml</loc></sitemap>")
        };
        Some(Response::new(
            200,
            &[],
            format!(
                "<sitemapindex>{}{}</sitemapindex>",
                child(String::new()),
                child((nth + 1).to_string())
            ),
        ))
    });
    assert_eq!(site.check("sitemap").result, Mark::Fail);
    assert_eq!(site.asked.lock().unwrap().iter().filter(|request| request.path.ends_with(".xml") && request.path.starts_with("/sitemap")).count(), 12);
}
