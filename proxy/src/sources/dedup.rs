//! Pairs the records that the proxy, an origin's log and an edge's log make of one request.
//! Addresses are left out of the match, because a hop often hides the client's.

use std::collections::{BTreeMap, VecDeque};
use std::time::SystemTime;

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::util::clock;

/// One log stamps a request's start and another its end, and their clocks differ.
const WINDOW_SECONDS: u64 = 90;
const MAX_KEYS: usize = 100_000;
/// In one message to other replicas.
const MAX_NEWS: usize = 20_000;
/// Beside the bits of [`Hop`], in the index of a [`Counts`].
const REFUSED: usize = 8;
const UNVERIFIED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hop {
    Proxy = 1,
    Origin = 2,
    Edge = 4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    New,
    Repeat,
    /// A repeat, and the first record that verifies the agent. An origin often logs only its CDN's address.
    NowVerified,
}

/// An agent, a URL and a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RequestKey {
    request: u64,
    second: u64,
}

impl RequestKey {
    pub fn new(agent: &str, target: &str, at: SystemTime) -> Self {
        // Logs differ in what they escape, and some drop an empty query.
        let target: std::borrow::Cow<[u8]> =
            percent_decode_str(target.trim_end_matches('?')).into();
        Self {
            request: xxh3_64_with_seed(&target, xxh3_64(agent.as_bytes())),
            second: clock::seconds(at),
        }
    }
}

/// The requests under one key, by who has recorded them and what the first record said.
type Counts = [u16; 2 * UNVERIFIED];

#[derive(Default)]
pub struct Deduplicator(Mutex<Table>);

#[derive(Default)]
struct Table {
    counts: BTreeMap<RequestKey, Counts>,
    oldest_first: VecDeque<RequestKey>,
    /// What other replicas have yet to hear. None until there are any.
    news: Option<Vec<Sighting>>,
}

/// One change to the table, as replicas tell each other of it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Sighting {
    /// With the index of its [`Counts`].
    New(RequestKey, usize),
    ProxyRefused(RequestKey),
}

impl Deduplicator {
    /// Called before the origin is asked, so that no log can tell of the request first.
    pub fn proxy_began(&self, request_key: RequestKey) {
        self.0.lock().note(Sighting::New(request_key, Hop::Proxy as usize));
    }

    pub fn proxy_saw_refusal(&self, request_key: RequestKey) {
        self.0.lock().note(Sighting::ProxyRefused(request_key));
    }

    /// What has been recorded here since the last call.
    pub fn take_news(&self) -> Vec<Sighting> {
        self.0.lock().news.replace(Vec::new()).unwrap_or_default()
    }

    /// Takes another replica's news.
    pub fn learn(&self, news: Vec<Sighting>) {
        news.into_iter().for_each(|sighting| self.0.lock().apply(sighting));
    }

    /// Records a log's line, and says whether another hop has already counted its request.
    pub fn line(
        &self,
        request_key: RequestKey,
        hop: Hop,
        is_refusal: bool,
        is_verified: bool,
    ) -> Seen {
        let refused = if is_refusal { REFUSED } else { 0 };
        // A refusal is a repeat only of a refusal. The exception is an origin's, which may be
        // logged before the proxy has heard the reply.
        let fits_otherwise =
            |state: usize| !is_refusal || (hop == Hop::Origin && state & Hop::Proxy as usize != 0);
        let mut table = self.0.lock();
        let alike = table.pair(request_key, hop, |state| state & REFUSED == refused);
        match alike.or_else(|| table.pair(request_key, hop, fits_otherwise)) {
            Some(state) if state & UNVERIFIED != 0 && is_verified => Seen::NowVerified,
            Some(_) => Seen::Repeat,
            None => {
                let state = hop as usize | refused | if is_verified { 0 } else { UNVERIFIED };
                table.note(Sighting::New(request_key, state));
                Seen::New
            }
        }
    }
}

impl Table {
    fn note(&mut self, sighting: Sighting) {
        self.apply(sighting);
        self.news.iter_mut().filter(|news| news.len() < MAX_NEWS).for_each(|it| it.push(sighting));
    }

