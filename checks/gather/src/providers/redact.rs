//! Finds a key, or a part of one, in a reply.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::Value;

/// Local servers take a word such as "ollama", which is no secret and may be part of an answer.
pub(super) const SHORTEST_SECRET: usize = 8;
/// A key such as "sk-no-key-required" holds words that an answer may use too.
const LONGEST_WORD: usize = 15;
const IN_ITS_PLACE: &str = "[key]";
const ENTITIES: [(&str, u8); 7] = [
    ("&amp;", b'&'),
    ("&quot;", b'"'),
    ("&lt;", b'<'),
    ("&gt;", b'>'),
    ("&sol;", b'/'),
    ("&plus;", b'+'),
    ("&equals;", b'='),
];

pub(super) struct Redactor<'a> {
    key: &'a str,
    /// Each run of [`SHORTEST_SECRET`] letters in the key.
    runs: HashSet<Vec<u8>>,
}

impl<'a> Redactor<'a> {
    pub fn of(key: &'a str) -> Self {
        let plain: Vec<u8> = letters(key).map(|(letter, _)| letter).collect();
        Self { key, runs: plain.windows(SHORTEST_SECRET).map(<[u8]>::to_vec).collect() }
    }

    /// It stays JSON of the same shape. The parser has bounded its depth.
    pub fn out_of_json(&self, json: Value) -> Value {
        match json {
            Value::String(text) => self.out_of(&text).into(),
            Value::Number(number) if number.to_string().contains(self.key) => IN_ITS_PLACE.into(),
            Value::Array(items) => items.into_iter().map(|it| self.out_of_json(it)).collect(),
            Value::Object(members) => {
                let each = members.into_iter();
                each.map(|(name, it)| (self.out_of(&name), self.out_of_json(it))).collect()
            }
            other => other,
        }
    }

    pub fn out_of(&self, text: &str) -> String {
        let (mut left, mut done) = (String::new(), 0);
        for echo in self.within(text).into_iter().filter(|it| !is_word(&text[it.clone()])) {
            left += &text[done..echo.start];
            left += IN_ITS_PLACE;
            done = echo.end;
        }
        (left + &text[done..]).replace(self.key, IN_ITS_PLACE)
    }

    fn within(&self, text: &str) -> Vec<Range<usize>> {
        let (mut run, mut starts) = ([0; SHORTEST_SECRET], [0; SHORTEST_SECRET]);
        let mut found: Vec<Range<usize>> = Vec::new();
        for (nth, (letter, at)) in letters(text).enumerate() {
            run.rotate_left(1);
            starts.rotate_left(1);
            (run[SHORTEST_SECRET - 1], starts[SHORTEST_SECRET - 1]) = (letter, at.start);
            if nth + 1 >= SHORTEST_SECRET && self.runs.contains(&run[..]) {
                match found.last_mut() {
                    Some(last) if starts[0] <= last.end => last.end = at.end,
                    _ => found.push(starts[0]..at.end),
                }
            }
        }
        found
    }
}

fn is_word(text: &str) -> bool {
    let word = text.trim();
    word.len() <= LONGEST_WORD
        && word.starts_with(|it: char| it.is_ascii_alphabetic())
        && word.bytes().skip(1).all(|it| it.is_ascii_lowercase())
}

/// Each letter in lower case, with where it is spelled. Nested JSON multiplies backslashes, so
/// they are dropped, and a form reads a plus as a space.
fn letters(text: &str) -> impl Iterator<Item = (u8, Range<usize>)> {
    let mut at = 0;
    let all = std::iter::from_fn(move || {
        let (start, rest) = (at, &text[at..]);
        let first = rest.chars().next()?;
        let (letter, width) = escape(rest).unwrap_or((rest.as_bytes()[0], first.len_utf8()));
        at += width;
        Some((if letter == b' ' { b'+' } else { letter.to_ascii_lowercase() }, start..at))
    });
    all.filter(|(letter, _)| *letter != b'\\')
}

/// The letter and the width of the URL's, JSON's or HTML's escape that starts a text.
fn escape(text: &str) -> Option<(u8, usize)> {
    let hex = |at: usize| Some((u8::from_str_radix(text.get(at..at + 2)?, 16).ok()?, at + 2));
    match text.as_bytes() {
        [b'%', b'2', b'5', ..] => hex(3).or_else(|| hex(1)),
        [b'%', ..] => hex(1),
        [b'\\', b'u', b'0', b'0', ..] => hex(4),
        [b'&', b'#', rest @ ..] => {
            let digits = &text[2..2 + rest.iter().take(6).position(|it| *it == b';')?];
            let letter = match digits.strip_prefix(['x', 'X']) {
                Some(digits) => u8::from_str_radix(digits, 16),
                None => digits.parse(),
            };
            Some((letter.ok()?, digits.len() + 3))
        }
        [b'&', ..] => {
            let (name, letter) = ENTITIES.iter().find(|(name, _)| text.starts_with(name))?;
            Some((*letter, name.len()))
        }
        _ => None,
    }
}
