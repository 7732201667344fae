//! Parts of the main text that the rendition lacks.

use super::claim::{Claim, MAX_CLAIMS, Reading, Test};
use super::markup;
use super::stream::GRAM_BYTES;
use crate::page::{Layer, Zone, words};
use crate::parity::Field;
use crate::parity::difference::quote;
use crate::parity::standing::{Layout, Standing};

const MIN_PROSE_WORDS: usize = 8;
const MIN_LOST_WORDS: usize = 12;
/// More than a byline or a plug has.
const MIN_SECTION_WORDS: usize = 35;
const MIN_UNTITLED_WORDS: usize = 50;
const MIN_MENU_BLOCKS: usize = 3;

/// A block that is long enough to look up.
struct Part<'a> {
    text: &'a str,
    letters: &'a [u8],
    zone: Zone,
    is_content: bool,
    is_kept: bool,
    /// Zero for what is not prose.
    words: usize,
}

/// A converter keeps all of a page, so any prose that it lacks was taken out. An extractor drops
/// what it takes for asides, code and captions among them, so there a loss must look like a section.
pub fn find(plain: &Reading, source: &Reading) -> Vec<Claim> {
    let parts = parts(plain, source);
    let menus: Vec<_> = parts.iter().filter(|it| it.zone.linked && !it.zone.main).collect();
    let kept_menus = menus.iter().filter(|it| it.is_kept).count();
    let is_whole = kept_menus >= MIN_MENU_BLOCKS && kept_menus * 10 >= menus.len() * 9;
    let counts = |it: &&Part| match is_whole {
        true => it.is_content || it.is_kept,
        false => it.is_content && !it.zone.exhibit && (it.zone.heading || !it.zone.lead),
    };
    let content: Vec<_> = parts.iter().filter(counts).collect();
    let unkept = parts.iter().filter(|it| !it.is_kept && !it.zone.exhibit && !it.zone.hidden);
    let all_lost: usize = unkept.map(|it| it.words).sum();
    let all_words: usize = content.iter().map(|it| it.words).sum();
    let is_anchor = |part: &&Part| part.is_kept && part.words > 0;
    let anchors: Vec<_> = content.iter().copied().filter(is_anchor).collect();
    let kept_headings = content.iter().filter(|it| it.is_kept && it.zone.heading).count();

    let gaps = content.split(is_anchor).enumerate().filter_map(|(nth, gap)| {
        let around = [nth.checked_sub(1), Some(nth)].map(|it| anchors.get(it?));
        let region = |part: &Part| (part.zone.main, part.zone.article);
        let is_near = |part: &Part| around.iter().flatten().any(|it| region(it) == region(part));
        let lost: Vec<_> =
            gap.iter().filter(|it| !it.is_kept && (is_whole || is_near(it))).collect();
        let words: usize = lost.iter().map(|it| it.words).sum();
        let longest = lost.iter().max_by_key(|it| it.words).filter(|_| words >= MIN_LOST_WORDS)?;
        let is_inside = around.iter().all(Option::is_some);
        let is_titled = lost.iter().take_while(|it| it.words == 0).any(|it| it.zone.heading);
        // A table of contents keeps the words of a heading that is gone.
        let is_headed = gap.iter().take_while(|it| it.words == 0).any(|it| it.zone.heading);
        let is_in_the_text = is_inside || region(longest) != (false, 0);
        let is_section = is_titled && kept_headings >= 2 && words >= MIN_SECTION_WORDS;
        // Nothing else is gone, which is not how an extractor works.
        let is_alone = kept_menus == menus.len() && words * 5 >= all_lost * 4;
        let is_grave = is_whole
            && (is_titled
                || is_headed && words >= MIN_SECTION_WORDS
                || words >= MIN_UNTITLED_WORDS
                || words * 5 >= all_words)
            || is_alone && !menus.is_empty() && words >= MIN_UNTITLED_WORDS
            || is_section && (is_inside || is_alone)
            || is_inside && words * if is_titled { 10 } else { 4 } >= all_words
            || is_in_the_text && is_titled && words * 4 >= all_words;
        let is_slight =
            is_whole || is_inside || is_in_the_text && (is_section || words * 4 >= all_words);
        (is_grave || is_slight).then(|| Claim {
            field: Field::Text,
            plain: None,
            source: Some(quote(longest.text, 0)),
            is_slight: !is_grave,
            test: Test::Lacks(longest.letters.to_vec()),
        })
    });
    gaps.take(MAX_CLAIMS).collect()
}

fn parts<'a>(plain: &Reading, source: &'a Reading) -> Vec<Part<'a>> {
    let (stream, layout) = (&source.stream, Layout::of(source.page));
    let part = |words: &[super::stream::Word]| {
        let (first, last) = (words.first()?, words.last()?);
        let block = &stream.blocks[first.block];
        let (text, zone) = (block.text.as_str(), block.zone);
        let letters = &stream.letters()[first.folded.start..last.folded.end];
        if zone.layer != Layer::Body || letters.len() < GRAM_BYTES && !zone.heading {
            return None;
        }
        let is_kept = match letters.len() < GRAM_BYTES {
            true => words.iter().all(|word| plain.index.knows(stream.folded(word))),
            // A page's headings are much alike.
            false if zone.heading => {
                matches!(plain.index.shared(letters), (found, all) if found == all)
            }
            false => plain.has_most_of(letters),
        };
        // URLs and markup are taken out of the rendition before it is compared.
        if !is_kept && markup::strip(text).len() * 5 < text.len() * 4 {
            return None;
        }
        let length = words::count(text);
        let is_prose = length >= MIN_PROSE_WORDS && !zone.heading && !zone.linked;
        let is_content = layout.of_block(block) == Standing::Content;
        Some(Part {
            text,
            letters,
            zone,
            is_content,
            is_kept,
            words: if is_prose { length } else { 0 },
        })
    };
    stream.words.chunk_by(|one, next| one.block == next.block).filter_map(part).collect()
}
