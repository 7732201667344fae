//! One list of addresses or keys, and its last good copy.

use std::fs::File;
use std::io::{self, Read};
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use arc_swap::ArcSwapOption;
use crawlsight_config::{Settings, Source};
use crawlsight_facts::formats::ip_ranges::Ranges;
use parking_lot::Mutex;
use tokio::sync::watch;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::Says;
use super::cache::Cache;
use super::download::{Downloader, is_loopback};
use super::keys::{Key, Keys};

/// The largest operator's list is a few hundred kilobytes.
pub const MAX_BYTES: usize = 8 << 20;
const FILE_POLL: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_RETRY: Duration = Duration::from_mins(15);
/// How long after the start a request waits for a feed's first fetch.
const START_GRACE: Duration = Duration::from_secs(3);
/// The least time between two fetches that requests cause.
const REFETCH_PAUSE: Duration = Duration::from_mins(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ranges,
    Keys,
}

enum Content {
    Ranges(Ranges),
    Keys(Keys),
}

struct GoodCopy {
    content: Content,
    /// `None` for a file, which never goes stale.
    fetched: Option<SystemTime>,
}

#[derive(Default)]
struct Schedule {
    /// `None` is at once.
    due: Option<Instant>,
    failures_in_a_row: u32,
    /// The checksum of the file, or of the error, when it was last looked at.
    file_seen: Option<u64>,
}

pub struct Feed {
    pub name: String,
    kind: Kind,
    source: Source,
    /// False for a file, and for a URL that `offline` rules out.
    pub is_fetched: bool,
    cache: Cache,
    refresh_every: Duration,
    max_age: Duration,
    opened: Instant,
    copy: ArcSwapOption<GoodCopy>,
    /// Held while reading, so that there is one read at a time.
    schedule: tokio::sync::Mutex<Schedule>,
    attempted: watch::Sender<bool>,
    refetched: Mutex<Option<Instant>>,
    failures: AtomicU64,
}

impl Feed {
    pub fn open(
        settings: &Settings,
        kind: Kind,
        source: Source,
        name: String,
    ) -> Result<Self, String> {
        let mut feed = Self {
            name,
            kind,
            is_fetched: matches!(&source, Source::Url(url) if !settings.offline || is_loopback(url)),
            cache: Cache::new(&settings.data_dir, &source),
            source,
            refresh_every: settings.identity.refresh_every,
            max_age: settings.identity.max_age,
            opened: Instant::now(),
            copy: ArcSwapOption::empty(),
            schedule: tokio::sync::Mutex::default(),
            attempted: watch::Sender::new(false),
            refetched: Mutex::default(),
            failures: AtomicU64::new(0),
        };
        if let Source::File(path) = &feed.source {
            let read = read_file(path);
            feed.take_file(path, &read)?;
            feed.schedule.get_mut().file_seen = Some(checksum(&read));
        } else if let Some((bytes, fetched)) = feed.cache.load()
            && feed.take(&bytes, Some(fetched)).is_ok()
        {
            let left = feed.refresh_every.min(feed.max_age).saturating_sub(feed.age());
            feed.schedule.get_mut().due = Some(feed.opened + left);
        }
        Ok(feed)
    }

    pub fn is(&self, kind: Kind, source: &Source) -> bool {
        self.kind == kind && self.source == *source
    }

    /// Whether the last good copy, stale or not, holds an address.
    pub fn lists(&self, address: IpAddr) -> bool {
        self.with_ranges(|ranges| Some(ranges.contains(address))) == Some(true)
    }

    pub fn first_host(&self) -> Option<IpAddr> {
        self.with_ranges(Ranges::first_host)
    }

    /// A key from a fresh copy.
    pub fn key(&self, id: &str, at: SystemTime) -> Option<Arc<Key>> {
        match &self.copy.load().as_deref().filter(|copy| self.is_current(copy))?.content {
            Content::Keys(keys) => keys.find(id, at),
            Content::Ranges(_) => None,
        }
    }

