//! What outlives the process. The handles here queue writes for a `Store`, and read from it. A fault
//! is logged and exported, and stops neither the proxy nor the audit.

mod backend;
#[cfg(test)]
mod conformance;
mod fleet;
mod heartbeat;
mod history_table;
mod lease;
mod pending;
mod postgres;
mod provider_cache;
mod site_channel;
mod site_store;
mod sqlite;
mod writer;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

pub use backend::{ACTIVITY, Activity, FINDINGS, Pin, StoreError, Topic, Version};
use backend::{Store, Write};
pub use fleet::Fleet;
pub use history_table::HistoryTable;
pub use lease::{Lease, Standing, Term};
use pending::Row;
pub use pending::Ticket;
use postgres::Postgres;
pub use postgres::address::Address;
pub use postgres::import::{Imported, import};
pub use provider_cache::ProviderCache;
pub use site_channel::{Cursor, SiteChannel};
pub use site_store::SiteStore;
use sqlite::Sqlite;
pub use sqlite::backup::{BackupError, back_up};
pub use sqlite::export::Export;
pub use sqlite::file::StoreFile;
use writer::Writer;

use crate::util::clock;

/// How the name starts under which a webhook's messages are kept as notes.
const WEBHOOK_PREFIX: &str = "webhook ";

pub struct StoreHandle {
    /// None for a store that keeps nothing, as is the writer.
    store: Option<Arc<dyn Store>>,
    writer: Option<Writer>,
    healthy: Arc<AtomicBool>,
    shared: Option<Shared>,
}

/// What a replica has beside a store that it shares.
struct Shared {
    fleet: Arc<Fleet>,
    data_dir: PathBuf,
    /// For the positions in this machine's logs.
    local: OnceLock<Arc<StoreHandle>>,
}

thread_local! {
    static FAILED_READS: Cell<u64> = const { Cell::new(0) };
    /// Some within [`hurrying_reads`]: the failed reads before it.
    static HURRYING: Cell<Option<u64>> = const { Cell::new(None) };
}

/// For work that others wait for. A shared store gets a second for each read, and after one has
/// failed the rest fail at once, as they do in an outage.
pub fn hurrying_reads<T>(work: impl FnOnce() -> T) -> T {
    HURRYING.set(Some(FAILED_READS.get()));
    let done = work();
    HURRYING.set(None);
    done
}

/// A read that fails gives nothing, which looks like an empty store. This also gives whether every
/// read that `work` made was answered.
pub fn checking_reads<T>(work: impl FnOnce() -> T) -> (T, bool) {
    let before = FAILED_READS.get();
    (work(), FAILED_READS.get() == before)
}

/// For a caller that has made do without, and says so.
pub fn excusing_reads<T>(work: impl FnOnce() -> T) -> (T, bool) {
    let before = FAILED_READS.get();
    (work(), FAILED_READS.replace(before) == before)
}

impl StoreHandle {
    pub fn open(folder: &Path) -> Result<Arc<Self>, StoreError> {
        let store = Arc::new(Sqlite::new(StoreFile::in_folder(folder)));
        store.connect()?;
        Self::start(store, true, None)
    }

    /// For a command, which is no replica and holds no lease.
    pub fn connect(address: Address) -> Result<Arc<Self>, StoreError> {
        let store = Arc::new(Postgres::new(address)?);
        store.connect()?;
        Self::start(store, true, None)
    }

    /// For a replica. It does not wait for the database, and reads nothing before [`Fleet::join`].
    pub fn share(address: Address, data_dir: &Path) -> Result<Arc<Self>, StoreError> {
        let store = Arc::new(Postgres::new(address)?);
        let (fleet, data_dir) = (Arc::new(Fleet::new(&store)), data_dir.to_owned());
        Self::start(store, true, Some(Shared { fleet, data_dir, local: OnceLock::new() }))
    }

    pub fn fleet(&self) -> Option<&Arc<Fleet>> {
        self.shared.as_ref().map(|shared| &shared.fleet)
    }

    /// The store in `folder`, or one that keeps nothing. On a full disk it is read at once, and
    /// written when there is room.
    pub fn open_or_go_without(folder: &Path) -> Arc<Self> {
        let file = StoreFile::in_folder(folder);
        let opened = Self::open(folder).or_else(|error| match error {
            StoreError::Full(_) if file.is_readable_alone() => {
                tracing::error!("{error}. Changes wait in memory until then");
                Self::start(Arc::new(Sqlite::new(file)), false, None)
            }
            _ => Err(error),
        });
        opened.unwrap_or_else(|error| {
            tracing::error!(
                "{error}. Until then, findings, grades and the pinned policy will not survive a restart"
            );
            Arc::new(Self { store: None, writer: None, healthy: Arc::default(), shared: None })
        })
    }

    fn start(
        store: Arc<dyn Store>,
        is_connected: bool,
        shared: Option<Shared>,
    ) -> Result<Arc<Self>, StoreError> {
        let healthy = Arc::new(AtomicBool::new(is_connected));
        let writer = Writer::start(store.clone(), healthy.clone()).map_err(|error| {
            StoreError::Unavailable(format!(
                "cannot start the store's thread: {error}. Check the limit on threads"
            ))
        })?;
        Ok(Arc::new(Self { store: Some(store), writer: Some(writer), healthy, shared }))
    }

