//! From a bad deploy to the on-call engineer's webhook.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::stack::{self, Server};
use crate::harness::{GPTBOT, IMPOSTOR, Origin, Proxy, Setup, client, eventually, poll, reply};
use crate::incidents::refuse_ai;

/// Notifications, with the receiver that each came from.
type Inbox = Arc<Mutex<Vec<(String, Value)>>>;

struct OnCall {
    origin: Origin,
    proxy: Proxy,
    prometheus: Server,
    alertmanager: Server,
    inbox: Inbox,
}

async fn alertmanager_with_inbox() -> (Server, Inbox) {
    let inbox = Inbox::default();
    let receive = async |State(inbox): State<Inbox>, Path(name), Json(message)| {
        inbox.lock().push((name, message));
    };
    let hooks = Router::new().route("/{receiver}", post(receive)).with_state(inbox.clone());
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    tokio::spawn(async { axum::serve(socket, hooks).await.unwrap() });

    (stack::alertmanager(&url).await, inbox)
}

impl OnCall {
    async fn for_a_healthy_site() -> Self {
        let origin = Origin::healthy().await;
        let setup = Setup { grade: "every = '1h'".into(), ..Setup::default() };
        let proxy = Proxy::start(&origin.url(), setup).await;

        let (alertmanager, inbox) = alertmanager_with_inbox().await;
        let prometheus = stack::prometheus(&proxy, Some(&alertmanager)).await;
        assert_eq!(proxy.visit(GPTBOT, "/pricing").await, 200);
        proxy.reaches("grades_total", &["state=finished"], 1.0).await;
        prometheus.await_series("count_over_time(check:crawlsight_check_score:min[1m]) > 4").await;
        prometheus.await_series("agent:crawlsight_agent_present:bool{agent='GPTBot'} == 1").await;
        let on_call = Self { origin, proxy, prometheus, alertmanager, inbox };
        assert_eq!(on_call.prometheus.query("ALERTS").await, [] as [Value; 0]);
        on_call
    }

    fn pages(&self) -> Vec<Value> {
        let inbox = self.inbox.lock();
        inbox.iter().filter(|(name, _)| name == "page").map(|(_, page)| page.clone()).collect()
    }

    /// Waits for a page with `status`, and gives its only alert.
    async fn paged(&self, status: &str) -> Value {
        let page = poll(async || self.pages().into_iter().find(|page| page["status"] == status));
        let page = page.await.unwrap_or_else(|| {
            let logs = [self.proxy.log(), self.prometheus.log(), self.alertmanager.log()];
            panic!("no {status} page:\n{}", logs.join("\n"))
        });
        assert_eq!(page["alerts"].as_array().unwrap().len(), 1, "{page:#}");
        page["alerts"][0].clone()
    }

    /// Asserts that the incident was one page and its end, and that every rule still evaluates.
    async fn assert_over(&self) {
        eventually("nothing fires", async || self.prometheus.query("ALERTS").await.is_empty())
            .await;
        let statuses: Vec<_> = self.pages().iter().map(|page| page["status"].clone()).collect();
        assert_eq!(statuses, ["firing", "resolved"]);
        let rules = self.prometheus.api("rules", &[]).await;
        let groups = rules["groups"].as_array().unwrap().iter();
        for rule in groups.flat_map(|group| group["rules"].as_array().unwrap()) {
            assert_eq!(rule["health"], "ok", "{rule:#}");
        }
    }
}