    /// The time since the last good copy was fetched, or since the start if there is none.
    pub fn age(&self) -> Duration {
        match self.copy.load().as_ref().and_then(|copy| copy.fetched) {
            Some(fetched) => fetched.elapsed().unwrap_or_default(),
            None => self.opened.elapsed(),
        }
    }

    /// Whether there is no fresh copy, although a fetch was tried.
    pub fn is_stale(&self) -> bool {
        *self.attempted.borrow() && !self.is_fresh()
    }

    pub fn failures(&self) -> u64 {
        self.failures.load(Ordering::Relaxed)
    }

    /// Whether the process has just started and the first copy may be moments away.
    pub fn is_awaited(&self) -> bool {
        self.is_fetched
            && !*self.attempted.borrow()
            && self.opened.elapsed() < START_GRACE
            && !self.is_fresh()
    }

    pub async fn first_attempt(&self) {
        let mut attempted = self.attempted.subscribe();
        let deadline = (self.opened + START_GRACE).into();
        let _ = tokio::time::timeout_at(deadline, attempted.wait_for(|done| *done)).await;
    }

    /// Whether [`Feed::refetch`] would fetch, or wait for a fetch that is under way.
    pub fn may_refetch(&self) -> bool {
        self.is_fetched && (self.is_rested() || self.schedule.try_lock().is_err())
    }

    /// Fetches ahead of time, because a request named a key that the copy lacks.
    pub async fn refetch(&self, downloader: &Downloader) {
        let Ok(mut schedule) = self.schedule.try_lock() else {
            return drop(self.schedule.lock().await);
        };
        if let Source::Url(url) = &self.source
            && self.is_fetched
            && self.is_rested()
        {
            *self.refetched.lock() = Some(Instant::now());
            self.fetch(url, downloader, &mut schedule).await;
        }
    }

    /// Reads the source if it is due, and says how long until it is due again.
    pub async fn refresh(&self, downloader: &Downloader) -> Duration {
        let mut schedule = self.schedule.lock().await;
        match &self.source {
            Source::File(path) => {
                self.reread(path, &mut schedule).await;
                FILE_POLL
            }
            Source::Url(url) => {
                if self.is_fetched && schedule.due.is_none_or(|due| due <= Instant::now()) {
                    self.fetch(url, downloader, &mut schedule).await;
                }
                let left = schedule.due.map(|due| due.saturating_duration_since(Instant::now()));
                // A refetch that fails meanwhile brings the next try forward.
                left.unwrap_or(FIRST_RETRY).min(FIRST_RETRY)
            }
        }
    }

    pub async fn refresh_forever(&self, downloader: &Downloader) {
        if self.is_fetched {
            self.cache.make_data_dir().await;
        } else if matches!(self.source, Source::Url(_)) {
            return;
        }
        loop {
            tokio::time::sleep(self.refresh(downloader).await).await;
        }
    }

    async fn fetch(&self, url: &Url, downloader: &Downloader, schedule: &mut Schedule) {
        let now = SystemTime::now();
        let taken = downloader.get(url, self.kind).await.and_then(|bytes| {
            self.take(&bytes, Some(now))?;
            Ok(bytes)
        });
        let (feed, host) = (&self.name, url.host_str().unwrap_or_default());
        let wait = match &taken {
            Ok(_) => {
                if std::mem::take(&mut schedule.failures_in_a_row) > 0 {
                    tracing::info!("the identity feed {feed} can be fetched again");
                }
                self.refresh_every
            }
            Err(cause) => {
                if schedule.failures_in_a_row == 0 {
                    let effect = match self.is_fresh() {
                        true => "Its last good copy stays in use",
                        false => {
                            "It verifies nobody until it is fetched, or replaced in [identity]"
                        }
                    };
                    tracing::warn!(
                        "cannot refresh the identity feed {feed} from {host}: {cause}. {effect}"
                    );
                }
                self.failures.fetch_add(1, Ordering::Relaxed);
                let backoff = FIRST_RETRY * (1 << schedule.failures_in_a_row.min(10));
                schedule.failures_in_a_row = schedule.failures_in_a_row.saturating_add(1);
                backoff.min(LONGEST_RETRY).min(self.refresh_every)
            }
        };
        // Half of max_age leaves time to fetch the next copy while this one is fresh.
        schedule.due = Some(Instant::now() + wait.min(self.max_age / 2));
        self.attempted.send_replace(true);
        if let Ok(bytes) = taken {
            self.cache.save(bytes, now).await;
        }
    }

