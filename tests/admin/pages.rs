//! What the pages say, read without a browser.

use http::Method;
use serde_json::json;

use super::{Eventful, refuse_gptbot};
use crate::harness::{GPTBOT, IMPOSTOR, Origin, Proxy, Setup, article, client, page, poll, reply};

/// From the element with this id to the next `end` tag.
fn part<'a>(page: &'a str, id: &str, end: &str) -> &'a str {
    let (_, rest) =
        page.split_once(&format!("id=\"{id}\"")).unwrap_or_else(|| panic!("no {id}: {page}"));
    rest.split(&format!("</{end}>")).next().unwrap()
}

fn value_of<'a>(page: &'a str, field: &str) -> &'a str {
    page.split(&format!("name=\"{field}\" value=\"")).nth(1).unwrap().split('"').next().unwrap()
}

async fn says(proxy: &Proxy, path: &str, words: &str) -> String {
    let found =
        poll(async || Some(proxy.admin_text(path).await).filter(|it| it.contains(words))).await;
    assert!(found.is_some(), "no {words:?} at {path}: {}", proxy.admin_text(path).await);
    found.unwrap()
}

async fn reality(proxy: &Proxy, token: &str) -> serde_json::Value {
    proxy.json(&format!("agents/{token}")).await["sites"][0]["reality"].take()
}

#[tokio::test]
async fn an_agents_own_requests_outweigh_probes_and_an_older_grade() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::graded()).await;
    proxy.settled().await;
    assert_eq!(reality(&proxy, "GPTBot").await, "unseen");
    assert!(part(&proxy.admin_text("/").await, "absent", "section").contains("agent-GPTBot"));

    let mut requests = 0;
    let mut after = async |path| {
        proxy.visit(GPTBOT, path).await;
        requests += 1;
        proxy.audited(requests).await;
        reality(&proxy, "GPTBot").await
    };
    assert_eq!(after("/").await, "served");
    origin.deploy(|seen| refuse_gptbot(seen).filter(|_| seen.path == "/unlisted"));
    assert_eq!(after("/unlisted").await, "refused");
    assert_eq!(after("/robots.txt").await, "refused");

    origin.deploy(refuse_gptbot);
    proxy.grade_now().await;
    assert_eq!(reality(&proxy, "GPTBot").await, "blocked");
    origin.roll_back();
    assert_eq!(after("/").await, "served");
}

#[tokio::test]
async fn a_prompt_takes_every_finding_that_is_ticked_or_listed() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    origin.deploy(|seen| refuse_gptbot(seen).filter(|_| seen.path.starts_with("/p/")));
    for nth in 0..25 {
        proxy.visit(GPTBOT, &format!("/p/{nth}")).await;
    }
    proxy.audited(25).await;
    let (open, overview) = (proxy.findings().await, says(&proxy, "/", "1 open incident").await);
    assert!(open.len() > 20, "{}", open.len());
    for key in ["incident", "finding"] {
        let ids = value_of(&overview, &format!("listed-{key}"));
        for query in [format!("{key}={ids}"), format!("listed-{key}={ids}")] {
            let prompt = proxy.json(&format!("prompt?{query}")).await["prompt"].take();
            assert_eq!(prompt.as_str().unwrap().matches("\"found\"").count(), open.len());
        }
    }
    let one = value_of(&overview, "finding");
    let prompt =
        says(&proxy, &format!("/prompt?listed-finding={one}"), "for 1 open finding.").await;
    assert!(prompt.contains("Nothing was ticked"));
    says(&proxy, "/?agent=gptbot", &format!("{0} of {0}", open.len())).await;
    says(&proxy, "/?agent=ClaudeBot", "None matches, among").await;
    says(&proxy, "/incidents?site=shop&check=agent-access&state=open", "id=\"incident-").await;
    says(&proxy, "/incidents?site=shop&check=indexable", "1 open incident of other checks").await;
}

#[tokio::test]
async fn the_history_shows_a_dispute_a_fix_and_every_deploy() {
    let Eventful { proxy, deploy, _origin: origin, .. } = Eventful::start().await;
    let regrade = proxy.admin_text(&format!("/grades/{}", proxy.settled().await["id"])).await;
    assert!(
        regrade.find("the result is still <b>fail").unwrap()
            < regrade.find("id=\"checks\"").unwrap()
    );
    // As with a grade that was interrupted, no report is left.
    assert_eq!(
        proxy.ask(Method::DELETE, &format!("grades/{}", deploy["grade"]), json!(null)).await.0,
        204
    );
    says(&proxy, &format!("/deploys/{}", deploy["id"]), "/prompt?deploy=").await;
    says(&proxy, &format!("/prompt?deploy={}", deploy["id"]), "## 1. content-parity").await;

    origin.roll_back();
    proxy.visit(GPTBOT, "/").await;
    let fix = proxy.post("deploys?wait=60s", json!({"version": "fix"})).await;
    assert_eq!(fix["verdict"], "passed");
    let shown = proxy.admin_text(&format!("/deploys/{}", fix["id"])).await;
    assert!(part(&shown, "fixed", "section").contains("content-parity"));
    says(&proxy, "/sites/shop/history", "Fixes <code>content-parity").await;
    proxy.all_closed().await;
    says(&proxy, "/prompt", "so this is for <a").await;
    says(&proxy, &format!("/incidents/{}", proxy.api("incidents").await[0]["id"]), "It is closed")
        .await;

    for nth in 0..9 {
        proxy.post("deploys", json!({"version": format!("v{nth}")})).await;
    }
    let (history, oldest) =
        (proxy.admin_text("/sites/shop/history").await, format!("deploy-{}", deploy["id"]));
    assert!(!history.contains(&oldest));
    says(&proxy, &format!("/sites/shop/history?deploys={}", fix["id"]), &oldest).await;
    assert!(history.contains(&format!("?deploys={}#deploys\">Older deploys", fix["id"])));
}

