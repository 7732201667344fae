//! Weeks of made-up traffic, as the access log that Caddy would have written.

use std::fmt::Write;

use crawlsight_config::Registry;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::json;

use super::CRAWLERS;
use super::shop::{PAGES, RECIPES};
use crate::util::clock;

pub const DAYS: u64 = 28;
const HOUR: u64 = 3600;
/// The audit judges the lines of the last day, so the mishaps are older than this.
const CALM_HOURS: u64 = 48;
/// Hours ago, when ClaudeBot was refused.
const BLOCK: std::ops::Range<u64> = 200..230;
const SLOW_PAGE: &str = "/guide";
const DEAD_ENDS: [&str; 3] = ["/prices", "/recipes/green-tea", "/guide.html"];
const REFERRERS: [&str; 4] = [
    "https://chatgpt.com/",
    "https://chatgpt.com/",
    "https://www.perplexity.ai/",
    "https://claude.ai/",
];
const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0";

pub fn log(registry: &Registry) -> String {
    let (mut random, mut log, now) = (StdRng::seed_from_u64(1), String::new(), clock::now());
    // The last recipe is new, and no crawler has found it.
    let pages = [&PAGES[..], &PAGES[..2], &RECIPES[..RECIPES.len() - 1]].concat();
    for hours_ago in (1..=DAYS * 24).rev() {
        let mut write = |address: &str, headers, path: &str, status: u16, seconds: f64| {
            let request =
                json!({"client_ip": address, "method": "GET", "uri": path, "headers": headers});
            let line = json!({
                "ts": now - hours_ago * HOUR, "request": request, "status": status, "duration": seconds,
                "size": if status == 200 { 9000 + 800 * path.len() } else { 0 },
                "resp_headers": {"Content-Type": ["text/html"]},
            });
            writeln!(log, "{line}").ok();
        };
        let growth = 1.5 - hours_ago as f64 / (DAYS * 24) as f64;
        for (rank, (token, address)) in CRAWLERS.into_iter().enumerate() {
            let user_agent = registry.get(token).and_then(|agent| agent.user_agent.as_deref());
            let requests = random.random_range(0.0..5.0) * growth / (rank + 1) as f64;
            for _ in 0..requests.round() as u32 {
                let is_lost = random.random_ratio(1, 25);
                let among = if is_lost { &DEAD_ENDS[..] } else { &pages };
                let path = among.choose(&mut random).copied().unwrap_or("/");
                let is_slow =
                    path == SLOW_PAGE && hours_ago > CALM_HOURS && random.random_ratio(1, 4);
                let (status, seconds) = match token {
                    "ClaudeBot" if BLOCK.contains(&hours_ago) => (403, 0.004),
                    "PerplexityBot" if is_slow => (499, random.random_range(2.9..3.1)),
                    _ if is_slow => (200, random.random_range(3.5..6.0)),
                    _ => (if is_lost { 404 } else { 200 }, random.random_range(0.03..0.25)),
                };
                write(address, json!({"User-Agent": [user_agent]}), path, status, seconds);
            }
        }
        if random.random_bool(0.2 * growth) {
            let headers =
                json!({"User-Agent": [BROWSER], "Referer": [REFERRERS.choose(&mut random)]});
            write("192.0.2.200", headers, pages.choose(&mut random).unwrap_or(&"/"), 200, 0.05);
        }
    }
    log
}
