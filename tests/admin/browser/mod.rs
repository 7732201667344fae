//! The pages in a real Chromium.

mod driver;

use serde_json::json;

use super::access::{ADMIN, VIEWER, with_tokens};
use super::{Eventful, refuse_gptbot};
use crate::harness::{GPTBOT, Origin, Proxy, Setup, eventually};
use driver::{Browser, DOWN, ENTER, ESCAPE};

const FAULTS: &str = concat!(include_str!("faults.js"), "return faultsOfPage()");

/// Of the open page, at both widths and in both schemes.
async fn assert_readable(browser: &Browser) {
    let address = browser.script("return location.href").await;
    for (width, scheme) in [(360, "dark"), (1200, "light")] {
        browser.emulate(width, scheme).await;
        assert_eq!(browser.script(FAULTS).await, json!([]), "{address} at {width} in {scheme}");
    }
}

async fn from_an_incident_to_its_prompt(browser: &Browser) {
    browser.shows("#now h2", "1 open incident").await;
    browser.shows("#agent-GPTBot", "Other content").await;
    assert_readable(browser).await;
    browser.click("//*[@id='now']//a[contains(., 'differs')]").await;
    browser.shows("#exposure", "GPTBot").await;
    assert_readable(browser).await;
    browser.click("//*[@id='findings']//a[.='/']").await;
    browser.shows(".kicker", "FINDING").await;
    browser.shows("td.agent mark", "$39.00").await;
    browser.shows("td.browser mark", "$49.00").await;
    browser.shows("td.agent", "<script>alert(1)</script>").await;
    browser.shows("pre", "curl ").await;
    assert_readable(browser).await;

    browser.click("//a[.='Write a fix prompt']").await;
    browser.shows("#prompt", "## 1. content-parity").await;
    browser.click("//button[.='Copy']").await;
    browser.shows("button", "Copied").await;
    assert_readable(browser).await;
}

async fn from_the_history_to_a_grade(browser: &Browser) {
    browser.click("//nav/a[.='History']").await;
    browser.click("(//input[@name='grade'])[1]").await;
    browser.click("(//input[@name='grade'])[last()]").await;
    assert_readable(browser).await;
    browser.click("//button[.='Compare (2)']").await;
    browser.shows(".note", "Regressed: content-parity").await;
    browser.shows(".steps", "pass → fail").await;
    assert_readable(browser).await;

    browser.click("//nav/a[.='Overview']").await;
    browser.click("//button[.='Grade now']").await;
    browser.comes_to_show(".facts", "Finished").await;
    browser.tab_to("[name=result]").await;
    for _ in 0..3 {
        browser.press(DOWN).await;
    }
    assert!(browser.has_focus("[name=result]").await, "an arrow key must load no page");
    browser.tab_to(".filters button").await;
    browser.press(ENTER).await;
    eventually("it is filtered", async || !browser.text(".check .pill").await.contains("fail"))
        .await;
    browser.shows(".check .pill", "pass").await;
    browser.send("back", json!({})).await;
    browser.shows(".check .pill", "fail").await;
    assert_eq!(browser.script("return document.querySelector('[name=result]').value").await, "");
    assert_readable(browser).await;
}

