//! One replica may proxy a request while another reads its line in a log. So replicas tell each other
//! the hashes of what they have counted.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use crate::sources::dedup::{Deduplicator, Hop};
use crate::store::{Cursor, SiteChannel, Topic};

const EVERY: Duration = Duration::from_millis(500);
/// For a request's hash to get from one replica to another, and for the second that a log leaves out.
const TRAVEL_TIME: Duration = Duration::from_secs(3);
/// After an outage, the hashes that have waited come within this time.
const CATCHING_UP: Duration = Duration::from_secs(5);
const MAX_MESSAGE_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub struct Sightings {
    channel: SiteChannel,
    dedup: Arc<Deduplicator>,
    is_proxied: bool,
    hearing: Arc<Mutex<Hearing>>,
}

/// When other replicas' hashes could last be read, and when they last could not.
#[derive(Default)]
struct Hearing {
    worked: Option<Instant>,
    failed: Option<Instant>,
}

impl Sightings {
    pub fn new(channel: SiteChannel, dedup: Arc<Deduplicator>, is_proxied: bool) -> Self {
        Self { channel, dedup, is_proxied, hearing: Arc::default() }
    }

    pub async fn exchange(self) {
        let (mut cursor, mut ticket) = (Cursor::default(), None);
        loop {
            if !ticket.is_some_and(|ticket| self.channel.is_pending(ticket)) {
                let news = Some(self.dedup.take_news()).filter(|news| !news.is_empty());
                let body = news
                    .and_then(|it| zstd::bulk::compress(&serde_json::to_vec(&it).ok()?, 1).ok());
                ticket = body.and_then(|body| self.channel.send(Topic::Sightings, body));
            }
            let bodies = self.channel.sightings(&mut cursor);
            match bodies.is_ok() && !self.channel.lease.standing().is_stalled {
                true => self.hearing.lock().worked = Some(Instant::now()),
                false => {
                    let hearing = &mut *self.hearing.lock();
                    hearing.failed = hearing.worked.map(|_| Instant::now());
                }
            }
            for body in bodies.unwrap_or_default() {
                let json = zstd::bulk::decompress(&body, MAX_MESSAGE_BYTES).unwrap_or_default();
                self.dedup.learn(serde_json::from_slice(&json).unwrap_or_default());
            }
            tokio::time::sleep(EVERY).await;
        }
    }

    /// Whether another replica is likely to have counted a line's request, and cannot say so.
    pub fn may_be_counted_unheard(&self, hop: Hop) -> bool {
        let Hearing { worked, failed } = *self.hearing.lock();
        let is_deaf = failed.is_some_and(|at| at.elapsed() < CATCHING_UP)
            || worked.is_some_and(|at| at.elapsed() > TRAVEL_TIME);
        is_deaf && (self.is_proxied || hop == Hop::Origin) && self.channel.lease.others() > 0
    }

    /// Ends when other replicas' hashes of the requests up to `at` have had time to come.
    pub async fn wait_for(&self, at: SystemTime) {
        if self.channel.lease.others() > 0 {
            tokio::time::sleep(TRAVEL_TIME.saturating_sub(at.elapsed().unwrap_or_default())).await;
        }
    }
}
