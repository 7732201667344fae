//! Counts a listener's connections, and closes the longest idle to make room for a new one.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::task::{Poll, Waker};
use std::time::Duration;

use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until, timeout_at};

/// A connection that was opened or answered more recently may well have a request on its way.
const MIN_IDLE: Duration = Duration::from_millis(500);
/// How far the limit may be passed while the connections that were asked to close do so.
const MAX_EXCESS: usize = 32;

#[derive(Clone, Default)]
pub struct Connections(Arc<Shared>);

#[derive(Default)]
struct Shared {
    open: AtomicUsize,
    /// Those of the open ones that have been asked to close.
    asked: AtomicUsize,
    /// One that was asked has closed, or has had a request.
    settled: Notify,
    next_id: AtomicU64,
    /// Has every idle connection that has not been asked, at or before the time it fell idle. An
    /// entry is corrected only when it comes first, so that requests do not take this lock.
    queue: Mutex<BTreeMap<Key, Arc<Mutex<State>>>>,
}

type Key = (Instant, u64);

/// One connection's share of the limit, until it is dropped.
pub struct Slot {
    id: u64,
    shared: Arc<Shared>,
    /// Locked after the queue, where both are.
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    idle_since: Option<Instant>,
    queued_as: Option<Key>,
    is_asked: bool,
    waker: Option<Waker>,
}

impl Connections {
    pub fn count(&self) -> usize {
        self.0.open.load(Ordering::Relaxed)
    }

    pub fn are_open(&self) -> bool {
        self.count() > 0
    }

    /// A slot that begins idle. None if `limit` connections are busy. For one caller at a time.
    pub async fn admit(&self, limit: usize) -> Option<Slot> {
        let mut deadline = None;
        loop {
            while self.count().saturating_sub(self.0.asked.load(Ordering::Relaxed)) >= limit {
                self.0.ask_longest_idle()?;
            }
            if self.count() < ceiling(limit) {
                break;
            }
            let deadline = *deadline.get_or_insert_with(|| Instant::now() + 4 * MIN_IDLE);
            timeout_at(deadline, self.0.settled.notified()).await.ok()?;
        }
        let slot = self.enter();
        slot.set_idle();
        Some(slot)
    }

    /// A slot that begins busy, for what has been admitted under another count.
    pub fn enter(&self) -> Slot {
        self.0.open.fetch_add(1, Ordering::Relaxed);
        let id = self.0.next_id.fetch_add(1, Ordering::Relaxed);
        Slot { id, shared: self.0.clone(), state: Arc::default() }
    }

    /// Asks enough idle ones to close that `count`, which includes these, comes down to `limit`.
    /// False if there are too few.
    pub fn make_room(&self, count: usize, limit: usize) -> bool {
        let asked = || self.0.asked.load(Ordering::Relaxed);
        count <= limit
            || (count <= ceiling(limit)
                && (limit + asked()..count).all(|_| self.0.ask_longest_idle().is_some()))
    }
}

fn ceiling(limit: usize) -> usize {
    limit + (limit / 4).clamp(1, MAX_EXCESS)
}

impl Shared {
    /// None if no connection is idle.
    fn ask_longest_idle(&self) -> Option<()> {
        let (mut queue, began) = (self.queue.lock(), Instant::now());
        loop {
            let ((queued_at, id), entry) = queue.pop_first()?;
            let mut state = entry.lock();
            state.queued_as = None;
            match state.idle_since {
                None => {}
                // No entry is moved more than twice in a call, however busy its connection is.
                Some(since) if since > queued_at && queued_at < began => {
                    state.queued_as = Some((since, id));
                    queue.insert((since, id), entry.clone());
                }
                Some(_) => {
                    state.is_asked = true;
                    self.asked.fetch_add(1, Ordering::Relaxed);
                    state.waker.take().into_iter().for_each(Waker::wake);
                    return Some(());
                }
            }
        }
    }
}

impl Slot {
    /// No request is under way. If none was, the idle time runs on.
    pub fn set_idle(&self) {
        let since = {
            let mut state = self.state.lock();
            let since = *state.idle_since.get_or_insert_with(Instant::now);
            if state.queued_as.is_some() || state.is_asked {
                return;
            }
            since
        };
        let mut queue = self.shared.queue.lock();
        self.state.lock().queued_as = Some((since, self.id));
        queue.insert((since, self.id), self.state.clone());
    }

