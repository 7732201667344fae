//! Prices as numbers, however a country writes them.

use std::fmt;
use std::ops::Range;

use regex::Regex;

use crate::page::{SEAM, prices, words};
use crate::text::LazyRegex;

const MAX_PRICES: usize = 2000;
/// Their third decimal looks like a group of thousands.
const THREE_DECIMALS: [&str; 6] = ["BHD", "IQD", "JOD", "KWD", "OMR", "TND"];
/// Units that are also words, each with the languages in which it is taken for money. A TL is a
/// teaspoon in German, and a CAD file costs nothing.
#[rustfmt::skip]
const HOMONYMS: [(&str, &str); 17] = [
    ("TL", "tr"), ("TRY", "tr"), ("Ft", "hu"), ("lei", "ro"), ("RON", "ro"), ("RM", "ms"),
    ("Rp", "id"), ("Fr", ""), ("kr", "sv da no nb nn is fo"), ("CAD", ""), ("AUD", ""), ("SAR", "ar"),
    ("AED", "ar"), ("NIS", "he"), ("ILS", "he"), ("RUB", "ru"), ("元", "zh"),
];

static NUMBER: LazyRegex =
    LazyRegex::new(r"[0-9]{1,3}(?: [0-9]{3})+(?:[.,][0-9]+)?|[0-9]+(?:\x1f?[.,'’]\x1f?[0-9]+)*");
static MORE_GROUPS: LazyRegex =
    LazyRegex::new(r"^((?: [0-9]{3}){1,3}(?:[.,][0-9]{1,2})?)(?:[^0-9]|$)");
static CENTS_AFTER: LazyRegex = LazyRegex::new(r"^[ \x1f]{0,3}([0-9]{2})(?:[^0-9]|$)");
static WHOLE_BEFORE: LazyRegex = LazyRegex::new(r"([0-9][0-9., ]*)\x1f ?$");

/// An amount of money, exact to a thousandth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount(u64);

/// A price as a page displays it.
#[derive(Clone, Debug)]
pub struct Price {
    pub text: String,
    /// Its sign or code. Empty for a bare number in an element that is named as a price.
    pub currency: String,
    /// False for a bare number, and for one beside a unit that may mean something else there.
    pub is_money: bool,
    /// The plain reading first. Raised cents and spaced thousands allow others.
    readings: Vec<Amount>,
}

impl Amount {
    /// Reads a price in structured data, where a lone point is a decimal point.
    pub fn of_markup(text: &str) -> Option<Self> {
        match text.parse::<f64>() {
            Ok(number) => Self::of_number(number),
            Err(_) => Self::of_display(NUMBER.find(&words::squeeze(text))?.as_str()),
        }
    }

    /// Reads a price as people write it: `1.299,00 €`, `$1,299.00` and `1 299 Kč` are one amount.
    pub fn of_display(text: &str) -> Option<Self> {
        Self::of_number(prices::amount(text).parse().ok()?)
    }

    fn of_number(number: f64) -> Option<Self> {
        (0.0..1e13).contains(&number).then(|| Self((number * 1000.0).round() as u64))
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0 / 1000, self.0 % 1000) {
            (whole, 0) => write!(out, "{whole}"),
            (whole, part) if part % 10 == 0 => write!(out, "{whole}.{:02}", part / 10),
            (whole, part) => write!(out, "{whole}.{part:03}"),
        }
    }
}

impl Price {
    /// Whether this is how `amount` would be displayed, rounded to cents or not.
    pub fn shows(&self, amount: Amount, currency: Option<&str>) -> bool {
        let has_mils = amount.0 < 1000
            || !amount.0.is_multiple_of(10)
            || currency.is_some_and(|code| THREE_DECIMALS.contains(&code));
        self.readings.iter().any(|reading| {
            reading.0.abs_diff(amount.0) <= 5 || has_mils && reading.0 == amount.0 * 1000
        })
    }

    /// Whether its unit is money on a page in `language`, or it has cents as prices do.
    pub(super) fn reads_as_money(&self, language: Option<&str>) -> bool {
        let Some((_, homes)) = HOMONYMS.iter().find(|(unit, _)| *unit == self.currency) else {
            return true;
        };
        let number = self.text.trim_matches(|it: char| !it.is_ascii_digit());
        let has_cents = number.rsplit_once(['.', ',']).is_some_and(|(whole, cents)| {
            // A quarter of a teaspoon, and a Friday in December, have two decimals too.
            whole != "0"
                && cents.len() == 2
                && (self.currency != "Fr" || cents > "12" || cents == "00")
        });
        has_cents || self.text.contains(",-") || homes.split(' ').any(|it| Some(it) == language)
    }

    pub(super) fn amount(&self) -> Option<Amount> {
        self.readings.first().copied()
    }

    /// False only when the sign cannot stand for the ISO 4217 `code`.
    pub fn may_be_in(&self, code: &str) -> bool {
        let code = code.to_ascii_uppercase();
        match self.currency.as_str() {
            _ if code.len() != 3 || !code.is_ascii() => true,
            "€" | "EUR" => code == "EUR",
            "£" => code.ends_with('P'),
            "$" => !["EUR", "GBP", "JPY", "CHF", "CZK", "PLN", "INR"].contains(&code.as_str()),
            "Kč" => code == "CZK",
            "zł" => code == "PLN",
            known @ ("USD" | "GBP" | "CHF" | "CAD" | "AUD" | "JPY") => code == known,
            _ => true,
        }
    }
}

/// The amounts in `text` that stand beside a currency.
pub fn with_currency(text: &str) -> Vec<Price> {
    prices::find(text).into_iter().take(MAX_PRICES).filter_map(|span| read(text, span)).collect()
}

/// Every number in `text`, for elements that hold a price and draw its currency otherwise.
pub(super) fn bare(text: &str) -> impl Iterator<Item = Price> {
    NUMBER.find_iter(text).take(MAX_PRICES).filter_map(|found| read(text, found.range()))
}

fn read(text: &str, span: Range<usize>) -> Option<Price> {
    let written = text.get(span.clone())?;
    let before = &text[text.ceil_char_boundary(span.start.saturating_sub(16))..span.start];
    let after = &text[span.end..text.floor_char_boundary(span.end + 24)];
    let number = written.trim_matches(|c: char| !c.is_ascii_digit());
    let group = |regex: &Regex, text| Some(regex.captures(text)?.get(1)?.as_str());
    let others = [
        group(&MORE_GROUPS, after).map(|more| format!("{number}{more}")),
        group(&CENTS_AFTER, after).map(|cents| format!("{number}.{cents}")),
        group(&WHOLE_BEFORE, before).map(|whole| format!("{whole}.{number}")),
        // In "Golf 7 299 €" the first group may belong to the name.
        number.split_once(' ').map(|(_, rest)| rest.to_owned()),
    ];
    let mut readings = vec![Amount::of_display(number)?];
    readings.extend(others.iter().flatten().filter_map(|other| Amount::of_display(other)));
    let text = written.chars().filter(|&c| c != SEAM).take(40).collect();
    let currency = prices::currency(written);
    Some(Price { text, is_money: !currency.is_empty(), currency, readings })
}
