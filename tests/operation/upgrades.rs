//! Stops and upgrades.

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use rustix::process::{Pid, Signal, kill_process};
use tokio::net::UnixDatagram;
use tokio::sync::watch;

use super::load::{Connection, Load};
use super::{by_signal, logs};
use crate::harness::{GPTBOT, Origin, PERSON, Proxy, Setup, eventually, html};
use crate::incidents::refuse_ai;

/// The process that the PID file names, which after an upgrade is no child of the test.
struct Serving(PathBuf);

impl Serving {
    fn id(&self) -> Option<i32> {
        std::fs::read_to_string(&self.0).ok()?.trim().parse().ok()
    }

    fn signal(&self, signal: Signal) {
        self.id().and_then(Pid::from_raw).map(|id| kill_process(id, signal));
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}

/// Runs through a link named `program`.
async fn upgradable(origin: &Origin, mut setup: Setup) -> (Proxy, Serving) {
    setup.top += "\npid_file = \"pid\"";
    setup.launch += "ln -s \"$program\" program; program=./program";
    let proxy = Proxy::start(&origin.url(), setup).await;
    let serving = Serving(proxy.file("pid"));
    (proxy, serving)
}

/// Its `/slow` ends when the sender says so.
async fn slow_origin() -> (Origin, watch::Sender<bool>) {
    let (end, ended) = watch::channel(false);
    let origin = Origin::with(move |seen| {
        let mut ended = ended.clone();
        let body = async move { ended.wait_for(|ended| *ended).await.map(|_| "The end.") };
        let body = axum::body::Body::from_stream(futures::stream::once(body));
        (seen.path == "/slow").then(|| html(body))
    });
    (origin.await, end)
}

fn with_shutdown(time: &str) -> Setup {
    Setup { rest: format!("[timeouts]\nshutdown = \"{time}\""), ..by_signal() }
}

#[tokio::test]
async fn upgrades_lose_no_request_and_tell_systemd_who_serves() {
    let folder = tempfile::tempdir().unwrap();
    let systemd = UnixDatagram::bind(folder.path().join("notify")).unwrap();
    let told = async || {
        let mut message = [0; 100];
        let length = crate::harness::poll(async || systemd.try_recv(&mut message).ok()).await;
        String::from_utf8(message[..length.unwrap()].into()).unwrap()
    };
    let launch = format!("export NOTIFY_SOCKET='{}/notify'; ", folder.path().display());
    let origin = Origin::healthy().await;
    let (mut proxy, serving) = upgradable(&origin, Setup { launch, ..by_signal() }).await;
    assert_eq!(told().await, "READY=1");

    let load = Load::on(&proxy.url);
    for _ in 0..3 {
        load.runs_for(20).await;
        let old = serving.id();
        serving.signal(Signal::USR2);
        assert_eq!(told().await, format!("MAINPID={}", serving.id().unwrap()));
        assert_ne!(serving.id(), old);
    }
    assert_eq!(proxy.exit_status().await, Some(0));
    load.end().await;
    assert_eq!(proxy.admin_text("/readyz").await, "ready\n");

    serving.signal(Signal::TERM);
    assert_eq!(told().await, "STOPPING=1");
    eventually("the PID file is gone", async || serving.id().is_none()).await;
}

#[tokio::test]
async fn an_upgrade_keeps_findings_and_lets_a_request_outlast_the_shutdown_timeout() {
    let (origin, end) = slow_origin().await;
    let (mut proxy, _serving) = upgradable(&origin, with_shutdown("0s")).await;
    let reply = proxy.get(PERSON, "/slow").send().await.unwrap();
    origin.deploy(|seen| refuse_ai(seen).filter(|_| seen.path == "/p/1"));
    proxy.visit(GPTBOT, "/p/1").await;
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    let mut silent = Connection::open(&proxy.url).unwrap();

    let sitemaps = || origin.count(|seen| seen.path == "/sitemap.xml");
    let before = sitemaps();
    proxy.signal("USR2");
    logs(&proxy, "upgraded: process").await;
    eventually("the new process has watched", async || sitemaps() > before).await;
    tokio::task::spawn_blocking(move || silent.get(PERSON, "/")).await.unwrap().unwrap();
    end.send_replace(true);
    assert_eq!(reply.text().await.unwrap(), "The end.");
    assert_eq!(proxy.exit_status().await, Some(0));
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    assert_eq!(proxy.log().matches("finding opened").count(), 1);
}

#[tokio::test]
async fn a_failed_upgrade_leaves_the_old_process_serving() {
    let origin = Origin::healthy().await;
    let (proxy, serving) = upgradable(&origin, Setup::default()).await;
    let (load, id) = (Load::on(&proxy.url), serving.id());
    let fails = async |nth: u8, words: &str| {
        proxy.signal("USR2");
        proxy.reaches("upgrade_failures_total", &[], nth.into()).await;
        logs(&proxy, words).await;
    };
    std::fs::write(proxy.file("settings.toml"), "lisen = 1").unwrap();
    fails(1, "the new process ended with exit status: 2").await;
    std::fs::remove_file(proxy.file("program")).unwrap();
    fails(2, "cannot start ./program").await;
    symlink("/usr/bin/true", proxy.file("program")).unwrap();
    fails(3, "the new process ended with exit status: 0").await;
    load.end().await;
    proxy.rounds(2).await;
    assert_eq!(serving.id(), id);
}

#[tokio::test]
async fn a_stop_waits_for_requests_and_not_for_idle_connections() {
    let (origin, end) = slow_origin().await;
    let mut proxy = Proxy::start(&origin.url(), with_shutdown("1d")).await;
    let (_idle, mut late) = (Connection::open(&proxy.url), Connection::open(&proxy.url).unwrap());
    let reply = proxy.get(PERSON, "/slow").send().await.unwrap();
    proxy.signal("TERM");
    eventually("it takes no connection", async || Connection::open(&proxy.url).is_err()).await;
    let answered = tokio::task::spawn_blocking(move || late.get(PERSON, "/")).await.unwrap();
    assert!(!answered.unwrap(), "the reply must say that the connection ends");
    end.send_replace(true);
    assert_eq!(reply.text().await.unwrap(), "The end.");
    assert_eq!(proxy.exit_status().await, Some(0));
}

#[tokio::test]
async fn the_timeout_or_a_second_signal_ends_a_stop() {
    let (origin, _never) = slow_origin().await;
    for (timeout, is_signalled_twice) in [("100ms", false), ("1d", true)] {
        let mut proxy = Proxy::start(&origin.url(), with_shutdown(timeout)).await;
        let reply = proxy.get(PERSON, "/slow").send().await.unwrap();
        proxy.signal("TERM");
        logs(&proxy, "stopping").await;
        if is_signalled_twice {
            proxy.signal("INT");
        }
        assert_eq!(proxy.exit_status().await, Some(0));
        assert!(reply.text().await.is_err() && proxy.log().contains("cut off"));
    }
}
