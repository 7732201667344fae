//! Parts of the main text that the rendition lacks.

use std::ops::Range;

use super::claim::{Claim, MAX_CLAIMS, Reading, Test};
use super::stream::{GRAM_BYTES, letters_of};
use super::{lists, markup, repeats};
use crate::page::{Layer, SEAM, Zone, words};
use crate::parity::Field;
use crate::parity::difference::quote;
use crate::parity::standing::{Layout, Standing};
use crate::text::LazyRegex;

const MIN_PROSE_WORDS: usize = 8;
const MIN_LOST_WORDS: usize = 12;
/// More than a byline or a plug has.
pub const MIN_SECTION_WORDS: usize = 35;
const MIN_UNTITLED_WORDS: usize = 50;
const MIN_LETTERS_BESIDE_AN_ADDRESS: usize = 40;
const MIN_MENU_BLOCKS: usize = 3;

/// Such as 4.2, which no aside has.
static SECTION_NUMBER: LazyRegex = LazyRegex::new(r"^[0-9]{1,2}(?:\.[0-9]{1,2})+\.?[ \x1f]");

/// A block of the source.
pub struct Block<'a> {
    pub text: &'a str,
    letters: &'a [u8],
    /// In the source's letters.
    pub place: Range<usize>,
    pub zone: Zone,
    pub is_content: bool,
    pub is_kept: bool,
    /// Zero for what is not prose.
    pub words: usize,
}

impl Block<'_> {
    pub fn lost_letters(&self) -> usize {
        if self.is_kept { 0 } else { self.letters.len() }
    }

    fn is_long_enough(&self) -> bool {
        self.letters.len() >= GRAM_BYTES || self.zone.heading
    }
}

/// How a rendition was made, by what it keeps of the page's menus.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manner {
    Whole,
    Extract,
    /// The page has too few menus to tell, or only some are gone.
    Untold,
}

impl Manner {
    fn of(blocks: &[Block]) -> Self {
        let mut prose = blocks.iter().filter(|it| it.is_content && it.words > 0);
        let text = prose.next().zip(prose.next_back());
        let text = text.map_or(0..0, |(first, last)| first.place.start..last.place.start);
        let is_menu = |it: &&Block| {
            let is_in_the_text = it.zone.main || it.is_content && text.contains(&it.place.start);
            it.zone.linked && !is_in_the_text && it.is_long_enough()
        };
        let menus = blocks.iter().filter(is_menu);
        let keeps_the_top = menus.clone().take(MIN_MENU_BLOCKS).all(|it| it.is_kept);
        let keeps_the_foot = menus.clone().rev().take(2).all(|it| it.is_kept);
        match (menus.clone().filter(|it| it.is_kept).count(), menus.count()) {
            (kept @ MIN_MENU_BLOCKS.., all) if kept * 10 >= all * 9 => Self::Whole,
            (kept, _) if kept > MIN_MENU_BLOCKS && keeps_the_top && keeps_the_foot => Self::Whole,
            // The links of a lost last section pass for menus.
            (kept, all) if kept == all || keeps_the_top && kept * 2 >= all => Self::Untold,
            _ => Self::Extract,
        }
    }
}

pub fn find(plain: &Reading, source: &Reading) -> Vec<Claim> {
    let mut blocks = blocks(plain, source);
    let manner = Manner::of(&blocks);
    let lists = lists::find(plain, source, &blocks, manner);
    blocks.retain(Block::is_long_enough);
    let mut claims = lost_prose(&blocks, manner);
    if claims.iter().all(|it| it.is_slight) {
        claims.extend(repeats::find(plain, source, &blocks, manner));
    }
    // A section's lists go with it.
    if claims.iter().all(|it| it.is_slight) {
        claims.extend(lists);
    }
    claims
}

