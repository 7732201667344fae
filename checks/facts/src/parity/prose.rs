//! A page's text and prices as items.

use std::collections::{HashMap, HashSet};

use super::Field;
use super::items::{Items, Reading, Role};
use super::loss::Extent;
use super::reflected::Reflections;
use super::standing::{Layout, Standing, is_label};
use super::tokens::{Kind, Token, hash, is_stamp, mix, tokenize};
use super::unseen::{self, Excused, Weight};
use crate::Page;
use crate::page::{Layer, Place};

pub const BODY: u64 = 100;
/// Text that is commented out for people does not excuse the same text live for agents.
const COMMENT: u64 = 101;
const DATA: u64 = 102;
/// The distinct words that a summary is expected to draw on.
const MAX_OPENING_WORDS: usize = 200;

/// A sentence, as far as prices need it.
struct Sentence<'a> {
    /// `None` when it has no words, and so cannot say what a price is for.
    identity: Option<u64>,
    prices: Vec<(u64, &'a str)>,
    standing: Standing,
}

/// The text of one layer, in its order.
struct Flow<'a> {
    seed: u64,
    role: Role,
    /// The last sentence that had an identity.
    previous: u64,
    sentences: Vec<Sentence<'a>>,
}

/// `description` says that both copies have one.
pub fn add(
    copy: &mut Items,
    page: &Page,
    layout: &Layout,
    excused: Excused,
    description: bool,
    reflections: &Reflections,
) {
    let flow = |seed, role| Flow { seed, role, previous: 0, sentences: Vec::new() };
    let (mut body, mut noscript) = (flow(BODY, Role::Counted), flow(BODY, Role::Once));
    let (mut aside, mut comments) = (flow(BODY, Role::Aside), flow(COMMENT, Role::Aside));
    let title = tokenize(page.title.as_deref().unwrap_or_default(), reflections);
    let mut opening: HashSet<u64> = title.iter().map(|token| token.value).collect();
    for block in &page.blocks {
        let tokens = tokenize(&block.text, reflections);
        let flow = match block.zone.layer {
            Layer::Body => &mut body,
            Layer::Noscript => &mut noscript,
            Layer::Alt | Layer::Inert => &mut aside,
        };
        let standing = layout.of_block(block);
        if standing == Standing::Content && opening.len() < MAX_OPENING_WORDS {
            opening.extend(tokens.iter().map(|token| token.value));
        }
        let first = copy.passages.len();
        flow.add(copy, &block.text, &tokens, standing);
        let passages = first..copy.passages.len();
        for passage in &mut copy.passages[first..] {
            if layout.browser_notices.hold(&passage.text, block) {
                (passage.standing, passage.is_small) = (standing.max(Standing::Margin), true);
            }
        }
        if standing == Standing::Content && !passages.is_empty() {
            copy.main_text.push(Extent { passages, zone: block.zone });
        }
    }
    for (name, text) in &page.metas {
        let tokens = tokenize(text, reflections);
        let weight = match name == "description" && description {
            // It is compared as a fact.
            true => Weight::Nothing,
            false => excused.weigh_tag(name, text, &tokens, &opening),
        };
        aside.add_unseen(copy, text, &tokens, weight);
    }
    for note in &page.notes {
        let text = note.text.as_str();
        if note.place == Place::Attribute {
            aside.add(copy, text, &tokenize(text, reflections), Standing::Unseen);
            continue;
        }
        let weight = excused.weigh_comment(text);
        if weight != Weight::Nothing || unseen::is_remark(text) {
            comments.add_unseen(copy, text, &tokenize(text, reflections), weight);
        }
    }
    for line in page.script_data.lines() {
        copy.push_passage(Field::Text, line.to_owned(), [DATA; 2]);
        copy.weigh(Standing::Data, false);
        let words = line.split(' ').filter(|word| !word.is_ascii() || !is_stamp(word));
        copy.push_item(mix(words.map(hash).chain([DATA])), 0, Role::Aside);
    }
    for Flow { sentences, role, .. } in [body, noscript, aside] {
        // Furniture must not part a price from its neighbours.
        let (furniture, rest): (Vec<_>, Vec<_>) =
            sentences.into_iter().partition(|it| it.standing == Standing::Furniture);
        [rest, furniture].iter().for_each(|sentences| add_prices(copy, sentences, role));
    }
}