async fn through_the_traffic(browser: &Browser) {
    browser.click("//nav/a[.='Traffic']").await;
    browser.shows("#over-time figcaption", "deploy").await;
    browser.shows("#over-time figcaption", "incident").await;
    assert_readable(browser).await;
    for (tab, words) in [
        ("Pages", "Top pages"),
        ("Dead ends", "/pricing"),
        ("Coverage", "/p/29"),
        ("Referrals", "ChatGPT"),
        ("Patience", "No agent has given up"),
        ("Try a robots.txt", "before it ships"),
    ] {
        browser.click(&format!("//nav[@aria-label='Traffic']/a[.='{tab}']")).await;
        browser.shows(".tabs [aria-current]", tab).await;
        browser.shows("main", words).await;
        assert_readable(browser).await;
    }
    browser.type_in("//textarea", "Disallow: /p/\n").await;
    browser.click("//button[.='Try it']").await;
    browser.shows("#verdict", "would lose listed pages").await;
    browser.shows("#losses", "30 of 32").await;
    assert_readable(browser).await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn every_page_can_be_reached_and_read_at_both_widths() {
    let Eventful { proxy, _origin, .. } = Eventful::start().await;
    Browser::run(async |browser| {
        browser.open(&proxy.admin).await;
        from_an_incident_to_its_prompt(browser).await;
        through_the_traffic(browser).await;
        from_the_history_to_a_grade(browser).await;
        for path in
            ["incidents", "sites/shop/agents/GPTBot", "sites/shop/peers", "sites/shop/settings"]
        {
            browser.open(&format!("{}/{path}", proxy.admin)).await;
            assert_readable(browser).await;
        }
        browser.assert_quiet_console().await;
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn an_open_page_follows_a_fault_a_restart_and_an_outage() {
    let (origin, other) = (Origin::healthy().await, Origin::healthy().await);
    let rest =
        format!("[[site]]\nname = 'blog'\norigin = '{}'\nhosts = ['blog.example']", other.url());
    let mut proxy = Proxy::start(&origin.url(), Setup { rest, ..Setup::default() }).await;
    Browser::run(async |browser| {
        browser.open(&format!("{}/sites/blog", proxy.admin)).await;
        browser.tab_to(".sites summary").await;
        browser.press(ENTER).await;
        origin.deploy(refuse_gptbot);
        proxy.visit(GPTBOT, "/").await;
        browser.shows(".sites summary", "open elsewhere").await;
        assert!(browser.has_focus(".sites[open] summary").await, "an update must leave the menu");
        browser.tab_to(".sites a").await;
        browser.press(ESCAPE).await;
        assert!(browser.has_focus(".sites:not([open]) summary").await);

        browser.open(&format!("{}/sites/shop", proxy.admin)).await;
        browser.tab_to("[name=incident]").await;
        browser.press(" ").await;
        browser.shows("#now button", "(1)").await;
        let settings = std::fs::read_to_string(proxy.file("settings.toml")).unwrap();
        let same_port =
            settings.replacen("127.0.0.1:0", proxy.admin.trim_start_matches("http://"), 1);
        std::fs::write(proxy.file("settings.toml"), same_port).unwrap();
        proxy.signal("TERM");
        proxy.exit_status().await;
        browser.comes_to_show("#stale", "crawlsight does not answer").await;
        assert!(!browser.text("time").await.contains("just now"));
        proxy.restart().await;
        proxy.post("deploys", json!({"site": "shop", "version": "v7"})).await;
        browser.comes_to_show("#last-deploy", "v7").await;
        assert_eq!(browser.text("#stale").await, "");
        assert!(
            browser.has_focus("[name=incident]:checked").await,
            "an update must leave the tick"
        );

        origin.roll_back();
        proxy.visit(GPTBOT, "/").await;
        browser.comes_to_show("#now h2", "No incident is open").await;
        browser.comes_to_show("#agent-GPTBot", "Served").await;
        drop(origin);
        proxy.restart().await;
        browser.comes_to_show("#now h2", "The site does not answer").await;
        for (width, scheme) in [(360, "light"), (1200, "dark")] {
            browser.emulate(width, scheme).await;
            assert_eq!(browser.script(FAULTS).await, json!([]), "at {width} in {scheme}");
        }
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_viewer_reads_and_tries_a_policy_and_an_admin_acts() {
    let origin = Origin::healthy().await;
    let proxy =
        Proxy::start(&origin.url(), Setup { grade: Setup::graded().grade, ..with_tokens() }).await;
    let with = |token| proxy.admin.replace("://", &format!("://anyone:{token}@"));
    Browser::run(async |browser| {
        browser.open(&with(VIEWER)).await;
        browser.shows("header", "Sign in as admin").await;
        assert!(!browser.text("button").await.contains("Grade now"));
        proxy.visit(GPTBOT, "/").await;
        browser.comes_to_show("#visitors", "GPTBot").await;
        browser.open(&format!("{}/traffic/policy", proxy.admin)).await;
        browser.click("//button[.='Try it']").await;
        browser.shows("#verdict", "It closes no listed page").await;

        browser.open(&with(ADMIN)).await;
        browser.click("//button[.='Grade now']").await;
        browser.comes_to_show(".facts", "Finished").await;
        browser.click("//summary[.='Delete this grade']").await;
        browser.click("//button[.='Delete for good']").await;
        browser.shows(".note", "has been deleted").await;
    })
    .await;
}
