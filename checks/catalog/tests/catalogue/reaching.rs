//! Which site a grade takes itself to be of, and what it takes for an answer.

use std::sync::atomic::{AtomicBool, Ordering};

use crawlsight_catalog::Mark::{Fail, Partial, Pass, Unmeasured};
use crawlsight_catalog::Report;

use crate::site::{Response, Site, page};

const GUIDE: &str = "# Kit\n\n> Parts.\n\n## Pages\n\n- [Fitting](https://shop.example/kit/fit)\n";

fn linking(paths: &[&str]) -> String {
    let links: String = paths.iter().map(|path| format!("<a href='{path}'>More</a> ")).collect();
    page("", &format!("<h1>Kit</h1><p>It has all the parts.</p>{links}"))
}

fn urlset(paths: &[&str]) -> String {
    let entry = |path| format!("<url><loc>https://shop.example{path}</loc></url>");
    format!("<urlset>{}</urlset>", paths.iter().map(entry).collect::<String>())
}

/// Graded at `key_path`, on a host that has a home page of its own.
fn kit(key_path: &'static str, links: &[&str]) -> Site {
    let paths = ["/kit", "/kit/", "/kit/fit", "/kit/wire", "/other"];
    let mut site = paths.iter().fold(Site::new(), |site, path| site.html(path, linking(links)));
    site.key_path = key_path;
    site
}

fn with_files(site: Site) -> Site {
    let sitemap = urlset(&["/kit/fit", "/kit/wire"]);
    site.file("/kit/llms.txt", "text/plain", GUIDE).file("/kit/sitemap.xml", "text/xml", sitemap)
}

fn pages(report: &Report) -> String {
    let mut pages = report.pages.clone();
    pages.sort();
    pages.join(" ")
}

#[test]
fn a_site_under_a_path_has_its_files_found_and_its_host_left_alone() {
    let in_robots = kit("/kit/", &["/"])
        .file("/kit/llms.txt", "text/plain", GUIDE)
        .robots(
            "Sitemap: https://shop.example/kit/map.xml\nSitemap: https://shop.example/sitemap.xml",
        )
        .file("/kit/map.xml", "text/xml", urlset(&["/kit/fit", "/kit/wire"]))
        .sitemap(["/", "/other"]);
    for site in [
        with_files(kit("/kit/", &[])).reply("/", 404, &[], ""),
        with_files(kit("/kit/fit", &[])).reply("/", 403, &[], ""),
        with_files(kit("/kit/", &["/", "/other"])).sitemap(["/", "/other"]),
        with_files(kit("/kit/", &["/"])).sitemap(["/", "/kit/fit", "/kit/wire"]),
        in_robots,
    ] {
        let report = site.report();
        assert_eq!(pages(&report), "/kit/ /kit/fit /kit/wire");
        for id in ["page-status", "llms-txt-present", "llms-txt-links", "sitemap"] {
            let check = report.check(id).unwrap_or_else(|| panic!("{id}"));
            assert_eq!(check.result, Pass, "{check:?}");
        }
        assert_ne!(report.check("sitemap-declared").unwrap().result, Fail);
        assert!(report.notes.iter().any(|note| note.starts_with("/kit/ was graded as a site")));
    }
}

#[test]
fn a_folder_with_no_files_is_a_site_if_its_links_stay_inside() {
    for (site, visited) in [
        (kit("/kit/", &["/kit/fit"]), "/kit/ /kit/fit"),
        (kit("/kit", &["/kit/fit"]), "/kit /kit/fit"),
        (kit("/kit/", &[]).reply("/", 404, &[], ""), "/kit/"),
        (
            kit("/kit/", &["/kit/fit", "/kit/wire", "/licence"]).reply("/", 403, &[], ""),
            "/kit/ /kit/fit /kit/wire",
        ),
    ] {
        assert_eq!(pages(&site.report()), visited);
    }
}

#[test]
fn a_section_is_graded_with_its_host() {
    for site in [
        kit("/kit/", &["/", "/kit/fit"]),
        kit("/kit/", &[]),
        kit("/kit/", &["/kit/fit"]).sitemap(["/kit/fit", "/other"]),
        kit("/kit/", &["/kit/fit", "/kit/wire", "/other"]),
        kit("/kit/fit", &["/kit/wire"]).reply("/kit/", 404, &[], ""),
    ] {
        assert!(site.report().pages.contains(&"/".into()));
    }
    let broken = kit("/kit/", &["/"]).reply("/", 404, &[], "");
    assert_ne!(broken.check("page-status").result, Pass);
}

#[test]
fn robots_txt_is_the_hosts_and_is_read_for_the_folder() {
    let site = with_files(kit("/kit/", &[]));
    for (rules, result) in [("Disallow: /kit/", Fail), ("Disallow: /\nAllow: /kit/", Pass)] {
        let report = site.clone().robots(&format!("User-agent: *\n{rules}")).report();
        for id in ["llms-txt-allowed", "ai-crawlers-allowed"] {
            assert_eq!(report.check(id).unwrap_or_else(|| panic!("{id}")).result, result, "{id}");
        }
    }
}

