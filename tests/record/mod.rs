//! The record of traffic, and the incidents that it keeps.

mod incidents;
mod traffic;

use serde_json::Value;

use crate::harness::{Proxy, poll};

/// Each row's key and requests, once they add up to `total`.
async fn rows(proxy: &Proxy, by: &str, more: &str, total: u64) -> Vec<(String, u64)> {
    let mut rows = Vec::new();
    let complete = poll(async || {
        let answer = proxy.json(&format!("traffic?by={by}{more}")).await;
        let row =
            |it: &Value| (it[by].as_str().unwrap().to_owned(), it["requests"].as_u64().unwrap());
        rows = answer["rows"].as_array().unwrap().iter().map(row).collect();
        (rows.iter().map(|(_, requests)| requests).sum::<u64>() == total).then_some(())
    });
    assert!(complete.await.is_some(), "not {total} by {by}{more}: {rows:?}\n{}", proxy.log());
    rows
}

fn counts(expected: &[(&str, u64)]) -> Vec<(String, u64)> {
    expected.iter().map(|(key, requests)| ((*key).to_owned(), *requests)).collect()
}