#[tokio::test]
async fn a_grade_is_read_fixed_and_compared_by_the_chosen_rubric() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::graded()).await;
    let (first, grade) = (proxy.settled().await["id"].take(), proxy.grade_now().await);
    let id = &grade["id"];
    let by = async |query: &str| proxy.admin_text(&format!("/grades/{id}?rubric={query}")).await;
    for rubric in ["agent-ready", "agentlayers"] {
        let page = by(rubric).await;
        let rows: Vec<_> = page.split("name=\"check\" value=\"").skip(1).collect();
        assert!(!rows.is_empty());
        for checks in rows.iter().map(|row| row.split('"').next().unwrap()) {
            let prompt =
                proxy.json(&format!("prompt?grade={id}&rubric={rubric}&check={checks}")).await;
            assert!(prompt["prompt"].is_string(), "nothing to fix for {checks} of {rubric}");
        }
        assert!(page.contains(&format!("grade={id}&amp;rubric={rubric}\">Compare with the one")));
        let score = format!("aria-label=\"{} of 100\"", grade["scores"][rubric]);
        says(&proxy, &format!("/compare?grade={first}&grade={id}&rubric={rubric}"), &score).await;
    }
    let title = crawlsight_catalog::checks::by_id("sitemap-md").unwrap().title;
    let found = by(&format!("agent-ready&q={title}")).await;
    assert!(found.contains("<code>S10</code>") && !found.contains("class=\"what\">S10"));
    let layers = by("agentlayers&result=all").await;
    assert!(
        layers.contains("class=\"what\">Microdata")
            && !layers.contains("class=\"what\">Structured Data")
    );
    assert!(part(&layers, "left-out", "section").contains("Tranco rank"));
    assert!(
        !part(&by("agent-ready").await, "left-out", "section")
            .to_lowercase()
            .contains("tranco-rank")
    );
}

#[tokio::test]
async fn the_traffic_pages_count_as_the_requests_were_made() {
    let cached = [("content-type", "text/html"), ("cache-control", "s-maxage=600")];
    let origin = Origin::with(move |seen| {
        (seen.path == "/").then(|| reply(200, &cached, page("", &article("$49.00"))))
    })
    .await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    for path in ["/p/1", "/p/1", "/p/2", "/pricing", "/pricng"] {
        proxy.visit(GPTBOT, path).await;
    }
    proxy.visit(IMPOSTOR, "/p/1").await;
    says(&proxy, "/traffic", "From impostors</dt><dd><b>1<").await;
    for period in ["24h", "7d", "30d", "90d", "1y"] {
        let page =
            says(&proxy, &format!("/traffic?period={period}"), "Requests</dt><dd><b>5<").await;
        let rows = part(&page, "over-time", "table").split("</td></tr>");
        let totals = rows.filter_map(|row| row.rsplit('>').next()?.parse::<u64>().ok());
        assert_eq!(totals.sum::<u64>(), 5, "{period}");
        assert!(part(&page, "purposes", "section").contains("training"));
    }
    let page = says(&proxy, "/traffic?path=/p/1&agent=gptbot", "Requests</dt><dd><b>2<").await;
    let link = part(&page, "agents", "a").split('"').find(|it| it.starts_with("/api/")).unwrap();
    let csv = proxy.admin_text(&link.replace("&#38;", "&")).await;
    assert!(csv.lines().nth(1).unwrap().starts_with("GPTBot,2,"), "{csv}");
    says(&proxy, "/traffic?agent=ClaudeBot", "no such request").await;
    says(&proxy, "/traffic/coverage", "Not fetched</dt><dd><b>29<").await;
    says(&proxy, "/traffic/dead-ends", ">/pricing</a>").await;
    says(&proxy, "/", "A cache in front may hide most requests").await;
}

#[tokio::test]
async fn a_refusal_keeps_the_site_that_its_reader_was_on() {
    let (origin, other) = (Origin::healthy().await, Origin::healthy().await);
    let rest =
        format!("[[site]]\nname = 'blog'\norigin = '{}'\nhosts = ['blog.example']", other.url());
    let proxy = Proxy::start(&origin.url(), Setup { rest, ..Setup::without_watch() }).await;
    for (path, from, status) in [
        ("/sites/blog/findings/0", "/", 404),
        ("/traffic?site=blog&period=2x", "/", 400),
        ("/incidents?site=blog&state=gone", "/", 400),
        ("/grades/1", "/sites/blog/history", 404),
    ] {
        let request = client().get(format!("{}{path}", proxy.admin));
        let reply =
            request.header("referer", format!("{}{from}", proxy.admin)).send().await.unwrap();
        assert_eq!(reply.status(), status, "{path}");
        assert!(
            reply.text().await.unwrap().contains("class=\"brand\" href=\"/sites/blog\""),
            "{path}"
        );
    }
}
