//! What each format says.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::digest::{SHA256, digest};

use super::{
    assert_says, check, grade, json, list, score, validate, without_sitemap, xml_elements,
};
use crate::harness::{Origin, article, html, page, reply};
use crate::incidents::refuse_ai;

#[tokio::test]
async fn text_ranks_the_fixes_and_folds_the_passes() {
    let origin = Origin::with(|seen| refuse_ai(seen).or_else(|| without_sitemap(seen))).await;
    let (report, text) = (json(&origin, &[]).await, grade(&origin, &[]).await.stdout);
    let access = check(&report, "agent-access");
    let [reason, fix, spec] = ["reason", "fix", "spec"].map(|key| access[key].as_str().unwrap());
    let headline = format!("readiness: {} of 100 (F)", score(&report));
    assert_says(
        &text,
        &[
            &headline,
            "based on all 2 pages found",
            reason,
            fix,
            spec,
            "request: curl ",
            "reply: 403",
        ],
    );

    let ranked = text.lines().filter_map(|line| line.trim().split_once(". "));
    let ranked: Vec<_> = ranked.filter(|(rank, _)| rank.parse::<u32>().is_ok()).collect();
    assert_says(ranked[0].1, &["agent-access [fail, caps the score]"]);
    assert!(ranked.iter().any(|(_, fix)| fix.contains("sitemap [fail")), "{text}");
    let gains = ranked.iter().filter_map(|(_, fix)| fix.strip_prefix('+')?.split(' ').next());
    assert!(gains.map(|gain| gain.parse::<f64>().unwrap()).is_sorted_by(|a, b| a >= b), "{text}");

    assert!(!text.contains("robots-health") && text.lines().count() < 120, "{text}");
    let unfolded = grade(&origin, &["--verbose"]).await.stdout;
    assert_says(&unfolded, &["robots-health [pass]"]);
    for rubric in list(&report["rubrics"]) {
        let line = format!("\n{}:", rubric["id"].as_str().unwrap());
        assert!(unfolded.contains(&line) && text.contains(&line) == (rubric["id"] == "readiness"));
    }
    list(&report["checks"])
        .iter()
        .for_each(|it| assert_says(&unfolded, &[it["id"].as_str().unwrap()]));
}

#[tokio::test]
async fn a_short_report_has_the_sample_and_only_what_the_site_should_fix() {
    let prose = "A lamp has a base, an arm and a shade, and each comes off without tools. ";
    let origin = Origin::with(move |seen| match &*seen.path {
        "/" => Some(html(format!("<title>Lamps</title><h1>Lamps</h1><p>{}", prose.repeat(8)))),
        _ => Some(reply(404, &[], "Not found")),
    })
    .await;
    let text = grade(&origin, &[]).await.stdout;
    assert_says(&text, &["based on the only page found", "json-ld [fail]", "meta-description"]);
    for unwanted in
        ["% measured", "Unmeasured", "dealer", "llms-txt-present", "link-headers", "sitemap ["]
    {
        assert!(!text.contains(unwanted), "{unwanted}: {text}");
    }
    assert!(!grade(&origin, &["--format", "markdown"]).await.stdout.contains("| dealer |"));
    let unfolded = grade(&origin, &["--verbose"]).await.stdout;
    assert_says(&unfolded, &["not for this site", "Optional", "sitemap [fail]", "edge-parity"]);
    assert_says(&grade(&origin, &["--rubric", "dealer"]).await.stdout, &["\ndealer: ", " of 100"]);
    let named = grade(&origin, &["--only", "sitemap"]).await.stdout;
    assert_says(&named, &["by only 1 of the ", "sitemap [fail]"]);
}

#[tokio::test]
async fn two_caps_promise_points_only_together() {
    let hidden = || html(page("<meta name=robots content=noindex>", &article("$49.00")));
    let origin = Origin::with(move |seen| refuse_ai(seen).or(seen.is_page().then(hidden))).await;
    let text = grade(&origin, &[]).await.stdout;
    assert_says(&text, &["39 of 100", "until all of these are fixed: agent-access, indexable"]);
    assert!(!text.contains(". +"), "{text}");
}

