//! HTML as a flat run of tags and text, for telling block pages. lol_html does not serve here: it
//! takes the inside of `noscript` and `iframe`, where they put their message, as text, and it
//! hides an end tag that closes nothing.

use memchr::{memchr, memchr2, memmem};

pub(super) enum Token<'a> {
    Text(&'a str),
    /// `raw` is the content of an element that holds no markup, such as a script.
    Open {
        name: String,
        attributes: &'a str,
        raw: &'a str,
    },
    Close(String),
}

pub(super) struct Tokens<'a>(pub &'a str);

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let end = match self.0.as_bytes() {
                [] => return None,
                [b'<', b'!', b'-', b'-', ..] => "-->",
                [b'<', b'!' | b'?', ..] => ">",
                [b'<', b'/', letter, ..] | [b'<', letter, ..] if letter.is_ascii_alphabetic() => {
                    return Some(self.tag());
                }
                [_, rest @ ..] => {
                    let length = memchr(b'<', rest).unwrap_or(rest.len()) + 1;
                    return Some(Token::Text(self.take(length)));
                }
            };
            let found = memmem::find(self.0.as_bytes(), end.as_bytes());
            self.take(found.map_or(self.0.len(), |at| at + end.len()));
        }
    }
}

impl<'a> Tokens<'a> {
    /// Every length given is that of the rest, or lies next to an ASCII mark.
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.0.split_at_checked(length).unwrap_or((self.0, ""));
        self.0 = rest;
        taken
    }

    fn tag(&mut self) -> Token<'a> {
        let closes = self.0.starts_with("</");
        let tag = self.take(tag_length(self.0.as_bytes())).trim_start_matches(['<', '/']);
        let tag = tag.strip_suffix('>').unwrap_or(tag);
        let (name, attributes) = tag
            .split_once(|end: char| end.is_ascii_whitespace() || end == '/')
            .unwrap_or((tag, ""));
        let name = name.to_ascii_lowercase();
        if closes {
            return Token::Close(name);
        }
        let is_raw = matches!(name.as_str(), "script" | "style" | "title" | "textarea");
        let raw = if is_raw && !attributes.ends_with('/') { self.raw_text(&name) } else { "" };
        Token::Open { name, attributes, raw }
    }

    fn raw_text(&mut self, name: &str) -> &'a str {
        let bytes = self.0.as_bytes();
        let end = memmem::find_iter(bytes, b"</").find(|at| {
            let closed = bytes.get(at + 2..at + 2 + name.len());
            closed.is_some_and(|closed| closed.eq_ignore_ascii_case(name.as_bytes()))
        });
        self.take(end.unwrap_or(bytes.len()))
    }
}

/// Up to and including the first `>` that is not in a quoted value.
fn tag_length(bytes: &[u8]) -> usize {
    let mut rest = bytes;
    while let Some(at) = memchr2(b'>', b'=', rest) {
        if rest[at] == b'>' {
            return bytes.len() - rest.len() + at + 1;
        }
        rest = rest[at + 1..].trim_ascii_start();
        if let [quote @ (b'"' | b'\''), value @ ..] = rest {
            rest = memchr(*quote, value).map_or(&[], |end| &value[end + 1..]);
        }
    }
    bytes.len()
}

/// An attribute's value in lower case with its entities decoded. Empty when there is none.
pub(super) fn attribute(attributes: &str, wanted: &str) -> String {
    let mut rest = attributes;
    while let Some((before, after)) = rest.split_once('=') {
        let after = after.trim_start();
        let (value, next) = match after.chars().next() {
            Some(quote @ ('"' | '\'')) => after[1..].split_once(quote).unwrap_or((&after[1..], "")),
            _ => after.split_once(char::is_whitespace).unwrap_or((after, "")),
        };
        if before
            .split_whitespace()
            .next_back()
            .is_some_and(|name| name.eq_ignore_ascii_case(wanted))
        {
            return htmlize::unescape_attribute(value).to_ascii_lowercase();
        }
        rest = next;
    }
    String::new()
}
