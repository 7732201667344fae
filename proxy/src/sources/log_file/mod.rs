//! Follows the configured logs, on a thread each. `docs/logs.md` gives the rules.

pub mod figures;
mod forwarder;
mod line;
mod rotated;
mod source;
mod tail;
pub mod visitor;

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crawlsight_config::LogFile;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::watch;

use self::forwarder::LogForwarder;
pub use self::forwarder::LogSite;
use self::source::Position;
use self::tail::Tail;
use crate::sources::dedup::Deduplicator;
use crate::sources::marks::MarkReader;

pub const CHUNK_BYTES: usize = 64 * 1024;
pub const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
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
    pub fn new(sites: impl Iterator<Item = LogSite>, old: Option<&Self>) -> Self {
        let forwarders = sites.map(|site| {
            let mut old = old.iter().flat_map(|old| old.forwarders.iter().flatten());
            let before = old.find(|it| it.site.own_settings().name == site.own_settings().name);
            LogForwarder::new(site, before.map(Arc::as_ref)).map(Arc::new)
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
            for log in &forwarder.site.own_settings().logs {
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
        let stored = forwarder.site.store.log_position(&key);
        let saved: Option<Vec<Position>> = stored.and_then(|json| serde_json::from_str(&json).ok());
        let tail = Tail::open(&path, saved.as_deref());
        let waiting = if path.exists() { "" } else { ", which does not exist yet" };
        tracing::info!(site = %forwarder.site.own_settings().name, "following {key}{waiting}");
        let saved_at = Instant::now();
        let mut follower = Self {
            marks: MarkReader::new(forwarder.site.mark_keys.clone()),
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
            let has_more = self.forwarder.site.intake.is_ready() && self.read().await;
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
        let (site, mut records) = (&self.forwarder.site.own_settings().name, Vec::new());
        let advanced = self.tail.advance(|line| match &line.entry {
            Ok(entry) => records.extend(entry.as_ref().and_then(|entry| self.forwarder.record(entry, &self.log, &self.marks))),
            Err(flaw) => {
                self.forwarder.bad.inc();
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
            self.forwarder.site.store.save_log_position(&self.key, json);
            (self.saved, self.saved_at) = (positions, Instant::now());
        }
    }
}
