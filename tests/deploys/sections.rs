//! Faults on one section of a large site, with no key path set.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use axum::response::Response;
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::gate::Gate;
use super::markers::{deploy, graded};
use crate::harness::{GPTBOT, Origin, Seen, Setup, article, html, page, reply, sitemap};

/// What it leaves alone is as in [`site`].
type Release = fn(&Seen) -> Option<Response>;

const FOLDERS: [(&str, usize); 5] =
    [("shop", 600), ("blog", 160), ("docs", 100), ("cartridges", 20), ("help", 20)];
/// Enough for two pages of each section.
const PAGES: &str = "14";

fn in_folders() -> impl Iterator<Item = String> {
    let pages = |(name, count)| (0..count).map(move |nth| format!("/{name}/{nth}"));
    FOLDERS.into_iter().flat_map(pages)
}

/// A thousand listed pages. The posts and the recipes share no folder.
fn site(seen: &Seen) -> Option<Response> {
    let flat = |name: &'static str, count| (0..count).map(move |nth| format!("/{name}-{nth}/"));
    Some(match &*seen.path {
        "/sitemap.xml" => {
            let child = |name| format!("<sitemap><loc>/{name}.xml</loc></sitemap>");
            let children = ["pages", "posts", "recipes"].map(child).concat();
            let index = format!("<sitemapindex>{children}</sitemapindex>");
            reply(200, &[("content-type", "application/xml")], index)
        }
        "/pages.xml" => sitemap(in_folders()),
        "/posts.xml" => sitemap(flat("post", 80)),
        "/recipes.xml" => sitemap(flat("recipe", 20)),
        _ => return is_page(seen).then(|| page_with(seen, "shop.example", "")),
    })
}

fn is_page(seen: &Seen) -> bool {
    let name = seen.path.split(['/', '-']).nth(1).unwrap_or_default();
    let is_named = FOLDERS.iter().any(|(folder, _)| *folder == name)
        || ["post", "recipe", "guide"].contains(&name);
    let is_numbered = seen.path.trim_end_matches('/').ends_with(char::is_numeric);
    seen.is_page() || (is_named && is_numbered)
}