    pub fn exists_in(folder: &Path) -> bool {
        StoreFile::in_folder(folder).path().exists()
    }

    pub fn keeps_nothing(&self) -> bool {
        self.writer.is_none()
    }

    /// Waits for the writes made so far. Gives false if some are still pending.
    pub fn flush(&self) -> bool {
        self.opened_local().inspect(|local| _ = local.flush());
        self.writer.as_ref().is_none_or(Writer::flush)
    }

    /// How many changes wait to be written.
    pub fn count_pending(&self) -> usize {
        self.writer.as_ref().map_or(0, |writer| writer.pending(|all| all.count()))
    }

    /// Writes what is pending, and closes the database. Nothing is stored after this.
    pub fn close(&self) {
        self.writer.iter().for_each(Writer::close);
        self.fleet().inspect(|fleet| fleet.leave());
        self.opened_local().inspect(|local| local.close());
    }

    /// The store in `data_dir`.
    fn local(&self) -> &Self {
        match &self.shared {
            Some(it) => it.local.get_or_init(|| Self::open_or_go_without(&it.data_dir)),
            None => self,
        }
    }

    fn opened_local(&self) -> Option<&Arc<Self>> {
        self.shared.as_ref()?.local.get()
    }

    /// Deletes what was last seen before `oldest`, for sites that are gone from the settings too.
    pub fn prune(&self, oldest: u64) {
        self.write(Write::Prune { before: oldest });
        self.write(Write::PruneTraffic { now: clock::now() });
        let before = name_at(oldest.saturating_mul(1000));
        self.write(Write::PruneNotes { site_prefix: WEBHOOK_PREFIX, before });
    }

    /// The sites in the settings prune their own history, and spare what they still need.
    pub fn prune_other_sites(&self, oldest: u64, in_use: &[&SiteStore]) {
        let in_use = in_use.iter().map(|site_store| site_store.site.to_string()).collect();
        self.write(Write::PruneOtherSites { in_use, before_id: oldest.saturating_mul(1000) });
    }

    /// Never waits for the disk. None if this store keeps nothing.
    fn write(&self, write: Write) -> Option<Ticket> {
        Some(self.writer.as_ref()?.push(write))
    }

    fn is_pending(&self, ticket: Ticket) -> bool {
        self.writer.as_ref().is_some_and(|writer| writer.pending(|all| all.contains(ticket)))
    }

    /// A row's JSON as it will be once the pending writes are made.
    fn json_of(
        &self,
        row: &Row,
        stored: impl FnOnce(&dyn Store) -> backend::Result<Option<String>>,
    ) -> Option<String> {
        self.writer.as_ref()?.pending(|all| all.json_of(row)).or_else(|| self.read(stored))
    }

    /// Whether it works, and holds every change that it once refused.
    pub fn is_healthy(&self) -> bool {
        self.healthy.load(Ordering::Relaxed)
            && self.fleet().is_none_or(|it| it.is_in_touch() && !it.is_stalled())
    }

    /// Tells the fleet whether this replica's writes get through. Call it every second.
    pub fn check_for_a_stall(&self) {
        if let Some((fleet, writer)) = self.fleet().zip(self.writer.as_ref()) {
            fleet.set_stalled(writer.is_stalled());
        }
    }

    fn read<T: Default>(&self, read: impl FnOnce(&dyn Store) -> backend::Result<T>) -> T {
        let has_given_up = HURRYING.get().is_some_and(|before| before != FAILED_READS.get());
        let read = match (self.store.as_deref(), self.fleet()) {
            (_, Some(fleet)) if has_given_up || !fleet.is_in_touch() => Err(None),
            (Some(store), _) => read(store).map_err(Some),
            (None, _) => Ok(T::default()),
        };
        read.unwrap_or_else(|error| {
            FAILED_READS.set(FAILED_READS.get() + 1);
            // The heartbeat is the judge of a shared store's health.
            let is_news = self.shared.is_some() || self.healthy.swap(false, Ordering::Relaxed);
            if let Some(error) = error.filter(|_| is_news) {
                tracing::error!("cannot read the store: {error}");
            }
            T::default()
        })
    }
}

impl Drop for StoreHandle {
    fn drop(&mut self) {
        self.close();
    }
}

/// Never the same twice, and sorts by when it was made.
pub fn new_name() -> String {
    static MADE: AtomicU64 = AtomicU64::new(0);
    format!("{} {:012}", name_at(clock::now_in_millis()), MADE.fetch_add(1, Ordering::Relaxed))
}

fn name_at(millis: u64) -> String {
    format!("{millis:015}")
}

#[cfg(test)]
mod tests {
    use super::conformance::{note, refused};
    use super::*;

    #[test]
    fn a_refused_write_does_not_take_its_batch_with_it() {
        let folder = tempfile::tempdir().unwrap();
        let handle = StoreHandle::open(folder.path()).unwrap();
        // Far faster than they are committed, so that they share batches.
        for number in 0..1000 {
            handle.write(note("a", &number.to_string(), "1"));
            handle.write(refused());
        }
        while !handle.flush() {
            assert!(handle.is_healthy());
        }
        assert_eq!(handle.read(|store| store.notes("a", usize::MAX)).len(), 1000);
    }
}
