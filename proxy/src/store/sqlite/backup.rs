//! A copy of the store as of one moment, made beside a running `serve`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use super::file::{FileError, StoreFile};

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error(transparent)]
    Store(FileError),
    #[error("{0} is the store itself, or part of it. Name another file")]
    SameFile(PathBuf),
    #[error("{0} exists and is not a backup of a store. Name another file, or remove it")]
    Taken(PathBuf),
    #[error(
        "cannot write {0}: {1}. Name a file in a folder that you may write to and that has room"
    )]
    Unwritable(PathBuf, String),
}

/// `target` appears whole or not at all, and only its owner can read it.
pub fn back_up(store: &StoreFile, target: &Path) -> Result<(), BackupError> {
    let unwritable = |cause: &dyn std::fmt::Display| {
        BackupError::Unwritable(target.to_owned(), cause.to_string())
    };
    let whole = std::path::absolute(target).map_err(|error| unwritable(&error))?;
    let (Some(folder), Some(name)) = (whole.parent(), whole.file_name()) else {
        return Err(unwritable(&"it names no file"));
    };
    let folder = folder.canonicalize().map_err(|error| unwritable(&error))?;
    let whole = whole.canonicalize().unwrap_or_else(|_| folder.join(name));
    if store.parts().contains(&whole) {
        return Err(BackupError::SameFile(target.to_owned()));
    }
    if whole.metadata().is_ok_and(|it| !it.is_file() || (it.len() > 0 && !is_backup(&whole))) {
        return Err(BackupError::Taken(target.to_owned()));
    }
    let folder = whole.parent().unwrap_or(&folder);
    let database = open(store).map_err(|error| BackupError::Store(store.fault(&error)))?;
    let draft = tempfile::Builder::new().prefix(".crawlsight-backup").tempfile_in(folder);
    let draft = draft.map_err(|error| unwritable(&error))?;
    let name = draft.path().to_str().ok_or_else(|| unwritable(&"its path is not UTF-8"))?;
    database.execute("VACUUM INTO ?1", [name]).map_err(|error| match store.fault(&error) {
        damaged @ FileError::Damaged(..) => BackupError::Store(damaged),
        _ => unwritable(&error),
    })?;
    draft.as_file().sync_all().map_err(|error| unwritable(&error))?;
    draft.persist(&whole).map_err(|error| unwritable(&error.error))?;
    File::open(folder).and_then(|folder| folder.sync_all()).map_err(|error| unwritable(&error))
}

/// Not read-only, since such a connection cannot remove the files that it makes beside the store.
fn open(store: &StoreFile) -> rusqlite::Result<Connection> {
    let tried = |database: Connection| {
        database.pragma_query_value(None, "user_version", |_| Ok(())).map(|()| database)
    };
    store.connect(OpenFlags::SQLITE_OPEN_READ_WRITE).and_then(tried).or_else(|error| {
        let is_disk = matches!(store.fault(&error), FileError::Disk(..));
        if is_disk { store.open_alone().and_then(tried) } else { Err(error) }
    })
}

/// A store that has been served from is in write-ahead mode, and a backup is not.
fn is_backup(path: &Path) -> bool {
    const JOURNAL_MODE: usize = 18;
    let mut header = [0; JOURNAL_MODE + 1];
    File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header[JOURNAL_MODE] == 1
        && Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
            .is_ok_and(|database| database.prepare("SELECT 1 FROM robots_history").is_ok())
}
