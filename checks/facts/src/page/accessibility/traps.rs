//! Fields that are there to catch spam bots, and that nobody should fill in.

use crate::page::tree::Node;
use crate::text::LazyRegex;

/// For those that an external style sheet hides.
static NAMED: LazyRegex = LazyRegex::new("(?i)honey-?pot|^_?gotcha$|^bot-field$|^hp[-_]?field$");

/// A field to type in that a person can neither see nor reach. A file or a check box is often
/// hidden behind a drawn one, and is no trap.
pub fn is_trap(node: &Node, is_unseen: bool) -> bool {
    let is_typed = match node.tag.name.as_str() {
        "input" => node.get("type").is_none_or(|kind| {
            ["text", "email", "url", "tel"].iter().any(|it| it.eq_ignore_ascii_case(kind))
        }),
        name => name == "textarea",
    };
    let is_skipped = node.get("tabindex") == Some("-1");
    let is_named = || node.labels().chain(node.get("name")).any(|it| NAMED.is_match(it));
    is_unseen && is_skipped || is_typed && (is_unseen || is_skipped || is_named())
}
