//! A site that crawlsight reaches only at its public URL, through a CDN.

use serde_json::json;

use super::{incident, logpush, now, push, receiving};
use crate::harness::{
    GPTBOT, Origin, PERSON, Proxy, Setup, Visitor, article, eventually, html, page, reply,
};

async fn watching(cdn: &Origin, mut setup: Setup) -> Proxy {
    setup.launch = "sed -i 's/^origin =/public_url =/; /^listen =/d' settings.toml".into();
    Proxy::start(&cdn.url(), setup).await
}

/// To crawlsight, a CDN that refuses GPTBot looks the same as one that refuses only its impostors.
async fn refusing_probes() -> (Origin, Proxy) {
    let cdn = Origin::with(|seen| seen.is_from("GPTBot").then(|| reply(403, &[], "No"))).await;
    let proxy = watching(&cdn, receiving("")).await;
    proxy.finding("agent-access", "GPTBot", "suspected").await;
    (cdn, proxy)
}

#[tokio::test]
async fn a_refused_probe_is_confirmed_by_a_pattern_in_the_log_and_not_by_one_line() {
    let (cdn, proxy) = refusing_probes().await;
    push(&proxy, logpush(GPTBOT, "/pricing", 403)).await;
    eventually("the replay is refused", async || {
        proxy.findings().await.iter().any(|it| it.path == "/pricing")
    })
    .await;
    assert!(proxy.findings().await.iter().all(|it| it.confidence == "suspected"));
    push(&proxy, logpush(GPTBOT, "/pricing", 403) + &logpush(GPTBOT, "/pricing", 403)).await;
    assert!(incident(&proxy).await["reason"].to_string().contains("Block AI bots"));

    assert!(!proxy.log().contains("proxying"), "{}", proxy.log());
    assert_eq!(cdn.count(|seen| seen.headers.contains_key("x-forwarded-for")), 0);
    assert_eq!(cdn.count(|seen| seen.is_ai() && !seen.path.contains("csight=")), 0);
}

#[tokio::test]
async fn a_rule_against_impostors_is_overruled_when_the_crawler_is_served() {
    let (_cdn, proxy) = refusing_probes().await;
    push(&proxy, logpush(GPTBOT, "/", 200)).await;
    proxy.all_closed().await;
    proxy.rounds(6).await;
    assert!(proxy.findings().await.is_empty(), "{}", proxy.log());
}

#[tokio::test]
async fn it_is_graded_and_gated() {
    let cdn = Origin::healthy().await;
    let Setup { grade, rest, .. } = Setup::graded();
    let proxy = watching(&cdn, Setup { grade, rest, ..receiving("") }).await;
    assert_eq!(proxy.settled().await["state"], "finished");
    assert!(cdn.count(|seen| seen.is_ai()) > 0);
    assert_eq!(cdn.count(|seen| seen.is_ai() && !seen.path.contains("csight=")), 0);

    let noindex = r#"<meta name="robots" content="noindex">"#;
    cdn.deploy(move |seen| seen.is_page().then(|| html(page(noindex, &article("$49.00")))));
    let deploy = proxy.post("deploys?wait=60s", json!({"version": "v2"})).await;
    assert_eq!(deploy["verdict"], "regressed", "{deploy}");
    proxy.finding("indexable", "all", "confirmed").await;
}

#[tokio::test]
async fn a_refused_probe_fails_a_deploy_only_once_the_crawler_is_refused_too() {
    let cdn = Origin::healthy().await;
    let Setup { grade, rest, .. } = Setup::graded();
    let proxy = watching(&cdn, Setup { grade, rest, ..receiving("") }).await;
    proxy.settled().await;
    cdn.deploy(|seen| seen.is_from("GPTBot").then(|| reply(403, &[], "No")));
    let deploy = proxy.post("deploys?wait=60s", json!({"version": "v2"})).await;
    assert_eq!(deploy["verdict"], "unmeasured", "{deploy}");
    assert!(deploy["cause"].to_string().contains("impostor"), "{deploy}");

    for _ in 0..3 {
        push(&proxy, logpush(GPTBOT, "/", 403)).await;
    }
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    let deploy = proxy.post("deploys?wait=60s", json!({"version": "v3"})).await;
    assert_eq!(deploy["verdict"], "regressed", "{deploy}");
}

#[tokio::test]
async fn a_folders_block_is_over_once_the_crawler_is_served_there() {
    for is_restarted in [false, true] {
        block_and_lift(is_restarted).await;
    }
}

async fn block_and_lift(is_restarted: bool) {
    let cdn = Origin::healthy().await;
    let mut proxy = watching(&cdn, receiving("")).await;
    let lines = |who, status| (1..=6).map(move |nth| logpush(who, &format!("/p/{nth}"), status));
    let served =
        lines(GPTBOT, 200).map(|line| line.replace(&now().to_string(), &(now() - 60).to_string()));
    push(&proxy, served.collect::<String>()).await;
    for _ in 0..3 {
        push(&proxy, lines(GPTBOT, 403).collect::<String>()).await;
    }
    assert_eq!(incident(&proxy).await["scope"], "/p/*");
    crate::harness::eventually("several pages have their findings", async || {
        let findings = proxy.findings().await;
        findings.iter().filter(|it| it.reason.contains("times in a row")).count() > 1
    })
    .await;
    push(&proxy, logpush(GPTBOT, "/p/1", 404)).await;
    if is_restarted {
        proxy.signal("TERM");
        proxy.exit_status().await;
        proxy.restart().await;
    }
    push(&proxy, logpush(GPTBOT, "/p/7", 200)).await;
    proxy.all_closed().await;
}

#[tokio::test]
async fn a_page_that_has_closed_to_everyone_is_no_block() {
    let cdn =
        Origin::with(|seen| (seen.path.starts_with("/pricing")).then(|| reply(403, &[], "No")))
            .await;
    let proxy = watching(&cdn, receiving("")).await;
    let person = Visitor { user_agent: "Mozilla/5.0 (X11) Firefox/99.0", ..PERSON };
    let earlier =
        logpush(person, "/pricing", 200).replace(&now().to_string(), &(now() - 3600).to_string());
    push(&proxy, earlier).await;
    for nth in 1..=3 {
        push(&proxy, logpush(GPTBOT, "/pricing", 403)).await;
        proxy.audited(nth).await;
        proxy.rounds(1).await;
    }
    assert!(!proxy.log().contains("check=agent-access"), "{}", proxy.log());
}

#[tokio::test]
async fn a_person_with_our_browser_counts_once_our_address_is_known() {
    let cdn = Origin::healthy().await;
    let proxy = watching(&cdn, receiving("")).await;
    proxy.rounds(2).await;
    let as_logged = |seen: Option<crate::harness::Seen>, address| {
        let seen = seen.unwrap();
        logpush(
            Visitor { user_agent: seen.header("user-agent").to_owned().leak(), address },
            &seen.path,
            200,
        )
    };
    let page = |is_ai| cdn.seen().into_iter().find(|it| it.is_page() && it.is_ai() == is_ai);
    let ours = "198.51.100.9";
    let lines = [
        as_logged(page(true), ours),
        as_logged(page(false), ours),
        as_logged(page(false), PERSON.address),
    ];
    push(&proxy, lines.concat()).await;
    assert_eq!(super::source(&proxy).await["left_out"], 2);
}
