//! No fault of the audit, the disk or the log touches a reply.

use super::load::Load;
use super::{by_signal, logs, reload};
use crate::harness::{Origin, Proxy, Setup, eventually};
use crate::incidents::refuse_ai;

#[cfg(debug_assertions)]
#[tokio::test]
async fn a_check_that_panics_costs_only_its_own_result() {
    let origin = Origin::healthy().await;
    let launch = "export CRAWLSIGHT_FAILPOINT=panic".into();
    let proxy = Proxy::start(&origin.url(), Setup { launch, ..Setup::default() }).await;
    let load = Load::on(&proxy.url);
    proxy.reaches("audit_dropped_total", &["reason=panic"], 50.0).await;
    let (_, by_agents) = load.end().await;
    proxy.audited(by_agents).await;
    logs(&proxy, "a task panicked").await;
    origin.deploy(refuse_ai);
    proxy.finding("agent-access", "GPTBot", "suspected").await;
}

#[cfg(debug_assertions)]
#[tokio::test]
async fn a_stalled_audit_holds_up_no_reply_scrape_reload_or_stop() {
    let origin = Origin::healthy().await;
    let mut setup = Setup { launch: "export CRAWLSIGHT_FAILPOINT=stall".into(), ..by_signal() };
    setup.audit += "\nqueue = 8";
    let mut proxy = Proxy::start(&origin.url(), setup.clone()).await;
    let load = Load::on(&proxy.url);
    // Each reload lets the fault take another of the audit's threads, until it has both.
    for dropped in [20.0, 40.0, 60.0] {
        proxy.reaches("audit_dropped_total", &["reason=queue_full"], dropped).await;
        reload(&proxy, &setup.text(&origin.url())).await;
        load.runs_for(20).await;
    }
    load.end().await;
    assert_eq!(proxy.metric("agent_requests_total", &[]).await, 0.0);
    proxy.signal("TERM");
    assert_eq!(proxy.exit_status().await, Some(0));
}

/// Its audit reads nothing until the file `go-on` is written.
#[cfg(debug_assertions)]
async fn stalled(queue: usize) -> (Origin, Proxy) {
    let origin = Origin::healthy().await;
    let launch = "export CRAWLSIGHT_FAILPOINT=stall".into();
    let mut setup = Setup { launch, ..Setup::without_watch() };
    setup.audit += &format!("\nqueue = {queue}");
    let proxy = Proxy::start(&origin.url(), setup).await;
    (origin, proxy)
}

#[cfg(debug_assertions)]
#[tokio::test]
async fn an_audit_that_is_behind_counts_every_request_and_still_judges_a_quiet_agents() {
    use crate::harness::{GPTBOT, MISTRAL};

    let (origin, proxy) = stalled(800).await;
    origin.deploy(|seen| refuse_ai(seen).filter(|_| seen.path == "/pricing"));
    for nth in 0..790 {
        proxy.visit(MISTRAL, &format!("/new/{nth}")).await;
        if nth == 200 {
            assert_eq!(proxy.visit(GPTBOT, "/pricing").await, 403);
        }
    }
    std::fs::write(proxy.file("go-on"), "").unwrap();
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    proxy.reaches("agent_requests_total", &["outcome=not_found"], 790.0).await;
    assert!(proxy.metric("audit_skipped_total", &["reason=overload"]).await > 0.0);
    assert_eq!(proxy.metric("audit_dropped_total", &[]).await, 0.0);
}

#[cfg(debug_assertions)]
#[tokio::test]
async fn a_block_page_that_is_only_counted_is_not_served() {
    use crate::harness::{MISTRAL, html};

    let (origin, proxy) = stalled(100).await;
    let wall = "<title>Access denied</title><h1>Access denied</h1>";
    origin.deploy(move |seen| (seen.path == "/wall").then(|| html(wall.to_owned())));
    for nth in 0..98 {
        proxy.visit(MISTRAL, if matches!(nth, 30..40) { "/wall" } else { "/pricing" }).await;
    }
    std::fs::write(proxy.file("go-on"), "").unwrap();
    proxy.audited(98).await;
    assert!(proxy.metric("audit_skipped_total", &["reason=overload"]).await >= 20.0);
    assert_eq!(proxy.metric("agent_requests_total", &["outcome=blocked"]).await, 10.0);
}

