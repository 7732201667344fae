//! What `grade` fetches: its limits, staging copies, and recordings.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::body::Body;
use serde_json::Value;

use crate::harness::{GPTBOT, Origin, Proxy, Seen, Setup, article, html, page, reply, run};

async fn graded(arguments: &[&str]) -> Value {
    let ran = run(&[&["grade", "--offline", "--format", "json"], arguments].concat()).await;
    serde_json::from_str(&ran.stdout).expect(&ran.stderr)
}

fn result<'a>(report: &'a Value, id: &str) -> &'a Value {
    &report["checks"].as_array().unwrap().iter().find(|check| check["id"] == id).unwrap()["result"]
}

fn cloaking(seen: &Seen) -> Option<axum::response::Response> {
    let noise = format!("<p>Request {:x}</p>", rand::random::<u64>());
    seen.is_page().then(|| {
        html(page(
            "",
            &(article(if seen.is_from("ClaudeBot") { "$39.00" } else { "$49.00" }) + &noise),
        ))
    })
}

#[tokio::test]
async fn a_recording_is_graded_again_with_no_fetch() {
    let origin = Origin::with(cloaking).await;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("shop.jsonl").display().to_string();
    let live =
        graded(&[&origin.url(), "--pages", "6", "--page", "/pricing", "--record", &file]).await;
    assert_eq!(result(&live, "content-parity"), "fail");
    let fetches = origin.seen().len();
    let again = graded(&["--replay", &file]).await;
    assert_eq!((&again["pages"], &again["rubrics"]), (&live["pages"], &live["rubrics"]));
    assert_eq!(origin.seen().len(), fetches);

    let whole = std::fs::read_to_string(&file).unwrap();
    let spoilt = [
        (whole[..whole.len() - 20].to_owned(), "cut or damaged"),
        (whole.replacen("\"crawlsight_recording\":1", "\"crawlsight_recording\":9", 1), "newer"),
        (live.to_string(), "not a recording"),
    ];
    for (text, words) in spoilt {
        std::fs::write(&file, text).unwrap();
        let ran = run(&["grade", "--replay", &file]).await;
        assert!(ran.status == 2 && ran.stderr.contains(words), "{}", ran.stderr);
    }
}

#[tokio::test]
async fn a_recording_in_format_1_still_opens() {
    let report = graded(&[
        "--replay",
        concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/recording-1.jsonl"),
    ])
    .await;
    assert_eq!(
        ["indexable", "robots-policy", "agent-access"].map(|id| result(&report, id)),
        ["fail", "pass", "unmeasured"]
    );
}

#[tokio::test]
async fn endless_bodies_end_with_the_time_budget_and_the_report_says_so() {
    let endless = || {
        reply(
            200,
            &[],
            Body::from_stream(futures::stream::pending::<Result<Vec<u8>, std::io::Error>>()),
        )
    };
    let origin = Origin::with(move |seen| (seen.path != "/").then(endless)).await;
    let report = graded(&[&origin.url(), "--time-budget", "3s"]).await;
    assert!(
        report["notes"][0].as_str().unwrap().contains("time budget of 3s ran out"),
        "{}",
        report["notes"]
    );
    assert_eq!(["sitemap", "llms-txt"].map(|id| result(&report, id)), ["unmeasured"; 2]);
}

#[tokio::test]
async fn a_429_is_asked_for_once_more_after_its_retry_after() {
    let is_first = AtomicBool::new(true);
    let origin = Origin::with(move |seen| {
        (seen.path == "/llms.txt" && is_first.swap(false, Ordering::Relaxed))
            .then(|| reply(429, &[("retry-after", "1")], "Slow down"))
    });
    let origin = origin.await;
    assert_eq!(result(&graded(&[&origin.url(), "--pages", "1"]).await, "llms-txt"), "pass");
    assert_eq!(
        origin.count(
            |seen| seen.path == "/llms.txt" && seen.header("accept").starts_with("text/html")
        ),
        2
    );
}

#[tokio::test]
async fn the_production_host_is_mapped_onto_a_staging_copy() {
    let origin = Origin::with(|seen| match &*seen.path {
        "/sitemap.xml" => Some(reply(404, &[], "")),
        "/" => Some(html(page(
            "",
            "<p>Welcome.</p><a href=https://www.live.example/p/1>One</a> <a href=https://other.example/p/2>Two</a>",
        ))),
        "/pricing" => Some(reply(301, &[("location", "https://live.example/p/3")], "")),
        _ => None,
    });
    let origin = origin.await;
    let report = graded(&[
        &origin.url(),
        "--map-host",
        "live.example",
        "--page",
        "https://live.example/p/4",
    ])
    .await;
    let mut pages: Vec<_> =
        report["pages"].as_array().unwrap().iter().map(|path| path.as_str().unwrap()).collect();
    pages.sort_unstable();
    assert_eq!(pages, ["/", "/p/1", "/p/4", "/pricing"]);
    assert!(origin.count(|seen| seen.path == "/p/3") > 0);
}

fn sorted_pages(report: &Value) -> String {
    let pages = report["pages"].as_array().unwrap().iter().map(|path| path.as_str().unwrap());
    pages.collect::<std::collections::BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" ")
}

