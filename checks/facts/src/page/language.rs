//! Whether the words that a check looks for can be expected in a page or a text.

use super::{Block, Layer, Page, SEAM, words};
use crate::Gap;
use crate::text::language::{SAMPLE_BYTES, Vocabulary, implies_latin, is_latin, other_than};
use crate::text::words::clip;

/// Shorter blocks are labels and names.
const LEAST_PROSE_WORDS: usize = 6;
/// Fewer may be a name or a quotation.
const LEAST_FOREIGN_WORDS: usize = 30;
const LEAST_JUDGED_WORDS: usize = 20;
const MAX_JUDGED_WORDS: usize = 1000;
/// Each passage is judged alone, so that a page in two languages is in neither.
const PASSAGE_WORDS: usize = 100;

/// Goes by the declared language and by the text, as templates often declare English for any.
pub fn covers(vocabulary: Vocabulary, page: &Page) -> bool {
    page.lang.as_deref().is_none_or(|tag| vocabulary.covers_tag(tag))
        && vocabulary.covers_text(&sample(page))
}

/// Whether a page declares a language of Latin letters, and has two words in three in another
/// script.
pub fn is_in_another_script(page: &Page) -> bool {
    if page.has_inner_lang || !page.lang.as_deref().is_some_and(implies_latin) {
        return false;
    }
    let text = sample(page);
    let words_in = |latin: bool| {
        let is_left_out =
            |it: char| it.is_numeric() || it.is_alphabetic() && is_latin(&it) != latin;
        words::count(&text.replace(is_left_out, " "))
    };
    !text.is_ascii() && words_in(false) >= LEAST_FOREIGN_WORDS.max(2 * words_in(true))
}

/// The language of Latin letters that all of a page's prose is in, where it declares another.
pub fn undeclared(page: &Page) -> Option<&'static str> {
    let tag = page.lang.as_deref().filter(|_| !page.has_inner_lang)?;
    let is_prose = |Block { text, zone }: &&Block| {
        zone.layer == Layer::Body
            && !(zone.chrome || zone.furniture || zone.hidden || zone.exhibit || zone.linked)
            && words::count(text) >= LEAST_PROSE_WORDS
    };
    let prose = page.blocks.iter().filter(is_prose).flat_map(|block| block.text.split(' '));
    let prose: Vec<&str> = prose.take(MAX_JUDGED_WORDS).collect();
    if prose.len() < LEAST_JUDGED_WORDS {
        return None;
    }
    let length = prose.len().div_ceil((prose.len() / PASSAGE_WORDS).max(1));
    let passage = |words: &[&str]| clip(&words.join(" "), SAMPLE_BYTES).replace(SEAM, "");
    other_than(tag, &prose.chunks(length).map(passage).collect::<Vec<_>>())
}

/// Fails where not finding `what` in a page would prove nothing.
pub fn require(vocabulary: Vocabulary, page: &Page, what: &str) -> Result<(), Gap> {
    covers(vocabulary, page).then_some(()).ok_or_else(|| gap(vocabulary, what))
}

/// The same for a text that is no page, and a list of English words.
pub fn require_english(text: &str, what: &str) -> Result<(), Gap> {
    let english = Vocabulary::English;
    english.covers_text(text).then_some(()).ok_or_else(|| gap(english, what))
}

fn gap(vocabulary: Vocabulary, what: &str) -> Gap {
    Gap::Withheld(match vocabulary {
        Vocabulary::English => format!("crawlsight knows {what} only in English"),
        Vocabulary::Common => format!("crawlsight does not know {what} in the site's language"),
    })
}

/// The page's prose, and then its labels.
fn sample(page: &Page) -> String {
    let is_prose = |it: &&Block| !it.zone.chrome && words::count(&it.text) >= LEAST_PROSE_WORDS;
    let blocks = || page.blocks.iter().filter(|it| it.zone.layer == Layer::Body && !it.zone.hidden);
    let mut text = String::new();
    for block in blocks().filter(is_prose).chain(blocks().filter(|it| !is_prose(it))) {
        text.extend(clip(&block.text, SAMPLE_BYTES).split(SEAM));
        text.push(' ');
        if text.len() >= SAMPLE_BYTES {
            break;
        }
    }
    text
}
