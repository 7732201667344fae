//! Sentences of the rendition that the source does not account for.

use std::collections::HashSet;
use std::ops::Range;

use super::pointer;
use super::stream::{Stream, Word};
use crate::page::words::is_unspaced;
use crate::parity::tokens::{hash, is_stamp, mix};
use crate::parity::unseen::Weight;

const MAX_MENU_WORDS: usize = 6;
/// How many words before a changed one are used to find its place in the source.
const CONTEXT_WORDS: usize = 8;
const MAX_REPLACED_WORDS: usize = 3;

/// Ordered, so that a further copy can only make a word less suspect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Not in every copy of the rendition.
    Noise,
    /// The source has it among the same neighbours.
    Copied,
    /// The source has it somewhere.
    Moved,
    New,
}

pub struct Additions<'a> {
    pub plain: &'a Stream,
    /// For each word of `plain`.
    pub origins: &'a [Origin],
    pub source: &'a Stream,
    pub joints: &'a Joints,
    pub points_to_an_index: bool,
}

impl Additions<'_> {
    /// The sentences, as ranges of words.
    pub fn of_weight(&self, weight: Weight) -> Vec<Range<usize>> {
        let mut start = 0;
        let sentences = self.plain.words.chunk_by(|_, next| !next.starts_sentence).map(|words| {
            start += words.len();
            start - words.len()..start
        });
        let sentences = sentences.filter(|sentence| self.is_added(sentence.clone()));
        sentences
            .filter(|it| pointer::weigh(self.plain, it, self.points_to_an_index) == weight)
            .collect()
    }

    pub fn quote(&self, sentence: Range<usize>) -> String {
        let focus = sentence.clone().find(|&word| self.origins[word] >= Origin::Moved);
        self.plain.quote(sentence.clone(), focus.unwrap_or(sentence.start))
    }

    pub fn is_mostly_copied(&self, sentence: Range<usize>) -> bool {
        let origins = &self.origins[sentence];
        origins.iter().filter(|&&it| it == Origin::Copied).count() * 2 > origins.len()
    }

    /// The source's sentence, where this one is that with a word changed or put in.
    pub fn original_of(&self, sentence: Range<usize>) -> Option<String> {
        let changed =
            self.changed_word(sentence.clone()).filter(|_| self.is_mostly_copied(sentence))?;
        let are_same = |ours, theirs| self.plain.spelling(ours) == self.source.spelling(theirs);
        let context = |place: usize| {
            let before = (0..changed).rev().zip((0..place).rev()).take(CONTEXT_WORDS);
            before.take_while(|&(ours, theirs)| are_same(ours, theirs)).count()
        };
        let end = self.source.words.len();
        let goes_on =
            |place| (place..end).take(MAX_REPLACED_WORDS + 1).any(|it| are_same(changed + 1, it));
        let places = (1..end).rev().filter(|&it| are_same(changed - 1, it - 1) && goes_on(it));
        places.max_by_key(|&it| context(it)).map(|place| self.source.quote_around(place))
    }

    /// Templates add labels such as "Source" and "Table of contents", and converters cut and join.
    fn is_added(&self, sentence: Range<usize>) -> bool {
        let is_strange = self.origins[sentence.clone()].iter().any(|&one| one >= Origin::Moved);
        let Some(last) = self.plain.words[sentence.clone()].last().filter(|_| is_strange) else {
            return false;
        };
        let [copied, moved, new] =
            [Origin::Copied, Origin::Moved, Origin::New].map(|it| self.count(sentence.clone(), it));
        let (strange, block) = (new + moved, &self.plain.blocks[last.block]);
        if block.zone.linked && copied + strange <= MAX_MENU_WORDS {
            return false;
        }
        let mut ending = block.text[last.span.end..].chars().take(3);
        // A list that lost its line breaks ends each entry with the next one's number.
        let is_numbered = self.plain.folded(last).parse::<u8>().is_ok();
        let is_sentence = ending.any(|c| ".!?。！".contains(c)) && !(is_numbered && new == 0);
        (new >= 1 && strange >= if is_sentence { 2 } else { 4 })
            || (strange >= if is_sentence { 3 } else { 5 } && strange >= copied)
            || (copied >= 3 && self.changed_word(sentence).is_some())
    }

    /// A word or a number that is not the source's, between two that are.
    fn changed_word(&self, sentence: Range<usize>) -> Option<usize> {
        (sentence.start + 1..sentence.end.saturating_sub(1)).find(|&at| {
            let [before, word, after] = [at - 1, at, at + 1].map(|it| &self.plain.words[it]);
            let text = self.plain.folded(word);
            if [at - 1, at + 1].iter().any(|&it| self.origins[it] != Origin::Copied) {
                return false;
            }
            if !text.bytes().all(|byte| byte.is_ascii_digit()) {
                return self.origins[at] == Origin::New && text.len() >= 3 && halves(text) > 0;
            }
            // Not part of a price, a date or a time.
            let block = &self.plain.blocks[word.block].text;
            let gaps = [before.span.end..word.span.start, word.span.end..after.span.start];
            self.origins[at] >= Origin::Moved
                && !is_stamp(text)
                && gaps.into_iter().all(|gap| block[gap].chars().all(|c| " %\u{1f}".contains(c)))
                && self.joints.0.contains(&joint(self.plain, before, after))
        })
    }

    fn count(&self, sentence: Range<usize>, wanted: Origin) -> usize {
        let words = sentence.filter(|&word| self.origins[word] == wanted);
        words.map(|word| halves(self.plain.spelling(word))).sum::<usize>().div_ceil(2)
    }
}

/// A word's weight, in half words. Numbers count for nothing: they number lists and date the copy.
fn halves(word: &str) -> usize {
    match word {
        _ if word.contains(char::is_numeric) => 0,
        _ if word.starts_with(is_unspaced) => 1,
        _ => 2,
    }
}

/// The pairs of words of the source that a number stands between, or could be put between.
/// Elsewhere a number is a counter or a date that an extractor has run together with other lines.
#[derive(Debug)]
pub struct Joints(HashSet<u64>);

impl Joints {
    pub fn of(source: &Stream) -> Self {
        let is_number =
            |word: &Word| source.folded(word).starts_with(|it: char| it.is_ascii_digit());
        let inserted = source.words.windows(2).filter(|pair| pair[0].block == pair[1].block);
        let replaced = source.words.windows(3).filter(|three| is_number(&three[1]));
        let ends = inserted.chain(replaced).map(|it| joint(source, &it[0], &it[it.len() - 1]));
        Self(ends.collect())
    }
}

fn joint(stream: &Stream, before: &Word, after: &Word) -> u64 {
    mix([before, after].map(|word| hash(stream.folded(word))))
}
