//! A page's text as one run of letters, in which spacing, punctuation and markup cannot differ.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::reflected::Reflections;
use super::tokens::{ends_sentence, hash};
use super::{markup, structured};
use crate::Page;
use crate::page::words::is_unspaced;
use crate::page::{Block, Format, Layer, Zone};

/// About two English words, or four Chinese characters.
const GRAM_BYTES: usize = 12;
const PADDING: &str = "           ";
const MAX_GLUED_BYTES: usize = 48;

#[derive(Debug, Default)]
pub struct Stream {
    pub blocks: Vec<Block>,
    pub words: Vec<Word>,
    letters: String,
}

#[derive(Debug)]
pub struct Word {
    pub block: usize,
    /// In the block's text.
    pub span: Range<usize>,
    pub starts_sentence: bool,
    folded: Range<usize>,
}

impl Stream {
    /// The body first, and then all else that a converter might copy.
    pub fn of(page: &Page, reflections: &Reflections) -> Self {
        let mut stream = Self { letters: PADDING.to_owned(), ..Self::default() };
        let (body, rest): (Vec<_>, Vec<_>) =
            page.blocks.iter().partition(|block| block.zone.layer == Layer::Body);
        for block in body {
            stream.push(&block.text, block.zone, page.format, reflections);
        }
        stream.letters.push_str(PADDING);
        for block in rest {
            stream.push(&block.text, block.zone, page.format, reflections);
        }
        if page.format == Format::Html {
            let facts = structured::facts(page);
            let metas = page.metas.iter().map(|(_, content)| content);
            for text in page.title.iter().chain(metas).chain(facts.iter().map(|fact| &fact.value)) {
                stream.push(
                    text,
                    Zone { layer: Layer::Inert, ..Zone::default() },
                    page.format,
                    reflections,
                );
            }
        }
        stream
    }

    pub fn folded(&self, word: &Word) -> &str {
        &self.letters[word.folded.clone()]
    }

    fn push(&mut self, text: &str, zone: Zone, format: Format, reflections: &Reflections) {
        let mut text = text.to_owned();
        if let found @ [_, ..] = &reflections.find(&text)[..] {
            let starts = [0].into_iter().chain(found.iter().map(|(span, _)| span.end));
            let ends = found.iter().map(|(span, _)| span.start).chain([text.len()]);
            text = starts.zip(ends).map(|(start, end)| &text[start..end]).collect();
        }
        if format != Format::Html {
            text = markup::strip(&text);
        }
        let block = self.blocks.len();
        let mut last_end = None;
        let mut characters = text.char_indices().peekable();
        while let Some((start, first)) = characters.next() {
            if !first.is_alphanumeric() {
                continue;
            }
            let folded_start = self.letters.len();
            let mut end = start + first.len_utf8();
            fold(first, &mut self.letters);
            let goes_on = |&(_, c): &(usize, char)| {
                c.is_alphanumeric() && !is_unspaced(c) && !is_unspaced(first)
            };
            while let Some((index, character)) = characters.next_if(goes_on) {
                fold(character, &mut self.letters);
                end = index + character.len_utf8();
            }
            let starts_sentence =
                last_end.replace(end).is_none_or(|last| ends_sentence(&text[last..start]));
            let folded = folded_start..self.letters.len();
            self.words.push(Word { block, span: start..end, starts_sentence, folded });
        }
        self.blocks.push(Block { text, zone });
    }
}

/// A stream made ready for look-ups.
pub struct Index {
    grams: Vec<u64>,
    vocabulary: Vec<u64>,
}

impl Index {
    pub fn of(stream: &Stream) -> Self {
        let sorted = |mut hashes: Vec<u64>| {
            hashes.sort_unstable();
            hashes
        };
        Self {
            grams: sorted(stream.letters.as_bytes().windows(GRAM_BYTES).map(xxh3_64).collect()),
            vocabulary: sorted(stream.words.iter().map(|word| hash(stream.folded(word))).collect()),
        }
    }

    /// For each word of `stream`, whether it lies within a stretch that the indexed page has too.
    pub fn covers(&self, stream: &Stream) -> Vec<bool> {
        let grams = stream.letters.as_bytes().windows(GRAM_BYTES);
        let found: Vec<bool> =
            grams.map(|gram| self.grams.binary_search(&xxh3_64(gram)).is_ok()).collect();
        let is_covered = |word: &Word| {
            let Range { start, end } = word.folded;
            // The grams that hold the whole word, or that the word holds.
            let last_start = end.saturating_sub(GRAM_BYTES);
            let grams =
                found.get(last_start.min(start)..found.len().min(last_start.max(start) + 1));
            let mut grams = grams.unwrap_or_default().iter();
            if last_start <= start { grams.any(|&found| found) } else { grams.all(|&found| found) }
        };
        stream.words.iter().map(is_covered).collect()
    }

    /// Whether the page has this word, or two that a converter may have run together.
    pub fn knows(&self, word: &str) -> bool {
        let has = |word: &str| self.vocabulary.binary_search(&hash(word)).is_ok();
        has(word)
            || (word.len() <= MAX_GLUED_BYTES
                && word.char_indices().skip(1).any(|(at, _)| has(&word[..at]) && has(&word[at..])))
    }
}

/// Lower case without accents, which some converters drop.
pub fn fold(character: char, letters: &mut String) {
    if character.is_ascii() {
        return letters.push(character.to_ascii_lowercase());
    }
    for lower in character.to_lowercase() {
        match lower {
            'à'..='å' => letters.push('a'),
            'æ' => letters.push_str("ae"),
            'œ' => letters.push_str("oe"),
            'ç' => letters.push('c'),
            'è'..='ë' => letters.push('e'),
            'ì'..='ï' => letters.push('i'),
            'ñ' => letters.push('n'),
            'ò'..='ö' | 'ø' => letters.push('o'),
            'ù'..='ü' => letters.push('u'),
            'ﬁ' => letters.push_str("fi"),
            'ﬂ' => letters.push_str("fl"),
            '０'..='ｚ' => letters.push(char::from((u32::from(lower) - 0xfee0) as u8)),
            _ => letters.push(lower),
        }
    }
}
