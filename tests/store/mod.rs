//! What crawlsight keeps: no secret, for no other user, and without loss.

mod backup;
#[cfg(target_os = "linux")]
mod full_disk;
mod secrets;

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::harness::{Origin, Proxy, Setup, eventually, reply, run};

/// The audit's defaults, with no grade unless the test asks for one.
fn defaults() -> Setup {
    Setup {
        audit: String::new(),
        grade: "every = \"never\"\nfetches_per_second = 1000".into(),
        ..Setup::default()
    }
}

/// A receiver of webhooks.
async fn with_webhook(setup: Setup) -> (Setup, Origin) {
    let hook = Origin::with(|_| Some(reply(200, &[], ""))).await;
    (Setup { rest: format!("[[webhook]]\nurl = \"{}/hook\"", hook.url()), ..setup }, hook)
}

async fn stop(proxy: &mut Proxy) {
    proxy.signal("TERM");
    assert_eq!(proxy.exit_status().await, Some(0), "{}", proxy.log());
}

/// Opens one `robots-obeyed` finding for each of `numbers`, and waits for them.
async fn open_findings(proxy: &Proxy, numbers: std::ops::Range<u32>) {
    for nth in numbers.clone() {
        proxy.visit(crate::harness::GPTBOT, &format!("/private/{nth}")).await;
    }
    proxy.reaches("findings_open", &["check=robots-obeyed"], numbers.end.into()).await;
}

fn count(store: &Path, table: &str) -> u32 {
    let store = rusqlite::Connection::open(store).unwrap();
    store.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
}

/// How many files `data_dir` holds beside the key for marks.
fn store_files(proxy: &Proxy) -> usize {
    let entries = proxy.file("data").read_dir().unwrap();
    entries.filter(|entry| entry.as_ref().unwrap().file_name() != "mark.key").count()
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[tokio::test]
async fn no_other_user_can_read_new_files_or_those_of_an_earlier_release() {
    let origin = Origin::healthy().await;
    let files =
        ["data/crawlsight.db", "data/crawlsight.db-wal", "data/crawlsight.db-shm", "agents.log"];
    let mut setup = Setup { launch: "umask 0".into(), ..defaults() };
    setup.top += "\nagent_log = \"agents.log\"";
    let mut proxy = Proxy::start(&origin.url(), setup).await;
    open_findings(&proxy, 0..1).await;
    eventually("the agent log is there", async || proxy.file("agents.log").exists()).await;
    let modes = |proxy: &Proxy| (mode(&proxy.file("data")), files.map(|it| mode(&proxy.file(it))));
    assert_eq!(modes(&proxy), (0o700, [0o600; 4]));

    proxy.kill();
    assert!(proxy.file("data/mark.key").exists());
    let open =
        |name, mode| std::fs::set_permissions(proxy.file(name), PermissionsExt::from_mode(mode));
    files.iter().try_for_each(|name| open(name, 0o644)).and_then(|()| open("data", 0o755)).unwrap();
    proxy.restart().await;
    assert_eq!(modes(&proxy), (0o700, [0o600; 4]));
}

#[tokio::test]
async fn a_data_directory_that_holds_other_things_keeps_its_mode() {
    let origin = Origin::healthy().await;
    let setup = Setup { launch: "mkdir -m 755 data; touch data/index.html".into(), ..defaults() };
    let proxy = Proxy::start(&origin.url(), setup).await;
    assert_eq!(
        (mode(&proxy.file("data")), mode(&proxy.file("data/crawlsight.db"))),
        (0o755, 0o600)
    );
}

#[tokio::test]
async fn a_clean_stop_and_a_command_leave_all_in_one_file() {
    let origin = Origin::healthy().await;
    let mut proxy = Proxy::start(&origin.url(), defaults()).await;
    open_findings(&proxy, 0..10).await;
    stop(&mut proxy).await;
    let files = || store_files(&proxy);
    assert_eq!(files(), 1);
    let settings = proxy.file("settings.toml").display().to_string();
    assert_eq!((run(&["policy", "accept", "--config", &settings]).await.status, files()), (0, 1));
    std::fs::copy(proxy.file("data/crawlsight.db"), proxy.file("copy.db")).unwrap();
    assert_eq!(
        ["findings", "activity", "pins"].map(|it| count(&proxy.file("copy.db"), it)),
        [10, 1, 1]
    );
}

#[tokio::test]
async fn unsent_webhook_messages_outlast_a_restart_and_sent_ones_do_not() {
    let origin = Origin::healthy().await;
    let (setup, hook) = with_webhook(defaults()).await;
    hook.deploy(|_| Some(reply(503, &[], "")));
    let mut proxy = Proxy::start(&origin.url(), setup).await;
    open_findings(&proxy, 0..3).await;
    stop(&mut proxy).await;

    hook.deploy(|_| Some(reply(200, &[], "")));
    let refused = hook.seen().len();
    proxy.restart().await;
    proxy.reaches("webhook_deliveries_total", &["result=delivered"], 3.0).await;
    stop(&mut proxy).await;
    proxy.restart().await;
    open_findings(&proxy, 3..4).await;
    proxy.reaches("webhook_deliveries_total", &["result=delivered"], 1.0).await;
    let paths: Vec<_> =
        hook.seen()[refused..].iter().map(|post| post.message["finding"]["path"].clone()).collect();
    assert_eq!(paths, ["/private/0", "/private/1", "/private/2", "/private/3"]);
}
