//! Whether two replies are the same kind of thing.

use crate::Reply;

/// Whether two replies are different kinds of thing, as no noise between copies makes them: HTML
/// and Markdown, or a page and a redirect to its Markdown.
pub fn differ_in_kind(other: &Reply, page: &Reply) -> bool {
    if let Some(target) = other.redirect_target() {
        return [".md", ".mdx", ".txt"].iter().any(|ending| target.path().ends_with(ending));
    }
    if !other.is_success() || !page.is_success() {
        return false;
    }
    let kinds = [other, page].map(Reply::media_type);
    if kinds[0] == kinds[1] && other.digest() == page.digest() {
        return false;
    }
    match (other.page(), page.page()) {
        (Ok(other), Ok(page)) => other.format != page.format,
        _ => kinds[0] != kinds[1] && !kinds.iter().any(String::is_empty),
    }
}
