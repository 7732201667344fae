//! Words and signs that were changed inside text which the rendition otherwise copies.

use std::ops::Range;

use super::claim::{Claim, MAX_CLAIMS, Reading, Test};
use super::stream::{GRAM_BYTES, Stream, letters_of};
use crate::page::{Layer, SEAM};
use crate::parity::Field;

const MAX_EDIT_BYTES: usize = 32;
const MAX_EDIT_WORDS: usize = 4;
const MAX_LINE_WORDS: usize = 60;
const MAX_RUNS: usize = 20_000;
const MAX_ALTS: usize = 200;
const ALT_BYTES: Range<usize> = 4..400;
/// Any other word that has an element to itself may be a label, which converters add and drop.
#[rustfmt::skip]
const NEGATIONS: [&str; 31] = [
    "not", "no", "never", "cannot", "without", "nicht", "kein", "keine", "keinen", "nie", "niemals",
    "pas", "jamais", "sans", "nunca", "sin", "nao", "non", "mai", "niet", "geen", "nooit", "nigdy",
    "не", "нет", "никогда", "不", "没", "無", "无", "非",
];

/// Letters that are the same in both copies.
#[derive(Clone, Copy)]
struct Run {
    plain: usize,
    source: usize,
    length: usize,
}

pub fn find(plain: &Reading, source: &Reading) -> Vec<Claim> {
    let runs = align(plain, source);
    let alts = source.page.blocks.iter().filter(|block| block.zone.layer == Layer::Alt);
    let alts = alts.map(|block| letters_of(&block.text)).filter(|it| ALT_BYTES.contains(&it.len()));
    let alts: Vec<_> = alts.take(MAX_ALTS).collect();
    let copies = Copies { plain: &plain.stream, source: &source.stream, alts: &alts };
    let signs = runs.iter().flat_map(|run| copies.changed_signs(*run));
    let words = runs.windows(2).filter_map(|pair| copies.changed_words(pair[0], pair[1]));
    // A phrase that the source has somewhere was only matched with the wrong place.
    let claims = signs.chain(words).take(10 * MAX_CLAIMS);
    claims.filter(|claim| !claim.test.holds_for(source)).take(MAX_CLAIMS).collect()
}

/// In the rendition's order. After each run it tries the nearest way on, and then anywhere.
fn align(plain: &Reading, source: &Reading) -> Vec<Run> {
    let (ours, theirs) = (plain.stream.letters(), source.stream.letters());
    let (mut runs, mut at, mut from) = (Vec::new(), 0, 0);
    while runs.len() < MAX_RUNS {
        let skips = (0..=MAX_EDIT_BYTES).flat_map(|sum| (0..=sum).map(move |one| (one, sum - one)));
        let near = skips.map(|(one, other)| (at + one, from + other)).find(|&(one, other)| {
            let gram = ours.get(one..one + GRAM_BYTES);
            gram.is_some() && gram == theirs.get(other..other + GRAM_BYTES)
        });
        let anywhere = || {
            let mut grams = ours.get(at..)?.windows(GRAM_BYTES).zip(at..);
            grams.find_map(|(gram, one)| Some((one, source.index.place_of(gram, from)?)))
        };
        let Some((one, other)) = near.or_else(anywhere) else { break };
        // What follows a title or a label is looked for in the body again, from where that was left.
        let is_in_body = source.index.is_in_body(other);
        let pairs = ours[one..].iter().zip(&theirs[other..]);
        let is_in_a_block = other + GRAM_BYTES <= source.stream.blocks_end;
        let pairs = pairs.take(if is_in_a_block { usize::MAX } else { MAX_EDIT_BYTES });
        let length = pairs.take_while(|(a, b)| a == b).count();
        runs.push(Run { plain: one, source: other, length });
        (at, from) = (one + length.max(1), if is_in_body { other + length } else { from });
    }
    runs
}

#[derive(Clone, Copy)]
struct Copies<'a> {
    plain: &'a Stream,
    source: &'a Stream,
    /// The letters of the source's alt texts.
    alts: &'a [String],
}

