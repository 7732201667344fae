//! Grades, on the command line and on the schedule.

use axum::response::Response;
use crawlsight_catalog::Report;
use serde_json::Value;

use crate::harness::{
    GPTBOT, Origin, Proxy, Seen, Setup, article, eventually, html, page, reply, run,
};
use crate::incidents::{CHALLENGE, SHELL, refuse_ai};

type Release = fn(&Seen) -> Option<Response>;

struct Graded {
    status: i32,
    report: Value,
}

impl Graded {
    async fn at(url: &str, flags: &[&str]) -> Self {
        let ran = run(&[&["grade", url, "--offline", "--format", "json"], flags].concat()).await;
        Self { status: ran.status, report: serde_json::from_str(&ran.stdout).expect(&ran.stderr) }
    }

    async fn of(release: Release) -> Self {
        let origin = Origin::with(release).await;
        Self::at(&origin.url(), &["--fail-under", "80"]).await
    }

    fn score(&self) -> Option<u64> {
        self.report["rubrics"][0]["score"].as_u64()
    }

    fn result(&self, id: &str) -> &str {
        let checks = self.report["checks"].as_array().unwrap();
        checks.iter().find(|check| check["id"] == id).unwrap()["result"].as_str().unwrap()
    }
}

#[tokio::test]
async fn a_healthy_site_gets_the_same_good_marks_every_time() {
    let origin = Origin::healthy().await;
    let (first, second) = (
        Graded::at(&origin.url(), &[]).await,
        Graded::at(&origin.url(), &["--rubric", "readiness"]).await,
    );
    assert!(first.status == 0 && first.score() >= Some(80), "{:#}", first.report);
    assert_eq!(
        (&first.report["schema"], &first.report["rubrics"][0]["coverage"]),
        (&1.into(), &1.0.into())
    );
    assert_eq!(first.report["pages"].as_array().unwrap().len(), 25);
    assert_eq!(first.report, second.report);
    assert!(
        origin
            .seen()
            .iter()
            .all(|seen| seen.is_own() && seen.method == "GET" && !seen.is_from("Extended"))
    );
}

#[tokio::test]
async fn whatever_shuts_agents_out_caps_the_score() {
    let releases: [(&str, Release); 9] = [
        ("agent-access", refuse_ai),
        ("agent-access", |seen| seen.is_from("Perplexity-User").then(|| html(CHALLENGE))),
        ("agent-access", |seen| seen.is_ai().then(|| reply(429, &[], "Slow down"))),
        ("content-parity", |seen| seen.is_ai().then(|| html(page("", &article("$39.00"))))),
        ("content-parity", |seen| {
            (seen.is_ai() && seen.path.starts_with("/p/"))
                .then(|| html("<p>Otters hold hands asleep.</p>"))
        }),
        ("content-without-js", |seen| seen.is_page().then(|| html(SHELL))),
        ("robots-policy", |seen| {
            (seen.path == "/robots.txt").then(|| reply(200, &[], "User-agent: *\nDisallow: /\n"))
        }),
        ("robots-health", |seen| {
            (seen.path == "/robots.txt").then(|| reply(503, &[], "Unavailable"))
        }),
        ("indexable", |seen| {
            seen.is_page()
                .then(|| html(page("<meta name=robots content=noindex>", &article("$49.00"))))
        }),
    ];
    for (check, release) in releases {
        let graded = Graded::of(release).await;
        assert_eq!(
            (graded.status, graded.score(), graded.result(check)),
            (1, Some(39), "fail"),
            "{check}"
        );
    }
}

#[tokio::test]
async fn opting_out_of_training_costs_nothing() {
    let graded = Graded::of(|seen| match &*seen.path {
        "/robots.txt" => Some(reply(
            200,
            &[],
            "User-agent: GPTBot\nUser-agent: ClaudeBot\nUser-agent: CCBot\nDisallow: /\n",
        )),
        _ if ["GPTBot", "ClaudeBot", "CCBot"].iter().any(|name| seen.is_from(name)) => {
            refuse_ai(seen)
        }
        _ => seen
            .is_page()
            .then(|| html(page("<meta name=robots content=noai>", &article("$49.00")))),
    });
    assert_eq!(
        graded.await.score(),
        Graded::of(|seen| seen.is_page().then(|| html(page("", &article("$49.00"))))).await.score()
    );
}

#[tokio::test]
async fn a_catch_all_page_is_no_llms_txt_and_a_refused_one_is_unmeasured() {
    let catch_all = Graded::of(|_| Some(html(page("", &article("$49.00"))))).await;
    assert_eq!(
        ["llms-txt", "sitemap", "robots-health"].map(|id| catch_all.result(id)),
        ["fail"; 3]
    );
    let refused =
        Graded::of(|seen| (seen.path == "/llms.txt").then(|| reply(403, &[], "Forbidden"))).await;
    assert_eq!(refused.result("llms-txt"), "unmeasured");
    assert!(refused.score() < Graded::of(|_| None).await.score());
}

