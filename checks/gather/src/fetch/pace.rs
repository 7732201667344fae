//! Who decides when a fetch may start.

use std::time::Duration;

use crawlsight_facts::{Answer, Gap, Persona};
use futures::future::BoxFuture;
use http::header::RETRY_AFTER;
use parking_lot::Mutex;
use tokio::time::Instant;

/// The longest `Retry-After` that a grade waits for.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE_FOR_A_PART: Duration = Duration::from_secs(3);
const USUAL_PAUSE: Duration = Duration::from_secs(1);
/// The time between fetches doubles within these at each complaint.
const LEAST_SLOWED: Duration = Duration::from_millis(20);
const MOST_SLOWED: Duration = Duration::from_millis(250);
/// Fewer 503s than this are about their own URLs.
const BUSY_REPLIES: u32 = 3;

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

/// Evenly spaced fetches, until a deadline. It slows down when the site says that they are too many.
pub struct FixedRate {
    deadline: Instant,
    state: Mutex<State>,
}

struct State {
    interval: Duration,
    next: Instant,
    /// As `interval` and `next`, for the fetches under an agent's name.
    agents_interval: Duration,
    agents_next: Instant,
    paused_until: Instant,
    busy_replies: u32,
    /// The site has asked for a longer pause than a grade can make.
    is_stopped: bool,
}

impl FixedRate {
    /// With no rate, fetches start at once.
    pub fn new(per_second: Option<f64>, time_budget: Duration) -> Self {
        let interval = per_second
            .and_then(|rate| Duration::try_from_secs_f64(1.0 / rate).ok())
            .unwrap_or_default();
        let now = Instant::now();
        let state = State {
            interval,
            next: now,
            agents_interval: interval,
            agents_next: now,
            paused_until: now,
            busy_replies: 0,
            is_stopped: false,
        };
        Self { deadline: now + time_budget, state: Mutex::new(state) }
    }
}

impl Pace for FixedRate {
    fn admit<'a>(&'a self, persona: &'a Persona) -> BoxFuture<'a, Result<(), Gap>> {
        Box::pin(async move {
            let is_agent = !crate::fetch::personas::is_browser(persona);
            loop {
                let now = Instant::now();
                let turn = {
                    let mut state = self.state.lock();
                    if state.is_stopped {
                        return Err(Gap::NotFetched("the site asked for a long pause".into()));
                    }
                    let own = if is_agent { state.agents_next } else { now };
                    let turn = state.next.max(state.paused_until).max(own);
                    if turn <= now {
                        state.next = now + state.interval;
                        if is_agent {
                            state.agents_next = now + state.agents_interval;
                        }
                    }
                    turn
                };
                if now > self.deadline {
                    return Err(out_of_time());
                }
                if turn <= now {
                    return Ok(());
                }
                tokio::time::sleep_until(turn).await;
            }
        })
    }

    fn deadline(&self) -> Option<Instant> {
        Some(self.deadline)
    }

    fn observe(&self, persona: &Persona, answer: &Answer) {
        let (is_browser, asked) =
            (crate::fetch::personas::is_browser(persona), retry_after(answer));
        let mut state = self.state.lock();
        state.busy_replies += u32::from(is_browser && answer.status() == Some(503));
        let is_overloaded =
            is_browser && answer.status() == Some(503) && state.busy_replies >= BUSY_REPLIES;
        if !answer.asks_to_wait() && !is_overloaded {
            return;
        }
        state.is_stopped |=
            is_browser && answer.status() == Some(429) && asked > Some(LONGEST_PAUSE);
        let now = Instant::now();
        // The fetches that were under way together count as one.
        if state.paused_until <= now {
            // A limit on agents' names is no reason to be slow with everything else.
            let slowed = if is_browser { &mut state.interval } else { &mut state.agents_interval };
            *slowed = (*slowed).max((*slowed * 2).clamp(LEAST_SLOWED, MOST_SLOWED));
        }
        let usual = if answer.asks_to_wait() { USUAL_PAUSE } else { state.interval };
        // What one name or one path is told need not hold up the whole grade.
        let longest = if is_browser && answer.status() == Some(429) {
            LONGEST_PAUSE
        } else {
            LONGEST_PAUSE_FOR_A_PART
        };
        state.paused_until = state.paused_until.max(now + asked.unwrap_or(usual).min(longest));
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
