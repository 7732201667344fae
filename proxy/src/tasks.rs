//! Endless tasks that a reload must be able to end.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::task::AbortHandle;

/// A task ends at its next await, which a stalled one may not reach.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Tasks(Mutex<Vec<AbortHandle>>);

pub struct Spawner<'a> {
    tasks: &'a Tasks,
    runtime: &'a Handle,
}

impl Tasks {
    pub fn on<'a>(&'a self, runtime: &'a Handle) -> Spawner<'a> {
        Spawner { tasks: self, runtime }
    }

    pub fn are_running(&self) -> bool {
        !self.0.lock().is_empty()
    }

    /// Ends the tasks of all of `groups`, and waits for them.
    pub fn stop<'a>(groups: impl IntoIterator<Item = &'a Self>) {
        let tasks: Vec<_> =
            groups.into_iter().flat_map(|group| std::mem::take(&mut *group.0.lock())).collect();
        tasks.iter().for_each(AbortHandle::abort);
        let deadline = Instant::now() + PATIENCE;
        while !tasks.iter().all(AbortHandle::is_finished) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Spawner<'_> {
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.0.lock().push(self.runtime.spawn(task).abort_handle());
    }
}