    /// A request has begun. True if the connection had been asked to close, which it should then
    /// do after the reply.
    pub fn set_busy(&self) -> bool {
        let mut state = self.state.lock();
        state.idle_since = None;
        let was_asked = std::mem::take(&mut state.is_asked);
        if was_asked {
            self.shared.asked.fetch_sub(1, Ordering::Relaxed);
            self.shared.settled.notify_one();
        }
        was_asked
    }

    /// Ends when the connection must close to make room. `is_quiet` has the last word, as bytes
    /// may be passing that its task has not seen, and then the next is asked. May be cancelled.
    pub async fn evicted(&self, is_quiet: impl Fn() -> bool) {
        loop {
            let since = poll_fn(|context| self.poll_asked(context.waker())).await;
            if since.elapsed() < MIN_IDLE {
                Box::pin(sleep_until(since + MIN_IDLE)).await;
            } else if is_quiet() {
                return;
            } else {
                self.set_busy();
                self.shared.ask_longest_idle();
                self.set_idle();
            }
        }
    }

    /// Does `work` as an idle connection. None if it is evicted first.
    pub async fn while_idle<T>(
        &self,
        work: impl Future<Output = T>,
        is_quiet: impl Fn() -> bool,
    ) -> Option<T> {
        self.set_idle();
        let (mut work, mut evicted) = (pin!(work), pin!(self.evicted(is_quiet)));
        poll_fn(|context| match work.as_mut().poll(context) {
            Poll::Ready(done) => Poll::Ready(Some(done)),
            Poll::Pending => evicted.as_mut().poll(context).map(|()| None),
        })
        .await
    }

    /// Gives the time that it fell idle.
    fn poll_asked(&self, waker: &Waker) -> Poll<Instant> {
        let mut state = self.state.lock();
        if let (true, Some(since)) = (state.is_asked, state.idle_since) {
            return Poll::Ready(since);
        }
        if !state.waker.as_ref().is_some_and(|known| known.will_wake(waker)) {
            state.waker = Some(waker.clone());
        }
        Poll::Pending
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut queue = self.shared.queue.lock();
        let state = self.state.lock();
        state.queued_as.and_then(|key| queue.remove(&key));
        // In this order, so that a newcomer never finds the limit reached by a slot that is gone.
        self.shared.open.fetch_sub(1, Ordering::SeqCst);
        if state.is_asked {
            self.shared.asked.fetch_sub(1, Ordering::SeqCst);
            self.shared.settled.notify_one();
        }
    }
}

/// How many files the process may have open.
pub fn file_limit() -> usize {
    let files = getrlimit(Resource::Nofile).current;
    files.and_then(|files| usize::try_from(files).ok()).unwrap_or(usize::MAX)
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use tokio::time::advance;

    use super::*;

    fn is_evicted(slot: &Slot) -> bool {
        slot.evicted(|| true).now_or_never().is_some()
    }

    #[tokio::test(start_paused = true)]
    async fn the_longest_idle_goes_first_and_a_busy_one_never() {
        let (connections, mut slots) = (Connections::default(), Vec::new());
        for _ in 0..3 {
            slots.push(connections.admit(3).await.unwrap());
            advance(MIN_IDLE).await;
        }
        slots[0].set_busy();
        slots[1].set_busy();
        slots[1].set_idle();
        advance(MIN_IDLE).await;
        for expected in [2, 1] {
            slots.push(connections.admit(3).await.unwrap());
            slots[3].set_busy();
            let evicted: Vec<_> = (0..4).filter(|nth| is_evicted(&slots[*nth])).collect();
            assert_eq!(evicted, [expected]);
            slots.remove(expected);
        }
        assert!(connections.admit(3).await.is_none());
        drop(slots);
        assert!(!connections.are_open() && connections.0.queue.lock().is_empty());
    }

    #[tokio::test(start_paused = true)]
    async fn a_connection_that_is_asked_to_close_may_still_bring_a_request() {
        let connections = Connections::default();
        let (first, second) = (connections.admit(1).await.unwrap(), connections.admit(1).await);
        assert!(second.is_some() && !is_evicted(&first), "it is too new");
        assert!(first.set_busy());
        advance(MIN_IDLE).await;
        assert!(!is_evicted(&first));
        assert!(connections.admit(1).await.is_none());
    }
}
