//! What outlives the process: one SQLite file in the data directory. A fault here is logged and
//! exported, and stops neither the proxy nor the audit.

mod shelf;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use parking_lot::Mutex;
use prometheus::IntGauge;
use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

pub use shelf::{Activity, Pin, Shelf, Version};

const FILE_NAME: &str = "crawlsight.db";
/// Append only: a released store must open in every later release.
const MIGRATIONS: &[M] =
    &[M::up(include_str!("schema-1.sql")), M::up(include_str!("schema-2.sql"))];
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
    #[error(
        "cannot use {0}: {1}. Check its permissions and the free space, or move it away if it is damaged"
    )]
    Unusable(PathBuf, String),
}

impl Store {
    pub fn open(folder: &Path, healthy: IntGauge) -> Result<Arc<Self>, StoreError> {
        std::fs::create_dir_all(folder)
            .map_err(|error| StoreError::Folder(folder.to_owned(), error))?;
        let path = Self::file_in(folder);
        let unusable =
            |error: &dyn std::error::Error| StoreError::Unusable(path.clone(), error.to_string());
        let mut writer = connect(&path).map_err(|error| unusable(&error))?;
        let version: i64 = writer
            .pragma_query_value(None, "user_version", |row| row.get(0))
            .map_err(|error| unusable(&error))?;
        if version > MIGRATIONS.len() as i64 {
            return Err(StoreError::Newer(path));
        }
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
                "{error}. Until then, findings and the pinned policy will not survive a restart"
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

    fn write(&self, write: impl FnOnce(&Connection) -> rusqlite::Result<()> + Send + 'static) {
        if self.writes.as_ref().is_none_or(|writes| writes.try_send(Box::new(write)).is_err()) {
            self.healthy.set(0);
        }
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
