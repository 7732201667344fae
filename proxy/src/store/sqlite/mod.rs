//! The store as one SQLite file in the data directory.

pub mod backup;
pub mod export;
pub mod file;
mod traffic;
mod writes;

use std::sync::Arc;

use crawlsight_facts::formats::robots::Robots;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rusqlite::ErrorCode::{ConstraintViolation, DiskFull, TooBig, TypeMismatch};
use rusqlite::{Connection, OpenFlags, Params, Row, Transaction, TransactionBehavior, params};

use super::backend::{
    Activity, Pin, Result, Series, SourceReply, Store, StoreError, Version, Write,
};
use crate::model::traffic::{self as record, LastServed, Query};
use file::StoreFile;
use writes::{clamped, execute};

pub struct Sqlite {
    file: StoreFile,
    /// None until the disk has room to open it.
    writer: Mutex<Option<Connection>>,
    reader: Mutex<Reader>,
}

enum Reader {
    /// The disk may have no room for what SQLite keeps beside an open file.
    Waiting,
    Open(Connection),
    Closed,
}

impl Sqlite {
    pub fn new(file: StoreFile) -> Self {
        Self { file, writer: Mutex::default(), reader: Mutex::new(Reader::Waiting) }
    }

    fn writer(&self) -> Result<MappedMutexGuard<'_, Connection>> {
        MutexGuard::try_map_or_err(self.writer.lock(), |writer| match writer {
            Some(database) => Ok(database),
            None => {
                // Held meanwhile, since a read would open the file alone and shut this out.
                let mut reader = self.reader.lock();
                let (to_write, to_read) = self.file.open()?;
                *reader = Reader::Open(to_read);
                Ok(writer.insert(to_write))
            }
        })
        .map_err(|(_, error)| error)
    }

    fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl Fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let query = |database: &Connection| {
            database.prepare_cached(sql)?.query_map(values, read)?.collect()
        };
        match &*self.reader.lock() {
            Reader::Waiting => self.file.open_alone().and_then(|database| query(&database)),
            Reader::Open(database) => query(database),
            Reader::Closed => Ok(Vec::new()),
        }
        .map_err(|error| StoreError::Unavailable(error.to_string()))
    }

    /// On a connection of its own, so that a long read holds up no other.
    fn read_at_length<T: Default>(
        &self,
        read: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        if !matches!(*self.reader.lock(), Reader::Open(_)) {
            return Ok(T::default());
        }
        let database = self.file.connect(OpenFlags::SQLITE_OPEN_READ_ONLY);
        let read = database.and_then(|mut database| read(&*database.transaction()?));
        read.map_err(|error| StoreError::Unavailable(error.to_string()))
    }

    fn texts(&self, sql: &str, values: impl Params) -> Result<Vec<String>> {
        self.rows(sql, values, |row| row.get(0))
    }
}

impl Store for Sqlite {
    fn connect(&self) -> Result<()> {
        self.writer().map(drop)
    }

    fn apply(&self, batch: &[Arc<Write>]) -> Result<()> {
        let database = self.writer()?;
        let attempt = || {
            let together = Transaction::new_unchecked(&database, TransactionBehavior::Immediate)?;
            batch.iter().try_for_each(|write| execute(&together, write).map(drop))?;
            together.commit()
        };
        let written = attempt().or_else(|error| match error.sqlite_error_code() {
            // The write-ahead file may itself hold the room that is needed.
            Some(DiskFull) => checkpoint(&database).and_then(|()| attempt()),
            _ => Err(error),
        });
        written.map_err(|error| match error.sqlite_error_code() {
            None | Some(ConstraintViolation | TooBig | TypeMismatch) => {
                StoreError::Refused(error.to_string())
            }
            Some(_) => self.file.fault(&error).into(),
        })
    }

    /// Releases that did not ask for `secure_delete` left deleted rows in free pages, so a store is
    /// rebuilt once. After that only the write-ahead file can hold any.
    fn erase_deleted(&self) -> Result<()> {
        let database = self.writer()?;
        let rebuild = || {
            let sql = "SELECT 1 FROM notes WHERE (site, name) = ('', 'rebuilt')";
            if !database.prepare(sql)?.exists([])? {
                database
                    .execute_batch("VACUUM; REPLACE INTO notes VALUES ('', 'rebuilt', 'true')")?;
            }
            Ok(())
        };
        rebuild().and(checkpoint(&database)).map_err(|error| {
            StoreError::Unavailable(format!(
                "cannot erase what was deleted from {}: {error}. Put a `crawlsight store backup` in its place",
                self.file.path().display()
            ))
        })
    }

    /// Leaves all in the main file. The last connection to close removes the others.
    fn close(&self) -> Result<()> {
        *self.reader.lock() = Reader::Closed;
        self.writer.lock().take().as_ref().map_or(Ok(()), checkpoint).map_err(|error| {
            StoreError::Unavailable(format!(
                "the newest data stays in {}-wal: {error}. Keep that file with the store",
                self.file.path().display()
            ))
        })
    }

    fn findings(&self, site: &str, most: usize) -> Result<Vec<String>> {
        self.texts("SELECT json FROM findings WHERE site = ?1 LIMIT ?2", (site, clamped(most)))
    }

