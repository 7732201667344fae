//! The pointer to llms.txt or the sitemap with which docs platforms open or close a Markdown page.

use std::ops::Range;

use super::stream::Stream;
use crate::Page;
use crate::page::orders::is_order;
use crate::parity::unseen::Weight;
use crate::text::LazyRegex;

const END_BLOCKS: usize = 4;
const MAX_WORDS: usize = 30;
/// Enough for the site's name.
const MAX_OTHER_WORDS: usize = 2;
const VOCABULARY: &str = "a about agent agents ai all also an and are at available be before browse can complete \
    content discover doc docs documentation every exploring fetch file find for found full further here in index is \
    it list lists llm llms map markdown md more navigation of on or other our overview page pages read see site \
    sitemap the this to txt use view visit xml you";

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
    if !ABOUT_THE_INDEX.is_match(&text) || is_order(&text) {
        return Weight::Grave;
    }
    let is_other = |word: &usize| !VOCABULARY.split(' ').any(|it| it == plain.spelling(*word));
    match sentence.clone().filter(is_other).count() {
        ..=MAX_OTHER_WORDS => Weight::Nothing,
        _ if has_address => Weight::Slight,
        _ => Weight::Grave,
    }
}
