//! The thread that writes. What the store cannot take stays pending, and is tried again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::backend::{Store, StoreError, Write};
use super::pending::{MAX_BATCH, Pending, Ticket};

const RETRY_EVERY: Duration = Duration::from_millis(500);
const STALL: Duration = Duration::from_secs(4);
const MAX_WAIT_AT_FLUSH: Duration = Duration::from_secs(5);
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
    /// When it began to try the oldest of the pending writes.
    trying_since: Option<Instant>,
    wants_erasing: bool,
    is_closing: bool,
    is_closed: bool,
}

struct Worker {
    store: Arc<dyn Store>,
    healthy: Arc<AtomicBool>,
    is_failing: bool,
}

impl Writer {
    /// `healthy` starts as whether the store is connected.
    pub fn start(store: Arc<dyn Store>, healthy: Arc<AtomicBool>) -> std::io::Result<Self> {
        let [work, hurry, progress] = Default::default();
        let shared = Arc::new(Shared { state: Mutex::default(), work, hurry, progress });
        let worker = Worker { is_failing: !healthy.load(Ordering::Relaxed), store, healthy };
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
        self.0.progress.wait_while_for(&mut state, is_under_way, MAX_WAIT_AT_FLUSH);
        !state.pending.has_any_through(last)
    }

    pub fn is_stalled(&self) -> bool {
        self.0.state.lock().trying_since.is_some_and(|since| since.elapsed() > STALL)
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
                "{lost} changes could not be stored before the stop, and are lost. An earlier line names the store's fault"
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
        MutexGuard::unlocked(&mut state, || self.store.close().unwrap_or_else(warn));
        state.is_closed = true;
        shared.progress.notify_all();
    }

    fn write_all(&self, state: &mut MutexGuard<State>, shared: &Shared) -> Result<(), StoreError> {
        MutexGuard::unlocked(state, || self.store.connect())?;
        // One at a time after a failure, so that the rest can still be replaced or given up.
        let mut most = if self.is_failing { 1 } else { MAX_BATCH };
        while state.pending.count() > 0 {
            let (tickets, batch) = state.pending.begin(most);
            state.trying_since.get_or_insert_with(Instant::now);
            match MutexGuard::unlocked(state, || self.store.apply(&batch)) {
                Err(StoreError::Refused(_) | StoreError::Full(_)) if batch.len() > 1 => {
                    most = 1;
                    continue;
                }
                // It would never work, and must not hold up the rest.
                Err(StoreError::Refused(error)) => MutexGuard::unlocked(state, || {
                    tracing::error!(
                        "the store refused a change, which is a bug in crawlsight: {error}"
                    );
                }),
                written => written?,
            }
            (most, state.trying_since) = (most.saturating_mul(2), None);
            tickets.into_iter().for_each(|ticket| state.pending.remove(ticket));
            shared.progress.notify_all();
        }
        state.trying_since = None;
        Ok(())
    }

    fn follow_up(&mut self, written: &Result<(), StoreError>, given_up: u64, erases: bool) {
        match (written, std::mem::replace(&mut self.is_failing, written.is_err())) {
            (Err(error), false) => tracing::error!("{error}. Changes wait in memory until then"),
            (Ok(()), true) => tracing::info!("the store works again, and has caught up"),
            _ => {}
        }
        if given_up > 0 {
            tracing::error!(
                "{given_up} changes are lost, since too many wait for the store. An earlier line names its fault"
            );
        }
        if erases {
            self.store.erase_deleted().unwrap_or_else(warn);
        }
    }
}

fn warn(error: StoreError) {
    tracing::warn!("{error}");
}
