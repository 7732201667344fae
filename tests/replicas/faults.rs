//! Three replicas behind HAProxy, under load, through every fault in turn.

use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::task::JoinSet;

use super::database::free_port;
use super::*;
use crate::harness::{GPTBOT, client};
use crate::webhooks::receiver;

const HAPROXY: &str = "global
    maxconn 500
defaults
    mode http
    timeout client 120s
    timeout server 120s
    timeout connect 5s
    retries 3
    option redispatch 1
    retry-on conn-failure empty-response
listen web
    balance roundrobin
    option httpchk GET /p/29
    http-after-response set-header x-replica %s
";
const MAX_REQUESTS: usize = 6000;
const PAUSE: Duration = Duration::from_millis(50);
/// The record is written every five seconds, and a busy machine takes a moment over it.
const UNSAVED_FOR: Duration = Duration::from_secs(8);
const STOPPED: usize = usize::MAX;

struct Balancer(Child);

/// When each reply came, the replica that gave it, and whether it was the origin's.
type Replies = Arc<Mutex<Vec<(Instant, String, bool)>>>;

/// GPTBot asks for `/p/PHASE`, and now and then for the page that refuses it.
async fn load(url: String, phase: Arc<AtomicUsize>, replies: Replies) {
    let (client, mut requests) = (client(), JoinSet::new());
    for nth in (0..MAX_REQUESTS).take_while(|_| phase.load(SeqCst) != STOPPED) {
        let path =
            if nth % 7 == 0 { "/pricing".into() } else { format!("/p/{}", phase.load(SeqCst)) };
        let request = client.get(format!("{url}{path}")).header("user-agent", GPTBOT.user_agent);
        let (request, replies) =
            (request.header("x-forwarded-for", GPTBOT.address), replies.clone());
        requests.spawn(async move {
            let reply = request.send().await.unwrap();
            let (status, replica) = (
                reply.status().as_u16(),
                reply.headers()["x-replica"].to_str().unwrap().to_owned(),
            );
            let is_whole = reply.bytes().await.is_ok() && [200, 403].contains(&status);
            replies.lock().push((Instant::now(), replica, is_whole));
        });
        tokio::time::sleep(PAUSE).await;
    }
    requests.join_all().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and HAProxy"]
async fn a_fleet_is_one_crawlsight_through_a_kill_a_pause_an_outage_and_an_upgrade() {
    let (database, origin) = (Database::start(), Origin::with(refuse_gptbot).await);
    let ((slack, posts), began) = (receiver().await, Instant::now());
    let (front, ports) = (free_port(), [(); 3].map(|()| free_port()));
    let setup = |port: &u16| Setup {
        top: format!("listen = '127.0.0.1:{port}'\ntrusted_proxies = ['127.0.0.1/32']"),
        audit: "fetches_per_second = 100\nwatch_every = '2s'".into(),
        rest: format!("[[webhook]]\nurl = '{slack}'\nformat = 'slack'"),
        ..Setup::default()
    };
    let start = async |port: &u16| {
        Proxy::start(&origin.url(), sharing(&database.url(), &port.to_string(), setup(port))).await
    };
    let mut replicas = futures::future::join_all(ports.iter().map(start)).await;
    let servers: String = ports
        .iter()
        .map(|it| format!("    server {it} 127.0.0.1:{it} check inter 1s fall 2 rise 1\n"))
        .collect();
    std::fs::write(
        replicas[0].file("haproxy.cfg"),
        format!("{HAPROXY}    bind 127.0.0.1:{front}\n{servers}"),
    )
    .unwrap();
    let mut haproxy = Command::new("/usr/sbin/haproxy");
    let _balancer = Balancer(
        haproxy
            .arg("-f")
            .arg(replicas[0].file("haproxy.cfg"))
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let url = format!("http://127.0.0.1:{front}");
    eventually("HAProxy listens", async || client().get(&url).send().await.is_ok()).await;
    let (phase, replies) = (Arc::new(AtomicUsize::new(0)), Replies::default());
    let loading = tokio::spawn(load(url, phase.clone(), replies.clone()));

    // The receiver fails its first post.
    eventually("Slack has heard", async || posts.lock().len() == 2).await;
    for replica in &replicas {
        replica.finding("agent-access", "GPTBot", "confirmed").await;
    }
    eventually("the message is marked as sent", async || {
        database.sql("SELECT count(*) FROM crawlsight.notes WHERE site LIKE 'webhook%'") == "0"
    })
    .await;
    let killed = leader(&Vec::from_iter(&replicas)).await;
    replicas[killed].kill();
    let killed_at = Instant::now();
    phase.store(1, SeqCst);
    leader(&without(&replicas, killed)).await;
    replicas[killed].restart().await;

    let paused = leader(&Vec::from_iter(&replicas)).await;
    replicas[paused].signal("STOP");
    leader(&without(&replicas, paused)).await;
    replicas[paused].signal("CONT");
    let leading = leader(&Vec::from_iter(&replicas)).await;
    assert_ne!(leading, paused);

    database.stop();
    for replica in &replicas {
        store_is(false, replica).await;
    }
    replicas[leading].rounds(7).await;
    database.resume();
    for replica in &replicas {
        store_is(true, replica).await;
    }
    replicas[leading].rounds(2).await;

    for replica in &mut replicas {
        replica.signal("TERM");
        assert_eq!(replica.exit_status().await, Some(0));
        replica.restart().await;
    }
    phase.store(STOPPED, SeqCst);
    loading.await.unwrap();

    let all = Vec::from_iter(&replicas);
    let served = |path: &str| {
        origin.count(|seen| seen.is_from("GPTBot") && !seen.is_own() && seen.path == path) as u64
    };
    all_record(&all, "/p/1", served("/p/1")).await;
    let is_of_the_kill = |(at, replica, _): &&(Instant, String, bool)| {
        *replica == ports[killed].to_string()
            && *at + UNSAVED_FOR > killed_at
            && *at < killed_at + UNSAVED_FOR
    };
    let lost = served("/p/0") - recorded(all[0], "/p/0").await.unwrap();
    assert!(
        lost <= 1 + replies.lock().iter().filter(is_of_the_kill).count() as u64,
        "{lost} are lost"
    );
    let failures: Vec<_> =
        replies.lock().iter().filter(|it| !it.2 && !is_of_the_kill(it)).cloned().collect();
    assert_eq!(failures, []);

    leader(&all).await;
    let incidents = agreed(&all, "incidents").await["incidents"].take();
    assert_eq!(incidents.as_array().unwrap().len(), 1, "{incidents:#}");
    assert_eq!(incidents[0]["state"], "open");
    assert_eq!(posts.lock().len(), 2, "{:#?}", posts.lock());
    // Each change of leader begins a round at once.
    let rounds =
        origin.count(|seen| seen.path == "/robots.txt" && !seen.is_from("compatible")) as u64;
    assert!(
        (10..=began.elapsed().as_secs() / 2 + 8).contains(&rounds),
        "{rounds} in {:?}",
        began.elapsed()
    );
}

fn without(replicas: &[Proxy], left_out: usize) -> Vec<&Proxy> {
    replicas.iter().enumerate().filter(|(nth, _)| *nth != left_out).map(|(_, it)| it).collect()
}

impl Drop for Balancer {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}