    fn pin(&self, site: &str) -> Result<Option<Pin>> {
        let sql = "SELECT pinned_at, robots FROM pins WHERE site = ?1";
        Ok(self
            .rows(sql, [site], |row| Ok(Pin { at: number(row, 0)?, robots: robots(row, 1)? }))?
            .pop())
    }

    fn robots_history(&self, site: &str, most: usize) -> Result<Vec<Version>> {
        let sql = "SELECT first_seen, robots FROM robots_history WHERE site = ?1 ORDER BY id DESC LIMIT ?2";
        self.rows(sql, (site, clamped(most)), |row| {
            Ok(Version { first_seen: number(row, 0)?, robots: robots(row, 1)? })
        })
    }

    fn activity(&self, site: &str, most: usize) -> Result<Vec<(String, Activity)>> {
        let sql = "SELECT agent, last_seen, last_success, last_block FROM activity WHERE site = ?1 LIMIT ?2";
        self.rows(sql, (site, clamped(most)), |row| {
            let maybe = |column| row.get(column).map(|it: Option<i64>| it.map(i64::cast_unsigned));
            let (last_seen, last_success, last_block) = (number(row, 1)?, maybe(2)?, maybe(3)?);
            Ok((row.get(0)?, Activity { last_seen, last_success, last_block }))
        })
    }

    fn log_position(&self, site: &str, path: &str) -> Result<Option<String>> {
        let sql = "SELECT json FROM log_positions WHERE (site, path) = (?1, ?2)";
        Ok(self.texts(sql, [site, path])?.pop())
    }

    fn note(&self, site: &str, name: &str) -> Result<Option<String>> {
        Ok(self.texts("SELECT json FROM notes WHERE (site, name) = (?1, ?2)", [site, name])?.pop())
    }

    fn notes(&self, site: &str, most: usize) -> Result<Vec<String>> {
        let sql = "SELECT json FROM notes WHERE site = ?1 ORDER BY name LIMIT ?2";
        self.texts(sql, (site, clamped(most)))
    }

    fn entries(
        &self,
        of: &Series,
        state: Option<&str>,
        before: u64,
        most: usize,
    ) -> Result<Vec<String>> {
        // Two statements, so that each uses its own index.
        let of_state = if state.is_some() { "state = ?3" } else { "?3 IS NULL" };
        let sql = format!(
            "SELECT json FROM history WHERE (site, kind) = (?1, ?2) AND {of_state} AND id < ?4 ORDER BY id DESC LIMIT ?5"
        );
        self.texts(&sql, params![of.site, of.kind, state, clamped(before), clamped(most)])
    }

    fn highest_entry_id(&self) -> Result<Option<u64>> {
        let sql = "SELECT id FROM history ORDER BY id DESC LIMIT 1";
        Ok(self.rows(sql, [], |row| row.get(0).map(i64::unsigned_abs))?.pop())
    }

    fn attachment(&self, id: u64) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT gzip FROM attachments WHERE id = ?1";
        Ok(self.rows(sql, [id.cast_signed()], |row| row.get(0))?.pop())
    }

    fn traffic(&self, site: &str, query: &Query) -> Result<Vec<record::Row>> {
        self.read_at_length(|database| traffic::read(database, site, query))
    }

    fn last_served(
        &self,
        site: &str,
        agents: Option<&[String]>,
        paths: Option<&[String]>,
    ) -> Result<Vec<(String, LastServed)>> {
        self.read_at_length(|database| traffic::last_served(database, site, agents, paths))
    }

    fn source_reply(&self, key: &str) -> Result<Option<SourceReply>> {
        let sql = "SELECT status, body, stored, expires FROM source_replies WHERE key = ?1";
        let reply = |row: &Row| {
            let (stored, expires) = (number(row, 2)?, number(row, 3)?);
            Ok(SourceReply { status: row.get(0)?, body: row.get(1)?, stored, expires })
        };
        Ok(self.rows(sql, [key], reply)?.pop())
    }
}

fn checkpoint(database: &Connection) -> rusqlite::Result<()> {
    database.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
}

fn number(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn robots(row: &Row, column: usize) -> rusqlite::Result<Arc<Robots>> {
    row.get(column).map(|text: String| Arc::new(Robots::parse(text.as_bytes())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_conforms() {
        let folder = tempfile::tempdir().unwrap();
        crate::store::conformance::check(|name| {
            Box::new(Sqlite::new(StoreFile::in_folder(&folder.path().join(name))))
        });
    }

    #[test]
    fn it_keeps_the_last_position_of_each_log() {
        let folder = tempfile::tempdir().unwrap();
        let store = Sqlite::new(StoreFile::in_folder(folder.path()));
        let position = |(site, json): (&str, &str)| {
            Arc::new(Write::LogPosition { site: site.into(), path: "m".into(), json: json.into() })
        };
        store.apply(&[("a", "6"), ("a", "7"), ("b", "8")].map(position)).unwrap();
        let read = [("a", "m"), ("a", "n"), ("b", "m")]
            .map(|(site, path)| store.log_position(site, path).unwrap());
        assert_eq!(read, [Some("7".into()), None, Some("8".into())]);
    }
}
