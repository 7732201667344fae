//! What a site's trials remember between them. All of it may be forgotten without harm.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::parity::Noise;
use crawlsight_facts::{Answer, Reply};
use moka::sync::Cache;
use url::Url;

use super::known_bodies::KnownBodies;
use crate::findings::PathId;

/// A baseline that outlived a deploy could hide a stale copy kept for agents.
const LONGEST_BASELINE: Duration = Duration::from_secs(60);
const BASELINE_BYTES: u64 = 24 * 1024 * 1024;
const NOISY_URLS: u64 = 1000;
const NOISE_FOR: Duration = Duration::from_secs(3600);
const PRERENDERED_FOR: Duration = Duration::from_secs(24 * 3600);
const ENTRIES: u64 = 2000;
/// The body, its text and its facts.
const BYTES_PER_BODY_BYTE: usize = 5;
const HEAD_BYTES: usize = 1024;

/// What browsers got, of all sites together. A key opens with a number that stands for the site.
#[derive(Clone)]
pub struct BrowserCopies {
    baselines: Cache<(u64, Url, Option<String>), Answer>,
    /// The watch's last copy of each key page.
    visits: Cache<(u64, PathId), Arc<Reply>>,
}

pub struct SiteCaches {
    copies: BrowserCopies,
    /// Stands for the site among the visits.
    site: u64,
    /// Stands for it among the baselines, until its next deploy.
    release: AtomicU64,
    pub bodies: KnownBodies,
    pub noise: Cache<PathId, Noise>,
    /// The agents that get content where a browser gets a shell.
    prerendered: Cache<PathId, BTreeSet<String>>,
    /// Where each agent last came from, verified.
    pub addresses: Cache<String, IpAddr>,
    /// What the watch last got under each agent's name.
    pub last_probe: Cache<String, Outcome>,
    /// The checks and agents whose probes were put to the test within the last watch round.
    tested: Cache<(String, String), ()>,
}

/// A copy to wait in a queue, and its weight.
pub fn without_parsed(answer: &Answer) -> (Answer, usize) {
    let reply = answer.reply.clone().map(|reply| Arc::new(reply.unparsed()));
    let bytes = reply.as_ref().map_or(0, |reply| reply.captured().bytes.len());
    (Answer { reply, ..answer.clone() }, HEAD_BYTES + bytes)
}

fn weight_of(answer: &Answer) -> usize {
    answer.reply.as_ref().map_or(HEAD_BYTES, |reply| weight_of_reply(reply))
}

fn weight_of_reply(reply: &Reply) -> usize {
    HEAD_BYTES + BYTES_PER_BODY_BYTE * reply.captured().bytes.len()
}

impl BrowserCopies {
    pub fn new(watch_every: Duration, before: Option<&Self>) -> Self {
        let visits = || {
            Cache::builder()
                .max_capacity(BASELINE_BYTES)
                .weigher(|_, reply: &Arc<Reply>| {
                    u32::try_from(weight_of_reply(reply)).unwrap_or(u32::MAX)
                })
                .build()
        };
        Self {
            baselines: Cache::builder()
                .max_capacity(BASELINE_BYTES)
                .weigher(|_, answer| u32::try_from(weight_of(answer)).unwrap_or(u32::MAX))
                .time_to_live(watch_every.min(LONGEST_BASELINE))
                .build(),
            visits: before.map_or_else(visits, |before| before.visits.clone()),
        }
    }
}

impl SiteCaches {
    pub fn new(watch_every: Duration, copies: BrowserCopies) -> Self {
        Self {
            copies,
            site: rand::random(),
            release: AtomicU64::new(rand::random()),
            bodies: KnownBodies::new(),
            noise: Cache::builder().max_capacity(NOISY_URLS).time_to_live(NOISE_FOR).build(),
            prerendered: Cache::builder()
                .max_capacity(ENTRIES)
                .time_to_live(PRERENDERED_FOR)
                .build(),
            addresses: Cache::new(ENTRIES),
            last_probe: Cache::new(ENTRIES),
            tested: Cache::builder()
                .max_capacity(ENTRIES)
                .time_to_live(watch_every.min(LONGEST_BASELINE))
                .build(),
        }
    }

    /// Takes over all that outlasts a watch round.
    pub fn carry_over(&mut self, before: &Self) {
        self.site = before.site;
        self.noise = before.noise.clone();
        self.prerendered = before.prerendered.clone();
        self.addresses = before.addresses.clone();
        self.last_probe = before.last_probe.clone();
    }

    /// After a deploy, no copy from before it may stand for what a browser gets.
    pub fn forget_pages(&self) {
        self.release.store(rand::random(), Ordering::Relaxed);
        self.noise.invalidate_all();
        self.tested.invalidate_all();
    }

    pub fn baseline(&self, url: &Url, language: Option<&String>) -> Option<Answer> {
        self.copies.baselines.get(&self.baseline_key(url, language))
    }

    pub fn keep_baseline(&self, url: &Url, language: Option<&String>, answer: &Answer) {
        let (baselines, key) = (&self.copies.baselines, self.baseline_key(url, language));
        match answer.is_admitted() && weight_of(answer) as u64 <= BASELINE_BYTES {
            true => baselines.insert(key, answer.clone()),
            false => baselines.invalidate(&key),
        }
        // A cache goes past its size until it has been tended.
        baselines.run_pending_tasks();
    }

    fn baseline_key(&self, url: &Url, language: Option<&String>) -> (u64, Url, Option<String>) {
        (self.release.load(Ordering::Relaxed), url.clone(), language.cloned())
    }

    pub fn last_visit(&self, path: &str) -> Option<Arc<Reply>> {
        self.copies.visits.get(&(self.site, PathId::of(path)))
    }

    pub fn keep_visit(&self, reply: &Arc<Reply>) {
        self.copies.visits.insert((self.site, PathId::of(path_of(&reply.url))), reply.clone());
        self.copies.visits.run_pending_tasks();
    }

    /// True at most once a watch round.
    pub fn is_due_for_a_test(&self, check: &str, token: &str) -> bool {
        self.tested.entry((check.to_owned(), token.to_owned())).or_insert(()).is_fresh()
    }

    pub fn is_prerendered(&self, path: &str) -> bool {
        self.prerendered.get(&PathId::of(path)).is_some_and(|agents| !agents.is_empty())
    }

    pub fn set_prerendered(&self, path: &str, token: &str, gets_content: bool) {
        let mut agents = self.prerendered.get(&PathId::of(path)).unwrap_or_default();
        if if gets_content { agents.insert(token.to_owned()) } else { agents.remove(token) } {
            self.prerendered.insert(PathId::of(path), agents);
        }
    }
}
