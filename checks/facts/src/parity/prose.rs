//! A page's text and prices as items.

use std::collections::HashMap;

use super::Field;
use super::items::{Items, Reading, Role};
use super::reflected::Reflections;
use super::tokens::{Kind, Token, mix, tokenize};
use crate::Page;
use crate::page::{Layer, is_script_notice};

pub const BODY: u64 = 100;
const FALLBACK: u64 = 101;

/// A sentence of the body, as far as prices need it.
struct Sentence<'a> {
    /// `None` when it has no words, and so cannot say what a price is for.
    identity: Option<u64>,
    prices: Vec<(u64, &'a str)>,
}

pub fn add(copy: &mut Items, page: &Page, reflections: &Reflections) {
    let mut sentences = Vec::new();
    let mut previous = 0;
    for block in &page.blocks {
        let (seed, role) = match block.zone.layer {
            Layer::Body => (BODY, Role::Counted),
            Layer::Noscript if is_script_notice(&block.text) => continue,
            Layer::Noscript | Layer::Alt => (FALLBACK, Role::Once),
            Layer::Inert => continue,
        };
        let tokens = tokenize(&block.text, reflections);
        let mut runs = tokens.chunk_by(|_, next| !next.starts_sentence).peekable();
        let mut start = 0;
        while let Some(run) = runs.next() {
            let end = runs.peek().map_or(block.text.len(), |next| {
                // An opening quote or bracket belongs to the next sentence.
                let (last, first) = (run[run.len() - 1].span.end, next[0].span.start);
                block.text[last..first].rfind(' ').map_or(first, |space| last + space + 1)
            });
            let identity = identity(run);
            let place = if identity.is_some() { 0 } else { previous };
            copy.push_passage(Field::Text, block.text[start..end].to_owned(), [previous; 2]);
            copy.push_tokens(run, Reading { seed, place, start, role });
            start = end;
            if seed == BODY {
                previous = identity.unwrap_or(previous);
                let prices = run.iter().filter(|token| token.kind == Kind::Price);
                let prices = prices.map(|price| (price.value, &block.text[price.span.clone()]));
                sentences.push(Sentence { identity, prices: prices.collect() });
            }
        }
    }
    add_prices(copy, &sentences);
}

fn identity(tokens: &[Token]) -> Option<u64> {
    let has = |kind| tokens.iter().any(|token| token.kind == kind);
    let part = |token: &Token| if token.kind == Kind::Figure { token.value } else { token.shape() };
    (has(Kind::Word) && !has(Kind::Reflection)).then(|| mix(tokens.iter().map(part)))
}

/// Each price counts alone, and again beside the nearest sentence on either side that occurs once
/// on the page. Swapped prices lose both neighbours, where a reordered product keeps one.
fn add_prices(copy: &mut Items, sentences: &[Sentence]) {
    if sentences.iter().all(|sentence| sentence.prices.is_empty()) {
        return;
    }
    let mut occurrences: HashMap<u64, usize> = HashMap::new();
    for identity in sentences.iter().filter_map(|sentence| sentence.identity) {
        *occurrences.entry(identity).or_default() += 1;
    }
    let before = places(sentences.iter(), &occurrences, 1);
    let after = places(sentences.iter().rev(), &occurrences, 2);
    let prices = sentences.iter().flat_map(|sentence| &sentence.prices);
    for ((&(value, written), before), after) in prices.zip(before).zip(after.into_iter().rev()) {
        copy.push_passage(Field::Price, written.to_owned(), [before, after]);
        copy.push_item(mix([Field::Price as u64, value]), 0, Role::Counted);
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
