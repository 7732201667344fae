//! How one agent's recent requests have gone in one scope, and how browsers fared meanwhile.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const MAX_SLOTS: usize = 48;
/// The slots in the time that a burst may take.
const SLOTS_PER_BURST: u32 = 6;
const OLDEST: Duration = Duration::from_hours(24);
const LEAST_LOST: u32 = 10;
const LEAST_BROWSERS: u32 = 5;
/// Served requests that show a recovery.
const LEAST_RECOVERED: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    RateLimit,
    Error,
    Refusal,
    Abandoned,
}

/// Only the slots that had a request are kept, so it suits a crawler of any pace.
pub struct Window {
    burst: Duration,
    slots: BTreeMap<u128, Slot>,
    recovery: Recovery,
}

#[derive(Default)]
pub struct Slot {
    pub counts: Counts,
    /// It holds an error from an edge's log, of which a fetch at the origin says nothing.
    pub has_edge_errors: bool,
    timings: u32,
    /// The first and the last.
    losses: Option<(SystemTime, SystemTime)>,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub served: u32,
    /// By [`Loss`].
    pub lost: [u32; 4],
    /// Of the above, those for listed pages.
    pub listed: Tally,
    /// The fault was seen to come and go.
    pub is_intermittent: bool,
    /// In the folders where the agent loses.
    pub browsers_near: Tally,
    pub browsers: Tally,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub served: u32,
    pub refused: u32,
}

/// A stretch of time in which the agent lost most of its requests.
pub struct Share {
    pub counts: Counts,
    pub lasted: Duration,
}

/// The requests since more than a quarter were last lost.
struct Recovery {
    since: SystemTime,
    served: u32,
    lost: u32,
}

impl Window {
    pub fn new(burst: Duration, now: SystemTime) -> Self {
        Self { burst, slots: BTreeMap::new(), recovery: Recovery::new(now) }
    }

    pub fn note(&mut self, loss: Option<Loss>, at: SystemTime) -> &mut Slot {
        let index = self.index(at);
        if self.slots.len() >= MAX_SLOTS && !self.slots.contains_key(&index) {
            self.slots.pop_first();
        }
        let slot = self.slots.entry(index).or_default();
        match loss {
            Some(loss) => {
                slot.counts.lost[loss as usize] += 1;
                let (first, last) = slot.losses.unwrap_or((at, at));
                slot.losses = Some((first.min(at), last.max(at)));
            }
            None => slot.counts.served += 1,
        }
        slot
    }

    /// The slot of the agent's last request up to `at`.
    pub fn slot_before(&mut self, at: SystemTime) -> Option<&mut Slot> {
        let index = self.index(at);
        self.slots.range_mut(..=index).next_back().map(|(_, slot)| slot)
    }

    /// Whether to time a browser. A slow origin is asked only so often.
    pub fn take_timing(&mut self, at: SystemTime, most: u32) -> bool {
        self.slot_before(at).is_some_and(|slot| {
            slot.timings += 1;
            slot.timings <= most
        })
    }

    pub fn lost(&self) -> u32 {
        self.slots.values().map(|slot| slot.counts.lost()).sum()
    }

    pub fn last_request(&self) -> Option<u128> {
        self.slots.keys().next_back().copied()
    }

    /// The shortest stretch up to the latest request that is no burst, no chance and no outage.
    pub fn share(&self) -> Option<Share> {
        let (_, end) = self.slots.values().rev().take(2).find_map(|slot| slot.losses)?;
        let (mut counts, mut losing, mut with_browser) = (Counts::default(), 0, 0);
        for (nth, slot) in self.slots.values().rev().enumerate() {
            counts.add(&slot.counts);
            let Some((start, _)) = slot.losses.filter(|_| slot.counts.lost() > slot.counts.served)
            else {
                continue;
            };
            let lasted = end.duration_since(start).unwrap_or_default();
            if lasted > OLDEST {
                break;
            }
            losing += 1;
            with_browser += u32::from(slot.counts.browsers_near.served > 0);
            // An outage lets no browser through twice between the agent's losses.
            let is_agents_alone = counts.is_mostly(Loss::RateLimit)
                || (with_browser > 2 && counts.browsers_near.served >= LEAST_BROWSERS);
            // Two bursts with a pause between them are not one long one.
            let is_lasting = lasted >= self.burst && losing > 2 && 2 * losing > nth + 1;
            let is_everyones = counts.browsers.are_losing() || counts.browsers_near.are_losing();
            // A limit on a search form or a crawl trap keeps no listed page from the agent.
            let is_beside_the_pages = counts.listed.served > 1 && !counts.listed.are_losing();
            if is_lasting
                && counts.is_mostly_lost()
                && is_agents_alone
                && !is_everyones
                && !is_beside_the_pages
            {
                return Some(Share { counts, lasted });
            }
        }
        None
    }

    pub fn note_for_recovery(&mut self, is_lost: bool, now: SystemTime) {
        let Recovery { served, lost, .. } = &mut self.recovery;
        let count = if is_lost { &mut *lost } else { &mut *served };
        *count = count.saturating_add(1);
        if *lost > *served / 3 {
            self.await_recovery(now);
        }
    }

    pub fn await_recovery(&mut self, now: SystemTime) {
        self.recovery = Recovery::new(now);
    }

    /// It must have held for a while, since a rate limit that has refilled lets a few through.
    pub fn has_recovered(&self, now: SystemTime) -> bool {
        let Recovery { since, served, .. } = self.recovery;
        served >= LEAST_RECOVERED && now.duration_since(since).is_ok_and(|it| it >= self.burst / 3)
    }

    fn index(&self, at: SystemTime) -> u128 {
        let width = (self.burst / SLOTS_PER_BURST).as_millis().max(1);
        at.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() / width
    }
}

impl Recovery {
    fn new(since: SystemTime) -> Self {
        Self { since, served: 0, lost: 0 }
    }
}

impl Counts {
    pub fn lost(&self) -> u32 {
        self.lost.iter().sum()
    }

    /// Whether this is at least half of what was lost.
    pub fn is_mostly(&self, loss: Loss) -> bool {
        2 * self.lost[loss as usize] >= self.lost()
    }

    /// More than half, by two standard deviations: 15 of 20, or 60 of 100.
    fn is_mostly_lost(&self) -> bool {
        let (lost, served) = (u64::from(self.lost()), u64::from(self.served));
        self.lost() >= LEAST_LOST && lost.saturating_sub(served).pow(2) >= 4 * (lost + served)
    }

    fn add(&mut self, other: &Self) {
        self.served += other.served;
        self.lost.iter_mut().zip(other.lost).for_each(|(sum, more)| *sum += more);
        self.is_intermittent |= other.is_intermittent;
        self.listed.add(other.listed);
        self.browsers_near.add(other.browsers_near);
        self.browsers.add(other.browsers);
    }
}

impl Tally {
    pub fn note(&mut self, is_served: bool) {
        self.add(Self { served: is_served.into(), refused: (!is_served).into() });
    }

    fn add(&mut self, other: Self) {
        self.served = self.served.saturating_add(other.served);
        self.refused = self.refused.saturating_add(other.refused);
    }

    /// One refusal does not decide: scanners pose as browsers, and are turned away.
    fn are_losing(self) -> bool {
        self.refused > 1 && self.refused > self.served / 3
    }
}
