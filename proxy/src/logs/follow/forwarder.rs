//! Hands the lines of one site's logs to its monitor, each request once.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use crawlsight_config::{LogFile, LogSource};
use crawlsight_facts::formats::access_log::Entry;
use crawlsight_facts::outcome::Outcome;
use futures::StreamExt;
use parking_lot::Mutex;
use prometheus::{IntCounter, IntGauge};

use super::line::{self, Record};
use crate::clock;
use crate::identity::Identity;
use crate::marks::MarkReader;
use crate::monitor::{Logged, Monitor, SiteMonitor};
use crate::observation::Skipped;
use crate::observation::dedup::{Deduplicator, Hop, RequestKey, Seen};

/// Lines whose identities are looked up together.
const LOOK_AHEAD: usize = 40;

pub struct LogForwarder {
    pub monitor: Arc<Monitor>,
    pub dedup: Arc<Deduplicator>,
    index: usize,
    agent: IntCounter,
    other: IntCounter,
    bad: IntCounter,
    duplicate: IntCounter,
    last_line: IntGauge,
    newest_line: Arc<AtomicI64>,
    /// The requests in the origin's logs, and in the edge's.
    requests: Arc<Mutex<[u64; 2]>>,
}

impl LogForwarder {
    /// `before` is the site's forwarder under the settings that a reload replaces.
    pub fn new(monitor: &Arc<Monitor>, index: usize, before: Option<&Self>) -> Self {
        let (site, metrics) = (monitor.sites()[index].name(), &monitor.metrics);
        let [agent, other, bad, duplicate] = ["agent", "other", "bad", "duplicate"]
            .map(|result| metrics.log_lines.with_label_values(&[site, result]));
        Self {
            monitor: monitor.clone(),
            dedup: before.map(|before| before.dedup.clone()).unwrap_or_default(),
            index,
            agent,
            other,
            bad,
            duplicate,
            last_line: metrics.log_last_line.with_label_values(&[site]),
            newest_line: before.map(|before| before.newest_line.clone()).unwrap_or_default(),
            requests: before.map_or_else(
                || Arc::new(Mutex::new([monitor.sites()[index].counts.requests.total(); 2])),
                |before| before.requests.clone(),
            ),
        }
    }

    pub fn site(&self) -> &SiteMonitor {
        &self.monitor.sites()[self.index]
    }

    pub fn count_bad_line(&self) {
        self.bad.inc();
    }

    pub fn record(&self, entry: &Entry, log: &LogFile, marks: &MarkReader) -> Option<Record> {
        let written = clock::seconds(entry.time).min(clock::now()).cast_signed();
        self.last_line.set(written.max(self.newest_line.fetch_max(written, Ordering::Relaxed)));
        line::record(entry, log, self.index, self.site().route(), &self.monitor.settings, marks)
    }

    pub async fn feed(&self, records: Vec<Record>, source: LogSource) {
        let site = self.site();
        self.count_requests(records.len() as u64, source);
        // First, so that a refusal of everyone is known as such whichever lines come first.
        for record in &records {
            if let Record::Browser { path, outcome, .. } = record {
                site.note_browser(path, *outcome);
            }
        }
        let identify = async |record: Record| {
            let Record::Agent(_, logged) = &record else { return (record, Identity::Unverifiable) };
            let identity = site.verifier.verify(&logged.seen.claim, &logged.seen.credentials).await;
            (record, identity)
        };
        let mut identified = futures::stream::iter(records).map(identify).buffered(LOOK_AHEAD);
        while let Some((record, identity)) = identified.next().await {
            let result = match record {
                Record::Agent(request_key, logged) => {
                    self.feed_agent(request_key, &logged, identity).await
                }
                Record::Unjudged { has_left } => {
                    site.skip(if has_left { Skipped::ClientLeft } else { Skipped::Method });
                    &self.agent
                }
                Record::Browser { path, outcome: Outcome::Served, at } => {
                    site.browser_was_served(&path, at);
                    &self.other
                }
                Record::Browser { .. } | Record::Other => &self.other,
            };
            result.inc();
        }
    }

    /// Gives the counter that the line belongs to.
    async fn feed_agent(
        &self,
        request_key: RequestKey,
        logged: &Logged,
        identity: Identity,
    ) -> &IntCounter {
        let hop = if logged.is_from_edge { Hop::Edge } else { Hop::Origin };
        let is_verified = identity == Identity::Verified;
        let seen_before = match logged.refused_by_edge {
            true => Seen::New,
            false => {
                self.dedup.line(request_key, hop, logged.answer.outcome().is_refusal(), is_verified)
            }
        };
        if seen_before != Seen::Repeat {
            self.site().observe_logged(logged, identity, seen_before == Seen::New).await;
        }
        if seen_before == Seen::New { &self.agent } else { &self.duplicate }
    }

    /// The proxy keeps no record of a person's request to match a line with. So the site's count
    /// is that of whichever has seen the most: the proxy, the origin or the edge.
    fn count_requests(&self, more: u64, source: LogSource) {
        let mut requests = self.requests.lock();
        let logged = &mut requests[usize::from(source == LogSource::Edge)];
        *logged += more;
        self.site().counts.requests.raise_to(*logged);
    }
}
