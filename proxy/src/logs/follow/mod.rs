//! Follows the configured logs into the monitor, on a thread each.

mod forwarder;
mod line;
mod rotated;
mod source;
mod tail;

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crawlsight_config::LogFile;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::watch;

use self::forwarder::LogForwarder;
use self::source::Position;
use self::tail::Tail;
use crate::marks::MarkReader;
use crate::monitor::Monitor;
use crate::observation::dedup::Deduplicator;

const POLL: Duration = Duration::from_millis(200);
/// While there is a backlog. At the end of a log the position is always saved.
const SAVE_EVERY: Duration = Duration::from_secs(1);

pub struct Followers {
    /// In the order of the sites. `None` for a site with no log.
    forwarders: Vec<Option<Arc<LogForwarder>>>,
    stopping: watch::Sender<bool>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Followers {
    pub fn new(monitor: &Arc<Monitor>, old: Option<&Self>) -> Self {
        let sites = monitor.settings.sites.iter().enumerate();
        let forwarders = sites.map(|(index, site)| {
            let mut old = old.iter().flat_map(|old| old.forwarders.iter().flatten());
            let before =
                old.find(|forwarder| forwarder.site().name() == site.name).map(Arc::as_ref);
            (!site.logs.is_empty()).then(|| Arc::new(LogForwarder::new(monitor, index, before)))
        });
        Self {
            forwarders: forwarders.collect(),
            stopping: watch::Sender::new(false),
            threads: Mutex::default(),
        }
    }

    /// Where the proxy records a site's agent requests, if a log may repeat them.
    pub fn dedup(&self, site: usize) -> Option<Arc<Deduplicator>> {
        Some(self.forwarders.get(site)?.as_ref()?.dedup.clone())
    }

    /// Every log is open, and its place fixed, by the time this returns.
    pub fn start(&self, audit: &Handle) {
        self.stopping.send_replace(false);
        for forwarder in self.forwarders.iter().flatten() {
            for log in &forwarder.site().settings().logs {
                let follower = Follower::open(forwarder.clone(), log.clone());
                let (audit, stop) = (audit.clone(), self.stopping.subscribe());
                let thread = std::thread::Builder::new().name("log".into());
                match thread.spawn(move || audit.block_on(follower.run(stop))) {
                    Ok(thread) => self.threads.lock().push(thread),
                    Err(error) => {
                        tracing::error!("cannot start to follow {}: {error}", log.path.display())
                    }
                }
            }
        }
    }

    /// Waits for the lines in hand. The audit must still be running, and the store be flushed afterwards.
    pub fn stop(&self) {
        self.stopping.send_replace(true);
        for thread in self.threads.lock().drain(..) {
            thread.join().ok();
        }
    }
}

struct Follower {
    forwarder: Arc<LogForwarder>,
    log: LogFile,
    marks: MarkReader,
    /// The log's name in the store, which does not depend on the working directory.
    key: String,
    tail: Tail,
    saved: Option<Vec<Position>>,
    saved_at: Instant,
    /// What was last warned of, so that it is said once.
    fault: Option<String>,
    has_warned_of_bad_line: bool,
}

impl Follower {
    fn open(forwarder: Arc<LogForwarder>, log: LogFile) -> Self {
        let path = std::path::absolute(&log.path).unwrap_or_else(|_| log.path.clone());
        let key = path.to_string_lossy().into_owned();
        let stored = forwarder.site().site_store.log_position(&key);
        let saved: Option<Vec<Position>> = stored.and_then(|json| serde_json::from_str(&json).ok());
        let tail = Tail::open(&path, saved.as_deref());
        let waiting = if path.exists() { "" } else { ", which does not exist yet" };
        tracing::info!(site = %forwarder.site().name(), "following {key}{waiting}");
        let saved_at = Instant::now();
        let mut follower = Self {
            marks: MarkReader::new(forwarder.monitor.marks().keys().clone()),
            forwarder,
            log,
            key,
            tail,
            saved,
            saved_at,
            fault: None,
            has_warned_of_bad_line: false,
        };
        follower.save();
        follower
    }

    async fn run(mut self, mut stop: watch::Receiver<bool>) {
        while !*stop.borrow() {
            // Until then neither the policy nor the public URLs are known.
            let has_more = self.forwarder.monitor.is_ready() && self.read().await;
            if !has_more || self.saved_at.elapsed() >= SAVE_EVERY {
                self.save();
            }
            if !has_more && tokio::time::timeout(POLL, stop.changed()).await.is_ok() {
                break;
            }
        }
        self.save();
    }

    /// Gives whether there may be more.
    async fn read(&mut self) -> bool {
        let (site, mut records) = (self.forwarder.site().name(), Vec::new());
        let advanced = self.tail.advance(|line| match &line.entry {
            Ok(entry) => records.extend(entry.as_ref().and_then(|entry| self.forwarder.record(entry, &self.log, &self.marks))),
            Err(flaw) => {
                self.forwarder.count_bad_line();
                if !std::mem::replace(&mut self.has_warned_of_bad_line, true) {
                    tracing::warn!(%site, "a line of {} is bad, because {flaw}. `crawlsight logs` shows such lines", self.key);
                }
            }
        });
        self.forwarder.feed(records, self.log.written_by).await;
        let fault = advanced.as_ref().err().map(ToString::to_string);
        if let Some(fault) = fault.as_ref().filter(|_| fault != self.fault) {
            tracing::warn!(%site, "cannot read {}: {fault}. Check the path and its permissions", self.key);
        }
        self.fault = fault;
        advanced.unwrap_or(false)
    }

    fn save(&mut self) {
        let positions = self.tail.positions();
        if positions != self.saved
            && let Ok(json) = serde_json::to_string(&positions)
        {
            self.forwarder.site().site_store.save_log_position(&self.key, json);
            (self.saved, self.saved_at) = (positions, Instant::now());
        }
    }
}
