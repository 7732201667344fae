//! `crawlsight store backup`

use super::{count, defaults, mode, open_findings, stop, store_files};
use crate::harness::{Origin, Proxy, Ran, eventually, run};

async fn back_up(proxy: &Proxy, name: &str) -> Ran {
    let [file, settings] = [name, "settings.toml"].map(|it| proxy.file(it).display().to_string());
    run(&["store", "backup", &file, "--config", &settings]).await
}

#[tokio::test]
async fn a_backup_made_while_serving_is_whole_private_and_can_be_restored() {
    let origin = Origin::healthy().await;
    let mut proxy = Proxy::start(&origin.url(), defaults()).await;
    let grade = proxy.grade_now().await;
    let backups = async {
        eventually("a backup has every finding", async || {
            let ran = back_up(&proxy, "backup.db").await;
            assert_eq!(ran.status, 0, "{}", ran.stderr);
            count(&proxy.file("backup.db"), "findings") == 90
        })
        .await;
    };
    tokio::join!(backups, open_findings(&proxy, 0..90));
    assert_eq!(mode(&proxy.file("backup.db")), 0o600);
    assert_eq!(proxy.metric("store_healthy", &[]).await, 1.0);

    stop(&mut proxy).await;
    assert_eq!(back_up(&proxy, "stopped.db").await.status, 0);
    assert_eq!(store_files(&proxy), 1);
    std::fs::rename(proxy.file("backup.db"), proxy.file("data/crawlsight.db")).unwrap();
    proxy.restart().await;
    assert_eq!((proxy.findings().await.len(), proxy.history().await), (90, vec![grade]));
}

#[tokio::test]
async fn a_backup_replaces_nothing_but_a_backup() {
    let origin = Origin::healthy().await;
    let mut proxy = Proxy::start(&origin.url(), defaults()).await;
    std::os::unix::fs::symlink(proxy.file("data/crawlsight.db"), proxy.file("link")).unwrap();
    for (name, words) in [
        ("data/crawlsight.db", "the store itself"),
        ("data/../data/crawlsight.db-wal", "the store itself"),
        ("link", "the store itself"),
        ("settings.toml", "not a backup"),
        ("data", "not a backup"),
        ("missing/backup.db", "cannot write"),
    ] {
        let ran = back_up(&proxy, name).await;
        assert!(ran.status == 2 && ran.stderr.contains(words), "{name}: {}", ran.stderr);
    }

    stop(&mut proxy).await;
    std::fs::write(proxy.file("data/crawlsight.db"), "not a database".repeat(100)).unwrap();
    let ran = back_up(&proxy, "backup.db").await;
    assert!(ran.status == 3 && ran.stderr.contains("damaged"), "{}", ran.stderr);
    std::fs::remove_dir_all(proxy.file("data")).unwrap();
    let ran = back_up(&proxy, "backup.db").await;
    assert!(ran.status == 2 && ran.stderr.contains("no store"), "{}", ran.stderr);
    assert!(!proxy.file("backup.db").exists() && !proxy.file("data").exists());
}
