//! Follows the configured logs, on a thread each, and hands their lines and pushed ones to the audit.
//! `docs/reference/logs.md` gives the rules.

pub mod figures;
mod forwarder;
pub mod input;
mod line;
mod rotated;
mod sightings;
mod source;
mod tail;
pub mod visitor;

use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use tokio::runtime::Handle;
use tokio::sync::watch;

pub use self::forwarder::{LogForwarder, LogSite};
use self::input::LogInput;
pub use self::line::Record;
use self::source::Position;
use self::tail::Tail;
use crate::sources::dedup::Deduplicator;
use crate::util::tasks::Tasks;

pub const CHUNK_BYTES: usize = 64 * 1024;
pub const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const POLL: Duration = Duration::from_millis(200);
/// While there is a backlog. At the end of a log the position is always saved.
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// Holds the audit's threads while lines may be handed to them. Whoever hands on a pushed batch
/// holds the lock, so that a stop waits for the whole of it.
pub type Gate = Arc<RwLock<Option<Handle>>>;

pub struct Followers {
    /// In the order of the sites. `None` for a site with no log.
    forwarders: Vec<Option<Arc<LogForwarder>>>,
    gate: Gate,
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
            gate: Gate::default(),
            stopping: watch::Sender::new(false),
            threads: Mutex::default(),
        }
    }

    /// Where the proxy records a site's agent requests, if a log may repeat them.
    pub fn dedup(&self, site: usize) -> Option<Arc<Deduplicator>> {
        Some(self.forwarder(site)?.dedup.clone())
    }

    pub fn forwarder(&self, site: usize) -> Option<Arc<LogForwarder>> {
        self.forwarders.get(site)?.clone()
    }

    pub fn forwarders(&self) -> Vec<Arc<LogForwarder>> {
        self.forwarders.iter().flatten().cloned().collect()
    }

    pub fn gate(&self) -> Gate {
        self.gate.clone()
    }

    /// Every log is open, and its place fixed, by the time this returns.
    pub fn start(&self, audit: &Handle) {
        self.stopping.send_replace(false);
        *self.gate.write() = Some(audit.clone());
        for forwarder in self.forwarders.iter().flatten() {
            for (log, input) in forwarder.site.own_settings().logs.iter().zip(&forwarder.inputs) {
                let follower = Follower::open(forwarder.clone(), input.clone(), &log.path);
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

    pub fn share_sightings(&self, tasks: &Tasks, audit: &Handle) {
        let all = self.forwarders.iter().flatten().filter_map(|it| it.sightings.clone());
        all.for_each(|sightings| tasks.spawn(audit, sightings.exchange()));
    }

    /// Waits for the lines in hand. The audit must still be running, and the store be flushed afterwards.
    pub fn stop(&self) {
        self.stopping.send_replace(true);
        *self.gate.write() = None;
        for thread in self.threads.lock().drain(..) {
            thread.join().ok();
        }
    }
}

struct Follower {
    forwarder: Arc<LogForwarder>,
    /// Its name is the log's in the store too.
    input: Arc<LogInput>,
    tail: Tail,
    saved: Option<Vec<Position>>,
    saved_at: Instant,
}

impl Follower {
    fn open(forwarder: Arc<LogForwarder>, input: Arc<LogInput>, path: &Path) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let stored = forwarder.site.store.log_position(&input.name);
        let saved: Option<Vec<Position>> = stored.and_then(|json| serde_json::from_str(&json).ok());
        let mut tail = Tail::open(&path, saved.as_deref());
        tail.layout = input.layout.clone();
        let waiting = if path.exists() { "" } else { ", which does not exist yet" };
        tracing::info!(site = %input.site, "following {}{waiting}", input.name);
        let mut follower = Self { forwarder, input, tail, saved, saved_at: Instant::now() };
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
        let (input, mut records) = (&self.input, Vec::new());
        let advanced = self.tail.advance(|line| records.extend(self.forwarder.read(&line, input)));
        self.forwarder.feed(records, input.written_by).await;
        let fault = advanced.as_ref().err().map(|error| {
            format!("cannot read {}: {error}. Check the path and its permissions", input.name)
        });
        if input.set_fault(fault.clone()) {
            tracing::warn!(site = %input.site, "{}", fault.unwrap_or_default());
        }
        advanced.unwrap_or(false)
    }

    fn save(&mut self) {
        let positions = self.tail.positions();
        if positions != self.saved
            && let Ok(json) = serde_json::to_string(&positions)
        {
            self.forwarder.site.store.save_log_position(&self.input.name, json);
            (self.saved, self.saved_at) = (positions, Instant::now());
        }
    }
}