#[test]
fn a_preview_that_lists_production_is_told_how_to_map_it() {
    let elsewhere = |text: &str| text.replace("shop.example", "live.example");
    let has_hint = |site: Site| {
        site.report().notes.iter().any(|note| note.contains("`--map-host live.example`"))
    };
    assert!(has_hint(Site::new().file("/llms.txt", "text/plain", elsewhere(GUIDE))));
    assert!(has_hint(Site::new().file("/sitemap.xml", "text/xml", elsewhere(&urlset(&["/a"])))));
    assert!(has_hint(Site::new().reply("/", 301, &[("location", "https://live.example/")], "")));
    let menu =
        ["#top", "https://live.example/a", "https://live.example/b", "https://live.example/"];
    let mut copy = Site::new().html("/", linking(&menu));
    assert!(!has_hint(copy.clone()));
    copy.root = "http://127.0.0.1:3000/".parse().unwrap();
    assert!(!has_hint(copy.clone().html("/", linking(&menu[..3]))));
    assert!(has_hint(copy));
    assert!(!has_hint(
        Site::new().file("/llms.txt", "text/plain", elsewhere(GUIDE)).sitemap(["/"])
    ));
}

#[test]
fn a_202_is_asked_for_again() {
    let at_first = |path: &'static str, site: Site| {
        let is_first = AtomicBool::new(true);
        site.on(move |request| {
            let is_due = request.path == path && is_first.swap(false, Ordering::Relaxed);
            is_due.then(|| Response::new(202, &[], "Working on it"))
        })
    };
    let guided = Site::new().file("/llms.txt", "text/plain", GUIDE);
    assert_eq!(at_first("/llms.txt", guided).check("llms-txt-summary").result, Pass);
    assert_eq!(at_first("/llms.txt", Site::new()).check("llms-txt-present").result, Fail);
    assert_eq!(at_first("/", Site::new()).check("page-status").result, Pass);
}

#[test]
fn a_lasting_202_shows_neither_that_a_file_is_there_nor_that_it_is_not() {
    for (kind, body) in [("text/plain", "Accepted"), ("text/html", "<!doctype html><p>Wait")] {
        let site = Site::new().on(move |request| {
            (request.path != "/").then(|| Response::new(202, &[("content-type", kind)], body))
        });
        let report = site.report();
        for id in ["llms-txt-present", "sitemap", "robots-present", "helpful-404", "a2a-card"] {
            let check = report.check(id).unwrap_or_else(|| panic!("{id}"));
            assert!(check.result == Unmeasured && check.reason.contains("202"), "{check:?}");
        }
    }
}

#[test]
fn a_site_whose_pages_are_named_in_the_query_is_told_that_they_were_left_out() {
    let wiki = Site::new().html("/", linking(&["/wiki.php?id=a", "/wiki.php?id=syntax"]));
    let is_told = |site: Site| site.report().notes.concat().contains("such as /wiki.php?id=a,");
    assert!(is_told(wiki.clone()) && !is_told(wiki.sitemap(["/"])));
}

#[test]
fn a_copy_does_not_vouch_for_a_sitemap_on_a_host_that_is_not_the_sites() {
    for (host, result) in
        [("yoursite.example", Partial), ("shop.example", Pass), ("maps.shop.example", Pass)]
    {
        let mut copy =
            Site::new().sitemap(["/"]).robots(&format!("Sitemap: http://{host}/sitemap.xml"));
        (copy.root, copy.is_private) = ("http://127.0.0.1:3000/".parse().unwrap(), true);
        assert_eq!(copy.check("sitemap-declared").result, result, "{host}");
    }
}

#[test]
fn a_copy_of_one_folder_lacks_the_rest_of_its_host() {
    for (canonical, expected) in [("/manual/", "/ /fit"), ("/", "/ /fit /get")] {
        let head = format!("<link rel=canonical href='https://shop.example{canonical}'>");
        let links = "<a href=fit>Fitting</a> <a href='https://shop.example/get'>Download</a>";
        let home = page(&head, &format!("<h1>Kit</h1><p>It has all the parts.</p>{links}"));
        let mut copy = Site::new().html("/", home).html("/fit", linking(&[]));
        (copy.root, copy.is_private) = ("http://127.0.0.1:3000/".parse().unwrap(), true);
        assert_eq!(pages(&copy.report()), expected);
    }
}

#[test]
fn a_home_page_that_names_a_folder_is_a_copy_of_it_unless_the_copy_has_that_folder() {
    for (first, expected) in [("/en/fit", "/ /en/fit /get"), ("/engine", "/ /engine"), ("/", "/")] {
        let head = "<link rel=canonical href='https://shop.example/en/'>";
        let links = format!("<a href='{first}'>Fit</a> <a href='https://shop.example/get'>Get</a>");
        let home = page(head, &format!("<h1>Kit</h1><p>It has all the parts.</p>{links}"));
        let mut copy = Site::new().html(first, linking(&[])).html("/", home);
        (copy.root, copy.is_private) = ("http://127.0.0.1:3000/".parse().unwrap(), true);
        assert_eq!(pages(&copy.report()), expected, "{first}");
    }
}
