//! What a body is, by its first bytes. `Content-Type` is too often wrong to go by.

use crate::http::body;
use crate::text;

const DOCUMENT_TAGS: &[&str] =
    &["html", "head", "body", "title", "meta", "link", "script", "style", "frameset", "iframe"];
const FRAGMENT_TAGS: &[&str] = &[
    "a", "article", "b", "br", "center", "div", "font", "form", "h1", "h2", "h3", "header", "img",
    "main", "nav", "noscript", "p", "pre", "section", "span", "table", "ul",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    HtmlDocument,
    /// It opens with a tag of a page's body, as Markdown may too.
    HtmlFragment,
    /// It opens with some other tag.
    Xml,
    Json,
    Text,
}

pub fn shape(text: &str) -> Shape {
    let mut rest =
        text.trim_start_matches(|first: char| first.is_whitespace() || first == '\u{feff}');
    while let Some(end) = [("<!--", "-->"), ("<?", ">")]
        .iter()
        .find_map(|(open, close)| rest.strip_prefix(open)?.split_once(close))
    {
        rest = end.1.trim_start();
    }
    if let Some(tag) = rest.strip_prefix('<') {
        let head: String = tag.chars().take(32).collect::<String>().to_ascii_lowercase();
        let name = head.strip_prefix("!doctype").unwrap_or(&head).trim_start();
        let name = name.split(|end: char| end.is_whitespace() || "/>".contains(end)).next();
        return match name.unwrap_or_default() {
            name if DOCUMENT_TAGS.contains(&name) => Shape::HtmlDocument,
            name if FRAGMENT_TAGS.contains(&name) => Shape::HtmlFragment,
            _ => Shape::Xml,
        };
    }
    let mut marks = rest.bytes().filter(|byte| !byte.is_ascii_whitespace());
    match (marks.next(), marks.next()) {
        (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{' | b'"' | b']')) => Shape::Json,
        _ => Shape::Text,
    }
}

/// Whether a page starts somewhere near the top, as it does below a stray warning.
pub fn holds_html(text: &str) -> bool {
    let head = text[..text.floor_char_boundary(4096)].to_ascii_lowercase();
    ["<!doctype html", "<html", "<body"].iter().any(|tag| head.contains(tag))
}

pub fn opens_as_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(1024)];
    let controls = head.iter().filter(|byte| matches!(byte, 0..=8 | 0x0e..=0x1a | 0x1c..=0x1f));
    // Random bytes are one tenth control characters; text may hold a stray one.
    body::looks_compressed(bytes)
        || bytes.starts_with(b"%PDF-")
        || (text::utf16(bytes).is_none() && controls.count() * 32 > head.len())
}
