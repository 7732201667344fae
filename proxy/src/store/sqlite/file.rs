//! Opens the SQLite file, and refuses one that must be left as it is.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::ErrorCode::{DatabaseCorrupt, DiskFull, NotADatabase, SystemIoFailure};
use rusqlite::{Connection, OpenFlags};
use rusqlite_migration::{M, Migrations};

use crate::store::backend::StoreError;
use crate::util::private::{self, KEY_FILE};

const MAX_WAIT_FOR_LOCK: Duration = Duration::from_secs(5);
const NAME: &str = "crawlsight.db";
/// What SQLite adds to the name for the files that make up one database.
const SUFFIXES: [&str; 4] = ["", "-wal", "-shm", "-journal"];
/// Append only: a released store must open in every later release.
const MIGRATIONS: &[M] = &[
    M::up(include_str!("schema-1.sql")),
    M::up(include_str!("schema-2.sql")),
    M::up(include_str!("schema-3.sql")),
    M::up(include_str!("schema-4.sql")),
];

#[derive(Clone)]
pub struct StoreFile {
    folder: PathBuf,
    path: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error(
        "cannot create the data directory {0}: {1}. Set `data_dir` to a folder that crawlsight may write to"
    )]
    Folder(PathBuf, io::Error),
    #[error(
        "{0} was written by a newer crawlsight and is left as it is. Upgrade, or set another `data_dir`"
    )]
    Newer(PathBuf),
    #[error("{0} is damaged ({1}) and is left as it is. Restore it from a backup, or move it away")]
    Damaged(PathBuf, String),
    #[error("cannot write {0}: {1}. Check the disk and its free space")]
    Disk(PathBuf, String),
    #[error("cannot use {0}: {1}. Check its permissions and the free space, or move it away")]
    Unusable(PathBuf, String),
}

impl From<FileError> for StoreError {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Disk(..) => Self::Full(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

impl StoreFile {
    pub fn in_folder(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), path: folder.join(NAME) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Creates or migrates it. Gives a connection to write with, and one to read with.
    pub(super) fn open(&self) -> Result<(Connection, Connection), FileError> {
        self.create_privately()?;
        let look = self.connect(OpenFlags::SQLITE_OPEN_READ_ONLY);
        self.inspect(&look.map_err(|error| self.fault(&error))?)?;
        let open = || {
            let mut writer = self.connect(OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            writer.execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;",
            )?;
            Migrations::from_slice(MIGRATIONS).to_latest(&mut writer)?;
            Ok((writer, self.connect(OpenFlags::SQLITE_OPEN_READ_WRITE)?))
        };
        open().map_err(|error| match error {
            rusqlite_migration::Error::RusqliteError { err, .. } => self.fault(&err),
            other => FileError::Unusable(self.path.clone(), other.to_string()),
        })
    }

    /// Needs no free space, and shuts other connections out until it is dropped.
    pub(super) fn open_alone(&self) -> rusqlite::Result<Connection> {
        let database = self.connect(OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        database.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        Ok(database)
    }

    /// Whether all that it holds can be read on a full disk.
    pub fn is_readable_alone(&self) -> bool {
        self.path.try_exists().is_ok_and(|exists| !exists)
            || self.open_alone().is_ok_and(|database| self.inspect(&database).is_ok())
    }

    pub(super) fn connect(&self, flags: OpenFlags) -> rusqlite::Result<Connection> {
        let connection = Connection::open_with_flags(&self.path, flags)?;
        connection.busy_timeout(MAX_WAIT_FOR_LOCK)?;
        Ok(connection)
    }

    pub(super) fn fault(&self, error: &rusqlite::Error) -> FileError {
        let kind = match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) => FileError::Damaged,
            Some(DiskFull | SystemIoFailure) => FileError::Disk,
            _ => FileError::Unusable,
        };
        kind(self.path.clone(), error.to_string())
    }

    /// The database and the files beside it, wherever links lead.
    pub(super) fn parts(&self) -> [PathBuf; SUFFIXES.len()] {
        let path = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        SUFFIXES.map(|suffix| {
            let mut name = path.clone().into_os_string();
            name.push(suffix);
            name.into()
        })
    }

    /// SQLite gives the files that it adds the mode of the database.
    fn create_privately(&self) -> Result<(), FileError> {
        let or_disk = |error: io::Error, other: &dyn Fn(io::Error) -> FileError| match error.kind()
        {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
                FileError::Disk(self.path.clone(), error.to_string())
            }
            _ => other(error),
        };
        private::create_folder(&self.folder)
            .map_err(|error| or_disk(error, &|it| FileError::Folder(self.folder.clone(), it)))?;
        if !self.path.exists() {
            let unusable = |it: io::Error| FileError::Unusable(self.path.clone(), it.to_string());
            let mut new = OpenOptions::new();
            new.append(true).create(true).mode(private::FILE_MODE);
            new.open(&self.path).map_err(|error| or_disk(error, &unusable))?;
        }
        self.parts().iter().for_each(|part| private::restrict_or_warn(part));
        if self.has_folder_to_itself() {
            // A mounted volume may be root's, and the files in it are closed all the same.
            private::restrict(&self.folder).ok();
        }
        Ok(())
    }

    /// `data_dir` may be a folder that others use too, such as a home directory.
    fn has_folder_to_itself(&self) -> bool {
        let is_ours = |entry: io::Result<std::fs::DirEntry>| {
            let name = entry.map(|entry| entry.file_name()).unwrap_or_default();
            name == "identity"
                || [NAME, KEY_FILE].iter().any(|it| name.to_string_lossy().starts_with(it))
        };
        self.folder.read_dir().is_ok_and(|mut entries| entries.all(is_ours))
    }

    /// Reads only, so that a file which fails is left byte for byte as it was.
    pub(super) fn inspect(&self, database: &Connection) -> Result<(), FileError> {
        let version: i64 = database
            .pragma_query_value(None, "user_version", |row| row.get(0))
            .map_err(|error| self.fault(&error))?;
        if version > MIGRATIONS.len() as i64 {
            return Err(FileError::Newer(self.path.clone()));
        }
        let verdict: String = database
            .query_row("PRAGMA quick_check(1)", [], |row| row.get(0))
            .map_err(|error| self.fault(&error))?;
        match verdict.as_str() {
            "ok" => Ok(()),
            _ => Err(FileError::Damaged(self.path.clone(), verdict.replace('\n', " "))),
        }
    }
}
