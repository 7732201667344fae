//! Endless tasks that a reload must be able to end.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::task::JoinSet;

/// A task ends at its next await, which a stalled one may not reach.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Tasks(Mutex<JoinSet<()>>);

impl Tasks {
    pub fn spawn(&self, runtime: &Handle, task: impl Future<Output = ()> + Send + 'static) {
        self.0.lock().spawn_on(task, runtime);
    }

    pub fn are_running(&self) -> bool {
        !self.0.lock().is_empty()
    }

    /// Ends the tasks of all of `groups`, and waits for them.
    pub fn stop<'a>(groups: impl IntoIterator<Item = &'a Self>) {
        let take = |group: &Self| std::mem::take(&mut *group.0.lock());
        let mut sets: Vec<_> = groups.into_iter().map(take).collect();
        sets.iter_mut().for_each(JoinSet::abort_all);
        // A stalled runtime would not run a timer either, so the wait has a thread of its own.
        let (waiting, ended) = std::sync::mpsc::channel::<()>();
        let wait = move || {
            sets.iter_mut().for_each(|set| futures::executor::block_on(set.shutdown()));
            drop(waiting);
        };
        std::thread::Builder::new().spawn(wait).ok();
        ended.recv_timeout(PATIENCE).ok();
    }
}
