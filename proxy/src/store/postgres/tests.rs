//! These need a server, as `pg_virtualenv cargo test -- --ignored postgres::` gives them.

use super::connections::Work;
use super::members::{Announcement, Members};
use super::*;
use crate::store::conformance::{self, apply, note};
use crate::store::lease::Term;

fn connect(database: &str) -> Postgres {
    let [user, port] =
        ["PGUSER", "PGPORT"].map(|name| std::env::var(name).expect("run it under pg_virtualenv"));
    let url = format!("postgres://{user}@127.0.0.1:{port}/{database}").parse().unwrap();
    Postgres::new(Address::read(&url, None).map_err(|it| it.message).unwrap()).unwrap()
}

/// The database is empty the first time.
fn open(name: &str) -> Postgres {
    let name = format!("test_{}_{name}", std::process::id());
    let create = format!("CREATE DATABASE {name}");
    // It fails the second time.
    connect("postgres")
        .connections
        .run(Work::Write, async |it| Ok(it.batch_execute(&create).await?))
        .ok();
    connect(&name)
}

fn execute(store: &Postgres, sql: &str) {
    store.connections.run(Work::Read, async |client| Ok(client.batch_execute(sql).await?)).unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn it_conforms() {
    conformance::check(|name| Box::new(open(name)));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn replicas_that_start_together_migrate_once() {
    let stores: Vec<_> = (0..8).map(|_| open("together")).collect();
    std::thread::scope(|threads| {
        for (nth, store) in stores.iter().enumerate() {
            threads.spawn(move || apply(store, [note("a", &nth.to_string(), "1")]));
        }
    });
    assert_eq!(stores[0].notes("a", 100).unwrap().len(), 8);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_older_replica_works_on_a_newer_schema_until_that_forbids_it() {
    let running = open("newer");
    apply(&running, [note("a", "m", "1")]);
    execute(
        &running,
        "ALTER TABLE crawlsight.notes ADD more int NOT NULL DEFAULT 0; UPDATE crawlsight.version SET version = 99",
    );
    apply(&running, [note("a", "n", "2")]);
    apply(&open("newer"), [note("a", "o", "3")]);
    assert_eq!(running.notes("a", 9).unwrap(), ["1", "2", "3"]);
    assert_eq!(running.texts("SELECT version::text FROM crawlsight.version", &[]).unwrap(), ["99"]);

    execute(&running, "UPDATE crawlsight.version SET oldest = 99");
    let members = Members { connections: running.connections(), id: 1 };
    assert!(members.beat(&Announcement::default(), &[]).is_err());
    for store in [running, open("newer")] {
        let refusal = store.apply(&[note("a", "p", "4").into()]).unwrap_err().to_string();
        assert!(refusal.contains("newer crawlsight"), "{refusal}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn only_the_last_term_writes() {
    let store = open("fenced");
    let [first, second] = [1, 2].map(|id| Members { connections: store.connections(), id });
    let under = |number, json| {
        let (term, write) = (Term::new("a".into(), Some(number)), Box::new(note("a", json, json)));
        Write::Fenced { term, write }
    };
    assert!(first.take(&[("a", 0)]).unwrap() && !second.take(&[("a", 0)]).unwrap());
    apply(&store, [under(1, "1")]);
    assert!(second.take(&[("a", 1)]).unwrap() && !first.take(&[("a", 1)]).unwrap());
    apply(&store, [under(1, "2"), under(2, "3"), note("a", "4", "4")]);
    assert_eq!(store.notes("a", 9).unwrap(), ["1", "3", "4"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_whose_answer_is_lost_counts_once() {
    use std::io::{Read, Write as _};
    use std::net::{Shutdown, TcpListener, TcpStream};
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    // Passes everything on, but hangs up on the client at a COMMIT once it is told to.
    static CUTS: AtomicBool = AtomicBool::new(false);
    let (direct, listener) = (open("doubt"), TcpListener::bind("127.0.0.1:0").unwrap());
    let (user, port) = (std::env::var("PGUSER").unwrap(), listener.local_addr().unwrap().port());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut server =
                TcpStream::connect(format!("127.0.0.1:{}", std::env::var("PGPORT").unwrap()))
                    .unwrap();
            let mut back = (server.try_clone().unwrap(), client.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut back.0, &mut back.1));
            std::thread::spawn(move || {
                let mut bytes = [0; 8192];
                while let Ok(count @ 1..) = client.read(&mut bytes) {
                    if bytes[..count].ends_with(b"COMMIT\0") && CUTS.swap(false, SeqCst) {
                        client.shutdown(Shutdown::Both).unwrap();
                    }
                    server.write_all(&bytes[..count]).unwrap();
                }
            });
        }
    });
    let url = format!(
        "postgres://{user}@127.0.0.1:{port}/test_{}_doubt?sslmode=disable",
        std::process::id()
    );
    let store =
        Postgres::new(Address::read(&url.parse().unwrap(), None).map_err(|it| it.message).unwrap())
            .unwrap();
    let add = |first_seen| {
        let version = Version { first_seen, robots: Arc::default() };
        Arc::new(Write::Robots { site: "a".into(), version, most: 9 })
    };
    let (batch, count) =
        ([add(1), add(2), add(3)], || direct.robots_history("a", 9).unwrap().len());
    store.connect().unwrap();
    CUTS.store(true, SeqCst);
    assert!(store.apply(&batch[..2]).is_err());
    store.apply(&batch[..1]).and(store.apply(&batch[1..])).unwrap();
    assert_eq!(count(), 3);
}
