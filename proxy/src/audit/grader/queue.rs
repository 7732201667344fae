//! Lets one grade run at a time, of all sites. So an origin that many sites share gets one grade's
//! fetches, their first grades are spread out, and the machine holds one grade's memory.

use tokio::sync::{Mutex, MutexGuard, watch};

use crate::model::history::Trigger;

/// It holds one waiter for each site at most.
#[derive(Default)]
pub struct GradeQueue {
    running: Mutex<()>,
    /// Scheduled grades wait here first, so that a grade that was asked for goes ahead of them.
    scheduled: Mutex<()>,
    waiting_deploys: watch::Sender<usize>,
}

pub struct Turn<'a> {
    queue: &'a GradeQueue,
    _running: MutexGuard<'a, ()>,
    scheduled: Option<MutexGuard<'a, ()>>,
}

/// Counts for as long as it lives.
struct WaitingDeploy<'a>(&'a watch::Sender<usize>);

impl GradeQueue {
    pub async fn turn(&self, trigger: Trigger) -> Turn<'_> {
        let _waiting = (trigger == Trigger::Deploy).then(|| WaitingDeploy::new(self));
        let scheduled = match trigger {
            Trigger::Schedule => Some(self.scheduled.lock().await),
            _ => None,
        };
        loop {
            let running = self.running.lock().await;
            if scheduled.is_none() || *self.waiting_deploys.borrow() == 0 {
                return Turn { queue: self, _running: running, scheduled };
            }
            drop(running);
            self.waiting_deploys.subscribe().wait_for(|count| *count == 0).await.ok();
        }
    }
}

impl Turn<'_> {
    /// Ends when a scheduled grade is to make way for a deploy's.
    pub async fn is_needed(&self) {
        let gives_way = |waiting: &usize| self.scheduled.is_some() && *waiting > 0;
        self.queue.waiting_deploys.subscribe().wait_for(gives_way).await.ok();
    }
}

impl<'a> WaitingDeploy<'a> {
    fn new(queue: &'a GradeQueue) -> Self {
        queue.waiting_deploys.send_modify(|count| *count += 1);
        Self(&queue.waiting_deploys)
    }
}

impl Drop for WaitingDeploy<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, poll};

    use super::*;

    #[tokio::test]
    async fn a_request_goes_before_scheduled_grades_and_interrupts_none() {
        let queue = GradeQueue::default();
        let running = queue.turn(Trigger::Schedule).await;
        let [mut scheduled, mut asked] =
            [Trigger::Schedule, Trigger::Request].map(|trigger| queue.turn(trigger).boxed());
        assert!(poll!(&mut scheduled).is_pending() && poll!(&mut asked).is_pending());
        assert!(running.is_needed().now_or_never().is_none());
        drop(running);
        assert!(poll!(&mut scheduled).is_pending() && poll!(&mut asked).is_ready());
    }

    #[tokio::test]
    async fn only_a_scheduled_grade_makes_way_for_a_deploy() {
        for (trigger, gives_way) in [(Trigger::Schedule, true), (Trigger::Deploy, false)] {
            let queue = GradeQueue::default();
            let running = queue.turn(trigger).await;
            let mut deploy = queue.turn(Trigger::Deploy).boxed();
            assert!(poll!(&mut deploy).is_pending());
            assert_eq!(running.is_needed().now_or_never().is_some(), gives_way);
            drop(deploy);
            assert!(running.is_needed().now_or_never().is_none());
        }
    }
}
