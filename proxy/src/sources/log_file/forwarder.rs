//! Hands the lines of one site's logs, followed or pushed, to the audit, each request once.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::SystemTime;

use crawlsight_config::{LogLayout, LogSource, Settings, Site};
use crawlsight_facts::formats::access_log::Line;
use crawlsight_gather::Route;
use futures::future::join_all;
use parking_lot::Mutex;
use prometheus::{IntCounter, IntGauge};

use super::input::{LogInput, PUSHED, layout_of};
use super::line::{self, Record};
use super::sightings::Sightings;
use crate::identity::Verifier;
use crate::model::identity::Identity;
use crate::model::observation::{
    LogIntake, Logged, Observation, Observed, RequestCount, RequestHead, Skipped, Skips, Via,
};
use crate::model::referral::ReferralSink;
use crate::sources::dedup::{Deduplicator, Hop, RequestKey, Seen};
use crate::sources::marks::{Keys, MarkReader};
use crate::store::SiteStore;
use crate::util::clock;
use crate::util::metrics::{Gauges, Metrics};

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
    /// Whether the proxy, the origin or the edge may tell of a request that another has seen.
    has_repeats: bool,
    pub(super) sightings: Option<Sightings>,
    /// The followed logs in the order of the settings, and then the pushed one.
    pub inputs: Vec<Arc<LogInput>>,
    silence: Gauges,
    agent: IntCounter,
    other: IntCounter,
    bad: IntCounter,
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

    fn inputs(&self, earlier: &[Arc<LogInput>]) -> Vec<Arc<LogInput>> {
        let site = self.own_settings();
        let input = |name: String, written_by, layout: &LogLayout| {
            let before = earlier.iter().find(|input| input.name == name);
            Arc::new(LogInput {
                site: site.name.clone(),
                status: before.map(|before| before.status.clone()).unwrap_or_default(),
                name,
                written_by,
                // The settings were refused if it has a mistake.
                layout: layout_of(layout).unwrap_or_default(),
                marks: MarkReader::new(self.mark_keys.clone()),
            })
        };
        let followed = site.logs.iter().map(|log| {
            // So that it does not depend on the working directory.
            let path = std::path::absolute(&log.path).unwrap_or_else(|_| log.path.clone());
            input(path.to_string_lossy().into_owned(), log.written_by, &log.layout)
        });
        let pushed = site.ingest.iter().map(|it| input(PUSHED.into(), it.written_by, &it.layout));
        followed.chain(pushed).collect()
    }
}

