//! Telephone numbers, compared by their national digits.

use percent_encoding::percent_decode_str;

use crate::page::SEAM;
use crate::page::tree::Tree;
use crate::text::{LazyRegex, excerpt};

const MAX_PHONES: usize = 200;
const MIN_DIGITS: usize = 6;
/// The country codes of two digits. `1` and `7` have one, and all others three.
const TWO_DIGIT_CODES: &str = "20 27 30 31 32 33 34 36 39 40 41 43 44 45 46 47 48 49 51 52 53 54 \
    55 56 57 58 60 61 62 63 64 65 66 81 82 84 86 90 91 92 93 94 95 98";

static NUMBER: LazyRegex = LazyRegex::new(r"\(?\+?\(?[0-9](?:[ ()./‐‑–-]{0,3}[0-9]){5,16}");
static LABEL: LazyRegex = LazyRegex::new(
    r"(?i)(?:(?:^|[^a-z])(?:t[eé]l|call|hotline)|phone|telefon[oe]?|teléfono|電話|电话|тел|☎|📞)(?: us)?(?: on| at)?[ .:：\n]*$",
);

#[derive(Clone, Debug)]
pub struct Phone {
    pub written: String,
    /// Without country code, trunk prefix or extension.
    national: String,
}

/// A number that a page shows, and how sure it is that it is one to call.
#[derive(Clone, Debug)]
pub struct Mention {
    pub phone: Phone,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// Digits that could as well be an order number or a date.
    Digits,
    /// After a word such as "Phone", or with a country code.
    Labelled,
    /// A `tel:` link.
    Link,
}

impl Phone {
    pub fn parse(text: &str) -> Option<Self> {
        let text = percent_decode_str(text).decode_utf8_lossy().replace('\u{a0}', " ");
        let written = NUMBER.find(&text)?.as_str();
        let digits: String = written.chars().filter(char::is_ascii_digit).collect();
        let international = digits.strip_prefix("00").or(written.contains('+').then_some(&digits));
        let national = international.map_or(Some(digits.as_str()), without_country)?;
        let national = national.trim_start_matches('0').to_owned();
        (national.len() >= MIN_DIGITS).then(|| Self { written: excerpt(written, 40), national })
    }

    /// One may keep a prefix that its spelling did not set apart, such as the 1 of 1-800.
    pub fn is_same(&self, other: &Self) -> bool {
        let (one, other) = (self.national.as_str(), other.national.as_str());
        one.len().abs_diff(other.len()) <= 3 && (one.ends_with(other) || other.ends_with(one))
    }
}

fn without_country(digits: &str) -> Option<&str> {
    let length = match digits.get(..2)? {
        start if start.starts_with(['1', '7']) => 1,
        start if TWO_DIGIT_CODES.split(' ').any(|code| code == start) => 2,
        _ => 3,
    };
    digits.get(length..)
}

pub(super) fn read(tree: &Tree) -> Vec<Mention> {
    let targets = tree.named("a").filter_map(|link| link.get("href")?.split_at_checked(4));
    let linked = targets.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("tel:")).filter_map(
        |(_, number)| Some(Mention { phone: Phone::parse(number)?, source: Source::Link }),
    );
    let text = tree.text.replace(SEAM, "");
    let written = NUMBER.find_iter(&text).take(MAX_PHONES * 20).filter_map(|found| {
        let before =
            &text[text.ceil_char_boundary(found.start().saturating_sub(24))..found.start()];
        let is_labelled = found.as_str().contains('+') || LABEL.is_match(before);
        let source = if is_labelled { Source::Labelled } else { Source::Digits };
        Some(Mention { phone: Phone::parse(found.as_str())?, source })
    });
    let mut mentions: Vec<_> = linked.take(MAX_PHONES).chain(written).collect();
    mentions.sort_by_key(|mention| std::cmp::Reverse(mention.source));
    mentions.truncate(MAX_PHONES);
    mentions
}
