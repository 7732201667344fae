//! Whether an Accept header prefers Markdown.

use super::fields::{MAX_MEMBERS, parameter, split};

/// Whether an Accept value names Markdown and ranks it above HTML: by q-value, then by order.
///
/// A wildcard gives HTML its weight where HTML is not named, but never wins a tie against a named type.
pub fn prefers_markdown(accept: &[u8]) -> bool {
    may_name_markdown(accept) && ranks_markdown_first(split(accept, b',').take(MAX_MEMBERS))
}

/// The types that browsers ask for have no `k`, so their headers are dismissed without parsing.
pub(super) fn may_name_markdown(accept: &[u8]) -> bool {
    accept.contains(&b'k') || accept.contains(&b'K')
}

pub(super) fn ranks_markdown_first<'a>(ranges: impl Iterator<Item = &'a [u8]>) -> bool {
    let (mut markdown, mut html, mut any_text, mut anything) = (0.0, None, None, None);
    let mut markdown_comes_first = false;
    for range in ranges {
        let media_type = split(range, b';').next().unwrap_or_default();
        let is = |name: &str| media_type.eq_ignore_ascii_case(name.as_bytes());
        let weight = weight(range);
        if (is("text/markdown") || is("text/x-markdown")) && weight > markdown {
            markdown = weight;
            markdown_comes_first = html.is_none();
        } else if is("text/html") {
            html.get_or_insert(weight);
        } else if is("text/*") {
            any_text.get_or_insert(weight);
        } else if is("*/*") {
            anything.get_or_insert(weight);
        }
    }
    let html = html.or(any_text).or(anything).unwrap_or(0.0);
    markdown > html || (markdown == html && markdown_comes_first)
}

/// A q-value that is missing or malformed counts as 1.
fn weight(range: &[u8]) -> f32 {
    let written = parameter(range, b"q").and_then(|q| str::from_utf8(q).ok()?.parse().ok());
    written.filter(|q| (0.0..=1.0).contains(q)).unwrap_or(1.0)
}
