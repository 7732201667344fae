//! Who decides when a fetch may start.

use std::time::Duration;

use crawlsight_facts::{Answer, Gap, Persona};
use futures::future::BoxFuture;
use http::header::RETRY_AFTER;
use parking_lot::Mutex;
use tokio::time::Instant;

/// The longest `Retry-After` that a grade waits for.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub trait Pace: Send + Sync {
    /// Ends when the fetch may start, or with the reason why it may not.
    fn admit<'a>(&'a self, persona: &'a Persona) -> BoxFuture<'a, Result<(), Gap>>;

    /// Hears how an admitted fetch was answered.
    fn observe(&self, persona: &Persona, answer: &Answer);

    /// When even a fetch that is under way must end.
    fn deadline(&self) -> Option<Instant> {
        None
    }
}

/// Evenly spaced fetches, until a deadline.
pub struct Steady {
    interval: Duration,
    deadline: Instant,
    next: Mutex<Instant>,
}

impl Steady {
    /// With no rate, fetches start at once.
    pub fn new(per_second: Option<f64>, time_budget: Duration) -> Self {
        let interval = per_second.and_then(|rate| Duration::try_from_secs_f64(1.0 / rate).ok());
        let now = Instant::now();
        Self {
            interval: interval.unwrap_or_default(),
            deadline: now + time_budget,
            next: Mutex::new(now),
        }
    }
}

impl Pace for Steady {
    fn admit<'a>(&'a self, _: &'a Persona) -> BoxFuture<'a, Result<(), Gap>> {
        Box::pin(async move {
            let now = Instant::now();
            let turn = {
                let mut next = self.next.lock();
                let turn = now.max(*next);
                *next = turn + self.interval;
                turn
            };
            if turn > self.deadline {
                return Err(out_of_time());
            }
            if turn > now {
                tokio::time::sleep_until(turn).await;
            }
            Ok(())
        })
    }

    fn deadline(&self) -> Option<Instant> {
        Some(self.deadline)
    }

    fn observe(&self, persona: &Persona, answer: &Answer) {
        if crate::browsers::is_browser(persona)
            && matches!(answer.status(), Some(429 | 503))
            && let Some(pause) = retry_after(answer)
        {
            let mut next = self.next.lock();
            *next = (Instant::now() + pause.min(LONGEST_PAUSE)).max(*next);
        }
    }
}

pub(crate) fn out_of_time() -> Gap {
    Gap::NotFetched("the time budget ran out".into())
}

/// How long the site asks to be left alone.
pub fn retry_after(answer: &Answer) -> Option<Duration> {
    let value = answer.reply.as_ref().ok()?.header(RETRY_AFTER)?;
    let until_date =
        || httpdate::parse_http_date(value).ok()?.duration_since(std::time::SystemTime::now()).ok();
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}
