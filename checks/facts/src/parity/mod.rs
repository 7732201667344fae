//! Whether an agent's copy of a page differs from a browser's. `docs/reference/replies.md` gives the method.
//!
//! The caller fetches: it starts a [`Comparison`] with one copy a side, and adds a copy of
//! [`Comparison::next_side`] until there is none.

mod browser_notice;
mod difference;
mod items;
mod kind;
mod links;
mod loss;
mod noise;
mod prose;
mod reflected;
mod rendition;
mod report;
mod scope;
mod stable_diff;
mod standing;
mod structured;
mod tokens;
pub mod trial;
mod unseen;

pub use difference::{Difference, Field};
pub use kind::differ_in_kind;
pub use noise::Noise;

use std::collections::HashSet;

use crate::{Gap, Persona, Reply};
use items::Items;
use reflected::Reflections;
use rendition::MarkdownDiff;
use scope::Scope;
use stable_diff::StableDiff;

/// An even split test looks stable over eight copies a side once in 32,768 times.
const COPIES_A_SIDE: usize = 8;
/// Where browsers get several variants, the agent's copy may be one more. With four even ones, it
/// then hides from them about once in 30,000 times.
const BROWSERS_A_VARIANT: usize = 12;
const MAX_BROWSERS: usize = 48;
/// For a slight difference, on a site that is known to have another.
const FEW_COPIES_A_SIDE: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Agent,
    Browser,
}

impl Side {
    fn other(self) -> Self {
        if self == Self::Agent { Self::Browser } else { Self::Agent }
    }
}

/// What is in every copy of one side so far, and in no copy of the other.
#[derive(Debug)]
pub struct Comparison {
    noise: Noise,
    /// `None` when the first two copies were the same.
    trial: Option<Trial>,
    differences: Vec<Difference>,
    slight: Vec<Difference>,
    agent_copies: usize,
    browser_copies: usize,
}

#[derive(Debug)]
struct Trial {
    scope: Scope,
    reflections: Reflections,
    diff: StableDiff,
    /// Set when one side is Markdown or plain text and the other is not.
    rendition: Option<MarkdownDiff>,
    /// Those that browsers got.
    variants: HashSet<u64>,
}

impl Comparison {
    /// Both replies are successes or redirects.
    pub fn new(agent: &Reply, browser: &Reply, noise: &Noise) -> Result<Self, Gap> {
        Self::for_persona(agent, browser, noise, &Persona::default())
    }

    /// The page may repeat the persona's User-Agent and address, and give the form that it asks for.
    pub fn for_persona(
        agent: &Reply,
        browser: &Reply,
        noise: &Noise,
        persona: &Persona,
    ) -> Result<Self, Gap> {
        let address = persona.address.map(|it| it.to_string()).unwrap_or_default();
        let scope = Scope::of(agent, browser)?.map(|scope| match scope {
            Scope::Rendition if persona.names_markdown() => Scope::AskedRendition,
            _ => scope,
        });
        let reflections = || Reflections::new(&[&persona.user_agent, &address]);
        let trial = scope.map(|it| Trial::new(it, reflections(), agent, browser)).transpose()?;
        let (noise, differences, slight) = (noise.clone(), Vec::new(), Vec::new());
        let mut comparison =
            Self { noise, trial, differences, slight, agent_copies: 1, browser_copies: 1 };
        comparison.settle();
        Ok(comparison)
    }

    /// Adds a further copy. One that gives a gap leaves the comparison as it was.
    pub fn add(&mut self, side: Side, reply: &Reply) -> Result<(), Gap> {
        let Some(trial) = &mut self.trial else { return Ok(()) };
        let copy = Items::of(reply, trial.scope, &trial.reflections)?;
        if let Some(rendition) = &mut trial.rendition {
            rendition.add(side, scope::page_of(reply)?, &trial.reflections);
        }
        trial.diff.add(side, &copy, &mut self.noise);
        match side {
            Side::Agent => self.agent_copies += 1,
            Side::Browser => {
                self.browser_copies += 1;
                trial.note_variant(copy.variant(), reply);
                if trial.variants.len() > 1 {
                    self.noise.variants = self.noise.variants.max(trial.variants.len());
                }
            }
        }
        self.settle();
        Ok(())
    }

    /// Whether nothing is left that would be cloaking.
    pub fn is_clear(&self) -> bool {
        self.differences.is_empty()
    }

