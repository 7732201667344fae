//! How long one browser's copy of a page stands for what people get.

use crate::harness::{GPTBOT, Origin, Proxy, Seen, Setup, article, eventually, html, page};

/// The watch leaves it alone, since no sitemap lists it.
const PATH: &str = "/offer";

async fn start(watch_every: &str) -> (Origin, Proxy) {
    let origin = Origin::with(|seen| priced(seen, "$49.00")).await;
    let audit = format!("fetches_per_second = 500\nwatch_every = '{watch_every}'");
    let setup = Setup { audit, ..Setup::site(&format!("public_paths = ['{PATH}']")) };
    let proxy = Proxy::start(&origin.url(), setup).await;
    proxy.visit(GPTBOT, PATH).await;
    proxy.reaches("live_checks_total", &["check=content-parity", "result=pass"], 1.0).await;
    (origin, proxy)
}

fn priced(seen: &Seen, for_people: &str) -> Option<axum::response::Response> {
    let price = if seen.is_ai() { "$49.00" } else { for_people };
    (seen.path == PATH).then(|| html(page("", &article(price))))
}

#[tokio::test]
async fn an_unchanged_page_needs_no_new_copy_in_the_next_round() {
    let (origin, proxy) = start("2s").await;
    proxy.rounds(2).await;
    proxy.visit(GPTBOT, PATH).await;
    proxy.reaches("live_checks_total", &["check=content-parity", "result=pass"], 2.0).await;
    assert_eq!(origin.count(|seen| seen.path == PATH && seen.is_own()), 1);
}

#[tokio::test]
async fn a_change_for_browsers_alone_is_found_within_fifteen_rounds() {
    let (origin, proxy) = start("200ms").await;
    origin.deploy(|seen| priced(seen, "$59.00"));
    proxy.rounds(16).await;
    proxy.visit(GPTBOT, PATH).await;
    proxy.finding("content-parity", "GPTBot", "confirmed").await;
}

#[tokio::test]
async fn a_header_for_agents_alone_is_not_cleared_by_the_same_body() {
    let (origin, proxy) = start("1h").await;
    proxy.visit(GPTBOT, PATH).await;
    proxy.reaches("live_checks_total", &["check=content-parity", "result=pass"], 2.0).await;
    origin.deploy(|seen| {
        let mut reply = priced(seen, "$49.00")?;
        if seen.is_ai() {
            reply.headers_mut().insert("x-robots-tag", "noindex".parse().unwrap());
        }
        Some(reply)
    });
    proxy.visit(GPTBOT, PATH).await;
    eventually("it is found", async || !proxy.findings().await.is_empty()).await;
}

#[tokio::test]
async fn an_old_copy_of_a_shell_clears_no_page_that_has_taken_its_place() {
    let shell = |seen: &Seen| (seen.path == PATH).then(|| html(crate::incidents::SHELL));
    let (origin, proxy) = start("1s").await;
    origin.deploy(shell);
    proxy.visit(GPTBOT, PATH).await;
    proxy.audited(2).await;
    proxy.rounds(3).await;
    origin.deploy(|seen| priced(seen, "$59.00"));
    proxy.visit(GPTBOT, PATH).await;
    proxy.finding("content-parity", "GPTBot", "confirmed").await;
}
