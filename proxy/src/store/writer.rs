//! The thread that writes. What the disk refuses stays pending, and is tried again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use rusqlite::ErrorCode::{ConstraintViolation, TooBig, TypeMismatch};
use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::pending::{Apply, Pending, Ticket, Write};
use super::reader::Reader;
use super::{MAX_WAIT, StoreError, StoreFile};

const RETRY_EVERY: Duration = Duration::from_millis(500);
const MAX_WAIT_AT_CLOSE: Duration = Duration::from_secs(15);

pub struct Writer(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    /// Wakes the thread when it is idle.
    work: Condvar,
    /// Wakes the thread when it waits to try again.
    hurry: Condvar,
    progress: Condvar,
}

#[derive(Default)]
struct State {
    pending: Pending,
    failures: u64,
    wants_erasing: bool,
    is_closing: bool,
    is_closed: bool,
}

struct Worker {
    file: StoreFile,
    /// None until the disk has room to open it.
    database: Option<Connection>,
    reader: Arc<Mutex<Reader>>,
    healthy: Arc<AtomicBool>,
    is_failing: bool,
}

impl Writer {
    pub fn start(
        file: StoreFile,
        database: Option<Connection>,
        reader: Arc<Mutex<Reader>>,
        healthy: Arc<AtomicBool>,
    ) -> std::io::Result<Self> {
        let [work, hurry, progress] = Default::default();
        let shared = Arc::new(Shared { state: Mutex::default(), work, hurry, progress });
        let worker = Worker { is_failing: database.is_none(), file, database, reader, healthy };
        let own = shared.clone();
        std::thread::Builder::new().name("store".into()).spawn(move || worker.run(&own))?;
        Ok(Self(shared))
    }

    pub fn push(&self, write: Write) -> Ticket {
        let ticket = self.0.state.lock().pending.push(write);
        self.0.work.notify_one();
        ticket
    }

    pub fn pending<T>(&self, look: impl FnOnce(&Pending) -> T) -> T {
        look(&self.0.state.lock().pending)
    }

    /// Waits for the writes made so far, but not past a failure. Gives whether they are stored.
    pub fn flush(&self) -> bool {
        let mut state = self.0.state.lock();
        let (last, failures) = (state.pending.last(), state.failures);
        self.0.hurry.notify_one();
        let is_under_way = |now: &mut State| {
            now.pending.has_any_through(last) && now.failures == failures && !now.is_closed
        };
        self.0.progress.wait_while_for(&mut state, is_under_way, MAX_WAIT);
        !state.pending.has_any_through(last)
    }

    pub fn erase_deleted(&self) {
        self.0.state.lock().wants_erasing = true;
        self.0.work.notify_one();
    }

    pub fn close(&self) {
        let mut state = self.0.state.lock();
        if std::mem::replace(&mut state.is_closing, true) {
            return;
        }
        self.0.work.notify_one();
        self.0.hurry.notify_one();
        self.0.progress.wait_while_for(&mut state, |now| !now.is_closed, MAX_WAIT_AT_CLOSE);
        if let lost @ 1.. = state.pending.count() {
            drop(state);
            tracing::error!(
                "{lost} changes could not be stored before the stop, and are lost. Check the data directory's free space"
            );
        }
    }
}

impl Worker {
    fn run(mut self, shared: &Shared) {
        let mut state = shared.state.lock();
        loop {
            let is_last = state.is_closing;
            let written = self.write_all(&mut state, shared);
            state.failures += u64::from(written.is_err());
            let given_up = std::mem::take(&mut state.pending.given_up);
            let erases = written.is_ok() && std::mem::take(&mut state.wants_erasing);
            // Under the lock, so that it is never 1 while a refused write is pending.
            self.healthy.store(written.is_ok(), Ordering::Relaxed);
            shared.progress.notify_all();
            MutexGuard::unlocked(&mut state, || self.follow_up(&written, given_up, erases));
            if is_last {
                break;
            } else if written.is_ok() {
                let is_idle = |now: &mut State| {
                    now.pending.count() == 0 && !now.wants_erasing && !now.is_closing
                };
                shared.work.wait_while(&mut state, is_idle);
            } else if !state.is_closing {
                shared.hurry.wait_for(&mut state, RETRY_EVERY);
            }
        }
        MutexGuard::unlocked(&mut state, || self.close());
        state.is_closed = true;
        shared.progress.notify_all();
    }

