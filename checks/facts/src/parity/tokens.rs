//! Text as sentences of words, figures and prices.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::reflected::{Reflection, Reflections};
use crate::page::words::is_unspaced;
use crate::page::{SEAM, prices};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Word,
    /// Anything with a digit in it that is none of the others.
    Figure,
    /// A figure that is built like a nonce, an id or a time.
    Stamp,
    Price,
    /// The visitor's address.
    Address,
    /// The visitor's name or User-Agent.
    Reflection,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub value: u64,
    pub span: Range<usize>,
    pub starts_sentence: bool,
}

impl Token {
    /// The token with any number left out.
    pub fn shape(&self) -> u64 {
        match self.kind {
            Kind::Word => self.value,
            Kind::Figure | Kind::Stamp | Kind::Address => 1,
            Kind::Price => 2,
            Kind::Reflection => 3,
        }
    }
}

pub fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// A hash of hashes, in order.
pub fn mix(parts: impl IntoIterator<Item = u64>) -> u64 {
    parts.into_iter().fold(0x243f_6a88_85a3_08d3, |state: u64, part| {
        let product = u128::from(state ^ part) * 0x9e37_79b9_7f4a_7c15;
        (product as u64 ^ (product >> 64) as u64).wrapping_add(state.rotate_left(23))
    })
}

/// Case, punctuation and white space are left behind.
pub fn tokenize(text: &str, reflections: &Reflections) -> Vec<Token> {
    let echoed = reflections.find(text).into_iter().map(|(span, reflection)| {
        (span, if reflection == Reflection::Address { Kind::Address } else { Kind::Reflection })
    });
    let mut special: Vec<_> =
        echoed.chain(prices::find(text).into_iter().map(|span| (span, Kind::Price))).collect();
    special.sort_by_key(|(span, _)| span.start);

    let mut tokenizer = Tokenizer { text, tokens: Vec::new(), folded: String::new() };
    let mut from = 0;
    for (span, kind) in special {
        if span.start >= from {
            tokenizer.plain(from..span.start);
            from = span.end;
            let written = &text[span.clone()];
            let value = mix([hash(&prices::amount(written)), hash(&prices::currency(written))]);
            tokenizer.push(kind, value, span);
        }
    }
    tokenizer.plain(from..text.len());
    tokenizer.tokens
}

/// Whether the text between two words ends a sentence.
pub fn ends_sentence(gap: &str) -> bool {
    gap.contains(['。', '！', '？', '।'])
        || gap.find(['.', '!', '?', '…', '؟']).is_some_and(|stop| gap[stop..].contains([' ', SEAM]))
}

/// Whether a figure is built like a nonce, an id or a time, and so is no amount of anything.
pub fn is_stamp(figure: &str) -> bool {
    let count = |test: fn(&u8) -> bool| figure.bytes().filter(test).count();
    let (digits, letters) = (count(u8::is_ascii_digit), count(u8::is_ascii_alphabetic));
    if letters > 0 {
        return digits > 0 && digits + letters >= 6;
    }
    (digits == figure.len() && digits >= 6)
        || (digits >= 3 && figure.contains(':'))
        || count(|byte| b"-/".contains(byte)) >= 2
        || count(|&byte| byte == b'.') == 3
        || figure.split_once('.').is_some_and(|(whole, fraction)| {
            !fraction.contains(['.', ',']) && fraction.len() >= if whole == "0" { 3 } else { 4 }
        })
}

struct Tokenizer<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    folded: String,
}

impl Tokenizer<'_> {
    fn plain(&mut self, range: Range<usize>) {
        let mut start = range.start;
        while let Some(first) = self.text[start..range.end].chars().next() {
            let length = if stands_alone(first) {
                first.len_utf8()
            } else if is_letter(first) {
                word_length(&self.text[start..range.end])
            } else {
                start += first.len_utf8();
                continue;
            };
            self.word(start..start + length);
            start += length;
        }
    }

    fn word(&mut self, span: Range<usize>) {
        let written = &self.text[span.clone()];
        self.folded.clear();
        if written.is_ascii() {
            self.folded.push_str(written);
            self.folded.make_ascii_lowercase();
        } else {
            self.folded.extend(written.chars().flat_map(char::to_lowercase));
        }
        let kind = match written.bytes().any(|byte| byte.is_ascii_digit()) {
            true if is_stamp(written) => Kind::Stamp,
            true => Kind::Figure,
            false => Kind::Word,
        };
        self.push(kind, hash(&self.folded), span);
    }

    fn push(&mut self, kind: Kind, value: u64, span: Range<usize>) {
        let gap = self.tokens.last().map(|last| &self.text[last.span.end..span.start]);
        let starts_sentence = gap.is_none_or(|gap| gap != " " && ends_sentence(gap));
        let before = self.text[..span.start].trim_end_matches(SEAM).strip_suffix(['-', '−', '–']);
        let is_negative = matches!(kind, Kind::Figure | Kind::Price)
            && before
                .is_some_and(|it| !it.ends_with(|c: char| c.is_alphanumeric() && !is_unspaced(c)));
        let value = if is_negative { !value } else { value };
        self.tokens.push(Token { kind, value, span, starts_sentence });
    }
}

/// Ticks, crosses and stars carry the meaning of a feature table, and relations that of a limit.
fn stands_alone(character: char) -> bool {
    matches!(character, '%' | '<' | '>' | '=' | '≤' | '≥' | '≠' | '±')
        || matches!(character, '\u{2600}'..='\u{27bf}')
        || is_unspaced(character)
}

fn is_letter(character: char) -> bool {
    (character.is_alphanumeric() && !is_unspaced(character))
        || matches!(character, '\u{e0020}'..='\u{e007e}')
}

/// A word runs on through the marks inside ids, dates, times and numbers.
fn word_length(text: &str) -> usize {
    let mut length = 0;
    let mut after_digit = false;
    for (index, character) in text.char_indices() {
        if is_letter(character) {
            if index > length && !joins(&text[length..index], after_digit, character) {
                break;
            }
            length = index + character.len_utf8();
            after_digit = character.is_ascii_digit();
        } else if index > length + 1 || !"-_+/.,:".contains(character) {
            break;
        }
    }
    length
}

fn joins(marks: &str, after_digit: bool, next: char) -> bool {
    match marks {
        "." | "," => after_digit && next.is_ascii_digit(),
        ":" | "::" => next.is_ascii_hexdigit() && (after_digit || next.is_ascii_digit()),
        _ => !marks.contains(['.', ',', ':']) && marks != "--",
    }
}
