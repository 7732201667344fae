//! The one rate limit on the audit's fetches. Each class has a share that the others cannot take,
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

pub struct Budget {
    interval: Duration,
    lines: Mutex<[Line; 4]>,
    arrival: Notify,
}

/// Its length is bounded by the fixed number of tasks that fetch.
#[derive(Default)]
struct Line {
    waiting: VecDeque<oneshot::Sender<()>>,
    credit: i32,
}

impl Budget {
    pub fn new(per_second: f64) -> Self {
        let interval =
            Duration::try_from_secs_f64(1.0 / per_second).unwrap_or(Duration::from_secs(3600));
        Self { interval, lines: Mutex::default(), arrival: Notify::new() }
    }

    pub fn interval(&self) -> Duration {
        self.interval
    }

    /// Waits for one fetch's turn.
    pub async fn turn(&self, class: Class) {
        let (grant, granted) = oneshot::channel();
        self.lines.lock()[class as usize].waiting.push_back(grant);
        self.arrival.notify_one();
        granted.await.ok();
    }

    pub async fn dispense(self: Arc<Self>) {
        // Two fetches may go back to back after a pause, which is one comparison.
        let slack = self.interval.max(CATCH_UP);
        let mut due = Instant::now();
        loop {
            if let Some(earliest) =
                due.checked_sub(slack).filter(|earliest| *earliest > Instant::now())
            {
                tokio::time::sleep_until(earliest).await;
            }
            match self.next_in_line() {
                Some(grant) => {
                    grant.send(()).ok();
                    due = due.max(Instant::now()) + self.interval;
                }
                None => self.arrival.notified().await,
            }
        }
    }

    /// Smooth weighted round robin over the classes that are waiting.
    fn next_in_line(&self) -> Option<oneshot::Sender<()>> {
        let mut lines = self.lines.lock();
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
        let budget = Arc::new(Budget::new(2.0));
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