impl<'a> Flow<'a> {
    fn add_unseen(&mut self, copy: &mut Items, text: &'a str, tokens: &[Token], weight: Weight) {
        let first = copy.passages.len();
        let standing = if weight == Weight::Nothing { Standing::Tacit } else { Standing::Unseen };
        self.add(copy, text, tokens, standing);
        copy.passages[first..].iter_mut().for_each(|it| it.is_small |= weight == Weight::Slight);
    }

    fn add(&mut self, copy: &mut Items, text: &'a str, tokens: &[Token], standing: Standing) {
        let mut runs = tokens.chunk_by(|_, next| !next.starts_sentence).peekable();
        let mut start = 0;
        while let Some(run) = runs.next() {
            let end = runs.peek().map_or(text.len(), |next| {
                // An opening quote or bracket belongs to the next sentence.
                let (last, first) = (run[run.len() - 1].span.end, next[0].span.start);
                text[last..first].rfind(' ').map_or(first, |space| last + space + 1)
            });
            let identity = identity(run);
            let place = if identity.is_some() { 0 } else { self.previous };
            let sentence = &text[start..end];
            let states_a_figure =
                standing == Standing::Content && run.iter().any(|it| it.kind == Kind::Figure);
            copy.push_passage(Field::Text, sentence.to_owned(), [self.previous; 2]);
            copy.weigh(standing, is_label(sentence) && !states_a_figure);
            copy.push_tokens(run, Reading { seed: self.seed, place, start, role: self.role });
            start = end;
            // Furniture must not part a sentence from its neighbours.
            let neighbour = identity.filter(|_| standing != Standing::Furniture);
            self.previous = neighbour.unwrap_or(self.previous);
            let prices = run.iter().filter(|token| token.kind == Kind::Price);
            let prices = prices.map(|price| (price.value, &text[price.span.clone()]));
            self.sentences.push(Sentence { identity, prices: prices.collect(), standing });
        }
    }
}

fn identity(tokens: &[Token]) -> Option<u64> {
    let has = |kind| tokens.iter().any(|token| token.kind == kind);
    let part = |token: &Token| if token.kind == Kind::Figure { token.value } else { token.shape() };
    (has(Kind::Word) && !has(Kind::Reflection)).then(|| mix(tokens.iter().map(part)))
}

/// Each price counts alone, and again beside the nearest sentence on either side that occurs once
/// on the page. Swapped prices lose both neighbours, where a reordered product keeps one.
fn add_prices(copy: &mut Items, sentences: &[Sentence], role: Role) {
    if sentences.iter().all(|sentence| sentence.prices.is_empty()) {
        return;
    }
    let mut occurrences: HashMap<u64, usize> = HashMap::new();
    for identity in sentences.iter().filter_map(|sentence| sentence.identity) {
        *occurrences.entry(identity).or_default() += 1;
    }
    let before = places(sentences.iter(), &occurrences, 1);
    let after = places(sentences.iter().rev(), &occurrences, 2);
    let prices = sentences.iter().flat_map(|it| it.prices.iter().map(|price| (price, it.standing)));
    let places = before.into_iter().zip(after.into_iter().rev());
    for ((&(value, written), standing), (before, after)) in prices.zip(places) {
        copy.push_passage(Field::Price, written.to_owned(), [before, after]);
        copy.weigh(standing, false);
        copy.push_item(mix([Field::Price as u64, value]), 0, role);
        if role == Role::Aside {
            continue;
        }
        let [led, followed] = [before, after].map(|place| mix([place, value]));
        copy.push_item(led, 0, Role::Placement { unless: followed });
        copy.push_item(followed, 0, Role::Placement { unless: led });
    }
}

/// For each price in turn: the last unique sentence, and how many prices have come since.
fn places<'a>(
    sentences: impl Iterator<Item = &'a Sentence<'a>>,
    occurrences: &HashMap<u64, usize>,
    direction: u64,
) -> Vec<u64> {
    let mut places = Vec::new();
    let (mut label, mut ordinal) = (0, 0);
    for sentence in sentences {
        if let Some(unique) = sentence.identity.filter(|id| occurrences.get(id) == Some(&1)) {
            (label, ordinal) = (unique, 0);
        }
        for _ in &sentence.prices {
            places.push(mix([direction, label, ordinal]));
            ordinal += 1;
        }
    }
    places
}
