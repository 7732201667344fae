//! `crawlsight store copy`

use std::path::Path;

use serde_json::json;

use super::*;
use crate::harness::{GPTBOT, Ran, run};

async fn copy(data_dir: &Path, database: &Database) -> Ran {
    let ran =
        run(&["store", "copy", "--to", &database.url(), "--data-dir", data_dir.to_str().unwrap()])
            .await;
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    ran
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn replicas_stores_become_one_and_a_second_copy_adds_only_what_is_new() {
    let (database, origin) = (Database::start(), Origin::with(refuse_gptbot).await);
    let (mut grades, mut before) = (Vec::new(), Vec::new());
    for _ in 0..2 {
        let own = Proxy::start(&origin.url(), Setup::graded()).await;
        own.visit(GPTBOT, "/pricing").await;
        own.finding("agent-access", "GPTBot", "confirmed").await;
        grades.insert(0, own.json(&format!("grades/{}", own.settled().await["id"])).await);
        all_record(&[&own], "/pricing", 1).await;
        copy(&own.file("data"), &database).await;
        before.push(own);
    }
    before[0].visit(GPTBOT, "/pricing").await;
    all_record(&[&before[0]], "/pricing", 2).await;
    assert!(copy(&before[0].file("data"), &database).await.stdout.contains("copied before"));

    let [shared] = fleet(&database, &origin, Setup::without_watch()).await;
    all_record(&[&shared], "/pricing", 3).await;
    assert_eq!(shared.api("grades").await, grades);
    assert_eq!(shared.json("stats").await["finished"], 2);
    shared.finding("agent-access", "GPTBot", "confirmed").await;
    let states =
        Vec::from_iter(shared.api("incidents").await.into_iter().map(|mut it| it["state"].take()));
    assert_eq!(states, [json!("closed"), json!("open")]);

    drop(shared);
    database.sql("DELETE FROM crawlsight.findings");
    copy(&before[1].file("data"), &database).await;
    assert_eq!(database.sql("SELECT count(*) FROM crawlsight.findings"), "0", "it was fixed since");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_released_store_is_copied_whole_and_left_as_it_is() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let (store, folders) =
        (include_bytes!("../fixtures/stores/3.db"), [(); 2].map(|()| tempfile::tempdir().unwrap()));
    let files = folders.each_ref().map(|it| it.path().join("crawlsight.db"));
    files.iter().for_each(|file| std::fs::write(file, store).unwrap());
    // Another replica's, whose entries have the same ids.
    let other = rusqlite::Connection::open(&files[1]).unwrap();
    other
        .execute_batch("UPDATE history SET site = 'blog', json = json_set(json, '$.site', 'blog')")
        .unwrap();
    drop(other);
    copy(folders[0].path(), &database).await;
    assert!(copy(folders[1].path(), &database).await.stdout.contains("have new ids"));
    assert!(std::fs::read(&files[0]).unwrap() == store);
    std::fs::write(&files[1], store).unwrap();
    assert!(copy(folders[1].path(), &database).await.stdout.contains("copied before"));

    let rest = format!(
        "keep = '3650d'\n[[site]]\nname = 'blog'\nhosts = ['blog.example']\norigin = '{}'",
        origin.url()
    );
    let audit = "fetches_per_second = 500\nwatch_every = '1h'\nfindings_expire = '3650d'".into();
    let shared = Proxy::start(
        &origin.url(),
        sharing(&database.url(), "a", Setup { rest, audit, ..Setup::default() }),
    )
    .await;
    shared.reaches("leader", &[], 2.0).await;
    let holds: serde_json::Map<String, Value> =
        serde_json::from_str(include_str!("../fixtures/stores/3-holds.json")).unwrap();
    for (kind, held) in &holds {
        let given = shared.api(kind).await;
        for one in held.as_array().unwrap() {
            let is_same = |it: &Value| {
                one.as_object().unwrap().iter().all(|(name, value)| it[name] == *value)
            };
            assert!(given.iter().any(is_same), "{one} is not among the {kind}");
        }
    }
    let deploy = shared.json("deploys?site=blog").await["deploys"][0].take();
    assert_eq!(shared.json(&format!("grades/{}", deploy["grade"])).await["site"], "blog");
    assert_eq!(shared.json("agents/CCBot").await["sites"][0]["basis"], "pinned");
}