#[tokio::test]
async fn a_site_that_challenges_the_grader_or_is_down_has_no_score() {
    let challenged =
        Graded::of(|_| Some(reply(403, &[("content-type", "text/html")], CHALLENGE))).await;
    let looping = Graded::of(|_| Some(reply(302, &[("location", "/")], ""))).await;
    let dropping = Graded::of(|_| std::panic::resume_unwind(Box::new("hang up"))).await;
    for graded in [challenged, looping, dropping] {
        assert_eq!((graded.status, graded.score()), (3, None));
        assert!(
            graded.report["checks"]
                .as_array()
                .unwrap()
                .iter()
                .all(|check| check["result"] == "unmeasured")
        );
    }
}

#[tokio::test]
async fn a_grade_with_no_score_names_what_hid_the_most() {
    let origin = Origin::with(|seen| (seen.path != "/").then(|| reply(500, &[], "Oops"))).await;
    let ran = run(&["grade", &origin.url(), "--offline", "--rubric", "agentrail"]).await;
    assert_eq!(ran.status, 3, "{}", ran.stdout);
    let (_, cause) = ran.stderr.split_once("mostly because").expect(&ran.stderr);
    assert!(cause.contains("500") && !cause.contains("firewall"), "{cause}");
}

#[tokio::test]
async fn content_cannot_lead_the_grader_to_another_private_address() {
    let inside = Origin::healthy().await;
    let url = inside.url();
    let origin = Origin::with(move |seen| match &*seen.path {
        "/robots.txt" | "/llms.txt" | "/sitemap.xml" => {
            Some(reply(302, &[("location", &format!("{url}{}", seen.path))], ""))
        }
        _ => None,
    });
    let origin = origin.await;
    // Not offline, so that it is the guard that refuses.
    let ran = run(&["grade", &origin.url()]).await;
    assert!(ran.stdout.contains("is a private address"), "{}", ran.stdout);
    assert!(inside.seen().is_empty());
}

#[tokio::test]
async fn the_text_report_gives_the_fix_and_no_escape_sequence() {
    let origin = Origin::with(|seen| {
        seen.is_ai().then(|| {
            html(page("", &(article("$49.00") + "<p>Clear \u{1b}[2J your screen now please.</p>")))
        })
    })
    .await;
    let ran = run(&["grade", &origin.address.to_string(), "--offline"]).await;
    assert_eq!(ran.status, 0);
    for words in [
        "readiness: 39 of 100 (F)",
        "capped by content-parity",
        "your screen now",
        "request: curl",
        "fix: ",
    ] {
        assert!(ran.stdout.contains(words), "{words}: {}", ran.stdout);
    }
    assert!(!ran.stdout.contains('\u{1b}'));
}

#[tokio::test]
async fn scheduled_grades_reach_the_api_and_the_metrics() {
    let origin = Origin::healthy().await;
    origin.deploy(|seen| (seen.path == "/llms.txt").then(|| reply(404, &[], "Not found")));
    let setup = Setup {
        grade: "every = \"300ms\"\nfetches_per_second = 500".into(),
        ..Setup::without_watch()
    };
    let proxy = Proxy::start(&origin.url(), setup).await;
    let ratio =
        async || proxy.metric("grade_score_ratio", &["site=shop", "rubric=readiness"]).await;
    proxy.reaches("grades_total", &["state=finished"], 2.0).await;
    assert!(ratio().await >= 0.8);
    assert_eq!(proxy.metric("check_score", &["check=sitemap"]).await, 1.0);
    assert_eq!(proxy.metric("grade_method", &[]).await, f64::from(Report::METHOD));
    let lost = async |check| proxy.metric("grade_points_lost", &[check]).await;
    assert!(lost("check=llms-txt").await > 1.0);
    // One passes, and the other is a bonus that the site lacks.
    assert_eq!([lost("check=sitemap").await, lost("check=link-headers").await], [0.0; 2]);
    assert!(
        !proxy
            .admin_text("/metrics")
            .await
            .contains("crawlsight_check_score{check=\"edge-parity\"")
    );
    let grades = proxy.api("grades").await;
    assert!(grades[0]["id"].as_u64() > grades[1]["id"].as_u64());
    assert!(grades.iter().any(|grade| grade["state"] == "finished"
        && grade["site"] == "shop"
        && grade["score"].is_u64()));

    // No probe meets this refusal, so only traffic can bring it into the grade.
    proxy.visit(GPTBOT, "/").await;
    origin.deploy(|seen| refuse_ai(seen).filter(|_| !seen.is_own()));
    for _ in 0..3 {
        proxy.visit(GPTBOT, "/").await;
    }
    eventually("traffic caps the grade", async || ratio().await == 0.39).await;

    origin.deploy(|_| Some(reply(503, &[], "Unavailable")));
    proxy.reaches("grades_total", &["state=failed"], 1.0).await;
    assert!(ratio().await <= 0.39, "an outage must not raise the score");
}