#[cfg(debug_assertions)]
#[tokio::test]
async fn a_success_that_is_only_counted_still_ends_a_run_of_refusals() {
    use crate::harness::{GPTBOT, MISTRAL, reply};

    let (origin, proxy) = stalled(100).await;
    // Of a full queue's first half, the first ten are judged.
    for nth in 0..98 {
        let is_refused = matches!(nth, 9 | 10 | 60);
        origin.deploy(move |seen| (is_refused && !seen.is_own()).then(|| reply(403, &[], "No")));
        proxy.visit(if nth <= 20 || is_refused { GPTBOT } else { MISTRAL }, "/pricing").await;
    }
    std::fs::write(proxy.file("go-on"), "").unwrap();
    proxy.audited(98).await;
    assert!(proxy.metric("audit_skipped_total", &["reason=overload"]).await > 0.0);
    assert!(!proxy.log().contains("finding opened"), "{}", proxy.log());
}

#[tokio::test]
async fn an_unwritable_data_directory_is_used_once_a_reload_finds_it_mended() {
    let origin = Origin::healthy().await;
    // Permissions would not stop root.
    let setup = Setup { files: vec![("data".into(), "a file".into())], ..by_signal() };
    let proxy = Proxy::start(&origin.url(), setup.clone()).await;
    let load = Load::on(&proxy.url);
    proxy.audited(20).await;
    reload(&proxy, &setup.text(&origin.url())).await;
    assert_eq!(proxy.metric("store_healthy", &[]).await, 0.0);

    std::fs::remove_file(proxy.file("data")).unwrap();
    reload(&proxy, &setup.text(&origin.url())).await;
    proxy.reaches("store_healthy", &[], 1.0).await;
    load.end().await;
}

/// With a limit of zero on the size of files, every write fails as it does on a full disk.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_costs_log_lines_until_there_is_room() {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

    let origin = Origin::healthy().await;
    let mut setup = Setup::default();
    setup.top += "\nagent_log = \"data/agents.log\"";
    setup.launch = "mkdir data".into();
    let proxy = Proxy::start(&origin.url(), setup).await;
    let usual = getrlimit(Resource::Fsize);
    let allow = |current| {
        let limit = Rlimit { current, ..usual };
        prlimit(Pid::from_raw(proxy.id().cast_signed()), Resource::Fsize, limit).unwrap()
    };
    let load = Load::on(&proxy.url);
    load.runs_for(20).await;

    allow(Some(0));
    eventually("the store fails", async || proxy.metric("store_healthy", &[]).await == 0.0).await;
    proxy.reaches("output_dropped_total", &["log=agent"], 20.0).await;
    proxy.reaches("output_dropped_total", &["log=main"], 1.0).await;
    origin.deploy(|seen| refuse_ai(seen).filter(|_| seen.path == "/"));
    proxy.finding("agent-access", "GPTBot", "suspected").await;

    allow(usual.current);
    proxy.reaches("store_healthy", &[], 1.0).await;
    load.end().await;
}

#[tokio::test]
async fn a_log_that_nobody_reads_holds_up_nothing() {
    let origin = Origin::healthy().await;
    let mut setup = Setup { launch: "mkfifo agents.log".into(), ..by_signal() };
    setup.top += "\nagent_log = \"agents.log\"";
    let mut proxy = Proxy::start(&origin.url(), setup).await;
    let (_, by_agents) = Load::on(&proxy.url).end().await;
    proxy.audited(by_agents).await;
    proxy.signal("TERM");
    assert_eq!(proxy.exit_status().await, Some(0));
}
