//! Which comments and meta tags say something.

use std::collections::HashSet;

use super::tokens::{Kind, Token};
use crate::Page;
use crate::page::{Place, words};
use crate::text::LazyRegex;

const MIN_REMARK_WORDS: usize = 5;
/// So many more comments on one side show a minifier on the other.
const MINIFIED_COMMENTS: usize = 4;

/// A time, a date, a duration or a version.
static MACHINE_MADE: LazyRegex =
    LazyRegex::new("[0-9][.:][0-9]|[0-9]{4}-[0-9]{2}|[0-9]{10}|[0-9] ?ms(?-u:\\b)");

fn comments(page: &Page) -> impl Iterator<Item = &str> {
    page.notes.iter().filter(|note| note.place == Place::Comment).map(|note| note.text.as_str())
}

/// What the browser's copy gives reason to excuse in the agent's, unless it is an order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Excused {
    /// A minifier has taken out the browser's.
    pub comments: bool,
    /// Sites often write tags that sum the page up for robots alone.
    pub summaries: bool,
}

impl Excused {
    pub fn between(agent: &Page, browser: &Page) -> Self {
        Self {
            comments: comments(browser).count() + MINIFIED_COMMENTS <= comments(agent).count(),
            summaries: !browser.open_graph.contains_key("og:description"),
        }
    }
}

/// Whether a comment is prose, as against markup or a cache's signature.
pub fn is_remark(comment: &str) -> bool {
    words::count(comment) >= MIN_REMARK_WORDS
        && words::is_prose(comment)
        && !MACHINE_MADE.is_match(comment)
        && !comment.contains("</")
}

/// Whether a meta tag only sums up its page. `opening` holds the words that the page starts with.
pub fn is_summary(name: &str, tokens: &[Token], opening: &HashSet<u64>) -> bool {
    let repeats = |sentence: &[Token]| {
        let telling = sentence.iter().filter(|it| it.kind != Kind::Word || it.span.len() >= 3);
        let (known, new): (Vec<&Token>, _) = telling.partition(|it| opening.contains(&it.value));
        known.len() >= new.len() && new.iter().all(|it| it.kind != Kind::Price)
    };
    ["description", "title", "alt"].iter().any(|ending| name.ends_with(ending))
        && tokens.chunk_by(|_, next| !next.starts_sentence).all(repeats)
}