    /// Which side to fetch next. `None` once nothing is left to prove, or there are enough copies.
    pub fn next_side(&self) -> Option<Side> {
        let (agents, browsers) = (self.agent_copies, self.browser_copies);
        if self.is_clear() && self.is_slight_settled() {
            return None;
        }
        if self.copies_a_side() >= COPIES_A_SIDE {
            let wanted = (self.noise.variants * BROWSERS_A_VARIANT).min(MAX_BROWSERS);
            return (browsers < wanted).then_some(Side::Browser);
        }
        let agent_is_next = if agents != browsers {
            agents < browsers
        } else if agents == 1 {
            // A one-off in the agent's copy goes only with another agent's copy.
            self.differences
                .iter()
                .chain(&self.slight)
                .all(|difference| difference.browser.is_none())
        } else {
            // The Thue–Morse order has no period for an origin's own cycle to fall in step with.
            agents.count_ones().is_multiple_of(2)
        };
        Some(if agent_is_next { Side::Agent } else { Side::Browser })
    }

    /// The differences that have held so far, most telling first. Empty when clear.
    pub fn differences(&self) -> Vec<Difference> {
        self.differences.clone()
    }

    /// The small differences that have held so far, and are no cloaking.
    pub fn slight_differences(&self) -> Vec<Difference> {
        self.slight.clone()
    }

    /// Whether `reply` takes the agent's side in most of the differences.
    pub fn shows_agent_side(&self, reply: &Reply) -> Result<bool, Gap> {
        let Some(trial) =
            self.trial.as_ref().filter(|_| !self.is_clear() || !self.slight.is_empty())
        else {
            return Ok(false);
        };
        let mut votes = trial.diff.votes(&Items::of(reply, trial.scope, &trial.reflections)?);
        if let Some(rendition) = &trial.rendition {
            votes.extend(rendition.votes(scope::page_of(reply)?, &trial.reflections));
        }
        Ok(votes.iter().filter(|&&side| side == Side::Agent).count() * 2 > votes.len())
    }

    /// The earlier memory, and what varied among this comparison's browser copies.
    pub fn noise(&self) -> Noise {
        self.noise.clone()
    }

    fn copies_a_side(&self) -> usize {
        self.agent_copies.min(self.browser_copies)
    }

    fn is_slight_settled(&self) -> bool {
        self.slight.iter().all(|it| self.noise.is_proved(it))
            || self.noise.expects_slight && self.copies_a_side() >= FEW_COPIES_A_SIDE
    }

    fn settle(&mut self) {
        let Some(trial) = &mut self.trial else { return };
        trial.diff.forget(&self.noise);
        let mut found = report::describe(&trial.diff);
        if let Some(of_text) = trial.rendition.as_ref().map(MarkdownDiff::differences) {
            found.grave.extend(of_text.grave);
            found.slight.extend(of_text.slight);
        }
        self.differences = difference::most_telling(found.grave);
        let has_enough = self.is_clear() && self.copies_a_side() >= COPIES_A_SIDE;
        // What every browser got is no variant's doing. One sure difference settles the result.
        let is_sure =
            |it: &Difference| self.noise.is_proved(it) || has_enough && it.agent.is_none();
        let has_sure = found.slight.iter().any(is_sure);
        if has_sure && (!has_enough || self.noise.variants > 1) {
            found.slight.retain(is_sure);
        }
        self.slight = difference::most_telling(found.slight);
        if has_enough && (has_sure || self.next_side().is_none()) {
            self.slight.iter().for_each(|it| self.noise.prove(it));
        }
    }
}

impl Trial {
    fn new(
        scope: Scope,
        reflections: Reflections,
        agent: &Reply,
        browser: &Reply,
    ) -> Result<Self, Gap> {
        let diff = StableDiff::new(
            Items::of(agent, scope, &reflections)?,
            Items::of(browser, scope, &reflections)?,
        );
        let rendition = match scope {
            Scope::Rendition | Scope::AskedRendition => {
                MarkdownDiff::new(agent.page()?, browser.page()?, &browser.url, &reflections)
            }
            _ => None,
        };
        let variant = diff.browser.first.variant();
        let mut trial = Self { scope, reflections, diff, rendition, variants: HashSet::new() };
        trial.note_variant(variant, browser);
        Ok(trial)
    }

    fn note_variant(&mut self, of_items: u64, browser: &Reply) {
        let page = self.rendition.as_ref().and_then(|_| browser.page().ok());
        if self.variants.len() * BROWSERS_A_VARIANT < MAX_BROWSERS {
            self.variants.insert(of_items ^ page.map_or(0, rendition::variant_of));
        }
    }
}
