//! Lost sections whose sentences recur on the page, as the methods of an API reference repeat each
//! other's. The rendition still has those sentences, and has them less often.

use super::claim::{Claim, MAX_CLAIMS, Reading, Test};
use super::sections::{Block, MIN_SECTION_WORDS, Manner};
use super::stream::GRAM_BYTES;
use crate::parity::Field;
use crate::parity::difference::quote;

/// Of a section's stretches, those that the rendition has less often than the page.
const MIN_RARER_PERCENT: usize = 95;

pub fn find(plain: &Reading, source: &Reading, blocks: &[Block], manner: Manner) -> Vec<Claim> {
    let grams = |block: &Block| source.stream.letters()[block.place.clone()].windows(GRAM_BYTES);
    let content: Vec<_> = blocks.iter().filter(|it| it.is_content).collect();
    let claim = |section: &[&Block]| {
        let heading = section.first().filter(|it| it.zone.heading)?;
        let words: usize = section.iter().filter(|it| !it.zone.exhibit).map(|it| it.words).sum();
        let all = || section.iter().flat_map(|block| grams(block));
        let is_as_common =
            |gram: &&[u8]| plain.index.count_in_body(gram) >= source.index.count_in_body(gram);
        let allowed = all().count() * (100 - MIN_RARER_PERCENT) / 100;
        if words < MIN_SECTION_WORDS || all().filter(is_as_common).nth(allowed).is_some() {
            return None;
        }
        // With no words of its own, it is a second copy for another size of screen.
        let worded = section.iter().filter(|it| it.words > 0 || it.zone.heading && !it.zone.linked);
        let own = worded.flat_map(|block| grams(block)).find(|gram| !plain.index.has(gram))?;
        Some(Claim {
            field: Field::Text,
            plain: None,
            source: Some(quote(heading.text, 0)),
            // Only a converter has no reason to give one of several tabs, or to say a thing once.
            is_slight: manner != Manner::Whole,
            test: Test::Lacks(own.to_vec()),
        })
    };
    let is_repeated = |section: &&[&Block]| section.iter().any(|it| it.is_kept && it.words > 0);
    let sections = content.chunk_by(|_, next| !next.zone.heading);
    sections.filter(is_repeated).filter_map(claim).take(MAX_CLAIMS).collect()
}
