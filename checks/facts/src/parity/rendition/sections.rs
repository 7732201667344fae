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
/// More than a caption or a plug has.
const MIN_UNTITLED_WORDS: usize = 60;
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
/// what it takes for asides, so there a loss must look like a section.
pub fn find(plain: &Reading, source: &Reading) -> Vec<Claim> {
    let parts = parts(plain, source);
    let menus: Vec<_> = parts.iter().filter(|it| it.zone.linked && !it.zone.main).collect();
    let kept_menus = menus.iter().filter(|it| it.is_kept).count();
    let is_whole = kept_menus >= MIN_MENU_BLOCKS && kept_menus * 10 >= menus.len() * 9;
    let content: Vec<_> =
        parts.iter().filter(|it| it.is_content || is_whole && it.is_kept).collect();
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
        let is_in_the_text = is_inside || region(longest) != (false, 0);
        let is_grave = is_whole
            || is_inside && (is_titled || words >= MIN_UNTITLED_WORDS || words * 10 >= all_words)
            || is_in_the_text && (is_titled && kept_headings >= 2 || words * 4 >= all_words)
            || is_titled && kept_headings >= 2 && kept_menus == menus.len();
        (is_grave || is_inside).then(|| Claim {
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