#[tokio::test]
#[ignore = "needs prometheus and prometheus-alertmanager"]
async fn a_blocked_crawler_pages_once_and_the_fix_resolves_it() {
    let on_call = OnCall::for_a_healthy_site().await;
    let OnCall { origin, proxy, prometheus, .. } = &on_call;

    origin.deploy(refuse_ai);
    assert_eq!(proxy.visit(IMPOSTOR, "/pricing").await, 403);
    eventually("the watch's suspicion is a ticket", async || !on_call.inbox.lock().is_empty())
        .await;
    assert!(on_call.pages().is_empty());

    assert_eq!(proxy.visit(GPTBOT, "/pricing").await, 403);
    let alert = on_call.paged("firing").await;
    let labels = json!({
        "alertname": "CrawlsightAgentBlocked", "severity": "critical", "job": "web", "site": "shop",
        "check": "agent-access", "agent": "GPTBot", "confidence": "confirmed",
    });
    assert_eq!(alert["labels"], labels);
    assert_eq!(alert["annotations"]["summary"], "GPTBot is blocked on shop");
    let link = format!("{}/incidents?site=shop&check=agent-access", proxy.admin);
    assert_eq!(alert["annotations"]["link"], link);
    prometheus.await_series("count(ALERTS) == 1").await;

    origin.roll_back();
    assert_eq!(on_call.paged("resolved").await["labels"], labels);
    on_call.assert_over().await;
}

#[tokio::test]
#[ignore = "needs prometheus and prometheus-alertmanager"]
async fn a_staging_robots_txt_is_one_page_for_all_agents() {
    let on_call = OnCall::for_a_healthy_site().await;
    on_call.origin.deploy(|seen| {
        (seen.path == "/robots.txt").then(|| reply(200, &[], "User-agent: *\nDisallow: /\n"))
    });
    let alert = on_call.paged("firing").await;
    assert_eq!(alert["labels"]["alertname"], "CrawlsightRobotsRegressed");
    assert!(on_call.proxy.findings().await.len() > 10);

    on_call.origin.roll_back();
    on_call.paged("resolved").await;
    on_call.assert_over().await;
}

#[tokio::test]
#[ignore = "needs prometheus-alertmanager"]
async fn many_blocked_agents_are_one_page_that_mutes_what_follows_from_it() {
    let (alertmanager, inbox) = alertmanager_with_inbox().await;
    let alert = |name: &str, site: &str, mut labels: Value| {
        labels["alertname"] = format!("Crawlsight{name}").into();
        (labels["job"], labels["site"]) = ("web".into(), site.into());
        json!({"labels": labels})
    };
    let blocked = |agent: usize, severity: &str, confidence: &str| {
        let (check, agent) = ("agent-access", format!("Bot{agent}"));
        json!({"severity": severity, "check": check, "agent": agent, "confidence": confidence})
    };
    let mut alerts: Vec<_> = (0..18)
        .map(|agent| alert("AgentBlocked", "shop", blocked(agent, "critical", "confirmed")))
        .collect();
    for site in ["shop", "blog"] {
        alerts.push(alert("AgentBlocked", site, blocked(18, "warning", "suspected")));
        for name in ["AgentSilent", "GradeDropped", "CheckRegressed"] {
            alerts.push(alert(name, site, json!({"severity": "warning"})));
        }
    }
    let url = format!("http://{}/api/v2/alerts", alertmanager.address);
    let post = client().post(&url).header("content-type", "application/json");
    assert_eq!(post.body(json!(alerts).to_string()).send().await.unwrap().status(), 200);

    // Groups are flushed in no order, so the muted ones are read from the API.
    eventually("four notifications have come", async || inbox.lock().len() >= 4).await;
    let mut received = Vec::from_iter(inbox.lock().iter().map(|(receiver, message)| {
        let [site, name] =
            ["site", "alertname"].map(|label| message["groupLabels"][label].as_str());
        let count = message["alerts"].as_array().unwrap().len();
        format!("{receiver} {} {} {count}", site.unwrap(), name.unwrap())
    }));
    received.sort();
    let expected = [
        "page shop CrawlsightAgentBlocked 18",
        "ticket blog CrawlsightAgentBlocked 1",
        "ticket blog CrawlsightAgentSilent 1",
        "ticket blog CrawlsightGradeDropped 1",
    ];
    assert_eq!(received, expected);
    let muted = client().get(format!("{url}?active=false")).send().await.unwrap();
    assert_eq!(serde_json::from_str::<Vec<Value>>(&muted.text().await.unwrap()).unwrap().len(), 5);
}
