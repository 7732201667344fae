//! What a site's comparisons remember between them. All of it may be forgotten without harm.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crawlsight_facts::Answer;
use crawlsight_facts::parity::Noise;
use moka::sync::Cache;
use url::Url;

use super::own_copies::OwnCopies;
use crate::audit::site_state::key_pages::{self, HEAD_BYTES};
use crate::model::finding::PathId;

/// A baseline that outlived a deploy could hide a stale copy kept for agents.
const LONGEST_BASELINE: Duration = Duration::from_secs(60);
const MAX_BYTES: u32 = 24 * 1024 * 1024;
const NOISY_URLS: u64 = 1000;
const NOISE_FOR: Duration = Duration::from_secs(3600);

/// What browsers got, of all sites together. A key opens with a number that stands for the site.
#[derive(Clone)]
pub struct BrowserCopies(Cache<(u64, Url, Option<String>), Answer>);

pub struct Baselines {
    copies: BrowserCopies,
    /// Stands for the site among the copies, until its next deploy.
    release: AtomicU64,
    pub noise: Cache<PathId, Noise>,
    pub own_copies: OwnCopies,
}

/// A copy to wait in a queue, and its weight.
pub fn without_parsed(answer: &Answer) -> (Answer, usize) {
    let reply = answer.reply.clone().map(|reply| Arc::new(reply.unparsed()));
    let bytes = reply.as_ref().map_or(0, |reply| reply.captured().bytes.len());
    (Answer { reply, ..answer.clone() }, HEAD_BYTES + bytes)
}

fn weight_of(answer: &Answer) -> u32 {
    answer.reply.as_ref().map_or(HEAD_BYTES as u32, |reply| key_pages::weight_of(reply))
}

impl BrowserCopies {
    pub fn new(watch_every: Duration) -> Self {
        let cache = Cache::builder().max_capacity(MAX_BYTES.into()).weigher(|_, it| weight_of(it));
        Self(cache.time_to_live(watch_every.min(LONGEST_BASELINE)).build())
    }
}

impl Baselines {
    pub fn new(copies: BrowserCopies, before: Option<&Self>) -> Self {
        let noise = || Cache::builder().max_capacity(NOISY_URLS).time_to_live(NOISE_FOR).build();
        let noise = before.map_or_else(noise, |before| before.noise.clone());
        let own_copies = before.map_or_else(OwnCopies::new, |before| before.own_copies.clone());
        Self { copies, release: AtomicU64::new(rand::random()), noise, own_copies }
    }

    /// After a deploy, no copy from before it may stand for what a browser gets.
    pub fn forget(&self) {
        self.release.store(rand::random(), Ordering::Relaxed);
        self.noise.invalidate_all();
    }

    pub fn get(&self, url: &Url, language: Option<&String>) -> Option<Answer> {
        self.copies.0.get(&self.key(url, language))
    }

    pub fn keep(&self, url: &Url, language: Option<&String>, answer: &Answer) {
        let (copies, key) = (&self.copies.0, self.key(url, language));
        match answer.is_admitted() && weight_of(answer) <= MAX_BYTES {
            true => copies.insert(key, answer.clone()),
            false => copies.invalidate(&key),
        }
        // A cache goes past its size until it has been tended.
        copies.run_pending_tasks();
    }

    fn key(&self, url: &Url, language: Option<&String>) -> (u64, Url, Option<String>) {
        (self.release.load(Ordering::Relaxed), url.clone(), language.cloned())
    }
}