#[tokio::test]
async fn every_format_says_what_was_unmeasured_and_why() {
    let origin =
        Origin::with(|seen| (seen.path == "/llms.txt").then(|| reply(403, &[], "No"))).await;
    assert_eq!(check(&json(&origin, &[]).await, "llms-txt")["result"], "unmeasured");
    for format in ["text", "markdown", "html"] {
        let written = grade(&origin, &["--format", format]).await.stdout;
        assert_says(written.split_once("Unmeasured").unwrap().1, &["llms-txt", "403"]);
    }
}

#[tokio::test]
async fn a_site_that_is_down_has_a_report_with_the_cause_in_every_format() {
    let origin = Origin::with(|_| Some(reply(503, &[], "Unavailable"))).await;
    assert!(json(&origin, &[]).await["rubrics"][0]["score"].is_null());
    for format in ["text", "markdown", "html", "junit"] {
        let ran = grade(&origin, &["--format", format]).await;
        assert_eq!(ran.status, 3);
        assert_says(&ran.stdout, &["no score", "Nothing was measured", "503"]);
        assert_eq!(ran.stdout.contains("<error "), format == "junit");
    }
}

#[tokio::test]
async fn colour_is_for_those_who_ask() {
    let origin = Origin::healthy().await;
    let has_colour = async |variables: &[&str]| {
        let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_crawlsight"));
        command.args(["grade", &origin.url(), "--offline", "--pages", "1"]);
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        let output = command.envs(variables.iter().map(|name| (name, "1"))).output().await.unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]));
        output.stdout.contains(&0x1b)
    };
    assert!(!has_colour(&[]).await);
    assert!(has_colour(&["CLICOLOR_FORCE"]).await);
    assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]).await);
}

#[tokio::test]
async fn junit_has_a_test_for_the_score_and_for_each_check() {
    let origin = Origin::with(without_sitemap).await;
    let report = json(&origin, &[]).await;
    let checks = list(&report["checks"]);
    let with = |results: [&str; 2]| {
        checks.iter().filter(|it| results.iter().any(|result| it["result"] == *result)).count()
    };
    for (least, is_under) in [(score(&report), false), (score(&report) + 1, true)] {
        let ran = grade(&origin, &["--format", "junit", "--fail-under", &least.to_string()]).await;
        assert_eq!(ran.status, i32::from(is_under));
        let elements = xml_elements(&ran.stdout);
        for (name, total, expected) in [
            ("testcase", "tests", checks.len() + 1),
            ("failure", "failures", with(["fail", "partial"]) + usize::from(is_under)),
            ("skipped", "skipped", with(["not_applicable", "unmeasured"])),
        ] {
            assert_eq!(elements.iter().filter(|element| element.name == name).count(), expected);
            assert_eq!(elements[1].attributes[total], expected.to_string());
        }
    }
}

#[tokio::test]
async fn html_holds_every_check_and_item_and_its_policy_admits_its_style() {
    let origin = Origin::with(without_sitemap).await;
    let (report, html) =
        (json(&origin, &[]).await, grade(&origin, &["--format", "html"]).await.stdout);
    for check in list(&report["checks"]) {
        assert_eq!(html.matches(&format!(" id={}", check["id"])).count(), 1, "{check}");
    }
    let items: usize = list(&report["rubrics"]).iter().map(|it| list(&it["items"]).len()).sum();
    assert_eq!(html.matches("<td class=\"mark").count(), items);
    let style = html.split_once("<style>").unwrap().1.split_once("</style>").unwrap().0;
    let hash = BASE64_STANDARD.encode(digest(&SHA256, style.as_bytes()));
    assert_says(&html, &[&format!("'sha256-{hash}'"), "prefers-color-scheme: dark"]);
}

#[tokio::test]
async fn the_schema_refuses_what_is_no_report() {
    let report = json(&Origin::healthy().await, &[]).await;
    for pointer in ["/schema", "/checks/0/result", "/rubrics/0/score", "/rubrics/0/items/0/result"]
    {
        let mut broken = report.clone();
        *broken.pointer_mut(pointer).unwrap() = "fine".into();
        assert!(validate(&broken).is_err(), "{pointer}");
    }
}