    async fn reread(&self, path: &Path, schedule: &mut Schedule) {
        let owned = path.to_owned();
        // A pipe can be read only once.
        let is_pipe = |path: &Path| path.metadata().is_ok_and(|found| !found.is_file());
        let read =
            tokio::task::spawn_blocking(move || (!is_pipe(&owned)).then(|| read_file(&owned)));
        let Ok(Some(read)) = read.await else { return };
        let seen = Some(checksum(&read));
        if std::mem::replace(&mut schedule.file_seen, seen) == seen {
            return;
        }
        match self.take_file(path, &read) {
            Ok(()) => tracing::info!("read {} again, as it changed", path.display()),
            Err(problem) => tracing::warn!("{problem}. Its last good copy stays in use"),
        }
    }

    fn take_file(&self, path: &Path, read: &io::Result<Vec<u8>>) -> Result<(), String> {
        let path = path.display();
        let bytes = read.as_ref().map_err(|cause| format!("cannot read {path}: {cause}"))?;
        self.take(bytes, None).map_err(|cause| {
            let (what, format) = match self.kind {
                Kind::Ranges => ("a list of addresses", Ranges::FORMAT),
                Kind::Keys => ("a set of keys", Keys::FORMAT),
            };
            format!("{path} is not {what}: {cause}. It must hold {format}")
        })
    }

    /// Makes `bytes` the good copy, if they are good.
    fn take(&self, bytes: &[u8], fetched: Option<SystemTime>) -> Result<(), String> {
        let content = match self.kind {
            Kind::Keys => Content::Keys(Keys::parse(bytes)?),
            Kind::Ranges => {
                let ranges = Ranges::parse(bytes).map_err(|cause| cause.to_string())?;
                // An owner may mean either in a file. From an operator it is a fault.
                if fetched.is_some() && ranges.is_empty() {
                    return Err("it lists no address".into());
                }
                if let Some(wide) = fetched.and(ranges.too_wide()) {
                    return Err(format!("it lists {wide}, which is too wide to be one operator's"));
                }
                if let Some(skipped) = ranges.skipped() {
                    tracing::warn!("skipping part of the identity feed {}: {skipped}", self.name);
                }
                Content::Ranges(ranges)
            }
        };
        self.copy.store(Some(Arc::new(GoodCopy { content, fetched })));
        Ok(())
    }

    fn with_ranges<T>(&self, read: impl FnOnce(&Ranges) -> Option<T>) -> Option<T> {
        match &self.copy.load().as_ref()?.content {
            Content::Ranges(ranges) => read(ranges),
            Content::Keys(_) => None,
        }
    }

    fn is_fresh(&self) -> bool {
        self.copy.load().as_deref().is_some_and(|copy| self.is_current(copy))
    }

    fn is_current(&self, copy: &GoodCopy) -> bool {
        copy.fetched.is_none_or(|fetched| fetched.elapsed().unwrap_or_default() <= self.max_age)
    }

    fn is_rested(&self) -> bool {
        self.refetched.lock().is_none_or(|last| last.elapsed() >= REFETCH_PAUSE)
    }
}

/// One fresh feed can say yes. It takes all of them to say no.
pub fn ranges_say(feeds: &[Arc<Feed>], address: IpAddr) -> Says {
    let mut says = if feeds.is_empty() { Says::Nothing } else { Says::No };
    for feed in feeds {
        if !feed.is_fresh() {
            says = Says::Nothing;
        } else if feed.lists(address) {
            return Says::Yes;
        }
    }
    says
}

pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    Ok(bytes)
}

fn checksum(read: &io::Result<Vec<u8>>) -> u64 {
    read.as_ref().map_or_else(|error| error.kind() as u64, |bytes| xxh3_64(bytes))
}
