//! How often a site's grade may be asked for.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const HOUR: Duration = Duration::from_hours(1);

/// Apart, so that clicks cannot use up what a pipeline needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Regrade,
    Deploy,
}

/// When each was asked for within the last hour, by the name of a site in the settings.
#[derive(Default)]
pub struct RateLimiter(Mutex<HashMap<(String, Purpose), VecDeque<Instant>>>);

impl RateLimiter {
    /// Or gives how long to wait.
    pub fn spend(
        &self,
        site: &str,
        purpose: Purpose,
        per_hour: usize,
        now: Instant,
    ) -> Result<(), Duration> {
        let mut all = self.0.lock();
        all.retain(|_, times| {
            times.retain(|time| now.duration_since(*time) < HOUR);
            !times.is_empty()
        });
        let times = all.entry((site.to_owned(), purpose)).or_default();
        match times.len().checked_sub(per_hour).and_then(|nth| times.get(nth)) {
            Some(oldest) => Err(HOUR.saturating_sub(now.duration_since(*oldest))),
            None => {
                times.push_back(now);
                Ok(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_comes_back_an_hour_after_it_was_taken() {
        let (rate_limiter, start) = (RateLimiter::default(), Instant::now());
        let at = |minutes| {
            rate_limiter.spend("shop", Purpose::Regrade, 2, start + Duration::from_mins(minutes))
        };
        assert_eq!([at(0), at(10), at(45)], [Ok(()), Ok(()), Err(Duration::from_mins(15))]);
        assert_eq!([at(60), at(61)], [Ok(()), Err(Duration::from_mins(9))]);
    }
}