    fn write_all(
        &mut self,
        state: &mut MutexGuard<State>,
        shared: &Shared,
    ) -> Result<(), StoreError> {
        let database = match self.database.take() {
            Some(database) => database,
            None => MutexGuard::unlocked(state, || self.open())?,
        };
        let database = &*self.database.insert(database);
        while let Some((ticket, apply)) = state.pending.begin() {
            MutexGuard::unlocked(state, || write(database, &apply))
                .map_err(|error| self.file.fault(&error))?;
            state.pending.remove(ticket);
            shared.progress.notify_all();
        }
        Ok(())
    }

    fn open(&self) -> Result<Connection, StoreError> {
        let mut reader = self.reader.lock();
        let (to_write, to_read) = self.file.open()?;
        *reader = Reader::Open(to_read);
        Ok(to_write)
    }

    fn follow_up(&mut self, written: &Result<(), StoreError>, given_up: u64, erases: bool) {
        match (written, std::mem::replace(&mut self.is_failing, written.is_err())) {
            (Err(error), false) => tracing::error!("{error}. Changes wait in memory until then"),
            (Ok(()), true) => tracing::info!("the store works again, and has caught up"),
            _ => {}
        }
        if given_up > 0 {
            tracing::error!(
                "{given_up} changes are lost, since too many wait for the store. Check the data directory's free space"
            );
        }
        if let Some(Err(error)) = self.database.as_ref().filter(|_| erases).map(erase_deleted) {
            tracing::warn!(
                "cannot erase what was deleted from {}: {error}. Put a `crawlsight store backup` in its place",
                self.file.path().display()
            );
        }
    }

    /// Leaves all in the main file. The last connection to close removes the others.
    fn close(&mut self) {
        *self.reader.lock() = Reader::Closed;
        if let Some(Err(error)) = self.database.take().as_ref().map(checkpoint) {
            tracing::warn!(
                "the newest data stays in {}-wal: {error}. Keep that file with the store",
                self.file.path().display()
            );
        }
    }
}

fn write(database: &Connection, apply: &Apply) -> rusqlite::Result<()> {
    let attempt = || {
        let together = Transaction::new_unchecked(database, TransactionBehavior::Immediate)?;
        apply(&together)?;
        together.commit()
    };
    attempt().or_else(|error| match error.sqlite_error_code() {
        // It would never work, and must not hold up the rest.
        None | Some(ConstraintViolation | TooBig | TypeMismatch) => {
            tracing::error!("the store refused a change, which is a bug in crawlsight: {error}");
            Ok(())
        }
        // The write-ahead file may itself hold the room that is needed.
        Some(rusqlite::ErrorCode::DiskFull) => checkpoint(database).and_then(|()| attempt()),
        Some(_) => Err(error),
    })
}

fn checkpoint(database: &Connection) -> rusqlite::Result<()> {
    database.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
}

/// Releases that did not ask for `secure_delete` left deleted rows in free pages, so a store is
/// rebuilt once. After that only the write-ahead file can hold any.
fn erase_deleted(database: &Connection) -> rusqlite::Result<()> {
    let rebuild = || {
        if !database
            .prepare("SELECT 1 FROM notes WHERE (site, name) = ('', 'rebuilt')")?
            .exists([])?
        {
            database.execute_batch("VACUUM; REPLACE INTO notes VALUES ('', 'rebuilt', 'true')")?;
        }
        Ok(())
    };
    rebuild().and(checkpoint(database))
}
