//! One timer for all the waits of a connection.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

use tokio::time::{Instant, Sleep};

/// Nearly every wait ends long before its limit. So the timer is left set, and is moved only when
/// it rings early or would ring late.
#[derive(Default)]
pub struct DeadlineTimer(Option<Pin<Box<Sleep>>>);

impl DeadlineTimer {
    /// None if `work` takes longer than `limit`.
    pub async fn within<T>(&mut self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        let (mut work, mut deadline) = (pin!(work), None);
        poll_fn(|context| {
            if let Poll::Ready(done) = work.as_mut().poll(context) {
                return Poll::Ready(Some(done));
            }
            let deadline = *deadline.get_or_insert_with(|| Instant::now() + limit);
            let timer = self.0.get_or_insert_with(|| Box::pin(tokio::time::sleep_until(deadline)));
            if timer.deadline() > deadline {
                timer.as_mut().reset(deadline);
            }
            while timer.as_mut().poll(context).is_ready() {
                if timer.deadline() >= deadline {
                    return Poll::Ready(None);
                }
                timer.as_mut().reset(deadline);
            }
            Poll::Pending
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn each_wait_has_its_own_limit_whatever_came_before() {
        let mut timer = DeadlineTimer::default();
        for (limit, takes) in [(5, 4), (60, 59), (2, 3), (10, 9), (1, 70), (60, 61), (3, 0)] {
            let (limit, takes) = (Duration::from_secs(limit), Duration::from_secs(takes));
            let began = Instant::now();
            let done = timer.within(limit, tokio::time::sleep(takes)).await;
            assert_eq!((done.is_some(), began.elapsed()), (takes < limit, takes.min(limit)));
        }
    }
}
