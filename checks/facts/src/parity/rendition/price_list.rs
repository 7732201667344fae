//! Checking a rendition's prices against another copy's.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::stream::{Stream, fold};
use crate::Page;
use crate::page::words::squeeze;
use crate::page::{SEAM, prices};
use crate::parity::structured;
use crate::parity::tokens::hash;

const LABEL_LETTERS: usize = 16;
/// How converters read a tag, and the end of a block.
const READINGS: [(&str, &str); 4] = [("\u{1f}", " "), ("", ""), ("", "\n"), (" ", "\n")];

#[derive(Debug)]
pub struct Price {
    pub written: String,
    /// A hash of the letters that lead up to it.
    label: u64,
    amount: u64,
    /// Its currency, if that is written as one sign. "USD" may be anyone's "$".
    sign: Option<char>,
}

/// A copy's prices, in every way that a converter might read them.
#[derive(Default)]
pub struct PriceList {
    amounts: HashSet<u64>,
    labelled: HashSet<(u64, u64)>,
    signed: HashSet<(u64, u64, Option<char>)>,
    /// The first price after each label, as written.
    at_label: HashMap<u64, String>,
}

impl PriceList {
    pub fn of(page: &Page, stream: &Stream) -> Self {
        let mut list = Self::default();
        for price in READINGS.iter().flat_map(|(seam, join)| read(stream, seam, join)) {
            list.amounts.insert(price.amount);
            list.labelled.insert((price.label, price.amount));
            list.signed.insert((price.label, price.amount, price.sign));
            list.at_label.entry(price.label).or_insert(price.written);
        }
        let facts = structured::facts(page).into_iter().filter(structured::Fact::is_price);
        list.amounts.extend(facts.map(|fact| hash(&prices::amount(&fact.value))));
        list
    }

    /// Where the copy has prices after the same words it must be one of them, else any will do.
    pub fn agrees_with(&self, price: &Price) -> bool {
        let Price { label, amount, sign, .. } = *price;
        if !self.at_label.contains_key(&label) {
            self.amounts.contains(&amount)
        } else if sign.is_none() {
            self.labelled.contains(&(label, amount))
        } else {
            [sign, None].into_iter().any(|sign| self.signed.contains(&(label, amount, sign)))
        }
    }

    pub fn in_place_of(&self, price: &Price) -> Option<String> {
        self.at_label.get(&price.label).cloned()
    }
}

pub fn as_written(stream: &Stream) -> Vec<Price> {
    let mut prices = read(stream, "", "\n");
    // "$ 0024" is a sign and a code that a converter has put side by side.
    prices.retain(|price| {
        !price.written.trim_start_matches(|c: char| !c.is_ascii_digit()).starts_with("00")
    });
    prices
}

/// Reads each tag as `seam` and each end of a block as `join`.
fn read(stream: &Stream, seam: &str, join: &str) -> Vec<Price> {
    let blocks = stream.blocks.iter().map(|block| block.text.replace(SEAM, seam));
    let text = blocks.collect::<Vec<_>>().join(join);
    let mut letters = String::new();
    let mut from = 0;
    let price = |span: Range<usize>| {
        let between = text[from..span.start].chars();
        between.filter(|c| c.is_alphabetic()).for_each(|c| fold(c, &mut letters));
        from = span.end;
        let start = letters.char_indices().nth_back(LABEL_LETTERS - 1).map_or(0, |(at, _)| at);
        let written = &text[span];
        Price {
            written: squeeze(written),
            label: hash(&letters[start..]),
            amount: hash(&prices::amount(written)),
            sign: prices::currency(written)
                .parse()
                .ok()
                .filter(|sign: &char| !sign.is_alphabetic()),
        }
    };
    prices::find(&text).into_iter().map(price).collect()
}
