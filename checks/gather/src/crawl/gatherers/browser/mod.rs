//! Runs a few pages in an installed Chromium, to see which WebMCP tools their scripts register.

mod devtools;
mod launch;
mod traffic;
mod watcher;

use std::path::Path;
use std::time::Duration;

use crawlsight_facts::Gap;
use crawlsight_facts::page::commerce::urls;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::browsed::Browsed;
use crawlsight_survey::crawl::survey::Visit;
use serde_json::{Value, json};

use self::devtools::Devtools;
use self::traffic::Traffic;
use super::Gathering;

const MAX_PAGES: usize = 5;
const PAGE_LIMIT: Duration = Duration::from_secs(20);
/// On the page's own clock, which skips ahead while nothing is being fetched.
const SETTLING_MILLIS: u32 = 5000;

pub(super) async fn gather(site: &Gathering<'_>) {
    let Some(program) = &site.survey.hints().browser else { return };
    let mut browser = None;
    for page in chosen(site.survey) {
        let registered = match site.fetcher.time_left() {
            Some(Duration::ZERO) => Err(crate::fetch::pace::out_of_time()),
            left => {
                let limit = left.map_or(PAGE_LIMIT, |left| left.min(PAGE_LIMIT));
                let late =
                    |_| Err(Gap::Withheld("the page did not settle in the browser in time".into()));
                let reading = read(site, program, &mut browser, page);
                tokio::time::timeout(limit, reading).await.unwrap_or_else(late)
            }
        };
        let is_broken = registered.is_err() && browser.as_ref().is_none_or(|it| it.is_busy);
        site.resources.lock().insert_browsed(Browsed::new(page.url.clone(), registered));
        if is_broken {
            break;
        }
    }
    if let Some(browser) = browser {
        browser.close().await;
    }
}

/// The pages with scripts: those that look to have tools, then those that have most use for them.
fn chosen(survey: &Survey) -> Vec<&Visit> {
    let rank = |visit: &Visit| {
        let reply = visit.answer.served().ok().filter(|_| visit.path.starts_with('/'))?;
        reply.page().ok().filter(|page| page.has_script())?;
        let has_use = urls::names_product(&visit.path) || urls::names_contact(&visit.path);
        let has_sign = ["modelContext", "mcp"].iter().any(|it| reply.captured_text().contains(it));
        Some((!survey.scope.is_home(&visit.path), !has_sign, !has_use))
    };
    let mut ranked: Vec<_> = survey.pages.iter().filter_map(|it| Some((rank(it)?, it))).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().take(MAX_PAGES).map(|(_, visit)| visit).collect()
}

async fn read(
    site: &Gathering<'_>,
    program: &Path,
    browser: &mut Option<launch::Browser>,
    page: &Visit,
) -> Result<Value, Gap> {
    let browser = match browser {
        Some(browser) => browser,
        None => {
            let route = site.fetcher.route();
            browser.insert(
                launch::start(program, route.is_to_origin() || route.takes_any_host()).await?,
            )
        }
    };
    browser.is_busy = true;
    let is_found = |tools: &Value| tools.as_array().is_some_and(|it| !it.is_empty());
    let traffic = Traffic::new(site, page, browser.is_sandboxed);
    let mut tools = run(&mut browser.devtools, &traffic, false).await?;
    // A page that knows only the older entry point stays silent until it is offered that one.
    if !is_found(&tools) && traffic.saw_entry_point() {
        tools = run(&mut browser.devtools, &traffic, true).await?;
    }
    browser.is_busy = false;
    traffic.gap().filter(|_| !is_found(&tools)).map_or(Ok(tools), Err)
}

async fn run(
    devtools: &mut Devtools,
    traffic: &Traffic<'_>,
    offers_retired: bool,
) -> Result<Value, Gap> {
    let mut link = devtools.serving(traffic);
    let context =
        link.call("Target.createBrowserContext", json!({})).await?["browserContextId"].take();
    link.call(
        "Browser.setDownloadBehavior",
        json!({"behavior": "deny", "browserContextId": context}),
    )
    .await?;
    let blank = json!({"url": "about:blank", "browserContextId": context});
    let target = link.call("Target.createTarget", blank).await?["targetId"].take();
    link.attach(&target).await?;
    link.call("Page.enable", json!({})).await?;
    link.call(
        "Page.addScriptToEvaluateOnNewDocument",
        json!({"source": watcher::script(offers_retired)}),
    )
    .await?;
    let opened = link.call("Page.navigate", json!({"url": traffic.begin()})).await?;
    if let Some(error) = opened["errorText"].as_str() {
        return Err(Gap::Withheld(format!("the browser could not open the page ({error})")));
    }
    let clock = json!({"policy": "pauseIfNetworkFetchesPending", "budget": SETTLING_MILLIS, "maxVirtualTimeTaskStarvationCount": 1000});
    link.call("Emulation.setVirtualTimePolicy", clock).await?;
    link.wait_for("Emulation.virtualTimeBudgetExpired").await?;
    let mut read = link
        .call("Runtime.evaluate", json!({"expression": watcher::READ, "returnByValue": true}))
        .await?;
    link.detach();
    link.call("Target.disposeBrowserContext", json!({"browserContextId": context})).await?;
    let tools = read.pointer_mut("/result/value").map(Value::take).filter(Value::is_array);
    tools.ok_or_else(|| Gap::Withheld("the page left the browser with no list of tools".into()))
}