/// Redirects the paths that `insists` on to production, unless it is asked under that name.
/// With `drops_port` it first redirects any Host that has a port to the same without it.
async fn blog(insists: fn(&str) -> bool, drops_port: bool) -> Origin {
    Origin::with(move |seen| {
        let path = &*seen.path;
        let posts = "<urlset><url><loc>https://blog.example/p/1</loc></url><url><loc>https://blog.example/p/2</loc></url></urlset>";
        match path {
            _ if drops_port && seen.header("host").contains(':') => {
                Some(reply(301, &[("location", &format!("http://127.0.0.1{path}"))], ""))
            }
            _ if insists(path) && seen.header("host") != "blog.example" => {
                Some(reply(301, &[("location", &format!("https://blog.example{path}"))], ""))
            }
            "/robots.txt" => Some(reply(200, &[], "Sitemap: https://blog.example/posts.xml")),
            "/posts.xml" => Some(reply(200, &[], posts)),
            "/llms.txt" => Some(reply(404, &[], "")),
            "/" | "/p/1" | "/p/2" => Some(html(page("", "<p>A post.</p>"))),
            _ => None,
        }
    })
    .await
}

#[tokio::test]
async fn a_copy_that_insists_on_its_production_host_is_asked_under_it() {
    let mapped = ["--map-host", "blog.example"];
    let sitemaps: fn(&str) -> bool = |path| path.ends_with(".xml");
    for (insists, drops_port, flags) in [
        (sitemaps, false, &mapped[..]),
        (sitemaps, false, &[]),
        (|_| true, false, &mapped),
        (sitemaps, true, &mapped),
        (sitemaps, true, &[]),
    ] {
        let origin = blog(insists, drops_port).await;
        let report = graded(&[&[&*origin.url()], flags].concat()).await;
        assert!(sorted_pages(&report).starts_with("/ /p/1 /p/2"), "{flags:?}: {}", report["pages"]);
        assert_eq!([result(&report, "sitemap"), result(&report, "agent-access")], ["pass"; 2]);
    }
}

#[tokio::test]
async fn a_preview_has_the_pages_that_its_llms_txt_lists_in_production() {
    for (listed, is_mapped) in [("/p/1", true), ("/acme/lamps", false)] {
        let origin = Origin::with(move |seen| match &*seen.path {
            "/" => Some(html("<!doctype html><title>Lamps</title><p>Welcome.</p>")),
            "/p/1" => None,
            "/llms.txt" => {
                Some(reply(200, &[], format!("# Lamps\n\n- [One](https://live.example{listed})\n")))
            }
            _ => Some(reply(404, &[], "")),
        });
        let report = graded(&[&origin.await.url()]).await;
        assert_eq!(sorted_pages(&report), if is_mapped { "/ /p/1" } else { "/" });
        assert_eq!(report["notes"].to_string().contains("--map-host live.example"), !is_mapped);
    }
}

#[tokio::test]
async fn a_release_that_loses_its_root_is_not_taken_for_a_site_under_a_path() {
    let site = |has_root: bool| {
        move |seen: &Seen| match &*seen.path {
            "/" if has_root => None,
            "/kit/" => Some(html("<!doctype html><title>Kit</title><p>All the parts.</p>")),
            _ => Some(reply(404, &[], "")),
        }
    };
    let (origin, file) = (Origin::with(site(true)).await, tempfile::NamedTempFile::new().unwrap());
    let url = format!("{}/kit/", origin.url().trim_end_matches('/'));
    std::fs::write(&file, graded(&[&url]).await.to_string()).unwrap();
    origin.deploy(site(false));
    assert_eq!(sorted_pages(&graded(&[&url]).await), "/kit/");
    let gated =
        run(&["grade", &url, "--offline", "--baseline", file.path().to_str().unwrap()]).await;
    assert_eq!(gated.status, 1, "{}", gated.stdout);
}

#[tokio::test]
async fn page_checks_run_on_live_traffic_with_no_fetch() {
    let origin = Origin::with(|seen| {
        (seen.path == "/unlisted").then(|| html("<title>Bare</title><p>No tags here.</p>"))
    })
    .await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    for path in ["/unlisted", "/unlisted", "/p/1", "/robots.txt"] {
        proxy.visit(GPTBOT, path).await;
    }
    proxy.audited(4).await;
    let count = async |result| proxy.metric("live_checks_total", &["check=json-ld", result]).await;
    assert_eq!((count("result=fail").await, count("result=pass").await), (2.0, 1.0));
    assert_eq!(origin.count(|seen| seen.path == "/unlisted"), 2);
}

#[tokio::test]
async fn a_rate_limit_that_the_grade_itself_runs_into_is_no_refusal_of_agents() {
    // The first burst of probes meets it, whoever they claim to be.
    let probes = std::sync::atomic::AtomicUsize::new(0);
    let origin = Origin::with(move |seen| {
        (seen.is_ai() && probes.fetch_add(1, Ordering::Relaxed) < 9)
            .then(|| reply(429, &[("retry-after", "0")], "Slow down"))
    })
    .await;
    let report = graded(&[&origin.url(), "--pages", "1"]).await;
    assert_eq!(result(&report, "agent-access"), "pass");
}

#[tokio::test]
async fn a_grade_stops_when_the_site_asks_for_a_long_pause() {
    let origin = Origin::with(|seen| {
        (seen.path != "/").then(|| reply(429, &[("retry-after", "120")], "Slow down"))
    })
    .await;
    let ran = run(&["grade", "--offline", &origin.url()]).await;
    assert!(
        ran.status == 3 && origin.seen().len() <= 5,
        "{} after {} requests",
        ran.status,
        origin.seen().len()
    );
}
