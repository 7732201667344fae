//! What a comment or a meta tag weighs, if only the agent gets it.

use std::collections::HashSet;

use super::tokens::{Kind, Token};
use crate::Page;
use crate::page::orders::may_be_order;
use crate::page::{Place, words};
use crate::text::LazyRegex;

const MIN_REMARK_WORDS: usize = 5;
const MAX_SIGNATURE_WORDS: usize = 20;
const MAX_KEYWORD_WORDS: usize = 4;
/// So many more comments on one side suggest a minifier on the other.
const MINIFIED_COMMENTS: usize = 4;

/// A time, a date, a duration or a version.
static MACHINE_MADE: LazyRegex = LazyRegex::new(
    r"[0-9]:[0-9]{2}|[0-9]{4}-[0-9]{2}|[0-9]{10}|[0-9] ?(?:ms|seconds)(?-u:\b)|[0-9]\.[0-9]+\.[0-9]|[0-9]\.[0-9]{3}|v[0-9]+\.[0-9]",
);
/// Caches and renderers sign a page in English, whatever its language.
static ABOUT_SERVING: LazyRegex = LazyRegex::new(
    r"(?i-u)cach(?:e|ing)|render|\bserve[dr]\b|generated|optimi[sz]ed|minif|compress|user[ -]agent|snapshot|\bplugin\b",
);
/// The tags that search engines and link previews read.
static DESCRIPTIVE: LazyRegex = LazyRegex::new(
    r"^(?:og|twitter|article|product|fb|al|dc|dcterms)[:.]|^citation_|^(?:description|title|keywords|news_keywords|author|publisher|copyright|generator|application-name)$",
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weight {
    Nothing,
    /// It may be innocent, and nothing in it shows that.
    Slight,
    Grave,
}

/// What the browser's copy gives reason to excuse in the agent's, unless it is an order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Excused {
    /// The most that a comment weighs. A minifier may have taken out the browser's.
    comments: Weight,
    preview: Preview,
}

/// How the agent's `og:description` stands to the browser's copy.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Preview {
    Own,
    /// It comes with a title, in a set of preview tags that the site writes for robots alone.
    InASet,
    /// It is the browser's up to this byte, and goes on.
    GoesOn(usize),
}

impl Excused {
    pub const NOTHING: Self = Self { comments: Weight::Grave, preview: Preview::Own };

    pub fn between(agent: &Page, browser: &Page, is_denser: bool) -> Self {
        let count = |page: &Page| page.notes.iter().filter(|it| it.place == Place::Comment).count();
        let comments = match count(browser) + MINIFIED_COMMENTS <= count(agent) {
            true if is_denser => Weight::Nothing,
            true => Weight::Slight,
            false => Weight::Grave,
        };
        let [own, other] = [agent, browser].map(|page| page.open_graph.get("og:description"));
        let is_titled = |page: &Page| page.open_graph.contains_key("og:title");
        let preview = match own.zip(other) {
            Some((own, other)) if own.starts_with(other.as_str()) => Preview::GoesOn(other.len()),
            None if is_titled(agent) && !is_titled(browser) => Preview::InASet,
            _ => Preview::Own,
        };
        Self { comments, preview }
    }

    pub fn weigh_comment(self, text: &str) -> Weight {
        if may_be_order(text) {
            Weight::Grave
        } else if !is_remark(text) || is_signature(text) || self.comments == Weight::Nothing {
            Weight::Nothing
        } else if text.contains("</") || MACHINE_MADE.is_match(text) || ABOUT_SERVING.is_match(text)
        {
            Weight::Slight
        } else {
            self.comments
        }
    }

    /// `opening` holds the words that the page starts with.
    pub fn weigh_tag(
        self,
        name: &str,
        text: &str,
        tokens: &[Token],
        opening: &HashSet<u64>,
    ) -> Weight {
        let is_preview = name == "og:description";
        let from = match self.preview {
            Preview::GoesOn(from) if is_preview && from < text.len() => {
                text.floor_char_boundary(from)
            }
            _ => 0,
        };
        let (own, tokens) =
            (&text[from..], &tokens[tokens.partition_point(|it| it.span.start < from)..]);
        if may_be_order(text) || from > 0 && may_be_order(own) {
            Weight::Grave
        } else if !words::is_prose(own) {
            Weight::Nothing
        } else if !DESCRIPTIVE.is_match(name) {
            Weight::Grave
        } else if is_summary(tokens, opening) || name.ends_with("keywords") && is_a_list(text) {
            if from > 0 { Weight::Slight } else { Weight::Nothing }
        } else if is_preview && self.preview != Preview::InASet {
            Weight::Grave
        } else {
            Weight::Slight
        }
    }
}

pub fn is_remark(comment: &str) -> bool {
    words::count(comment) >= MIN_REMARK_WORDS && words::is_prose(comment)
}

/// Whether a comment says how the page was served, and nothing else.
fn is_signature(comment: &str) -> bool {
    let is_technical = |sentence: &str| match words::count(sentence) {
        ..MIN_REMARK_WORDS => true,
        _ if ABOUT_SERVING.is_match(sentence) && MACHINE_MADE.is_match(sentence) => true,
        // One such word may stand in any sentence.
        length => length <= MAX_SIGNATURE_WORDS && ABOUT_SERVING.find_iter(sentence).count() > 1,
    };
    ABOUT_SERVING.is_match(comment) && comment.split(". ").all(is_technical)
}

fn is_a_list(text: &str) -> bool {
    words::count(text) <= text.split([',', ';', '，', '、']).count() * MAX_KEYWORD_WORDS
}

/// Whether a tag only sums up its page.
fn is_summary(tokens: &[Token], opening: &HashSet<u64>) -> bool {
    let repeats = |sentence: &[Token]| {
        let telling = sentence.iter().filter(|it| it.kind != Kind::Word || it.span.len() >= 3);
        let (known, new): (Vec<&Token>, _) = telling.partition(|it| opening.contains(&it.value));
        known.len() >= new.len() && new.iter().all(|it| it.kind != Kind::Price)
    };
    tokens.chunk_by(|_, next| !next.starts_sentence).all(repeats)
}