impl LogForwarder {
    /// None for a site with no log. `before` is its forwarder under the settings that a reload replaces.
    pub fn new(site: LogSite, before: Option<&Self>) -> Option<Self> {
        let help = "Lines read from access logs, followed or pushed. `result` is agent, other (people and unknown bots), bad or duplicate (already counted).";
        let lines = site.metrics.counter("log_lines_total", help, &["result"]);
        let help = "The time of the newest request in an access log. 0 until one is read.";
        let last_line = site.metrics.int_gauge("log_last_line_timestamp_seconds", help, &[]);
        let help = "Time since a line last came from a followed file or from senders (pushed), or since the start.";
        let silence = site.metrics.gauge("log_source_silence_seconds", help, &["source"]);
        silence.clear();
        let inputs = site.inputs(before.map_or(&[], |before| &before.inputs));
        if inputs.is_empty() {
            lines.clear();
            last_line.clear();
            return None;
        }
        let [agent, other, bad, duplicate] =
            ["agent", "other", "bad", "duplicate"].map(|result| lines.with(&[result]));
        let dedup = before.map(|before| before.dedup.clone()).unwrap_or_default();
        let is_proxied = site.own_settings().has_origin()
            && (site.settings.listen.is_some() || site.settings.tls.is_some());
        let is_logged = |by: &LogSource| inputs.iter().any(|input| input.written_by == *by);
        let has_repeats = is_proxied || LogSource::ALL.iter().all(is_logged);
        let channel = site.store.channel().filter(|_| has_repeats);
        Some(Self {
            has_repeats,
            sightings: channel.map(|channel| Sightings::new(channel, dedup.clone(), is_proxied)),
            dedup,
            inputs,
            silence,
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

    /// Call before a scrape.
    pub fn export(&self) {
        for input in &self.inputs {
            self.silence.with(&[&input.name]).set(input.status.lock().silence().as_secs_f64());
        }
    }

    /// What is to be fed, if the line is a request to this site.
    pub fn read(&self, line: &Line, input: &LogInput) -> Option<Record> {
        let (LogSite { index, route, settings, .. }, now) = (&self.site, SystemTime::now());
        input.status.lock().last_line = Some(now);
        let entry = line.entry.as_ref().inspect_err(|flaw| {
            self.bad.inc();
            input.note_flaw(**flaw);
        });
        let entry = entry.ok()?.as_ref()?;
        let written = clock::seconds(entry.time.min(now)).cast_signed();
        self.last_line.set(written.max(self.newest_line.fetch_max(written, Ordering::Relaxed)));
        let record = line::record(entry, input, *index, route, settings);
        input.note_request(entry, record.is_none(), settings);
        record
    }

    pub async fn feed(&self, records: Vec<Record>, source: LogSource) {
        self.count_requests(records.len() as u64, source);
        if let Some(sightings) = &self.sightings
            && let Some(newest) = records.iter().filter_map(Record::counted_at).max()
        {
            sightings.wait_for(newest).await;
        }
        for record in &records {
            if let Record::Browser { path, outcome, .. } = record {
                self.site.intake.note_browser(path, *outcome);
            }
        }
        let hop = if source == LogSource::Edge { Hop::Edge } else { Hop::Origin };
        let mut records = records.into_iter();
        while !records.as_slice().is_empty() {
            let next = &records.as_slice()[..records.len().min(LOOK_AHEAD)];
            let identities = self.identify(next).await;
            self.send(identities.into_iter().zip(&mut records), hop).await;
        }
    }

    async fn identify(&self, records: &[Record]) -> Vec<Identity> {
        let mut identities = vec![Identity::Unverifiable; records.len()];
        let (verifier, mut lookups) = (&self.site.verifier, Vec::new());
        for (record, identity) in records.iter().zip(&mut identities) {
            let Record::Agent(_, seen) = record else { continue };
            let RequestHead { claim, credentials, .. } = &seen.head;
            match verifier.verify_now(claim, credentials) {
                Some(known) => *identity = known,
                None => {
                    lookups.push(async { *identity = verifier.verify(claim, credentials).await })
                }
            }
        }
        join_all(lookups).await;
        identities
    }

    async fn send(&self, records: impl Iterator<Item = (Identity, Record)>, hop: Hop) {
        let (mut lines, mut counters) =
            (Vec::with_capacity(LOOK_AHEAD), Vec::with_capacity(LOOK_AHEAD));
        let is_in_doubt = self.sightings.as_ref().is_some_and(|it| it.may_be_counted_unheard(hop));
        for (identity, record) in records {
            counters.push(match record {
                Record::Agent(request_key, mut seen) => {
                    let before =
                        self.match_with_others(request_key, &mut seen, identity, is_in_doubt);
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
                        && !is_in_doubt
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

    /// A line that `is_in_doubt` is judged, and not counted.
    fn match_with_others(
        &self,
        key: RequestKey,
        seen: &mut Observation,
        identity: Identity,
        is_in_doubt: bool,
    ) -> Seen {
        match (&mut seen.via, &seen.response) {
            (Via::Log(line), Observed::Status(answer))
                if self.has_repeats && !line.refused_by_edge =>
            {
                let hop = if line.is_from_edge { Hop::Edge } else { Hop::Origin };
                let is_refusal = answer.outcome().is_refusal();
                let before = self.dedup.line(key, hop, is_refusal, identity == Identity::Verified);
                line.is_repeat = before != Seen::New || is_in_doubt;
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
