//! An agent's own copies that differ where no replay does.

use std::sync::atomic::{AtomicUsize, Ordering};

use xxhash_rust::xxh3::xxh3_64;

use super::{assert_none_opened, is_crawler, slow_watch};
use crate::harness::{GPTBOT, Origin, Proxy, Seen, Setup, article, html, page};

#[tokio::test]
async fn a_price_for_the_exact_user_agent_is_found_when_each_page_is_crawled_once() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    origin.deploy(|seen| {
        (seen.header("user-agent") == GPTBOT.user_agent).then(|| html(page("", &article("$39.00"))))
    });
    for nth in 1..=4 {
        proxy.visit(GPTBOT, &format!("/p/{nth}")).await;
        proxy.audited(nth).await;
    }
    let finding = proxy.finding("content-parity", "GPTBot", "confirmed").await;
    assert!(finding.reason.contains("$39.00"), "{finding:?}");
}

/// Each visit is judged before the next.
async fn revisit(proxy: &Proxy, times: u32) {
    let before = proxy.metric("agent_requests_total", &[]).await as u32;
    for nth in 1..=times {
        proxy.visit(GPTBOT, "/p/1").await;
        proxy.audited(before + nth).await;
    }
}

#[tokio::test]
async fn a_price_for_the_exact_user_agent_is_found_and_closed_by_real_replies() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), slow_watch()).await;
    origin.deploy(|seen| {
        (seen.header("user-agent") == GPTBOT.user_agent).then(|| html(page("", &article("$39.00"))))
    });
    revisit(&proxy, 4).await;
    let finding = proxy.finding("content-parity", "GPTBot", "confirmed").await;
    assert!(finding.reason.contains("$39.00") && finding.reason.contains("$49.00"), "{finding:?}");
    assert_eq!(finding.evidence[0]["cause"], "unknown");
    revisit(&proxy, 2).await;
    proxy.rounds(2).await;
    assert!(!proxy.log().contains("finding closed"), "{}", proxy.log());
    origin.roll_back();
    revisit(&proxy, 1).await;
    proxy.all_closed().await;
}

#[tokio::test]
async fn own_copies_that_differ_by_cache_entry_arm_country_or_time_open_nothing() {
    static CHANGES: AtomicUsize = AtomicUsize::new(0);
    let prices: [fn(&Seen) -> String; 4] = [
        |seen| {
            if seen.header("accept-encoding").contains("zstd") { "$45.00" } else { "$49.00" }.into()
        },
        |seen| {
            let arm = |name: &str| xxh3_64(name.as_bytes()) % 5;
            let is_in_arm = arm(seen.header("user-agent")) == arm(GPTBOT.user_agent);
            if is_in_arm { "$45.00" } else { "$49.00" }.into()
        },
        |seen| if seen.address().starts_with("203.0.") { "45,00 €" } else { "$49.00" }.into(),
        |seen| {
            format!("${}.00", 10 + CHANGES.fetch_add(is_crawler(seen).into(), Ordering::Relaxed))
        },
    ];
    for price in prices {
        let origin = Origin::healthy().await;
        let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
        origin.deploy(move |seen| seen.is_page().then(|| html(page("", &article(&price(seen))))));
        revisit(&proxy, 6).await;
        assert_none_opened(&proxy);
    }
}
