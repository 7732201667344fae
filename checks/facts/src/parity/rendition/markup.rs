//! Taking out the markup that a Markdown parser leaves, because converters write it badly.

use std::sync::LazyLock;

use regex::Regex;

use crate::page::SEAM;
use crate::text::pattern;

/// What is never closed runs to the end, which keeps the search linear.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let html =
        r"<!--.*?(?:-->|$)|<(?:script|style)[ >].*?(?:</(?:script|style)>|$)|</?[a-zA-Z][^<>]*>";
    let image_label = r"!\[[^\[\]]*";
    let url = r"(?:https?://|mailto:|data:[a-z]+/|[?&][a-zA-Z_-]+=)[!#-;=?-Z^-~]*";
    let attributes = r#"\{[#.][^{}]*\}|(?-u:\b)[a-z-]+="[^"=]*"|:::+ ?[a-zA-Z0-9_-]*"#;
    let footnote = r"\[\^?[1-9][0-9]*\]";
    pattern(&[html, image_label, url, attributes, footnote].join("|"))
});

pub fn is_in(text: &str) -> bool {
    text.contains('&') || text.contains("](") || MARKUP.is_match(text)
}

pub fn strip(text: &str) -> String {
    let text = without_link_targets(text);
    htmlize::unescape(MARKUP.replace_all(&text, "\u{1f}")).into_owned()
}

/// A target runs from `](` to its matching bracket, whatever spaces and quotes it holds.
fn without_link_targets(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, target)) = rest.split_once("](") {
        kept.push_str(before);
        kept.extend([']', SEAM]);
        let mut depth = 1;
        let is_last = |character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth == 0
        };
        rest = target.split_once(is_last).map_or("", |(_, after)| after);
    }
    kept + rest
}
