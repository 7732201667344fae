//! Replicas that share a real PostgreSQL.

mod copy;
mod database;
mod faults;
mod one_answer;
mod outage;
mod secrets;

use axum::response::Response;
use serde_json::Value;

use crate::harness::{Origin, Proxy, Seen, Setup, eventually, poll, reply};
use database::Database;

/// `setup.rest` may go on with keys of `[store]`.
fn sharing(url: &str, name: &str, setup: Setup) -> Setup {
    let (top, rest) = (format!("replica = '{name}'\n{}", setup.top), setup.rest);
    Setup { top, rest: format!("[store]\nurl = '{url}'\n{rest}"), ..setup }
}

/// They are named `a`, `b` and so on, and the first leads.
async fn fleet<const N: usize>(database: &Database, origin: &Origin, setup: Setup) -> [Proxy; N] {
    let mut replicas = Vec::new();
    for name in ('a'..).take(N) {
        let setup = sharing(&database.url(), &name.to_string(), setup.clone());
        replicas.push(Proxy::start(&origin.url(), setup).await);
        leader(&Vec::from_iter(&replicas)).await;
    }
    replicas.try_into().ok().unwrap()
}

/// Waits until just one of them leads, and gives its place.
async fn leader(replicas: &[&Proxy]) -> usize {
    let only = poll(async || {
        let mut leaders = Vec::new();
        for (nth, replica) in replicas.iter().enumerate() {
            leaders.extend((replica.metric("leader", &[]).await == 1.0).then_some(nth));
        }
        (leaders.len() == 1).then(|| leaders[0])
    });
    only.await.unwrap_or_else(|| panic!("no one leader:\n{}", replicas[0].log()))
}

/// Of GPTBot's requests for a path. None while the store cannot be read.
async fn recorded(replica: &Proxy, path: &str) -> Option<u64> {
    let (_, reply) =
        replica.ask(http::Method::GET, "traffic?by=path&agent=GPTBot", Value::Null).await;
    let row = reply["rows"].as_array()?.iter().find(|row| row["path"] == path);
    row.map_or(Some(0), |row| row["requests"].as_u64())
}

async fn all_record(replicas: &[&Proxy], path: &str, count: u64) {
    for replica in replicas {
        poll(async || recorded(replica, path).await.filter(|it| *it >= count)).await;
        assert_eq!(recorded(replica, path).await, Some(count), "{}", replica.log());
    }
}

/// Waits until they all give the same reply, and gives it.
async fn agreed(replicas: &[&Proxy], path: &str) -> Value {
    let mut replies = Vec::new();
    let agree = poll(async || {
        replies.clear();
        for replica in replicas {
            replies.push(replica.json(path).await);
        }
        replies.iter().all(|it| *it == replies[0]).then_some(())
    });
    assert!(agree.await.is_some(), "{path}: {replies:#?}");
    replies.remove(0)
}

async fn store_is(healthy: bool, replica: &Proxy) {
    eventually("the store's health shows", async || {
        (replica.metric("store_healthy", &[]).await == 1.0) == healthy
    })
    .await;
}

/// No replay shows this, so it takes several of the crawler's own requests.
fn refuse_real_gptbot(seen: &Seen) -> Option<Response> {
    (seen.is_from("GPTBot") && !seen.is_own() && seen.path == "/pricing")
        .then(|| reply(403, &[], "No"))
}

fn refuse_gptbot(seen: &Seen) -> Option<Response> {
    (seen.is_from("GPTBot") && seen.path == "/pricing").then(|| reply(403, &[], "No"))
}
