//! Holds the audit's fetches back when the site says that they are too many.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crawlsight_config::{Registry, Settings};

use crawlsight_facts::{Answer, Gap, Persona};
use crawlsight_gather::fetch::personas::is_browser;
use crawlsight_gather::{Pace, retry_after};
use futures::future::BoxFuture;
use parking_lot::Mutex;
use prometheus::IntCounter;
use tokio::time::Instant;

use super::budget::{Class, FetchRateLimiter};

const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// The watch must still be able to tell what the trouble is.
const LONGEST_BACKOFF_FOR_WATCH: Duration = Duration::from_secs(1);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
/// How many watch rounds an agent's name rests after its first 429. It doubles with each more.
const ROUNDS_OF_COOL_DOWN: u32 = 5;
/// Replays of an agent's traffic carry its address once in this many of the budget's turns.
const TURNS_PER_ADDRESS_REPLAY: u32 = 20;

/// What one host has told us.
pub struct Backoff {
    registry: Arc<Registry>,
    first_cool_down: Duration,
    interval: Duration,
    state: Mutex<State>,
}

#[derive(Clone)]
struct State {
    backoff: Duration,
    last_fetch: Instant,
    retry_at: Instant,
    /// By token, so bounded by the registry.
    cooling_down: HashMap<String, CoolDown>,
    /// By token: when the replays under its addresses so far will have been paid for.
    address_debts: HashMap<String, Instant>,
}

#[derive(Clone)]
struct CoolDown {
    until: Instant,
    consecutive_429s: u32,
}

/// One class's way to one host.
pub struct ClassPacer {
    pub class: Class,
    pub budget: Arc<FetchRateLimiter>,
    pub backoff: Arc<Backoff>,
    pub fetches: IntCounter,
}

impl Backoff {
    pub fn new(settings: &Settings, budget: &FetchRateLimiter) -> Arc<Self> {
        let now = Instant::now();
        let state = State {
            backoff: Duration::ZERO,
            last_fetch: now,
            retry_at: now,
            cooling_down: HashMap::new(),
            address_debts: HashMap::new(),
        };
        Arc::new(Self {
            registry: settings.registry.clone(),
            first_cool_down: settings.audit.watch_every.min(Duration::from_secs(60))
                * ROUNDS_OF_COOL_DOWN,
            interval: budget.interval(),
            state: Mutex::new(state),
        })
    }

    pub fn carry_over(&self, before: &Self) {
        *self.state.lock() = before.state.lock().clone();
    }

    pub fn backoff(&self) -> Duration {
        self.state.lock().backoff
    }

    pub fn is_cooling_down(&self, token: &str) -> bool {
        self.state
            .lock()
            .cooling_down
            .get(token)
            .is_some_and(|cool_down| cool_down.until > Instant::now())
    }

    pub fn spares_address(&self, token: &str) -> bool {
        self.state.lock().address_debts.get(token).is_some_and(|paid| *paid > Instant::now())
    }

    pub fn spend_address(&self, token: &str, replays: u32) {
        let cost =
            self.interval.saturating_mul(TURNS_PER_ADDRESS_REPLAY * replays).min(LONGEST_PAUSE);
        self.state.lock().address_debts.insert(token.to_owned(), Instant::now() + cost);
    }

    /// How many of our fetches under this name in a row got a 429.
    pub fn consecutive_429s(&self, token: &str) -> u32 {
        self.state.lock().cooling_down.get(token).map_or(0, |cool_down| cool_down.consecutive_429s)
    }

    /// Stops fetching under an agent's name for a while.
    pub fn cool_down(&self, token: &str, answer: &Answer, is_our_doing: bool) {
        let now = Instant::now();
        let mut state = self.state.lock();
        let cool_down = state
            .cooling_down
            .entry(token.to_owned())
            .or_insert(CoolDown { until: now, consecutive_429s: 0 });
        let pause = (self.first_cool_down * 2u32.pow(cool_down.consecutive_429s.min(16)))
            .max(retry_after(answer).unwrap_or_default());
        cool_down.consecutive_429s += u32::from(is_our_doing && cool_down.until <= now);
        cool_down.until = cool_down.until.max(now + pause.min(LONGEST_PAUSE));
    }

    fn borrowed_token(&self, persona: &Persona) -> Option<String> {
        self.registry
            .by_user_agent(persona.user_agent.as_bytes())
            .map(|claim| claim.agent.token.clone())
    }

    /// How much longer a fetch must wait. None once it may go.
    fn wait(&self, class: Class) -> Option<Duration> {
        let now = Instant::now();
        let mut state = self.state.lock();
        let longest = if class == Class::Watch { LONGEST_BACKOFF_FOR_WATCH } else { Duration::MAX };
        let allowed = state.retry_at.max(state.last_fetch + state.backoff.min(longest));
        if allowed > now {
            // In steps, so that a recovery is felt at once.
            return Some((allowed - now).min(LONGEST_BACKOFF_FOR_WATCH / 4));
        }
        state.last_fetch = now;
        None
    }

    fn saw_browser(&self, answer: &Answer) {
        let in_trouble = matches!(answer.status(), Some(429 | 500..600))
            || matches!(answer.reply, Err(Gap::Dropped(_)));
        let mut state = self.state.lock();
        if in_trouble {
            state.backoff =
                (state.backoff.max(self.interval) * 2).min(LONGEST_BACKOFF.max(self.interval));
        } else if answer.reply.is_ok() {
            state.backoff =
                Some(state.backoff / 4).filter(|less| *less > self.interval).unwrap_or_default();
        }
        if let Some(pause) = retry_after(answer).filter(|_| answer.status() == Some(429)) {
            state.retry_at = Instant::now() + pause.min(LONGEST_RETRY_AFTER);
        }
    }
}

impl Pace for ClassPacer {
    fn admit<'a>(&'a self, persona: &'a Persona) -> BoxFuture<'a, Result<(), Gap>> {
        Box::pin(async move {
            let token = self.backoff.borrowed_token(persona);
            let may_go = || match token.as_ref().filter(|token| self.backoff.is_cooling_down(token))
            {
                Some(token) => Err(Gap::NotFetched(format!("the site is rate-limiting {token}"))),
                None => Ok(()),
            };
            may_go()?;
            while let Some(pause) = self.backoff.wait(self.class) {
                tokio::time::sleep(pause).await;
            }
            self.budget.turn(self.class).await;
            may_go().inspect(|()| self.fetches.inc())
        })
    }

    fn observe(&self, persona: &Persona, answer: &Answer) {
        if is_browser(persona) {
            return self.backoff.saw_browser(answer);
        }
        let Some(token) = self.backoff.borrowed_token(persona) else { return };
        if answer.asks_to_wait() {
            self.backoff.cool_down(&token, answer, true);
        } else if let Some(cool_down) = self.backoff.state.lock().cooling_down.get_mut(&token) {
            cool_down.consecutive_429s = 0;
        }
    }
}

/// For a trial that must end with what is already at hand.
pub struct NoFetching;

impl Pace for NoFetching {
    fn admit<'a>(&'a self, _: &'a Persona) -> BoxFuture<'a, Result<(), Gap>> {
        Box::pin(async { Err(Gap::NotFetched("the fetch budget has no room for it".into())) })
    }

    fn observe(&self, _: &Persona, _: &Answer) {}
}
