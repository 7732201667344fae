//! As much of HTML's tree building as a tokenizer needs: which elements are open, and whether
//! they are HTML, SVG or MathML.

use std::borrow::Cow;
use std::collections::HashMap;

use super::tokens::Content;

/// An end tag is looked for among this many outermost elements. The rest are counted by name.
const SEARCHED: usize = 64;

/// The open elements, each with the builder's number for it if it has one.
#[derive(Default)]
pub struct Stack<'a> {
    open: Vec<(Cow<'a, str>, Option<u32>)>,
    deep: HashMap<Cow<'a, str>, usize>,
}

impl<'a> Stack<'a> {
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    #[inline]
    pub fn push(&mut self, name: Cow<'a, str>, serial: Option<u32>) {
        if self.open.len() >= SEARCHED {
            *self.deep.entry(name.clone()).or_default() += 1;
        }
        self.open.push((name, serial));
    }

    /// Ends the innermost element called `name` and all inside it, and tells `ended` their numbers.
    #[inline]
    pub fn close(&mut self, name: &str, mut ended: impl FnMut(u32)) {
        let is_deep = self.open.len() > SEARCHED && self.deep.get(name).is_some_and(|it| *it > 0);
        let searched = if is_deep { self.open.len() } else { self.open.len().min(SEARCHED) };
        let Some(depth) = self.open[..searched].iter().rposition(|(open, _)| open == name) else {
            return;
        };
        while self.open.len() > depth
            && let Some((open, serial)) = self.open.pop()
        {
            if self.open.len() >= SEARCHED
                && let Some(count) = self.deep.get_mut(&open)
            {
                *count -= 1;
            }
            if let Some(serial) = serial {
                ended(serial);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Space {
    Html,
    Svg,
    MathMl,
}

/// The namespaces that have been entered from the document's own, which is HTML.
#[derive(Default)]
pub struct Spaces(Vec<Space>);

/// What a start tag's attributes say about its namespace.
#[derive(Default)]
pub struct Hints {
    is_styled_font: bool,
    is_encoded_as_html: bool,
}

impl Hints {
    pub fn learn(&mut self, name: &str, value: &str) {
        let is_any = |text: &str, of: &[&str]| of.iter().any(|one| one.eq_ignore_ascii_case(text));
        self.is_styled_font |= is_any(name, &["color", "face", "size"]);
        self.is_encoded_as_html |=
            is_any(name, &["encoding"]) && is_any(value, &["text/html", "application/xhtml+xml"]);
    }
}

impl Spaces {
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn is_foreign(&self) -> bool {
        self.0.last().is_some_and(|space| *space != Space::Html)
    }

    /// Gives how the element's content is read.
    #[inline]
    pub fn open(&mut self, name: &str, is_self_closing: bool, hints: &Hints) -> Content {
        match (self.0.last().copied().unwrap_or(Space::Html), name) {
            (_, "svg") => self.0.push(Space::Svg),
            (_, "math") => self.0.push(Space::MathMl),
            (Space::Html, "textarea" | "title") => return Content::Raw { has_entities: true },
            (Space::Html, "style" | "iframe" | "xmp" | "noembed" | "noframes" | "noscript") => {
                return Content::Raw { has_entities: false };
            }
            (Space::Html, "script") => return Content::Script,
            (Space::Html, "plaintext") => return Content::Plain,
            (Space::Html, _) => {}
            _ if is_only_html(name) || (name == "font" && hints.is_styled_font) => self.leave(),
            (space, _) => {
                let is_html = name != "annotation-xml" || hints.is_encoded_as_html;
                if holds_html(space, name) && is_html && !is_self_closing {
                    self.0.push(Space::Html);
                }
            }
        }
        Content::Markup
    }

    #[inline]
    pub fn close(&mut self, name: &str) {
        match (&self.0[..], name) {
            ([.., outer, Space::Html], _) if holds_html(*outer, name) => self.leave(),
            ([.., Space::Svg], "svg" | "p" | "br") | ([.., Space::MathMl], "math" | "p" | "br") => {
                self.leave()
            }
            _ => {}
        }
    }

    fn leave(&mut self) {
        self.0.pop();
    }
}

fn holds_html(space: Space, name: &str) -> bool {
    matches!(
        (space, name),
        (Space::Svg, "desc" | "foreignobject" | "title")
            | (Space::MathMl, "annotation-xml" | "mi" | "mn" | "mo" | "ms" | "mtext")
    )
}

/// One of these ends SVG or MathML that was left open.
#[rustfmt::skip]
fn is_only_html(name: &str) -> bool {
    matches!(name,
        "b" | "big" | "blockquote" | "body" | "br" | "center" | "code" | "dd" | "div" | "dl" | "dt"
        | "em" | "embed" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "head" | "hr" | "i" | "img"
        | "li" | "listing" | "menu" | "meta" | "nobr" | "ol" | "p" | "pre" | "ruby" | "s" | "small"
        | "span" | "strike" | "strong" | "sub" | "sup" | "table" | "tt" | "u" | "ul" | "var")
}

#[rustfmt::skip]
#[inline]
pub fn is_void(name: &str) -> bool {
    matches!(name,
        "area" | "base" | "basefont" | "bgsound" | "br" | "col" | "embed" | "hr" | "img" | "input"
        | "keygen" | "link" | "meta" | "param" | "source" | "track" | "wbr")
}