impl Copies<'_> {
    /// Whether these words of the rendition, or the two around them, touch an inlined alt text.
    fn is_in_an_alt(self, words: &Range<usize>) -> bool {
        if words.is_empty() {
            return false;
        }
        let (first, last) = (&self.plain.words[words.start - 1], &self.plain.words[words.end]);
        let letters = self.plain.letters();
        self.alts.iter().any(|alt| {
            let start = (first.folded.start + 1).saturating_sub(alt.len());
            let end = letters.len().min(last.folded.end + alt.len() - 1);
            memchr::memmem::find(&letters[start..end], alt.as_bytes()).is_some()
        })
    }

    /// Whether the source has all of a word's sentence, which was then matched with a place much like it.
    fn is_a_copied_line(self, word: usize) -> bool {
        let words = &self.plain.words;
        let first = words[..=word].iter().rev().take(MAX_LINE_WORDS).find(|it| it.starts_sentence);
        let rest =
            words[word + 1..].iter().take(MAX_LINE_WORDS).take_while(|it| !it.starts_sentence);
        let end = rest.last().unwrap_or(&words[word]).folded.end;
        let opens_a_sentence =
            |at| self.source.word_at(at).is_some_and(|it| self.source.words[it].starts_sentence);
        first.is_some_and(|first| {
            let letters = &self.plain.letters()[first.folded.start..end];
            letters.len() >= GRAM_BYTES
                && memchr::memmem::find_iter(self.source.letters(), letters)
                    .take(MAX_LINE_WORDS)
                    .any(opens_a_sentence)
        })
    }

    /// The words of the two that start so far into a run.
    fn words_at(self, run: Run, offset: usize) -> Option<(usize, usize)> {
        self.plain.word_at(run.plain + offset).zip(self.source.word_at(run.source + offset))
    }

    fn changed_signs(self, run: Run) -> impl Iterator<Item = Claim> {
        let first = self.plain.words.partition_point(|word| word.folded.start < run.plain);
        let words = self.plain.words[first..].iter().zip(first..);
        let words = words.take_while(move |(word, _)| word.folded.end <= run.plain + run.length);
        words.filter(|(word, _)| word.marks.are_known()).filter_map(move |(word, ours)| {
            let offset = word.folded.start - run.plain;
            let theirs = self.source.word_at(run.source + offset)?;
            if !word.marks.contradict(self.source.words[theirs].marks) {
                return None;
            }
            let start = offset.saturating_sub(2 * GRAM_BYTES);
            let phrase = run.plain + start..run.plain + run.length.min(offset + 2 * GRAM_BYTES);
            let letters = self.plain.letters()[phrase].to_vec();
            let marks = Some((offset - start, word.marks));
            Some(self.claim(ours, theirs, Test::Phrase { letters, marks, words: ours..ours + 1 }))
        })
    }

    fn changed_words(self, before: Run, after: Run) -> Option<Claim> {
        // Both streams open with padding, so a title's first word makes a run with any heading's.
        if before.plain == 0 && before.length < 2 * GRAM_BYTES {
            return None;
        }
        let gap = after.plain - (before.plain + before.length).min(after.plain);
        if gap + after.source.checked_sub(before.source + before.length)? > MAX_EDIT_BYTES {
            return None;
        }
        let starts = (0..=before.length)
            .rev()
            .take(MAX_EDIT_BYTES)
            .find_map(|it| self.words_at(before, it))?;
        let ends =
            (0..=after.length).take(MAX_EDIT_BYTES).find_map(|it| self.words_at(after, it))?;
        let (mut ours, mut theirs) = (starts.0..ends.0, starts.1..ends.1);
        let are_same = |one: Option<usize>, other: Option<usize>| {
            one.zip(other).is_some_and(|(a, b)| self.plain.spelling(a) == self.source.spelling(b))
        };
        while are_same(ours.clone().next(), theirs.clone().next()) {
            (ours.start, theirs.start) = (ours.start + 1, theirs.start + 1);
        }
        while are_same(ours.clone().next_back(), theirs.clone().next_back()) {
            (ours.end, theirs.end) = (ours.end - 1, theirs.end - 1);
        }
        let (added, dropped) = (Edit::of(self.plain, &ours)?, Edit::of(self.source, &theirs)?);
        let zone = self.source.blocks[self.source.words[theirs.start].block].zone;
        let negates = added.negates != dropped.negates && ours.len() + theirs.len() <= 3;
        let rewords = added.is_bare && dropped.is_bare && added.letters.max(dropped.letters) >= 3;
        // Converters spell what is not ASCII in their own ways.
        let respells = added.is_ascii && !dropped.is_ascii && !ours.is_empty();
        let is_changed = negates || rewords && !respells && !self.is_in_an_alt(&ours);
        if zone.layer != Layer::Body
            || zone.hidden
            || !is_changed
            || self.is_a_copied_line(ours.start)
        {
            return None;
        }
        let phrase =
            (before.plain + before.length).saturating_sub(GRAM_BYTES)..after.plain + GRAM_BYTES;
        let letters = self.plain.letters().get(phrase)?.to_vec();
        let words = ours.start..ours.end.max(ours.start + 1);
        Some(self.claim(ours.start, theirs.start, Test::Phrase { letters, marks: None, words }))
    }

    fn claim(self, ours: usize, theirs: usize, test: Test) -> Claim {
        let plain = Some(self.plain.quote_around(ours));
        let source = Some(self.source.quote_around(theirs));
        Claim { field: Field::Text, plain, source, is_slight: false, test }
    }
}

/// One copy's side of a change: some words, or the place where it has none.
struct Edit {
    letters: usize,
    is_ascii: bool,
    negates: bool,
    /// It stands inside a block, with no tag in or next to it.
    is_bare: bool,
}

impl Edit {
    fn of(stream: &Stream, words: &Range<usize>) -> Option<Self> {
        let (last, next) =
            (stream.words.get(words.start.checked_sub(1)?)?, stream.words.get(words.end)?);
        let spelt = || words.clone().map(|word| stream.spelling(word));
        if words.len() > MAX_EDIT_WORDS || spelt().any(|it| it.contains(char::is_numeric)) {
            return None;
        }
        let is_negation = |word: usize| {
            NEGATIONS.contains(&stream.spelling(word))
                && [last.block, next.block].contains(&stream.words[word].block)
        };
        let around = stream.blocks[last.block].text.get(last.span.end..next.span.start);
        let around = around.filter(|_| last.block == next.block);
        Some(Self {
            letters: spelt().map(str::len).sum(),
            is_ascii: around
                .is_none_or(|it| it.chars().all(|c| c.is_ascii() || !c.is_alphabetic())),
            negates: words.clone().any(is_negation),
            is_bare: around.is_some_and(|text| !text.contains(SEAM)),
        })
    }
}
