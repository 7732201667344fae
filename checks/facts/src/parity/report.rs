//! From the items that differ back to passages, and from those to differences.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::difference::{Weighed, quote};
use super::items::{Passage, Role};
use super::stable_diff::{StableDiff, Surplus};
use super::standing::{Standing, is_label};
use super::{Difference, Field, loss};
use crate::page::orders::{self, may_be_order};
use crate::page::words::is_unspaced;

/// A field's passages are paired each with each, so their number is capped.
const MAX_PASSAGES_A_FIELD: usize = 48;
const MAX_COMPARED_WORDS: usize = 200;
/// More labels than this are a list or a table, and so content.
const MAX_SLIGHT_LABELS: usize = 5;
const MAX_NEW_MARGIN_WORDS: usize = 2;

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
    /// It is in a short run of blocks that the other side lacks altogether.
    brief: bool,
}

impl Suspect<'_> {
    fn is_telling(&self) -> bool {
        self.exclusive > 0 || self.whole
    }

    fn quote(&self) -> Option<String> {
        Some(quote(&self.passage.text, self.offset))
    }
}

/// What the agent gets, and what a browser gets in its place.
type Pair<'a> = (Option<&'a Suspect<'a>>, Option<&'a Suspect<'a>>);

pub fn describe(diff: &StableDiff) -> Weighed {
    let (agent, browser) = (suspects(&diff.agent), suspects(&diff.browser));
    let mut found = pairs(&agent, &browser, Suspect::is_telling);
    if found.is_empty() {
        found = pairs(&agent, &browser, |suspect| suspect.surviving > 0);
    }
    let is_a_label = |pair: &Pair| {
        let passage = pair.0.xor(pair.1).map(|it| it.passage);
        passage.is_some_and(|it| it.is_small && it.standing == Standing::Content)
    };
    let has_many_labels = found.iter().filter(|it| is_a_label(it)).count() > MAX_SLIGHT_LABELS;
    let mut weighed = Weighed::default();
    for pair @ (agent, browser) in found {
        let Some(Suspect { passage, .. }) = agent.or(browser) else { continue };
        let is_slight = is_slight(pair) && !(has_many_labels && is_a_label(&pair));
        let list = if is_slight { &mut weighed.slight } else { &mut weighed.grave };
        let [agent, browser] = [agent, browser].map(|side| side.and_then(Suspect::quote));
        list.push(Difference { field: passage.field, agent, browser });
    }
    weighed
}

fn is_slight((agent, browser): Pair) -> bool {
    match (agent.map(|it| it.passage), browser.map(|it| it.passage)) {
        (Some(own), Some(other)) => {
            let (own_words, other_words) = (words(own), words(other));
            let new: Vec<_> = own_words.difference(&other_words).collect();
            own.field == Field::Text
                && own.standing.min(other.standing) > Standing::Content
                && new.len() <= MAX_NEW_MARGIN_WORDS
                && (own.is_small || !new.is_empty() || own_words.len() < other_words.len())
                && !new.iter().any(|word| word.contains(char::is_numeric))
        }
        (Some(own), None) => own.is_small && !may_be_order(&own.text),
        // A link that goes with its text is weighed by that.
        (None, Some(other)) => {
            // A label that is not small states a figure.
            let is_brief = browser.is_some_and(|it| it.brief) && !is_label(&other.text);
            other.is_small
                || is_brief
                || other.standing > Standing::Content
                || other.field == Field::Link
        }
        (None, None) => true,
    }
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
            brief: false,
        });
        suspect.offset = suspect.offset.min(item.offset);
        if let Role::Placement { .. } = item.role {
            suspect.moved = true;
        } else {
            suspect.surviving += 1;
            suspect.exclusive += usize::from(is_exclusive);
        }
    }
    by_passage.retain(|_, it| {
        // An application's state differs in many ways that nobody reads.
        it.passage.standing != Standing::Data
            || orders::first_in(&it.passage.text).inspect(|at| it.offset = *at).is_some()
    });
    if by_passage.is_empty() {
        return Vec::new();
    }
    let mut totals = vec![0; surplus.first.passages.len()];
    for item in &surplus.first.items {
        totals[item.passage] += usize::from(!matches!(item.role, Role::Placement { .. }));
    }
    by_passage.iter_mut().for_each(|(&index, it)| it.whole = it.surviving == totals[index]);
    let is_lost = |passage| by_passage.get(&passage).is_some_and(Suspect::is_telling);
    let brief = loss::brief(&surplus.first, is_lost);
    let mut suspects: Vec<Suspect> = by_passage
        .into_iter()
        .map(|(index, suspect)| Suspect { brief: brief.contains(&index), ..suspect })
        .collect();
    suspects.sort_by_key(|one| {
        let may_be_slight =
            one.passage.is_small || one.brief || one.passage.standing == Standing::Margin;
        Reverse((
            one.is_telling() && !may_be_slight,
            one.exclusive,
            one.moved,
            one.whole,
            one.surviving,
        ))
    });
    let mut taken: HashMap<Field, usize> = HashMap::new();
    suspects.retain(|suspect| {
        let taken = taken.entry(suspect.passage.field).or_default();
        *taken += 1;
        *taken <= MAX_PASSAGES_A_FIELD
    });
    suspects
}

/// Pairs the passages that stand for each other. One without a counterpart shows if it `leads`.
fn pairs<'a>(
    agent: &'a [Suspect<'a>],
    browser: &'a [Suspect<'a>],
    leads: impl Fn(&Suspect<'a>) -> bool,
) -> Vec<Pair<'a>> {
    let mut pairs = Vec::new();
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
            pairs.push((Some(own), other));
        }
    }
    for (other, _) in unpaired {
        if leads(other) && quoted.insert(&other.passage.text) {
            pairs.push((None, Some(other)));
        }
    }
    pairs
}

/// How well one passage stands for the other, if it does at all. `likeness` is a percentage.
fn kinship(own: &Suspect, other: &Suspect, likeness: usize) -> Option<usize> {
    let (one, two) = (own.passage, other.passage);
    if one.field != two.field || one.text == two.text {
        return None;
    }
    let shared = one.places.iter().zip(two.places).filter(|(one, two)| *one == two).count();
    // Unseen text has an order of its own, so its places say nothing.
    let both_new = own.is_telling() && other.is_telling() && one.standing < Standing::Unseen;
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