/// A converter keeps all of a page, so any prose that it lacks was taken out. An extractor drops
/// what it takes for asides, code and captions among them, so there a loss must look like a section.
fn lost_prose(parts: &[Block], manner: Manner) -> Vec<Claim> {
    let is_whole = manner == Manner::Whole;
    let has_menus = parts.iter().any(|it| it.zone.linked && !it.zone.main);
    let counts = |it: &&Block| match is_whole {
        true => it.is_content || it.is_kept,
        false => it.is_content && !it.zone.exhibit && (it.zone.heading || !it.zone.lead),
    };
    let content: Vec<_> = parts.iter().filter(counts).collect();
    let unkept = parts.iter().filter(|it| !it.is_kept && !it.zone.exhibit && !it.zone.hidden);
    let all_lost: usize = unkept.map(|it| it.words).sum();
    let all_words: usize = content.iter().map(|it| it.words).sum();
    let words_gone: usize = content.iter().filter(|it| !it.is_kept).map(|it| it.words).sum();
    let is_anchor = |part: &&Block| part.is_kept && part.words > 0;
    let anchors: Vec<_> = content.iter().copied().filter(is_anchor).collect();
    let kept_headings = content.iter().filter(|it| it.is_kept && it.zone.heading).count();

    // A line that recurs on the page may part a lost heading from its lost text.
    let lacks_a_heading = content.iter().any(|it| !it.is_kept && it.zone.heading);
    let sections = content.split(|it| it.is_kept && it.zone.heading);
    let lost_in =
        |blocks: &[&Block]| blocks.iter().filter(|it| !it.is_kept).map(|it| it.words).sum();
    let most_lost: usize = sections.map(lost_in).max().unwrap_or(0);
    let lacks_one_section =
        manner == Manner::Untold && most_lost >= MIN_SECTION_WORDS && most_lost * 5 >= all_lost * 4;

    let gaps = content.split(is_anchor).enumerate().filter_map(|(nth, gap)| {
        let around = [nth.checked_sub(1), Some(nth)].map(|it| anchors.get(it?));
        let region = |part: &Block| (part.zone.main, part.zone.article);
        let is_near = |part: &Block| around.iter().flatten().any(|it| region(it) == region(part));
        let lost: Vec<_> =
            gap.iter().filter(|it| !it.is_kept && (is_whole || is_near(it))).collect();
        let words: usize = lost.iter().map(|it| it.words).sum();
        let longest = lost.iter().max_by_key(|it| it.words).filter(|_| words >= MIN_LOST_WORDS)?;
        // Extractors lose the entries of lists that hold paragraphs.
        let unlisted: usize = lost.iter().filter(|it| it.zone.list == 0).map(|it| it.words).sum();
        let is_inside = around.iter().all(Option::is_some);
        let is_titled = lost.iter().take_while(|it| it.words == 0).any(|it| it.zone.heading);
        // A table of contents keeps the words of a heading that is gone.
        let is_headed = gap.iter().take_while(|it| it.words == 0).any(|it| it.zone.heading);
        let mut titles = gap.iter().take_while(|it| it.words == 0).filter(|it| it.zone.heading);
        let is_numbered = titles.any(|it| SECTION_NUMBER.is_match(it.text));
        let is_in_the_text = is_inside || region(longest) != (false, 0);
        let telling = if manner == Manner::Extract { unlisted } else { words };
        let is_section = is_titled && kept_headings >= 2 && telling >= MIN_SECTION_WORDS;
        // Nothing else is gone, which is not how an extractor works.
        let is_alone = manner != Manner::Extract && words * 5 >= all_lost * 4;
        let is_grave = is_whole
            && (lacks_a_heading
                || unlisted == 0 && lost.len() > 1
                || is_headed && words >= MIN_SECTION_WORDS
                || words_gone >= MIN_UNTITLED_WORDS
                || words * 5 >= all_words)
            || is_alone && has_menus && words >= MIN_UNTITLED_WORDS
            || lacks_one_section && is_headed
            || is_numbered && telling >= MIN_SECTION_WORDS
            || is_section && (is_inside || is_alone)
            || is_inside && unlisted * if is_titled { 10 } else { 4 } >= all_words
            || is_in_the_text && is_titled && unlisted * 4 >= all_words;
        let is_slight = is_whole
            || is_inside
            || is_numbered
            || is_in_the_text && (is_section || words * 4 >= all_words);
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

fn blocks<'a>(plain: &Reading, source: &'a Reading) -> Vec<Block<'a>> {
    let (stream, layout) = (&source.stream, Layout::of(source.page));
    let part = |words: &[super::stream::Word]| {
        let (first, last) = (words.first()?, words.last()?);
        let block = &stream.blocks[first.block];
        let (text, zone) = (block.text.as_str(), block.zone);
        let place = first.folded.start..last.folded.end;
        let letters = &stream.letters()[place.clone()];
        if zone.layer != Layer::Body {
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
        let is_kept = is_kept || zone.heading && text.contains('<');
        if !is_kept {
            let bare = letters_of(&markup::strip(&text.replace(SEAM, "")));
            let is_stripped = bare.len() < letters.len();
            // What is left of markup is scraps. What is left around an address is prose.
            let is_markup = text.contains('<') || bare.len() < MIN_LETTERS_BESIDE_AN_ADDRESS;
            if is_markup && bare.len() * 5 < letters.len() * 4
                || is_stripped && plain.has_most_of(bare.as_bytes())
            {
                return None;
            }
        }
        let length = words::count(text);
        let is_prose = length >= MIN_PROSE_WORDS && !zone.heading && !zone.linked;
        let is_content = layout.of_block(block) == Standing::Content;
        Some(Block {
            text,
            letters,
            place,
            zone,
            is_content,
            is_kept,
            words: if is_prose { length } else { 0 },
        })
    };
    stream.words.chunk_by(|one, next| one.block == next.block).filter_map(part).collect()
}
