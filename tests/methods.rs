//! Cache poisoning and the census, through the binary.

use axum::response::Response;
use serde_json::Value;

use crate::harness::{Origin, Proxy, Seen, Setup, article, eventually, page, reply, run};

/// Takes the value of `Vary`.
type Release = fn(&Seen, &str) -> Option<Response>;

const MARKDOWN: &str = "# Desk lamp\n\nThe arm turns in three places and stays where you leave it.\n\n\
    The shade is spun from one sheet of brass, and takes any common bulb.\n\n\
    It costs **$49.00** with delivery, and we mend it free for five years.\n";

fn cacheable(seen: &Seen, as_markdown: bool, vary: &str) -> Option<Response> {
    let (kind, body) = match as_markdown {
        true => ("text/markdown", MARKDOWN.to_owned()),
        false => ("text/html", page("", &article("$49.00"))),
    };
    let headers =
        [("content-type", kind), ("cache-control", "public, max-age=600"), ("vary", vary)];
    (seen.path == "/pricing").then(|| reply(200, &headers, body))
}

fn negotiated(seen: &Seen, vary: &str) -> Option<Response> {
    cacheable(seen, seen.header("accept").contains("text/markdown"), vary)
}

async fn graded(id: &str, origin: &Origin, flags: &[&str]) -> (String, String) {
    let url = format!("{}/pricing", origin.url().trim_end_matches('/'));
    let ran = run(&[&["grade", &url, "--offline", "--format", "json"], flags].concat()).await;
    let report: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    let check =
        report["checks"].as_array().unwrap().iter().find(|check| check["id"] == id).unwrap();
    (check["result"].as_str().unwrap().into(), check["reason"].as_str().unwrap().into())
}

#[tokio::test]
async fn a_page_that_varies_cacheably_without_vary_fails_as_cache_poisoning() {
    let by_agent = |seen: &Seen, vary: &str| cacheable(seen, seen.is_ai(), vary);
    let releases: [(Release, &str); 2] = [(negotiated, "Accept"), (by_agent, "User-Agent")];
    for (release, header) in releases {
        let origin = Origin::with(move |seen| release(seen, "Accept-Encoding")).await;
        let (result, reason) = graded("cache-vary", &origin, &[]).await;
        assert_eq!(result, "fail", "{reason}");
        assert!(reason.contains("cache poisoning") && reason.contains(header), "{reason}");
        origin.deploy(move |seen| release(seen, header));
        assert_eq!(graded("cache-vary", &origin, &[]).await.0, "pass");
    }
}

#[tokio::test]
async fn a_scheduled_grade_scores_a_missing_vary_as_zero() {
    let origin = Origin::with(|seen| negotiated(seen, "Accept")).await;
    let setup = Setup {
        site: r#"key_paths = ["/", "/pricing"]"#.into(),
        grade: "every = \"300ms\"\npages = 2\nfetches_per_second = 500".into(),
        ..Setup::without_watch()
    };
    let proxy = Proxy::start(&origin.url(), setup).await;
    let labels = ["site=shop", "check=cache-vary"];
    proxy.reaches("check_score", &labels, 1.0).await;
    origin.deploy(|seen| negotiated(seen, "Accept-Encoding"));
    eventually("the check fails", async || proxy.metric("check_score", &labels).await == 0.0).await;
    let metrics = proxy.admin_text("/metrics").await;
    assert!(metrics.contains("crawlsight_check_score{check=\"cache-vary\",site=\"shop\"} 0\n"));
}

#[tokio::test]
async fn the_census_is_read_from_the_configured_file() {
    let (origin, folder) = (Origin::healthy().await, tempfile::tempdir().unwrap());
    let settings = folder.path().join("crawlsight.toml");
    let grade = "pages = 1\ncensus_hosts = \"hosts.txt\"".into();
    std::fs::write(&settings, Setup { grade, ..Setup::default() }.text(&origin.url())).unwrap();
    let host_list =
        async || graded("census-listed", &origin, &["--config", settings.to_str().unwrap()]).await;
    let (result, reason) = host_list().await;
    assert!(result == "unmeasured" && reason.contains("hosts.txt"), "{reason}");
    for (hosts, expected) in [("\u{feff}www.shop.example\r\n", "pass"), ("other.example", "fail")] {
        std::fs::write(folder.path().join("hosts.txt"), hosts).unwrap();
        assert_eq!(host_list().await.0, expected);
    }
}
