//! Lists and tables of the main text that the rendition lacks. Their entries are too short to be prose.

use super::claim::{Claim, MAX_CLAIMS, Reading, Test};
use super::sections::{Block, Manner};
use crate::page::Part;
use crate::parity::Field;
use crate::parity::difference::quote;

const MIN_ENTRIES: usize = 3;
const MIN_LOST_LETTERS: usize = 24;
const MAX_QUOTED_ENTRIES: usize = 12;

/// An extractor often drops one, so that is slight, and counts only between kept paragraphs.
pub fn find(plain: &Reading, source: &Reading, blocks: &[Block], manner: Manner) -> Vec<Claim> {
    let is_anchor = |it: &&Block| it.is_content && it.is_kept && it.words > 0;
    let mut anchors = blocks.iter().filter(is_anchor).map(|it| it.place.start);
    let text = anchors.next().zip(anchors.next_back()).map_or(0..0, |(first, last)| first..last);
    let all_lost: usize = blocks.iter().filter(|it| it.is_content).map(Block::lost_letters).sum();
    let claim = |list: &[Block]| {
        let (first, last) = (list.first().filter(|it| it.zone.list > 0)?, list.last()?);
        let own = list
            .iter()
            .filter(|it| it.is_content && !it.zone.linked && it.zone.part != Part::Byline);
        let lost: usize = own.map(Block::lost_letters).sum();
        let letters = &source.stream.letters()[first.place.start..last.place.end];
        if list.len() < MIN_ENTRIES || lost < MIN_LOST_LETTERS || plain.has_most_of(letters) {
            return None;
        }
        let is_alone = lost * 5 >= all_lost * 4;
        let is_grave = manner == Manner::Whole || manner == Manner::Untold && is_alone;
        let entries: Vec<_> = list.iter().take(MAX_QUOTED_ENTRIES).map(|it| it.text).collect();
        (is_grave || text.contains(&first.place.start)).then(|| Claim {
            field: Field::Text,
            plain: None,
            source: Some(quote(&entries.join(" | "), 0)),
            is_slight: !is_grave,
            test: Test::Lacks(letters.to_vec()),
        })
    };
    let lists = blocks.chunk_by(|one, next| one.zone.list == next.zone.list);
    lists.filter_map(claim).take(MAX_CLAIMS).collect()
}
