//! What a site's comparisons remember between them. All of it may be forgotten without harm.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crawlsight_facts::parity::Noise;
use crawlsight_facts::parity::trial::Content;
use crawlsight_facts::{Answer, Reply};
use moka::sync::Cache;
use parking_lot::Mutex;
use url::Url;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::own_copies::OwnCopies;
use crate::audit::site_state::key_pages::HEAD_BYTES;
use crate::model::finding::PathId;

const LONGEST_ROUND: Duration = Duration::from_secs(60);
/// A page that changes for browsers alone goes unseen in an agent's traffic for this long at most.
const ROUNDS_KEPT: u32 = 14;
const MAX_BYTES: u32 = 8 * 1024 * 1024;
/// Of one page. Agents may get HTML, Markdown or a layout of their own.
const MAX_CLEARED: usize = 4;
const NOISY_URLS: u64 = 1000;
const NOISE_FOR: Duration = Duration::from_secs(3600);
/// Those that page checks and comparisons read.
const HEADERS: [&str; 4] = ["content-type", "content-language", "link", "x-robots-tag"];

/// What browsers got, of all sites together.
#[derive(Clone)]
pub struct BrowserCopies {
    /// By a hash of the site's release, the URL and the language.
    copies: Cache<u64, Arc<BrowserCopy>>,
    round: Duration,
}

pub struct BrowserCopy {
    /// Compressed.
    answer: Answer,
    fetched: Instant,
    /// The agents' copies that it has cleared, by [`identity_of`].
    cleared: Mutex<VecDeque<(u64, Content)>>,
}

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
    let bytes = reply.as_ref().map_or(0, |reply| reply.length());
    (Answer { reply, ..answer.clone() }, HEAD_BYTES + bytes)
}

/// The same for two replies that every check of a page and every comparison reads alike.
pub fn identity_of(reply: &Reply) -> u64 {
    let values = HEADERS.iter().flat_map(|name| reply.headers.get_all(*name));
    let parts = values.map(|value| value.as_bytes()).chain([reply.url.as_str().as_bytes()]);
    parts.fold(reply.digest() ^ u64::from(reply.status), |hash, it| xxh3_64_with_seed(it, hash))
}

impl BrowserCopies {
    pub fn new(watch_every: Duration) -> Self {
        let round = watch_every.min(LONGEST_ROUND);
        let cache =
            Cache::builder().max_capacity(MAX_BYTES.into()).time_to_live(round * ROUNDS_KEPT);
        Self { copies: cache.weigher(|_, it: &Arc<BrowserCopy>| it.weight()).build(), round }
    }
}

impl BrowserCopy {
    pub fn answer(&self) -> Answer {
        without_parsed(&self.answer).0
    }

    pub fn has_bytes_of(&self, agents: &Reply) -> bool {
        self.answer.served().is_ok_and(|own| own.digest() == agents.digest())
    }

    /// What a comparison with the same reply has given before.
    pub fn verdict_on(&self, agents: &Reply) -> Option<Content> {
        let (cleared, id) = (self.cleared.lock(), identity_of(agents));
        cleared.iter().find(|(known, _)| *known == id).map(|(_, content)| content.clone())
    }

    pub fn note_cleared(&self, agents: &Reply, content: &Content) {
        let mut cleared = self.cleared.lock();
        cleared.truncate(MAX_CLEARED - 1);
        cleared.push_front((identity_of(agents), content.clone()));
    }

    fn weight(&self) -> u32 {
        let body = self.answer.reply.as_ref().map_or(0, |reply| reply.bytes_held());
        u32::try_from(2 * HEAD_BYTES + body).unwrap_or(u32::MAX)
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

    pub fn get(&self, url: &Url, language: Option<&String>) -> Option<Arc<BrowserCopy>> {
        self.copies.copies.get(&self.key(url, language))
    }

    pub fn is_of_this_round(&self, copy: &BrowserCopy) -> bool {
        copy.fetched.elapsed() < self.copies.round
    }

    pub fn keep(&self, url: &Url, language: Option<&String>, answer: &Answer) {
        let (copies, key) = (&self.copies.copies, self.key(url, language));
        copies.invalidate(&key);
        if let Ok(reply) = answer.admitted() {
            let answer = Answer { reply: Ok(reply.compressed().into()), ..answer.clone() };
            let copy = BrowserCopy { answer, fetched: Instant::now(), cleared: Mutex::default() };
            copies.insert(key, copy.into());
        }
        // A cache goes past its size until it has been tended.
        copies.run_pending_tasks();
    }

    fn key(&self, url: &Url, language: Option<&String>) -> u64 {
        let parts = [url.as_str(), language.map_or("", String::as_str)];
        let release = self.release.load(Ordering::Relaxed);
        parts.iter().fold(release, |hash, part| xxh3_64_with_seed(part.as_bytes(), hash))
    }
}
