//! `--only`, `--skip` and waivers.

use serde_json::Value;

use super::{assert_says, check, grade, json, list, score, without_sitemap};
use crate::harness::{Origin, Proxy, Setup, reply, run};
use crate::incidents::refuse_ai;

fn waiver(check: &str, scope: &str, expires: &str) -> String {
    format!(
        "[[site.waiver]]\ncheck = '{check}'\nreason = 'due in spring'\nexpires = {expires}\n{scope}\n"
    )
}

fn settings(origin: &Origin, lines: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("[[site]]\norigin = '{}'\n{lines}", origin.url())).unwrap();
    file
}

async fn under(origin: &Origin, lines: &str) -> Value {
    json(origin, &["--config", settings(origin, lines).path().to_str().unwrap()]).await
}

#[tokio::test]
async fn a_check_that_is_left_out_is_not_applicable_and_the_report_says_so() {
    let origin = Origin::with(|seen| refuse_ai(seen).or_else(|| without_sitemap(seen))).await;
    let only = json(
        &origin,
        &["--only", "robots-health,Indexable", "--only", "sitemap", "--skip", "sitemap"],
    )
    .await;
    assert_eq!(score(&only), 100);
    for check in list(&only["checks"]) {
        let is_kept = check["id"] == "robots-health" || check["id"] == "indexable";
        assert_eq!(check["result"], if is_kept { "pass" } else { "not_applicable" });
        assert_eq!(check["reason"].as_str().unwrap().contains("left out"), !is_kept);
    }
    // No rubric may count what was left out as a failure.
    for item in list(&only["rubrics"]).iter().flat_map(|rubric| list(&rubric["items"])) {
        let ids = list(&item["checks"]).iter().map(|id| id.as_str().unwrap());
        if ids.clone().all(|id| check(&only, id)["left_out"] == true) {
            assert!(item["result"] == "not_applicable" || item["result"] == "unmeasured", "{item}");
        }
    }
    let skipped = json(&origin, &["--skip", "agent-access"]).await;
    assert!(score(&skipped) > 39 && check(&skipped, "sitemap")["result"] == "fail");
    for format in ["text", "json", "markdown", "html", "junit"] {
        let ran = grade(&origin, &["--skip", "agent-access", "--format", format]).await;
        assert_says(&ran.stdout, &["scores count only the selected checks"]);
    }
}

#[tokio::test]
async fn a_wrong_selection_is_refused_before_any_fetch() {
    let origin = Origin::healthy().await;
    for (flags, advice) in [
        (&["--only", "agent-acess"][..], "Did you mean agent-access?"),
        (&["--skip", "sitemap,zzzz"], "`crawlsight checks`"),
        (&["--only", ""], "`crawlsight checks`"),
        (&["--only", "sitemap", "--skip", "sitemap"], "no check"),
    ] {
        let ran = grade(&origin, flags).await;
        assert_eq!(ran.status, 2);
        assert_says(&ran.stderr, &[advice]);
    }
    assert!(origin.seen().is_empty());
}

#[tokio::test]
async fn a_waived_failure_costs_nothing_until_the_waiver_expires() {
    let whole = json(&Origin::healthy().await, &[]).await;
    let origin = Origin::with(|seen| refuse_ai(seen).filter(|_| seen.is_page())).await;
    let live = waiver("agent-access", "", "2999-01-01") + &waiver("json-ld", "", "2999-01-01");
    let waived = under(&origin, &live).await;
    let access = check(&waived, "agent-access");
    assert_eq!(
        (&access["result"], &access["waiver"]["reason"]),
        (&"not_applicable".into(), &"due in spring".into())
    );
    assert_says(access["reason"].as_str().unwrap(), &["403"]);
    assert!(score(&waived) > 39 && score(&waived) <= score(&whole));
    assert!(check(&waived, "json-ld")["waiver"].is_null(), "a pass needs no waiver");

    let file = settings(&origin, &live);
    for format in ["text", "markdown", "html", "junit"] {
        let ran =
            grade(&origin, &["--config", file.path().to_str().unwrap(), "--format", format]).await;
        assert_says(&ran.stdout, &["due in spring", "2999-01-0"]);
    }
    let expired = under(&origin, &waiver("agent-access", "", "2001-01-01")).await;
    assert_eq!(check(&expired, "agent-access")["result"], "fail");
}

#[tokio::test]
async fn a_narrow_waiver_hides_nothing_else() {
    let origin = Origin::with(|seen| match &*seen.path {
        "/robots.txt" => Some(reply(200, &[], "User-agent: *\nDisallow: /pricing\n")),
        path => refuse_ai(seen).filter(|_| path == "/" && seen.is_from("OAI-SearchBot")),
    })
    .await;
    for (id, scope, expected) in [
        ("agent-access", "agent = 'OAI-SearchBot'\npath = '/$'", "waived"),
        ("agent-access", "agent = 'GPTBot'", "failed"),
        ("agent-access", "path = '/p/'", "failed"),
        ("robots-policy", "path = '/pricing'", "waived"),
        ("robots-policy", "agent = 'OAI-SearchBot'", "partly waived"),
        ("robots-policy", "path = '/robots.txt'", "failed"),
    ] {
        let lines = format!("key_paths = ['/', '/pricing']\n{}", waiver(id, scope, "2999-01-01"));
        let report = under(&origin, &lines).await;
        let check = check(&report, id);
        let state = match (check["result"].as_str().unwrap(), check["waiver"].is_object()) {
            ("not_applicable", true) => "waived",
            ("fail", true) => "partly waived",
            ("fail", false) => "failed",
            (other, _) => other,
        };
        assert_eq!(state, expected, "{id} with {scope}: {}", check["reason"]);
    }
}

#[tokio::test]
async fn a_waiver_of_no_check_is_refused_with_its_line() {
    let origin = Origin::healthy().await;
    let file = settings(&origin, &waiver("open-grahp", "", "2999-01-01"));
    let path = file.path().to_str().unwrap();
    for ran in [grade(&origin, &["--config", path]).await, run(&["serve", "--config", path]).await]
    {
        assert_eq!(ran.status, 2);
        assert_says(
            &ran.stderr,
            &[&format!("{path}:4: site.waiver.check"), "did you mean \"open-graph\""],
        );
    }
}

#[tokio::test]
async fn scheduled_grades_honour_waivers() {
    let origin = Origin::with(without_sitemap).await;
    let setup = Setup {
        grade: "pages = 3\nfetches_per_second = 500".into(),
        site: waiver("sitemap", "", "2999-01-01"),
        ..Setup::without_watch()
    };
    let proxy = Proxy::start(&origin.url(), setup).await;
    crate::harness::eventually("a grade ends", async || {
        proxy.api("grades").await.iter().any(|grade| grade["state"] == "finished")
    })
    .await;
    assert_eq!(
        check(&proxy.api("grades").await[0], "sitemap")["waiver"]["reason"],
        "due in spring"
    );
    assert!(!proxy.admin_text("/metrics").await.contains("check_score{check=\"sitemap\""));
}
