//! Cuts HTML into tags and text as the HTML standard's tokenizer does, without copying.
//!
//! lol_html, which reads HTML elsewhere, takes longer to hand over each tag than all of a page's
//! facts may take. Tests hold the two to the same results.

use memchr::{memchr, memmem};

pub enum Token<'a> {
    /// A whole text node as written, and whether `&` begins an entity in it.
    Text(&'a str, bool),
    /// The tag's name as written. Its attributes come next, from [`Tokens::attributes`].
    Start(&'a str),
    End(&'a str),
}

/// How the text after a start tag is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Markup,
    /// Text up to the element's own end tag.
    Raw {
        has_entities: bool,
    },
    Script,
    /// Text up to the end of the document.
    Plain,
}

pub struct Tokens<'a> {
    html: &'a str,
    /// Always at an ASCII character, after one, or at either end.
    at: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(html: &'a str) -> Self {
        Self { html, at: 0 }
    }

    /// CDATA is text only `in_foreign` content, which is SVG and MathML.
    #[inline]
    pub fn next(&mut self, in_foreign: bool) -> Option<Token<'a>> {
        loop {
            let text = self.take(text_length(self.rest()));
            if !text.is_empty() {
                return Some(Token::Text(text, true));
            }
            match self.rest() {
                [] => return None,
                [_, b'/', first, ..] if first.is_ascii_alphabetic() => {
                    self.at += 2;
                    let name = self.take_until(ends_name);
                    self.attributes(|_, _| {})?;
                    return Some(Token::End(name));
                }
                [_, b'!', b'-', b'-', comment @ ..] => self.at += 4 + comment_length(comment),
                rest if in_foreign && rest.starts_with(b"<![CDATA[") => {
                    self.at += "<![CDATA[".len();
                    let rest = self.rest();
                    let text = self.take(memmem::find(rest, b"]]>").unwrap_or(rest.len()));
                    self.take("]]>".len());
                    if !text.is_empty() {
                        return Some(Token::Text(text, false));
                    }
                }
                rest @ [_, b'!' | b'/' | b'?', ..] => {
                    self.at += memchr(b'>', rest).map_or(rest.len(), |end| end + 1)
                }
                _ => {
                    self.at += 1;
                    return Some(Token::Start(self.take_until(ends_name)));
                }
            }
        }
    }

    /// Reads to the end of a tag. Gives whether it ends with `/>`, or nothing if it never ends.
    #[inline]
    pub fn attributes(&mut self, mut each: impl FnMut(&'a str, &'a str)) -> Option<bool> {
        loop {
            let between = self.take_until(|byte| !is_space(byte) && byte != b'/');
            if *self.rest().first()? == b'>' {
                self.at += 1;
                return Some(between.ends_with('/'));
            }
            // A name may begin with `=`.
            let after_first = self.rest().iter().skip(1);
            let length =
                after_first.take_while(|byte| !ends_name(**byte) && **byte != b'=').count();
            let name = self.take(1 + length);
            self.take_until(|byte| !is_space(byte));
            let has_value = self.rest().first() == Some(&b'=');
            each(name, if has_value { self.value()? } else { "" });
        }
    }

    /// The text inside the element `name`, whose start tag has just been read.
    pub fn content(&mut self, name: &str, content: Content) -> &'a str {
        let rest = self.rest();
        self.take(match content {
            Content::Markup => 0,
            Content::Plain => rest.len(),
            Content::Script => script_length(rest),
            Content::Raw { .. } => memchr::memchr_iter(b'<', rest)
                .find(|&at| is_tag(&rest[at..], b"</", name))
                .unwrap_or(rest.len()),
        })
    }

    /// From the `=`.
    #[inline]
    fn value(&mut self) -> Option<&'a str> {
        self.at += 1;
        self.take_until(|byte| !is_space(byte));
        let [quote @ (b'"' | b'\''), quoted @ ..] = self.rest() else {
            return Some(self.take_until(|byte| is_space(byte) || byte == b'>'));
        };
        self.at += 1;
        let value = self.take(find_near(*quote, quoted).unwrap_or(quoted.len()));
        (!self.take(1).is_empty()).then_some(value)
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.html.as_bytes().get(self.at..).unwrap_or_default()
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'a str {
        let start = self.at;
        self.at = self.html.len().min(start + length);
        self.html.get(start..self.at).unwrap_or_default()
    }

    #[inline]
    fn take_until(&mut self, ends: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        self.take(rest.iter().position(|byte| ends(*byte)).unwrap_or(rest.len()))
    }
}

#[inline]
fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace()
}

#[inline]
fn ends_name(byte: u8) -> bool {
    is_space(byte) || byte == b'/' || byte == b'>'
}

/// Up to the first `<` that begins a tag, a comment or the like.
#[inline]
fn text_length(html: &[u8]) -> usize {
    let is_markup = |rest: &[u8]| match rest {
        [b'<', b'!' | b'?', ..] | [b'<', b'/', _, ..] => true,
        [b'<', next, ..] => next.is_ascii_alphabetic(),
        _ => false,
    };
    let mut from = 0;
    while let Some(at) = find_near(b'<', &html[from..]).map(|at| from + at) {
        if is_markup(&html[at..]) {
            return at;
        }
        from = at + 1;
    }
    html.len()
}

/// For a byte that is most often too close for a vector search to pay for its start.
#[inline]
fn find_near(wanted: u8, bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let mut from = 0;
    while let Some(word) = bytes[from..].first_chunk().filter(|_| from < 256) {
        // The lowest byte that is zero here gets its top bit set.
        let word = u64::from_le_bytes(*word) ^ (ONES * u64::from(wanted));
        let zeros = word.wrapping_sub(ONES) & !word & (ONES << 7);
        if zeros != 0 {
            return Some(from + zeros.trailing_zeros() as usize / 8);
        }
        from += 8;
    }
    memchr(wanted, &bytes[from..]).map(|at| from + at)
}

/// From after the `<!--`, to after the `>`.
fn comment_length(html: &[u8]) -> usize {
    let is_end = |&at: &usize| {
        matches!(&html[..at], [] | [b'-'] | [.., b'-', b'-'] | [.., b'-', b'-', b'!'])
    };
    memchr::memchr_iter(b'>', html).find(is_end).map_or(html.len(), |end| end + 1)
}

fn is_tag(html: &[u8], opening: &[u8], name: &str) -> bool {
    let parts = html.strip_prefix(opening).and_then(|rest| rest.split_at_checked(name.len()));
    parts.is_some_and(|(written, after)| {
        written.eq_ignore_ascii_case(name.as_bytes())
            && after.first().copied().is_some_and(ends_name)
    })
}

/// After `<!--` a script may write a whole script of its own, whose end tag is not the outer one's.
fn script_length(html: &[u8]) -> usize {
    let (mut from, mut is_escaped, mut is_in_inner) = (0, false, false);
    loop {
        let rest = &html[from..];
        let next = if is_escaped { memchr::memchr2(b'<', b'>', rest) } else { memchr(b'<', rest) };
        let Some(at) = next.map(|next| from + next) else { return html.len() };
        let (before, here) = html.split_at(at);
        if here.starts_with(b">") && before.ends_with(b"--") {
            (is_escaped, is_in_inner) = (false, false);
        } else if is_tag(here, b"</", "script") && !std::mem::take(&mut is_in_inner) {
            return at;
        }
        is_in_inner |= is_escaped && is_tag(here, b"<", "script");
        is_escaped |= here.starts_with(b"<!--");
        from = at + 1;
    }
}
