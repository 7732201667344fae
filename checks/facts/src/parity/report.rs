//! From the items that differ back to passages, and from those to differences.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::difference::quote;
use super::items::{Passage, Role};
use super::stable_diff::{StableDiff, Surplus};
use super::{Difference, Field};
use crate::page::words::is_unspaced;

/// A field's passages are paired each with each, so their number is capped.
const MAX_PASSAGES_A_FIELD: usize = 48;
const MAX_COMPARED_WORDS: usize = 200;

/// A passage that holds surviving items.
struct Suspect<'a> {
    passage: &'a Passage,
    /// Where its first surviving item starts.
    offset: usize,
    /// Its surviving items, placements apart.
    surviving: usize,
    /// Those of them that the other side never had.
    exclusive: usize,
    moved: bool,
    /// Every item of it survives, as with the second copy of a sentence that was dropped once.
    whole: bool,
}

impl Suspect<'_> {
    fn is_telling(&self) -> bool {
        self.exclusive > 0 || self.whole
    }

    fn quote(&self) -> Option<String> {
        Some(quote(&self.passage.text, self.offset))
    }
}

pub fn describe(diff: &StableDiff) -> Vec<Difference> {
    let (agent, browser) = (suspects(&diff.agent), suspects(&diff.browser));
    let telling = differences(&agent, &browser, Suspect::is_telling);
    if telling.is_empty() {
        return differences(&agent, &browser, |suspect| suspect.surviving > 0);
    }
    telling
}

/// Strongest first.
fn suspects(surplus: &Surplus) -> Vec<Suspect<'_>> {
    let mut by_passage = BTreeMap::new();
    for (item, is_exclusive) in surplus.items() {
        let suspect = by_passage.entry(item.passage).or_insert(Suspect {
            passage: &surplus.first.passages[item.passage],
            offset: item.offset,
            surviving: 0,
            exclusive: 0,
            moved: false,
            whole: false,
        });
        suspect.offset = suspect.offset.min(item.offset);
        if let Role::Placement { .. } = item.role {
            suspect.moved = true;
        } else {
            suspect.surviving += 1;
            suspect.exclusive += usize::from(is_exclusive);
        }
    }
    if by_passage.is_empty() {
        return Vec::new();
    }
    let mut totals = vec![0; surplus.first.passages.len()];
    for item in &surplus.first.items {
        totals[item.passage] += usize::from(!matches!(item.role, Role::Placement { .. }));
    }
    let mut suspects: Vec<Suspect> = by_passage
        .into_iter()
        .map(|(index, suspect)| Suspect { whole: suspect.surviving == totals[index], ..suspect })
        .collect();
    suspects.sort_by_key(|one| Reverse((one.exclusive, one.moved, one.whole, one.surviving)));
    let mut taken: HashMap<Field, usize> = HashMap::new();
    suspects.retain(|suspect| {
        let taken = taken.entry(suspect.passage.field).or_default();
        *taken += 1;
        *taken <= MAX_PASSAGES_A_FIELD
    });
    suspects
}

/// Pairs the passages that stand for each other. One without a counterpart shows if it `leads`.
fn differences<'a>(
    agent: &[Suspect<'a>],
    browser: &[Suspect<'a>],
    leads: impl Fn(&Suspect<'a>) -> bool,
) -> Vec<Difference> {
    let mut differences = Vec::new();
    let mut unpaired: Vec<(&Suspect, HashSet<&str>)> =
        browser.iter().map(|suspect| (suspect, words(suspect.passage))).collect();
    let mut quoted = HashSet::new();
    for own in agent {
        let own_words = words(own.passage);
        let kinship = |(other, words): &(&Suspect<'a>, HashSet<&str>)| {
            let is_evidence = leads(own) || leads(other) || (own.moved && other.moved);
            kinship(own, other, likeness(&own_words, words)).filter(|_| is_evidence)
        };
        let scored = unpaired
            .iter()
            .enumerate()
            .filter_map(|(index, other)| Some((kinship(other)?, Reverse(index))));
        let other = scored.max().map(|(_, Reverse(index))| unpaired.remove(index).0);
        let is_new = quoted.insert(&own.passage.text);
        if other.is_some() || (leads(own) && is_new) {
            quoted.extend(other.map(|other| &other.passage.text));
            let browser = other.and_then(Suspect::quote);
            differences.push(Difference { field: own.passage.field, agent: own.quote(), browser });
        }
    }
    for (other, _) in unpaired {
        if leads(other) && quoted.insert(&other.passage.text) {
            let field = other.passage.field;
            differences.push(Difference { field, agent: None, browser: other.quote() });
        }
    }
    differences
}

/// How well one passage stands for the other, if it does at all. `likeness` is a percentage.
fn kinship(own: &Suspect, other: &Suspect, likeness: usize) -> Option<usize> {
    let (one, two) = (own.passage, other.passage);
    if one.field != two.field || one.text == two.text {
        return None;
    }
    let shared = one.places.iter().zip(two.places).filter(|(one, two)| *one == two).count();
    let both_new = own.is_telling() && other.is_telling();
    let is_kin = match one.field {
        Field::Text => likeness >= 50 || (shared > 0 && both_new),
        // Noise may stand on both sides of a price.
        Field::Price => shared > 0 || (own.exclusive > 0 && other.exclusive > 0),
        _ => shared > 0,
    };
    is_kin.then_some(shared * 25 + likeness)
}

fn words(passage: &Passage) -> HashSet<&str> {
    let runs = passage.text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty());
    runs.flat_map(|run| run.split_inclusive(is_unspaced)).take(MAX_COMPARED_WORDS).collect()
}

fn likeness(one: &HashSet<&str>, other: &HashSet<&str>) -> usize {
    one.intersection(other).count() * 100 / one.len().max(other.len()).max(1)
}
