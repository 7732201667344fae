//! Holds the audit's routine work to a small share of a core while the proxy has requests.

use std::pin::pin;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::model::observation::InFlight;

/// The work takes one part of the time in this many.
const SHARE: u32 = 20;
/// With this many requests under way, each piece of work delays several visitors.
const CROWD: usize = 16;
const SHARE_IN_A_CROWD: u32 = 100;
/// A refusal may wait behind a worker that rests.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub struct CpuThrottle {
    in_flight: InFlight,
    /// One for all workers, so that more of them take no larger a share.
    resumes: Mutex<Instant>,
}

impl CpuThrottle {
    pub fn new(in_flight: InFlight) -> Self {
        Self { in_flight, resumes: Mutex::new(Instant::now()) }
    }

    pub async fn pause_after(&self, effort: Duration) {
        let share = match self.in_flight.count() {
            0 => return,
            CROWD.. => SHARE_IN_A_CROWD,
            _ => SHARE,
        };
        let until = {
            let (mut resumes, now) = (self.resumes.lock(), Instant::now());
            *resumes = (resumes.max(now) + effort * (share - 1)).min(now + LONGEST_PAUSE);
            *resumes
        };
        tokio::time::sleep_until(until).await;
    }
}

/// The time that `work` keeps a thread, without its waits.
pub async fn effort_of(work: impl Future<Output = ()>) -> Duration {
    let (mut work, mut effort) = (pin!(work), Duration::ZERO);
    std::future::poll_fn(|context| {
        let began = std::time::Instant::now();
        let progress = work.as_mut().poll(context);
        effort += began.elapsed();
        progress.map(|()| effort)
    })
    .await
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When each of several workers that rest at once goes on, in milliseconds of a mock clock.
    async fn rests(in_flight: usize, efforts: &[u64]) -> Vec<u128> {
        let requests = InFlight::default();
        (0..in_flight).for_each(|_| requests.begin());
        let (cpu_throttle, began) = (CpuThrottle::new(requests), Instant::now());
        let pause = async |effort: &u64| {
            cpu_throttle.pause_after(Duration::from_millis(*effort)).await;
            began.elapsed().as_millis()
        };
        futures::future::join_all(efforts.iter().map(pause)).await
    }

    #[tokio::test(start_paused = true)]
    async fn workers_have_one_share_between_them_and_only_a_busy_proxy_holds_them_back() {
        assert_eq!(rests(1, &[2, 3, 500, 1]).await, [38, 95, 1000, 1000]);
        assert_eq!(rests(CROWD, &[2, 3, 500]).await, [198, 495, 1000]);
        assert_eq!(rests(0, &[2, 500]).await, [0, 0]);
    }
}
