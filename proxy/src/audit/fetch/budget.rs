//! The rate limit on the audit's fetches from one origin. Each class has a share that the others cannot take,
//! and lends what it does not use.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use tokio::time::Instant;

/// Timers are coarse, so a high rate needs this much slack to be reached.
const CATCH_UP: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Watch,
    Verified,
    Recheck,
    Stranger,
}

impl Class {
    const ALL: [Self; 4] = [Self::Watch, Self::Verified, Self::Recheck, Self::Stranger];

    /// Tenths of the budget when all four want it.
    fn share(self) -> i32 {
        match self {
            Self::Watch => 4,
            Self::Verified => 3,
            Self::Recheck => 2,
            Self::Stranger => 1,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Watch => "watch",
            Self::Verified => "verified",
            Self::Recheck => "recheck",
            Self::Stranger => "stranger",
        }
    }
}

pub struct FetchRateLimiter {
    interval: Mutex<Duration>,
    new_rate: Notify,
    lines: Mutex<[Line; 4]>,
    arrival: Notify,
}

/// Its length is bounded by the fixed number of tasks that fetch.
#[derive(Default)]
struct Line {
    waiting: VecDeque<oneshot::Sender<()>>,
    credit: i32,
}

impl Line {
    fn join(&mut self, grant: oneshot::Sender<()>) {
        self.forget_leavers();
        self.waiting.push_back(grant);
    }

    /// A reload ends tasks that are waiting.
    fn forget_leavers(&mut self) {
        self.waiting.retain(|grant| !grant.is_closed());
    }
}

fn interval_of(per_second: f64) -> Duration {
    Duration::try_from_secs_f64(1.0 / per_second).unwrap_or(Duration::from_secs(3600))
}

impl FetchRateLimiter {
    pub fn new(per_second: f64) -> Self {
        let interval = Mutex::new(interval_of(per_second));
        Self { interval, new_rate: Notify::new(), lines: Mutex::default(), arrival: Notify::new() }
    }

    pub fn interval(&self) -> Duration {
        *self.interval.lock()
    }

    /// What has been spent stays spent.
    pub fn set_rate(&self, per_second: f64) {
        let interval = interval_of(per_second);
        if std::mem::replace(&mut *self.interval.lock(), interval) != interval {
            self.new_rate.notify_one();
        }
    }

    /// Waits for one fetch's turn.
    pub async fn turn(&self, class: Class) {
        let (grant, granted) = oneshot::channel();
        self.lines.lock()[class as usize].join(grant);
        self.arrival.notify_one();
        granted.await.ok();
    }

    pub async fn dispense(self: Arc<Self>) {
        // When the last fetch would have gone, had none gone early.
        let mut last: Option<Instant> = None;
        loop {
            let interval = self.interval();
            let due = last.map(|last| last + interval);
            // Two fetches may go back to back after a pause, which is one comparison.
            let earliest = due.and_then(|due| due.checked_sub(interval.max(CATCH_UP)));
            if let Some(earliest) = earliest.filter(|earliest| *earliest > Instant::now())
                && tokio::time::timeout_at(earliest, self.new_rate.notified()).await.is_ok()
            {
                last = last.min(Some(Instant::now() + self.interval().max(CATCH_UP)));
                continue;
            }
            match self.next_in_line() {
                Some(grant) => {
                    grant.send(()).ok();
                    last = due.max(Some(Instant::now()));
                }
                None => self.arrival.notified().await,
            }
        }
    }

    /// Smooth weighted round robin over the classes that are waiting.
    fn next_in_line(&self) -> Option<oneshot::Sender<()>> {
        let mut lines = self.lines.lock();
        lines.iter_mut().for_each(Line::forget_leavers);
        let mut shares = 0;
        for (line, class) in
            lines.iter_mut().zip(Class::ALL).filter(|(line, _)| !line.waiting.is_empty())
        {
            line.credit += class.share();
            shares += class.share();
        }
        let line = lines
            .iter_mut()
            .filter(|line| !line.waiting.is_empty())
            .max_by_key(|line| line.credit)?;
        line.credit -= shares;
        line.waiting.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    /// Turns got in 100 simulated seconds at two a second, by greedy tasks of each class.
    async fn turns(tasks: &[(Class, usize)]) -> Vec<usize> {
        let budget = Arc::new(FetchRateLimiter::new(2.0));
        tokio::spawn(budget.clone().dispense());
        let counts: Vec<_> = tasks.iter().map(|_| Arc::new(AtomicUsize::new(0))).collect();
        for (&(class, tasks), count) in tasks.iter().zip(&counts) {
            for _ in 0..tasks {
                let (budget, count) = (budget.clone(), count.clone());
                tokio::spawn(async move {
                    loop {
                        budget.turn(class).await;
                        count.fetch_add(1, Ordering::Relaxed);
                    }
                });
            }
        }
        tokio::time::sleep(Duration::from_secs(100)).await;
        counts.iter().map(|count| count.load(Ordering::Relaxed)).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn one_class_alone_gets_the_whole_budget_and_no_more() {
        assert!((200..=202).contains(&turns(&[(Class::Stranger, 50)]).await[0]));
    }

    #[tokio::test(start_paused = true)]
    async fn a_new_rate_is_felt_at_once_and_gives_no_extra_turn() {
        let budget = Arc::new(FetchRateLimiter::new(0.001));
        tokio::spawn(budget.clone().dispense());
        let gets_a_turn = async || {
            tokio::time::timeout(Duration::from_secs(1), budget.turn(Class::Watch)).await.is_ok()
        };
        assert!(gets_a_turn().await && gets_a_turn().await);
        for rate in [0.002, 0.001].repeat(20) {
            budget.set_rate(rate);
            assert!(!gets_a_turn().await);
        }
        budget.set_rate(2.0);
        assert!(gets_a_turn().await);
    }

    #[tokio::test(start_paused = true)]
    async fn a_crowd_of_strangers_leaves_the_others_their_shares() {
        let all =
            [(Class::Stranger, 50), (Class::Recheck, 1), (Class::Verified, 1), (Class::Watch, 1)];
        let got = turns(&all).await;
        assert!(got.iter().sum::<usize>() <= 202);
        assert!(
            got.iter().zip([20, 40, 60, 80]).all(|(got, share)| got.abs_diff(share) <= 3),
            "{got:?}"
        );
    }
}
