//! A store as of one moment and in today's format, to be read table by table. The store itself is not changed.

use rusqlite::{Connection, OptionalExtension};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use super::backup::{BackupError, back_up};
use super::file::StoreFile;
use crate::util::{clock, private};

/// Stands for a store from before they had ids, wherever its file is. Such a store has no traffic,
/// so little is added twice if it has changed between two copies.
const CONTENT: &str = "SELECT json_array(
    (SELECT json_group_array(json_array(site, agent, last_seen, last_success)) FROM activity),
    (SELECT json_group_array(json_array(site, check_id, agent, path_id, last_seen)) FROM findings),
    (SELECT json_group_array(json_array(site, id)) FROM history))";

pub struct Export {
    pub database: Connection,
    /// The same for each export of one store, and never 0.
    pub source: i64,
    /// That moment, in seconds.
    pub at: i64,
    _folder: TempDir,
}

impl Export {
    pub fn of(store: &StoreFile) -> Result<Self, BackupError> {
        let unwritable = |error: std::io::Error| {
            BackupError::Unwritable(std::env::temp_dir(), error.to_string())
        };
        let folder = tempfile::tempdir().map_err(unwritable)?;
        private::restrict(folder.path()).map_err(unwritable)?;
        let copy = StoreFile::in_folder(folder.path());
        let at = clock::now().cast_signed();
        back_up(store, copy.path())?;
        let fault = |error| BackupError::Store(store.fault(&error));
        // Read before the migration, which would make one up.
        let look = copy.connect(rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(fault)?;
        let sql = "SELECT json FROM notes WHERE (site, name) = ('', 'id')";
        let id: Option<String> =
            look.query_row(sql, [], |row| row.get(0)).optional().unwrap_or(None);
        store.inspect(&look).map_err(BackupError::Store)?;
        drop(look);
        let (database, _) = copy.open().map_err(BackupError::Store)?;
        let id = id.map_or_else(|| database.query_row(CONTENT, [], |row| row.get(0)), Ok);
        let source = xxh3_64(id.map_err(fault)?.as_bytes()).cast_signed() | 1;
        Ok(Self { database, source, at, _folder: folder })
    }
}
