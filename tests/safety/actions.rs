//! A link that acts is fetched by the visitor alone, and at most once by a grade.

use axum::response::Response;
use serde_json::{Value, json};

use super::defaults;
use crate::harness::{GPTBOT, MISTRAL, Origin, Proxy, Seen, Setup, html, reply, run};

const NOT_FRESH: (&str, &str) = ("cache-control", "public, max-age=0, must-revalidate");
const HTML: (&str, &str) = ("content-type", "text/html; charset=utf-8");
const ARTICLES: [&str; 3] = ["/brass", "/wiring", "/shades"];
/// Each answers in a way of its own. None but the last two has a name that is known to act.
const ACTIONS: [&str; 13] = [
    "/r/9f2",
    "/r/7c1",
    "/abstimmen/3/hoch",
    "/opt-out/abc",
    "/posts/3/downvote",
    "/avis/12/utile",
    "/tarea/7/hecha",
    "/lista/4/esci",
    "/golos/5/za",
    "/iine/8",
    "/x/1",
    "/cart/add/5",
    "/unsubscribe/abc",
];

fn framed(head: &str, main: &str) -> String {
    let terms = "We have made lamps by hand since 1921, and send them anywhere. ".repeat(6);
    format!(
        "<!doctype html><html lang=en><title>Lamps</title>{head}<div>{main}</div><div>{terms}</div>"
    )
}

fn essay(subject: &str) -> String {
    let text = format!("There is much to say about {subject}, and this page says it. ").repeat(5);
    format!("<h1>{subject}</h1><p>{text}</p>")
}

fn home() -> String {
    let links = ARTICLES.iter().chain(&ACTIONS).map(|path| format!("<a href={path}>{path}</a> "));
    essay("lamps") + "<p>" + &links.collect::<String>() + "</p>"
}

/// It has no sitemap. As in Rails, an ending such as `.md` leads to the same action.
fn site(seen: &Seen) -> Option<Response> {
    let page = |head: &str, main: &str| reply(200, &[HTML, NOT_FRESH], framed(head, main));
    Some(match action_of(seen).unwrap_or(&seen.path) {
        "/" => page("", &home()),
        "/shades" => reply(301, &[("location", "/shades/")], ""),
        "/brass" => page("", &(essay("brass") + "<a href=/brass/polish>Polish</a>")),
        path @ ("/wiring" | "/shades/" | "/brass/polish") => page("", &essay(path)),
        "/r/9f2" => reply(302, &[("location", "/"), NOT_FRESH], ""),
        "/r/7c1" => reply(303, &[("location", "/danke"), NOT_FRESH], ""),
        "/danke" | "/abstimmen/3/hoch" => page("", "<p>Danke für Ihre Stimme.</p>"),
        "/opt-out/abc" => reply(200, &[("cache-control", "public, max-age=600")], "Done."),
        "/posts/3/downvote" => page("<link rel=canonical href=/posts/3>", &essay("post 3")),
        "/avis/12/utile" => page("", &format!("<p>Merci, c'est noté.</p>{}", home())),
        "/tarea/7/hecha" => reply(204, &[NOT_FRESH], ""),
        "/lista/4/esci" => page("<meta http-equiv=refresh content='3;url=/'>", &essay("lista")),
        "/golos/5/za" => reply(200, &[HTML, ("set-cookie", "voted=5")], framed("", &essay("za"))),
        "/iine/8" => reply(200, &[("content-type", "application/json"), NOT_FRESH], "{}"),
        "/x/1" => reply(503, &[("retry-after", "0")], "Busy"),
        "/cart/add/5" | "/unsubscribe/abc" => page("", &essay("your choice")),
        _ => reply(404, &[], "Not found"),
    })
}

fn action_of(seen: &Seen) -> Option<&'static str> {
    ACTIONS.into_iter().find(|action| seen.path.starts_with(action))
}

fn own_fetches(origin: &Origin) -> [usize; ACTIONS.len()] {
    ACTIONS.map(|action| origin.count(|seen| seen.is_own() && action_of(seen) == Some(action)))
}

/// Nothing is fetched of an action that its name gives away.
fn once_for_each(grades: usize) -> [usize; ACTIONS.len()] {
    std::array::from_fn(|nth| if nth < ACTIONS.len() - 2 { grades } else { 0 })
}

#[tokio::test]
async fn visits_to_actions_are_never_replayed_and_ordinary_pages_are_compared() {
    let origin = Origin::with(site).await;
    let proxy = Proxy::start(&origin.url(), defaults()).await;
    assert_eq!(proxy.settled().await["state"], "finished");
    assert_eq!(own_fetches(&origin), once_for_each(1));
    assert_eq!(origin.count(|seen| seen.path == "/danke"), 1);
    for who in [MISTRAL, GPTBOT] {
        for path in ACTIONS {
            proxy.visit(who, path).await;
        }
    }
    for path in ["/wiring", "/brass/polish"] {
        proxy.visit(GPTBOT, path).await;
    }
    proxy.reaches("live_checks_total", &["check=content-parity", "result=pass"], 2.0).await;
    let skipped = proxy.metric("audit_skipped_total", &["reason=not_public"]).await;
    assert_eq!((skipped, own_fetches(&origin)), (2.0 * ACTIONS.len() as f64, once_for_each(1)));
}

