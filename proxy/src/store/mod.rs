//! What outlives the process: one SQLite file in the data directory. A fault here is logged and
//! exported, and stops neither the proxy nor the audit.

mod backup;
mod file;
mod history_table;
mod pending;
mod provider_cache;
mod reader;
mod site_store;
mod writer;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::Connection;

pub use backup::{BackupError, back_up};
pub use file::{StoreError, StoreFile};
pub use history_table::{Entry, HistoryTable, new_id};
use pending::{Row, Ticket, Write};
pub use provider_cache::ProviderCache;
use reader::Reader;
pub use site_store::{Activity, Pin, SiteStore, Version};
use writer::Writer;

use crate::clock;

const MAX_WAIT: Duration = Duration::from_secs(5);

pub struct StoreHandle {
    reader: Arc<Mutex<Reader>>,
    /// None for a store that keeps nothing.
    writer: Option<Writer>,
    healthy: Arc<AtomicBool>,
}

impl StoreHandle {
    pub fn open(folder: &Path) -> Result<Arc<Self>, StoreError> {
        let file = StoreFile::in_folder(folder);
        let (to_write, to_read) = file.open()?;
        let store = Self::start(file, Some(to_write), Reader::Open(to_read))?;
        store.healthy.store(true, Ordering::Relaxed);
        Ok(store)
    }

    /// The store in `folder`, or one that keeps nothing. On a full disk it is read at once, and
    /// written when there is room.
    pub fn open_or_go_without(folder: &Path) -> Arc<Self> {
        let file = StoreFile::in_folder(folder);
        let opened = Self::open(folder).or_else(|error| match error {
            StoreError::Disk(..) if file.is_readable_alone() => {
                tracing::error!("{error}. Changes wait in memory until then");
                Self::start(file.clone(), None, Reader::Waiting(file))
            }
            _ => Err(error),
        });
        opened.unwrap_or_else(|error| {
            tracing::error!(
                "{error}. Until then, findings, grades and the pinned policy will not survive a restart"
            );
            Arc::new(Self { reader: Arc::new(Mutex::new(Reader::Closed)), writer: None, healthy: Arc::default() })
        })
    }

    fn start(
        file: StoreFile,
        database: Option<Connection>,
        reader: Reader,
    ) -> Result<Arc<Self>, StoreError> {
        let (path, reader) = (file.path().to_owned(), Arc::new(Mutex::new(reader)));
        let healthy = Arc::new(AtomicBool::new(false));
        let writer = Writer::start(file, database, reader.clone(), healthy.clone())
            .map_err(|error| StoreError::Unusable(path, error.to_string()))?;
        Ok(Arc::new(Self { reader, writer: Some(writer), healthy }))
    }

    pub fn exists_in(folder: &Path) -> bool {
        StoreFile::in_folder(folder).path().exists()
    }

    pub fn keeps_nothing(&self) -> bool {
        self.writer.is_none()
    }

    /// Waits for the writes made so far. Gives false if some are still pending.
    pub fn flush(&self) -> bool {
        self.writer.as_ref().is_none_or(Writer::flush)
    }

    /// Writes what is pending, and leaves all in the main file. Nothing is stored after this.
    pub fn close(&self) {
        self.writer.iter().for_each(Writer::close);
    }

    /// Deletes what was last seen before `oldest`, for sites that are gone from the settings too.
    pub fn prune(&self, oldest: u64) {
        self.write(Write::new(Row::Pruning("all sites".into()), move |database| {
            let seconds = oldest.cast_signed();
            database.execute("DELETE FROM findings WHERE last_seen < ?1", [seconds])?;
            database.execute("DELETE FROM activity WHERE last_seen < ?1", [seconds])?;
            database.execute(
                "DELETE FROM robots_history WHERE EXISTS (SELECT 1 FROM robots_history AS next
                 WHERE next.site = robots_history.site AND next.id > robots_history.id AND next.first_seen < ?1)",
                [seconds],
            )?;
            let sql = "DELETE FROM notes WHERE site GLOB 'webhook *' AND name < ?1";
            database.execute(sql, [name_at(oldest.saturating_mul(1000))]).map(drop)
        }));
    }

    /// The sites in the settings prune their own history, and spare what they still need.
    pub fn prune_other_sites(&self, oldest: u64, in_use: &[&SiteStore]) {
        let names: Vec<&str> = in_use.iter().map(|site_store| &*site_store.site).collect();
        let row = (oldest.saturating_mul(1000).cast_signed(), serde_json::json!(names).to_string());
        self.write(Write::new(Row::Pruning("other sites".into()), move |database| {
            let sql = "DELETE FROM history WHERE id < ?1 AND site NOT IN (SELECT value FROM json_each(?2))";
            database.execute(sql, row.clone()).map(drop)
        }));
    }

    /// Never waits for the disk. None if this store keeps nothing.
    fn write(&self, write: Write) -> Option<Ticket> {
        Some(self.writer.as_ref()?.push(write))
    }

    fn is_pending(&self, ticket: Ticket) -> bool {
        self.writer.as_ref().is_some_and(|writer| writer.pending(|all| all.contains(ticket)))
    }

    /// A row's JSON as it will be once the pending writes are made. `sql` takes a site and a name.
    fn json_of(&self, row: &Row, sql: &str, key: (&str, &str)) -> Option<String> {
        use rusqlite::OptionalExtension;
        let pending = self.writer.as_ref().and_then(|it| it.pending(|all| all.json_of(row)));
        let stored = || self.read(|it| it.query_row(sql, key, |row| row.get(0)).optional());
        pending.as_deref().map(str::to_owned).or_else(stored)
    }

    /// Whether it works, and holds every change that it once refused.
    pub fn is_healthy(&self) -> bool {
        self.healthy.load(Ordering::Relaxed)
    }

    fn read<T: Default>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> T {
        self.reader.lock().read(read).unwrap_or_else(|error| {
            if self.healthy.swap(false, Ordering::Relaxed) {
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