    fn apply(&mut self, sighting: Sighting) {
        match sighting {
            Sighting::New(key, state) => self.add(key, state % (2 * UNVERIFIED)),
            Sighting::ProxyRefused(key) => {
                let Some(counts) = self.counts.get_mut(&key) else { return };
                let mut by_proxy = (0..REFUSED).filter(|state| state & Hop::Proxy as usize != 0);
                if let Some(state) = by_proxy.find(|&state| counts[state] > 0) {
                    shift(counts, state, state | REFUSED);
                }
            }
        }
    }

    fn add(&mut self, request_key: RequestKey, state: usize) {
        let counts = self.counts.entry(request_key).or_insert_with(|| {
            self.oldest_first.push_back(request_key);
            Counts::default()
        });
        counts[state] = counts[state].saturating_add(1);
        if self.oldest_first.len() > MAX_KEYS
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.counts.remove(&oldest);
        }
    }

    /// Adds `hop` to the earliest request in the window that lacks it and `fits`, and gives its state.
    fn pair(
        &mut self,
        request_key: RequestKey,
        hop: Hop,
        fits: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let from =
            RequestKey { second: request_key.second.saturating_sub(WINDOW_SECONDS), ..request_key };
        let until = RequestKey { second: request_key.second + WINDOW_SECONDS, ..request_key };
        self.counts.range_mut(from..=until).find_map(|(_, counts)| {
            let is_open = |&state: &usize| counts[state] > 0 && state & hop as usize == 0;
            let found = (0..counts.len()).filter(is_open).find(|&state| fits(state));
            found.inspect(|&state| shift(counts, state, state | hop as usize))
        })
    }
}

fn shift(counts: &mut Counts, from: usize, to: usize) {
    counts[from] -= 1;
    counts[to] = counts[to].saturating_add(1);
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::Hop::{Edge, Origin};
    use super::*;

    impl Deduplicator {
        fn is_repeat(&self, request_key: RequestKey, hop: Hop, is_refusal: bool) -> bool {
            self.line(request_key, hop, is_refusal, true) == Seen::Repeat
        }
    }

    fn at(second: u64, target: &str) -> RequestKey {
        RequestKey::new("GPTBot", target, UNIX_EPOCH + Duration::from_secs(second))
    }

    #[test]
    fn each_request_pairs_once_with_each_other_witness() {
        let dedup = Deduplicator::default();
        dedup.proxy_began(at(1000, "/café"));
        dedup.proxy_began(at(1000, "/café"));
        for hop in [Origin, Edge] {
            assert!(!dedup.is_repeat(at(1000, &format!("/{hop:?}")), hop, false));
            assert!(dedup.is_repeat(at(999, "/caf%C3%A9"), hop, false));
            assert!(dedup.is_repeat(at(1060, "/caf%c3%a9?"), hop, false));
        }
        assert!(!dedup.is_repeat(at(1000, "/café"), Edge, false));
        assert!(!dedup.is_repeat(at(1001 + WINDOW_SECONDS, "/café"), Origin, false));
        assert!(dedup.is_repeat(at(1000, "/café"), Origin, false));
    }

    #[test]
    fn an_edge_refusal_repeats_only_a_refusal() {
        let dedup = Deduplicator::default();
        dedup.proxy_began(at(5, "/"));
        assert!(!dedup.is_repeat(at(5, "/"), Edge, true));
        dedup.proxy_saw_refusal(at(5, "/"));
        assert!(dedup.is_repeat(at(5, "/"), Edge, true));
    }

    #[test]
    fn an_origin_may_log_a_refusal_before_the_proxy_hears_it() {
        let dedup = Deduplicator::default();
        dedup.proxy_began(at(5, "/"));
        assert!(dedup.is_repeat(at(5, "/"), Origin, true));
        dedup.proxy_saw_refusal(at(5, "/"));
        assert!(dedup.is_repeat(at(5, "/"), Edge, true));
    }

    #[test]
    fn the_oldest_requests_are_forgotten() {
        let dedup = Deduplicator::default();
        (0..=MAX_KEYS as u64).for_each(|nth| dedup.proxy_began(at(nth * 1000, "/")));
        assert!(dedup.is_repeat(at(1000, "/"), Edge, false));
        assert!(!dedup.is_repeat(at(0, "/"), Edge, false));
    }
}
