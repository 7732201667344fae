//! The prose among the strings of a page's JSON scripts.

use std::borrow::Cow;

use memchr::memchr2;

const MAX_BYTES: usize = 1024 * 1024;
const MIN_STRING_BYTES: usize = 16;

/// One string a line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScriptData(String);

impl ScriptData {
    /// Goes by the quotes alone, so it builds no tree and reads broken JSON too.
    pub fn read(&mut self, json: &str) {
        let mut rest = json;
        while self.0.len() < MAX_BYTES
            && let Some((literal, after)) = next_string(rest)
        {
            rest = after;
            let may_be_prose = literal.len() >= MIN_STRING_BYTES
                && (!literal.is_ascii()
                    || literal.matches(' ').nth(1).is_some()
                    || literal.contains("\\u"));
            if !may_be_prose {
                continue;
            }
            let text = match literal.contains('\\') {
                true => Cow::Owned(serde_json::from_str::<String>(literal).unwrap_or_default()),
                false => Cow::Borrowed(literal.trim_matches('"')),
            };
            self.0.push_str(&text[..text.floor_char_boundary(MAX_BYTES - self.0.len())]);
            self.0.push('\n');
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.0.lines().filter(|line| line.len() >= MIN_STRING_BYTES)
    }

    pub fn bytes(&self) -> usize {
        self.0.capacity()
    }
}

/// With its quotes, and what follows it.
fn next_string(json: &str) -> Option<(&str, &str)> {
    let start = json.find('"')?;
    let mut end = start + 1;
    loop {
        end += memchr2(b'"', b'\\', json.as_bytes().get(end..)?)?;
        if json.as_bytes()[end] == b'"' {
            return Some((&json[start..=end], &json[end + 1..]));
        }
        end += 2;
    }
}