fn page_with(seen: &Seen, host: &str, head: &str) -> Response {
    let head = format!(r#"<link rel="canonical" href="https://{host}{}">{head}"#, seen.path);
    html(page(&head, &article("$49.00")))
}

fn under(seen: &Seen, start: &str) -> bool {
    is_page(seen) && seen.path.starts_with(start)
}

fn noindex(seen: &Seen) -> Response {
    page_with(seen, "shop.example", r#"<meta name="robots" content="noindex">"#)
}

fn disallow(seen: &Seen, path: &str) -> Option<Response> {
    let rules = format!("User-agent: *\nDisallow: /private\nDisallow: {path}\n");
    (seen.path == "/robots.txt").then(|| reply(200, &[], rules))
}

fn refuse(when: bool) -> Option<Response> {
    when.then(|| reply(403, &[], "Forbidden"))
}

/// The folders whose names start so are gone, from the sitemap too.
fn retire(seen: &Seen, start: &str) -> Option<Response> {
    match &*seen.path {
        "/pages.xml" => Some(sitemap(in_folders().filter(|path| !path.starts_with(start)))),
        _ => under(seen, start).then(|| reply(404, &[], "Gone")),
    }
}

fn staging(seen: &Seen, start: &str) -> Option<Response> {
    under(seen, start).then(|| page_with(seen, "staging.shop.example", ""))
}

fn too_many() -> Response {
    reply(429, &[("retry-after", "0")], "Wait")
}

fn is_agent(seen: &Seen) -> bool {
    seen.is_ai() || seen.is_from("Googlebot") || seen.is_from("bingbot")
}

async fn origin_of(release: Release) -> Origin {
    Origin::with(move |seen| release(seen).or_else(|| site(seen))).await
}

/// Each row is a release, the exit status, and words of the verdict.
async fn expect(before: Release, rows: &[(Release, i32, &str)]) {
    let first = Gate::of(origin_of(before).await, PAGES).await;
    let baseline = first.file("base.json");
    let check = async |&(release, status, words): &(Release, i32, &str)| {
        let origin = origin_of(release).await;
        let flags = ["grade", &origin.url(), "--offline", "--baseline", &baseline];
        let ran = crate::harness::run(&flags).await;
        let is_right = ran.status == status && ran.stdout.contains(words);
        (!is_right).then(|| format!("not {status} with {words:?}:\n{}{}", ran.stdout, ran.stderr))
    };
    let wrong: Vec<_> = stream::iter(rows).map(check).buffered(2).collect().await;
    let wrong: Vec<_> = wrong.into_iter().flatten().collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn what_takes_a_section_from_everyone_fails_the_gate() {
    let shell = |seen: &Seen| {
        let app = r#"<html lang="en"><title>App</title><div id="root"></div><script src="/app.js"></script>"#;
        under(seen, "/help/").then(|| html(app))
    };
    let moves_to_staging = |seen: &Seen| {
        let list = || in_folders().map(|path| format!("https://staging.shop.example{path}\n"));
        let moved =
            (seen.path == "/pages.xml").then(|| reply(200, &[], list().collect::<String>()));
        moved.or_else(|| staging(seen, "/"))
    };
    expect(
        |_| None,
        &[
            (|it| disallow(it, "/docs/"), 1, "Regressed: robots-pages"),
            (|it| disallow(it, "/cart"), 1, "disallows 20 of 1001 listed pages"),
            (|it| under(it, "/docs/").then(|| noindex(it)), 1, "Regressed: indexable"),
            (|it| under(it, "/recipe-").then(|| noindex(it)), 1, "Regressed: indexable"),
            (shell, 1, "Regressed: content-without-js"),
            (|it| under(it, "/help/").then(|| reply(404, &[], "Gone")), 1, "page-status"),
            (|it| under(it, "/recipe-").then(|| reply(500, &[], "Error")), 1, "page-status"),
            (|it| refuse(under(it, "/help/")), 1, "is listed, but is closed even to a browser"),
            (
                |it| under(it, "/docs/").then(|| reply(401, &[], "Sign in")),
                1,
                "Regressed: page-status",
            ),
            (|it| staging(it, "/docs/"), 1, "Regressed: canonical-link"),
            (moves_to_staging, 1, "canonical-link"),
            (|it| retire(it, "/shop/"), 1, "lists 400 pages where it listed 1000"),
        ],
    )
    .await;
}

#[tokio::test]
async fn what_takes_a_section_or_a_file_from_agents_fails_the_gate() {
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    let limit = |seen: &Seen| {
        (is_agent(seen) && ASKED.fetch_add(1, Ordering::Relaxed) % 10 != 4).then(too_many)
    };
    let stale = |seen: &Seen| {
        (under(seen, "/docs/") && !is_agent(seen)).then(|| reply(404, &[], "Not found"))
    };
    expect(
        |_| None,
        &[
            (|it| refuse(under(it, "/help/") && it.is_ai()), 1, "Regressed: agent-access"),
            (|it| refuse(under(it, "/recipe-") && it.is_from("GPTBot")), 1, "GPTBot gets"),
            (|it| refuse(under(it, "/docs/") && it.is_from("CCBot")), 1, "CCBot gets"),
            (|it| refuse(under(it, "/blog/") && it.is_from("Googlebot")), 1, "Googlebot gets"),
            (|it| refuse(it.is_from("bingbot")), 1, "Regressed: agent-access"),
            (|it| refuse(it.path == "/sitemap.xml" && it.is_ai()), 1, "for /sitemap.xml"),
            (|it| refuse(it.path == "/llms.txt" && it.is_from("ClaudeBot")), 1, "for /llms.txt"),
            (limit, 1, "further requests were limited"),
            (|it| (under(it, "/help/") && it.is_ai()).then(too_many), 1, "Regressed: agent-access"),
            (stale, 1, "content-parity"),
        ],
    )
    .await;
}

#[tokio::test]
async fn what_a_site_may_mean_passes_the_gate() {
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    let now_and_then = |seen: &Seen| {
        (is_agent(seen) && ASKED.fetch_add(1, Ordering::Relaxed) % 30 == 2).then(too_many)
    };
    let moved = |seen: &Seen| {
        let renamed = |path: &str| path.replace("/docs/", "/guide/");
        match &*seen.path {
            "/pages.xml" => Some(sitemap(in_folders().map(|path| renamed(&path)))),
            path => under(seen, "/docs/").then(|| reply(301, &[("location", &renamed(path))], "")),
        }
    };
    let toll = |seen: &Seen| {
        (under(seen, "/docs/") && seen.is_ai()).then(|| reply(402, &[], "Payment required"))
    };
    let unlisted = |seen: &Seen| match &*seen.path {
        "/pages.xml" => retire(seen, "/help/"),
        _ => under(seen, "/help/").then(|| noindex(seen)).or_else(|| disallow(seen, "/help/")),
    };
    let helpful = |seen: &Seen| {
        let is_invented = !is_page(seen) && !seen.path.contains('.');
        (is_invented && is_agent(seen)).then(|| html(page("", &article("$1.00"))))
    };
    let rows: [Release; 7] = [
        |it| disallow(it, "/search"),
        unlisted,
        moved,
        |it| retire(it, "/help/"),
        now_and_then,
        toll,
        helpful,
    ];
    expect(|_| None, &rows.map(|release| (release, 0, "No regression"))).await;
}

#[tokio::test]
async fn what_was_always_so_passes_the_gate_and_hides_nothing_new() {
    fn always(seen: &Seen) -> Option<Response> {
        let dead = under(seen, "/help/").then(|| reply(404, &[], "Gone"));
        refuse(seen.is_from("Googlebot")).or(dead).or_else(|| disallow(seen, "/cart"))
    }
    let closes_more =
        |seen: &Seen| disallow(seen, "/cart\nDisallow: /docs/").or_else(|| always(seen));
    expect(always, &[(always, 0, "No regression"), (closes_more, 1, "Regressed: robots-pages")])
        .await;
}

#[tokio::test]
async fn a_fresh_grade_loses_points_by_share_and_none_to_a_rule_against_impostors() {
    let score = async |release: Release| {
        let report = Gate::of(origin_of(release).await, PAGES).await.baseline();
        report["rubrics"][0]["score"].as_u64().unwrap()
    };
    let healthy = score(|_| None).await;
    assert_eq!(score(|it| refuse(it.is_from("Googlebot") || it.is_from("bingbot"))).await, healthy);
    let pairs: [[Release; 2]; 3] = [
        [|it| disallow(it, "/docs/"), |it| disallow(it, "/shop/")],
        [
            |it| under(it, "/docs/").then(|| noindex(it)),
            |it| under(it, "/shop/").then(|| noindex(it)),
        ],
        [|it| staging(it, "/docs/"), |it| staging(it, "/")],
    ];
    for (nth, [few, many]) in pairs.into_iter().enumerate() {
        let (few, many) = tokio::join!(score(few), score(many));
        assert!(39 < many && many < few && few < healthy, "{nth}: {many}, {few}, {healthy}");
    }
}

#[tokio::test]
async fn a_baseline_of_earlier_revisions_still_shows_a_sections_fault() {
    let gate = Gate::of(origin_of(|_| None).await, "8").await;
    let mut report = gate.baseline();
    for check in report["checks"].as_array_mut().unwrap() {
        if ["indexable", "robots-pages", "canonical-link"].contains(&check["id"].as_str().unwrap())
        {
            check["revision"] = 1.into();
        }
    }
    report.as_object_mut().unwrap().retain(|key, _| key != "hosts" && key != "method");
    std::fs::write(gate.file("base.json"), report.to_string()).unwrap();
    let rows: [(Release, _, _); 5] = [
        (|_| None, 0, "No regression"),
        (|it| under(it, "/docs/").then(|| noindex(it)), 1, "Regressed: indexable"),
        (|it| disallow(it, "/docs/"), 1, "Regressed: robots-pages"),
        (|it| staging(it, "/docs/"), 0, "in different ways: canonical-link"),
        (|it| staging(it, "/"), 1, "Regressed: canonical-link"),
    ];
    for (release, status, words) in rows {
        gate.origin.deploy(move |seen| release(seen).or_else(|| site(seen)));
        gate.expect(status, words).await;
    }
}

#[tokio::test]
async fn a_cacheable_copy_for_agents_is_confirmed_as_agents() {
    let gate = Gate::of(Origin::healthy().await, "2").await;
    gate.origin.deploy(|seen| {
        let headers = [("cache-control", "public, max-age=600")];
        (seen.is_page() && seen.is_from("GPTBot")).then(|| reply(403, &headers, "Forbidden"))
    });
    let report: Value =
        serde_json::from_str(&gate.check(&["--format", "json"]).await.stdout).unwrap();
    let mut appeared = report["comparison"]["appeared"].as_array().unwrap().iter();
    let change = appeared.find(|change| change["check"] == "cache-vary").unwrap();
    assert_eq!(change["regression"], true, "{change}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_slow_spell_does_not_regress_performance() {
    let gate = Gate::of(Origin::healthy().await, "3").await;
    let asked = parking_lot::Mutex::new(std::collections::HashMap::new());
    gate.origin.deploy(move |seen| {
        // Through the grade and its first further reading.
        let is_browser = seen.header("accept").starts_with("text/html") && !is_agent(seen);
        let nth = *asked
            .lock()
            .entry((seen.path.clone(), is_browser))
            .and_modify(|it| *it += 1)
            .or_insert(1);
        if seen.is_page() && is_browser && nth <= 2 {
            tokio::task::block_in_place(|| std::thread::sleep(Duration::from_millis(900)));
        }
        None
    });
    let ran = gate.check(&[]).await;
    assert!(ran.status == 0 && ran.stdout.contains("performance"), "{}", ran.stdout);
}

/// With the default sample, at the default pace.
#[tokio::test]
async fn a_block_on_a_section_has_its_verdict_in_half_a_minute() {
    let origin = origin_of(|_| None).await;
    let proxy = graded(&origin, Setup { grade: String::new(), ..Setup::without_watch() }).await;
    origin.deploy(|seen| refuse(under(seen, "/help/") && seen.is_ai()).or_else(|| site(seen)));
    let began = Instant::now();
    let ran = deploy(&proxy, "v2", &["--timeout", "30s"]).await;
    eprintln!("the verdict took {:?}", began.elapsed());
    assert!(ran.status == 1 && ran.stdout.contains("Regressed: agent-access"), "{}", ran.stdout);
}

#[tokio::test]
async fn a_confirmed_finding_that_is_still_true_fails_a_deploy() {
    let origin = origin_of(|_| None).await;
    let proxy = graded(&origin, Setup::graded()).await;
    origin.deploy(|seen| refuse(seen.path == "/blog/7" && seen.is_ai()).or_else(|| site(seen)));
    proxy.visit(GPTBOT, "/blog/7").await;
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    let ran = deploy(&proxy, "v2", &[]).await;
    assert!(ran.status == 1 && ran.stdout.contains("is still true"), "{}", ran.stdout);
    origin.deploy(site);
    let ran = deploy(&proxy, "v3", &[]).await;
    assert_eq!(ran.status, 0, "{}", ran.stdout);
}

#[tokio::test]
async fn the_baseline_of_a_deploy_that_is_being_checked_cannot_be_deleted() {
    let origin = Origin::healthy().await;
    let proxy = graded(&origin, Setup::graded()).await;
    origin.deploy(|_| Some(reply(429, &[("retry-after", "20")], "Wait")));
    let marked = proxy.post("deploys", json!({"version": "v2"})).await;
    let baseline = format!("grades/{}", marked["baseline"]);
    assert_eq!(proxy.ask(http::Method::DELETE, &baseline, json!(null)).await.0, 409);
    assert_eq!(proxy.json(&format!("deploys/{}", marked["id"])).await["verdict"], "pending");
}

/// The same pages, in an index of so many files.
fn split(seen: &Seen, files: usize) -> Option<Response> {
    let link = |nth| format!("<sitemap><loc>http://shop.example/part-{nth}.xml</loc></sitemap>");
    if seen.path == "/sitemap.xml" {
        let links: String = (0..files).map(link).collect();
        return Some(reply(200, &[], format!("<sitemapindex>{links}</sitemapindex>")));
    }
    let nth: usize = seen.path.strip_prefix("/part-")?.strip_suffix(".xml")?.parse().ok()?;
    let size = in_folders().count().div_ceil(files);
    let mut pages: Vec<_> = in_folders().collect();
    pages.sort_by_key(|path| path.starts_with("/help/"));
    Some(sitemap(pages.into_iter().skip(nth * size).take(size)))
}

#[tokio::test]
async fn a_sitemap_of_many_files_is_read_whole() {
    let closed = |seen: &Seen| disallow(seen, "/help/").or_else(|| split(seen, 30));
    expect(
        |it| split(it, 1),
        &[(|it| split(it, 30), 0, "No regression"), (closed, 1, "robots-pages")],
    )
    .await;
}

#[tokio::test]
async fn a_rule_against_false_googlebots_caps_no_grade() {
    let origin = origin_of(|it| refuse(it.is_from("Googlebot") && it.path != "/")).await;
    let ran =
        crate::harness::run(&["grade", &origin.url(), "--offline", "--fail-under", "50"]).await;
    assert_eq!(ran.status, 0, "{}", ran.stdout);
}
