//! What outlives the process: one SQLite file in the data directory. A fault here is logged and
//! exported, and stops neither the proxy nor the audit.

mod ledger;
mod replies;
mod shelf;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use parking_lot::Mutex;
use prometheus::IntGauge;
use rusqlite::{Connection, OpenFlags};
use rusqlite_migration::{M, Migrations};

pub use ledger::{Entry, Ledger, new_id};
pub use replies::Replies;
pub use shelf::{Activity, Pin, Shelf, Version};

const FILE_NAME: &str = "crawlsight.db";
/// Append only: a released store must open in every later release.
const MIGRATIONS: &[M] = &[
    M::up(include_str!("schema-1.sql")),
    M::up(include_str!("schema-2.sql")),
    M::up(include_str!("schema-3.sql")),
];
const MAX_PENDING_WRITES: usize = 8192;
const MAX_WAIT: Duration = Duration::from_secs(5);

type Write = Box<dyn FnOnce(&Connection) -> rusqlite::Result<()> + Send>;

pub struct Store {
    reader: Option<Mutex<Connection>>,
    writes: Option<SyncSender<Write>>,
    healthy: IntGauge,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "cannot create the data directory {0}: {1}. Set `data_dir` to a folder that crawlsight may write to"
    )]
    Folder(PathBuf, std::io::Error),
    #[error(
        "{0} was written by a newer crawlsight and is left as it is. Upgrade, or set another `data_dir`"
    )]
    Newer(PathBuf),
    #[error("{0} is damaged ({1}) and is left as it is. Restore it from a backup, or move it away")]
    Damaged(PathBuf, String),
    #[error("cannot use {0}: {1}. Check its permissions and the free space, or move it away")]
    Unusable(PathBuf, String),
}

impl Store {
    pub fn open(folder: &Path, healthy: IntGauge) -> Result<Arc<Self>, StoreError> {
        std::fs::create_dir_all(folder)
            .map_err(|error| StoreError::Folder(folder.to_owned(), error))?;
        let path = Self::file_in(folder);
        let unusable =
            |error: &dyn std::error::Error| StoreError::Unusable(path.clone(), error.to_string());
        if path.exists() {
            inspect(&path)?;
        }
        let mut writer = connect(&path).map_err(|error| unusable(&error))?;

        writer
            .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            .map_err(|error| unusable(&error))?;
        Migrations::from_slice(MIGRATIONS)
            .to_latest(&mut writer)
            .map_err(|error| unusable(&error))?;
        let reader = connect(&path).map_err(|error| unusable(&error))?;

        let (writes, pending) = sync_channel(MAX_PENDING_WRITES);
        let (gauge, file) = (healthy.clone(), path.clone());
        std::thread::Builder::new()
            .name("store".into())
            .spawn(move || write_all(&writer, &pending, &gauge, &file))
            .map_err(|error| unusable(&error))?;
        healthy.set(1);
        Ok(Arc::new(Self { reader: Some(Mutex::new(reader)), writes: Some(writes), healthy }))
    }

    /// The store in `folder`, or one that keeps nothing.
    pub fn open_or_go_without(folder: &Path, healthy: IntGauge) -> Arc<Self> {
        Self::open(folder, healthy.clone()).unwrap_or_else(|error| {
            tracing::error!(
                "{error}. Until then, findings, grades and the pinned policy will not survive a restart"
            );
            Arc::new(Self { reader: None, writes: None, healthy })
        })
    }

    pub fn file_in(folder: &Path) -> PathBuf {
        folder.join(FILE_NAME)
    }

    /// Waits for the writes made so far. Gives whether the last of them worked.
    pub fn flush(&self) -> bool {
        let (done, waiting) = sync_channel(1);
        let healthy = self.healthy.clone();
        self.write(move |_| {
            done.send(healthy.get() == 1).ok();
            Ok(())
        });
        waiting.recv_timeout(MAX_WAIT).unwrap_or(false)
    }

    /// Deletes what was last seen before `oldest`, for sites that are gone from the settings too.
    pub fn prune(&self, oldest: u64) {
        self.write(move |database| {
            let oldest = oldest.cast_signed();
            database.execute("DELETE FROM findings WHERE last_seen < ?1", [oldest])?;
            database.execute("DELETE FROM activity WHERE last_seen < ?1", [oldest])?;
            database.execute(
                "DELETE FROM robots_history WHERE EXISTS (SELECT 1 FROM robots_history AS next
                 WHERE next.site = robots_history.site AND next.id > robots_history.id AND next.first_seen < ?1)",
                [oldest],
            )?;
            Ok(())
        });
    }

    /// The sites in the settings prune their own history, and spare what they still need.
    pub fn prune_other_sites(&self, oldest: u64, in_use: &[&Shelf]) {
        let names: Vec<&str> = in_use.iter().map(|shelf| &*shelf.site).collect();
        let row = (oldest.saturating_mul(1000).cast_signed(), serde_json::json!(names).to_string());
        self.write(move |database| {
            let sql = "DELETE FROM history WHERE id < ?1 AND site NOT IN (SELECT value FROM json_each(?2))";
            database.execute(sql, row).map(drop)
        });
    }

    fn write(&self, write: impl FnOnce(&Connection) -> rusqlite::Result<()> + Send + 'static) {
        if self.writes.as_ref().is_none_or(|writes| writes.try_send(Box::new(write)).is_err()) {
            self.healthy.set(0);
        }
    }

    /// Gives whether this write worked.
    fn write_and_wait(
        &self,
        write: impl FnOnce(&Connection) -> rusqlite::Result<()> + Send + 'static,
    ) -> bool {
        let (done, waiting) = sync_channel(1);
        self.write(move |database| write(database).inspect(|()| done.send(()).unwrap_or_default()));
        waiting.recv_timeout(MAX_WAIT).is_ok()
    }

    fn read<T: Default>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> T {
        let Some(reader) = &self.reader else { return T::default() };
        read(&reader.lock()).unwrap_or_else(|error| {
            tracing::error!("cannot read the store: {error}");
            self.healthy.set(0);
            T::default()
        })
    }
}

/// Reads only, so that a file which fails is left byte for byte as it was.
fn inspect(path: &Path) -> Result<(), StoreError> {
    use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
    let look = || {
        let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        database.busy_timeout(MAX_WAIT)?;
        let version: i64 = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if version > MIGRATIONS.len() as i64 {
            return Ok(Err(StoreError::Newer(path.to_owned())));
        }
        let verdict: String = database.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        let damaged = || StoreError::Damaged(path.to_owned(), verdict.replace('\n', " "));
        Ok(if verdict == "ok" { Ok(()) } else { Err(damaged()) })
    };
    look().unwrap_or_else(|error: rusqlite::Error| match error.sqlite_error_code() {
        Some(DatabaseCorrupt | NotADatabase) => {
            Err(StoreError::Damaged(path.to_owned(), error.to_string()))
        }
        _ => Err(StoreError::Unusable(path.to_owned(), error.to_string())),
    })
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(MAX_WAIT)?;
    Ok(connection)
}

fn write_all(database: &Connection, pending: &Receiver<Write>, healthy: &IntGauge, path: &Path) {
    for write in pending {
        let changes = database.total_changes();
        match write(database) {
            // A write that changed nothing says nothing about the disk.
            Ok(()) if database.total_changes() == changes => {}
            Ok(()) => healthy.set(1),
            Err(error) => {
                if healthy.get() == 1 {
                    tracing::error!("{}", StoreError::Unusable(path.to_owned(), error.to_string()));
                }
                healthy.set(0);
            }
        }
    }
}
