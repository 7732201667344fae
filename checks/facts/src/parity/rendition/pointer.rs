//! The note with which docs platforms open or close a Markdown page: where the index is, and how to
//! get such copies.

use std::ops::Range;

use super::stream::Stream;
use crate::Page;
use crate::page::orders::{is_order, takes_sides};
use crate::parity::unseen::Weight;
use crate::text::LazyRegex;

const END_BLOCKS: usize = 4;
const MAX_WORDS: usize = 30;
/// Enough for the site's name.
const MAX_OTHER_WORDS: usize = 2;
const VOCABULARY: &str = "a about accept add adding address agent agents ai all also an and any append appending \
    are as at automatically available be before browse by can clean complete content converted copy discover doc docs \
    documentation each end every exploring extension fetch file find for format found friendly from full further \
    generated get header here html in index is it its link list lists llm llms map markdown md more navigation note of \
    on or original other our overview page pages path plain raw read reading request see send site sitemap source \
    suffix text the this tip to txt url urls use version versions view viewing visit with xml you";

/// These are written so in any language.
static ABOUT_THE_FORMAT: LazyRegex =
    LazyRegex::new(r"(?i-u)markdown|\.mdx?\b|accept header|\bhtml version");
static ABOUT_THE_INDEX: LazyRegex =
    LazyRegex::new(r"(?i)llms(-full)?\.txt|sitemap|documentation index|all (available )?pages");
static ADDRESS: LazyRegex = LazyRegex::new(r"llms(-full)?\.txt|sitemap[a-z_-]*\.(xml|md)|/sitemap");

/// Whether the copy gives the address of an index.
pub fn is_on(copy: &Page) -> bool {
    let texts = copy.blocks.iter().map(|block| block.text.as_str());
    texts.chain(copy.links.iter().map(|link| link.url.path())).any(|it| ADDRESS.is_match(it))
}

/// What an added sentence weighs.
pub fn weigh(plain: &Stream, sentence: &Range<usize>, has_address: bool) -> Weight {
    let place = plain.words[sentence.start].block;
    let is_at_an_end = place < END_BLOCKS || place + END_BLOCKS >= plain.blocks.len();
    if !is_at_an_end || sentence.len() > MAX_WORDS {
        return Weight::Grave;
    }
    let text = plain.quote(sentence.clone(), sentence.start);
    let is_on_the_format = ABOUT_THE_FORMAT.is_match(&text);
    if !(is_on_the_format || ABOUT_THE_INDEX.is_match(&text)) || is_order(&text) {
        return Weight::Grave;
    }
    let is_other = |word: &usize| !VOCABULARY.split(' ').any(|it| it == plain.spelling(*word));
    match sentence.clone().filter(is_other).count() {
        _ if is_on_the_format && takes_sides(&text) => Weight::Grave,
        ..=MAX_OTHER_WORDS => Weight::Nothing,
        _ if has_address || is_on_the_format => Weight::Slight,
        _ => Weight::Grave,
    }
}