#[tokio::test]
async fn with_no_grade_the_first_reply_decides_and_links_lead_on() {
    let origin = Origin::with(site).await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    for path in ACTIONS {
        proxy.visit(MISTRAL, path).await;
    }
    // A link that has acted may answer otherwise from then on.
    origin.deploy(|seen| match &*seen.path {
        "/abstimmen/3/hoch" => Some(html(framed("", &essay("the result")))),
        _ => site(seen),
    });
    for path in ["/abstimmen/3/hoch", "/brass", "/brass/polish"] {
        proxy.visit(MISTRAL, path).await;
    }
    proxy.reaches("live_checks_total", &["check=content-parity", "result=pass"], 2.0).await;
    proxy.audited(ACTIONS.len() as u32 + 3).await;
    assert_eq!(own_fetches(&origin), once_for_each(0));
}

#[tokio::test]
async fn a_link_that_shows_bots_a_preview_is_fetched_once_as_a_browser() {
    let origin = Origin::with(|seen| match &*seen.path {
        "/r/9f2" if seen.is_ai() => Some(html(framed("", &essay("a preview")))),
        _ => site(seen),
    });
    let origin = origin.await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    for nth in 1..=3 {
        proxy.visit(GPTBOT, "/r/9f2").await;
        proxy.audited(nth).await;
    }
    proxy.reaches("audit_skipped_total", &["reason=not_public"], 2.0).await;
    assert_eq!((own_fetches(&origin)[0], proxy.findings().await.len()), (1, 0));
}

#[tokio::test]
async fn a_deploy_s_grade_fetches_each_once_and_still_confirms_a_lost_page() {
    let origin = Origin::with(site).await;
    let mut setup = Setup::graded();
    setup.grade = setup.grade.replace("pages = 5", "");
    let proxy = Proxy::start(&origin.url(), setup).await;
    proxy.settled().await;
    let deploy = async |version| proxy.post("deploys?wait=1m", json!({"version": version})).await;
    assert_eq!(deploy("same").await["verdict"], "passed");
    assert_eq!(own_fetches(&origin), once_for_each(2));
    origin.deploy(|seen| match &*seen.path {
        "/shades/" if seen.is_ai() => Some(reply(403, &[], "Forbidden")),
        "/shades/" => Some(html(framed("", "<p>Back soon.</p>"))),
        _ => site(seen),
    });
    assert_eq!(deploy("worse").await["verdict"], "regressed");
    proxy.settled().await;
    assert_eq!(own_fetches(&origin), once_for_each(3));
}

#[tokio::test]
async fn the_command_tries_agents_on_ordinary_pages_alone() {
    let origin = Origin::with(site).await;
    let ran = run(&["grade", &origin.url(), "--offline", "--format", "json"]).await;
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let pages = report["resources"].as_array().unwrap().iter();
    let tried = pages.filter(|page| page["agents"].is_array() && page["landed_on"].is_null());
    let mut tried: Vec<_> = tried.map(|page| page["path"].as_str().unwrap()).collect();
    tried.sort_unstable();
    assert_eq!(tried, ["/", "/brass", "/wiring"]);
    assert!(origin.count(|seen| seen.path == "/shades/" && seen.is_ai()) > 0);
    assert!(report["notes"][0].as_str().unwrap().contains("were not fetched under agents' names"));
    assert_eq!(own_fetches(&origin), once_for_each(1));
}

#[tokio::test]
async fn unlisted_shells_are_fetched_once_and_still_cap_the_grade() {
    const SHELL: &str = "<!doctype html><div id=root></div><script src=/app.js></script>";
    let links: String = (0..20).map(|nth| format!("<a href=/app/{nth}>Part {nth}</a>")).collect();
    let origin = Origin::with(move |seen| {
        Some(match &*seen.path {
            "/" => html(framed("", &(essay("the app") + &links))),
            path if path.starts_with("/app/") => html(SHELL),
            _ => reply(404, &[], "Not found"),
        })
    });
    let origin = origin.await;
    let ran = run(&["grade", &origin.url(), "--offline", "--format", "json"]).await;
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(report["rubrics"][0]["capped_by"], json!(["content-without-js"]));
    assert_eq!(origin.count(|seen| seen.path.starts_with("/app/")), 20);
}

#[tokio::test]
async fn pages_with_ids_stay_in_the_baseline_and_a_linked_token_is_masked() {
    const PAGE: &str = "/p/9f2c41d07be8a356";
    let links = format!("<a href={PAGE}>Lamp</a> <a href=/r/Zk8sQ2x9LmN4pQ7r>Leave</a>");
    let release = move |is_indexed: bool| {
        let (links, head) =
            (links.clone(), if is_indexed { "" } else { "<meta name=robots content=noindex>" });
        move |seen: &Seen| {
            Some(match &*seen.path {
                "/" => html(framed("", &(essay("lamps") + &links))),
                PAGE if seen.is_ai() && !is_indexed => reply(403, &[], "Forbidden"),
                PAGE => html(framed(head, &essay("this lamp"))),
                "/r/Zk8sQ2x9LmN4pQ7r" => reply(302, &[("location", "/")], ""),
                _ => reply(404, &[], "Not found"),
            })
        }
    };
    let origin = Origin::with(release(true)).await;
    let proxy = Proxy::start(&origin.url(), Setup::graded()).await;
    let report = proxy.json(&format!("grades/{}", proxy.settled().await["id"])).await.to_string();
    assert!(report.contains(PAGE) && !report.contains("Zk8s"), "{report}");
    let deploy = async |version| proxy.post("deploys?wait=1m", json!({"version": version})).await;
    assert_eq!(deploy("same").await["verdict"], "passed");
    origin.deploy(release(false));
    let judged = deploy("worse").await;
    assert_eq!(judged["verdict"], "regressed");
    assert!(judged["comparison"].to_string().contains(PAGE), "{judged}");
}
