//! Hands the lines of one site's logs to the audit, each request once.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use crawlsight_config::{LogFile, LogSource, Settings, Site};
use crawlsight_facts::formats::access_log::Entry;
use crawlsight_gather::Route;
use futures::StreamExt;
use parking_lot::Mutex;
use prometheus::{IntCounter, IntGauge};

use super::line::{self, Record};
use crate::identity::Verifier;
use crate::model::identity::Identity;
use crate::model::observation::{
    LogIntake, Logged, Observation, Observed, RequestCount, Skipped, Skips, Via,
};
use crate::model::referral::ReferralSink;
use crate::sources::dedup::{Deduplicator, Hop, RequestKey, Seen};
use crate::sources::marks::{Keys, MarkReader};
use crate::store::SiteStore;
use crate::util::clock;
use crate::util::metrics::Metrics;

/// Lines whose identities are looked up together.
const LOOK_AHEAD: usize = 40;

/// What the logs of one site are read with, and where they report.
pub struct LogSite {
    pub settings: Arc<Settings>,
    /// The site's place in the settings.
    pub index: usize,
    pub route: Route,
    pub verifier: Arc<Verifier>,
    pub mark_keys: Keys,
    pub store: SiteStore,
    pub intake: Arc<dyn LogIntake>,
    pub requests: Arc<RequestCount>,
    pub referrals: Arc<dyn ReferralSink>,
    pub skips: Skips,
    pub metrics: Metrics,
}

pub struct LogForwarder {
    pub site: LogSite,
    pub dedup: Arc<Deduplicator>,
    agent: IntCounter,
    other: IntCounter,
    pub bad: IntCounter,
    duplicate: IntCounter,
    last_line: IntGauge,
    newest_line: Arc<AtomicI64>,
    /// The requests in the origin's logs, and in the edge's.
    requests: Arc<Mutex<[u64; 2]>>,
}

impl LogSite {
    pub fn own_settings(&self) -> &Site {
        &self.settings.sites[self.index]
    }
}

impl LogForwarder {
    /// None for a site with no log. `before` is its forwarder under the settings that a reload replaces.
    pub fn new(site: LogSite, before: Option<&Self>) -> Option<Self> {
        let help = "Lines read from followed access logs.";
        let lines = site.metrics.counter("log_lines_total", help, &["result"]);
        let help = "The time of the newest request in a followed log. 0 until one is read.";
        let last_line = site.metrics.int_gauge("log_last_line_timestamp_seconds", help, &[]);
        if site.own_settings().logs.is_empty() {
            lines.clear();
            last_line.clear();
            return None;
        }
        let [agent, other, bad, duplicate] =
            ["agent", "other", "bad", "duplicate"].map(|result| lines.with(&[result]));
        Some(Self {
            dedup: before.map(|before| before.dedup.clone()).unwrap_or_default(),
            agent,
            other,
            bad,
            duplicate,
            last_line: last_line.with(&[]),
            newest_line: before.map(|before| before.newest_line.clone()).unwrap_or_default(),
            requests: before.map_or_else(
                || Arc::new(Mutex::new([site.requests.total(); 2])),
                |before| before.requests.clone(),
            ),
            site,
        })
    }

    pub fn record(&self, entry: &Entry, log: &LogFile, marks: &MarkReader) -> Option<Record> {
        let written = clock::seconds(entry.time).min(clock::now()).cast_signed();
        self.last_line.set(written.max(self.newest_line.fetch_max(written, Ordering::Relaxed)));
        line::record(entry, log, self.site.index, &self.site.route, &self.site.settings, marks)
    }

    pub async fn feed(&self, records: Vec<Record>, source: LogSource) {
        self.count_requests(records.len() as u64, source);
        for record in &records {
            if let Record::Browser { path, outcome, .. } = record {
                self.site.intake.note_browser(path, *outcome);
            }
        }
        let identify = async |record: Record| {
            let Record::Agent(_, seen) = &record else { return (record, Identity::Unverifiable) };
            let identity =
                self.site.verifier.verify(&seen.head.claim, &seen.head.credentials).await;
            (record, identity)
        };
        let identified = futures::stream::iter(records).map(identify).buffered(LOOK_AHEAD);
        let hop = if source == LogSource::Edge { Hop::Edge } else { Hop::Origin };
        identified.ready_chunks(LOOK_AHEAD).for_each(|records| self.send(records, hop)).await;
    }

    async fn send(&self, records: Vec<(Record, Identity)>, hop: Hop) {
        let (mut lines, mut counters) = (Vec::new(), Vec::new());
        for (record, identity) in records {
            counters.push(match record {
                Record::Agent(request_key, mut seen) => {
                    let before = self.match_with_others(request_key, &mut seen, identity);
                    lines.extend((before != Seen::Repeat).then(|| Logged::Agent(seen, identity)));
                    if before == Seen::New { &self.agent } else { &self.duplicate }
                }
                Record::Unjudged => {
                    self.site.skips.count(Skipped::Method);
                    &self.agent
                }
                Record::Browser { path, outcome, at, referrer } => {
                    if let Some((assistant, key)) = referrer
                        && self.dedup.line(key, hop, false, true) == Seen::New
                    {
                        self.site.referrals.referral(assistant, &path, at);
                    }
                    lines.push(Logged::Browser { path, outcome, at });
                    &self.other
                }
                Record::Other => &self.other,
            });
        }
        self.site.intake.send(lines).await;
        counters.into_iter().for_each(IntCounter::inc);
    }

    fn match_with_others(
        &self,
        key: RequestKey,
        seen: &mut Observation,
        identity: Identity,
    ) -> Seen {
        match (&mut seen.via, &seen.response) {
            (Via::Log(line), Observed::Status(answer)) if !line.refused_by_edge => {
                let hop = if line.is_from_edge { Hop::Edge } else { Hop::Origin };
                let is_refusal = answer.outcome().is_refusal();
                let before = self.dedup.line(key, hop, is_refusal, identity == Identity::Verified);
                line.is_repeat = before != Seen::New;
                before
            }
            _ => Seen::New,
        }
    }

    /// The proxy keeps no record of a person's request to match a line with. So the site's count
    /// is that of whichever has seen the most: the proxy, the origin or the edge.
    fn count_requests(&self, more: u64, source: LogSource) {
        let mut requests = self.requests.lock();
        let logged = &mut requests[usize::from(source == LogSource::Edge)];
        *logged += more;
        self.site.requests.raise_to(*logged);
    }
}
