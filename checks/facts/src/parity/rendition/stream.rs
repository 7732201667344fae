//! A page's text as one run of letters, in which spacing, punctuation and markup cannot differ.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::markup;
use crate::Page;
use crate::page::words::is_unspaced;
use crate::page::{Block, Format, Layer, Place, SEAM, Zone};
use crate::parity::difference::quote;
use crate::parity::reflected::Reflections;
use crate::parity::structured;
use crate::parity::tokens::{ends_sentence, hash};

/// About two English words, or four Chinese characters.
pub const GRAM_BYTES: usize = 12;
const PADDING: &str = "           ";
const MAX_GLUED_BYTES: usize = 48;

#[derive(Clone, Debug, Default)]
pub struct Stream {
    pub blocks: Vec<Block>,
    pub words: Vec<Word>,
    letters: String,
    /// In the letters.
    body_end: usize,
    /// Where the blocks end, and the title, the labels and the like begin.
    pub blocks_end: usize,
}

#[derive(Clone, Debug)]
pub struct Word {
    pub block: usize,
    /// In the block's text.
    pub span: Range<usize>,
    pub starts_sentence: bool,
    /// In the stream's letters.
    pub folded: Range<usize>,
    pub marks: Marks,
}

/// What the punctuation before a word says, where converters leave no doubt of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks {
    is_negative: Option<bool>,
    is_less: Option<bool>,
}

impl Marks {
    fn of(gap: &str, word: char, opens_block: bool) -> Self {
        if gap == " " || gap.is_empty() {
            return Self { is_negative: word.is_ascii_digit().then_some(false), is_less: None };
        }
        let gap = gap.replace([SEAM, '$', '€', '£', '¥'], "");
        let stands_apart = |rest: &str| {
            rest.ends_with([' ', '(', '|', '<', '>']) || rest.is_empty() && opens_block
        };
        let is_negative = match gap.strip_suffix(['-', '−']) {
            Some(rest) if stands_apart(rest) => Some(true),
            _ => (!gap.contains(['-', '−', '–', '—', '‑', '‐'])).then_some(false),
        };
        let is_less = match gap.trim_matches([' ', '=', '-', '−', '(', '|']) {
            "<" | "≤" => Some(true),
            ">" | "≥" => Some(false),
            _ => None,
        };
        Self { is_negative: is_negative.filter(|_| word.is_ascii_digit()), is_less }
    }

    pub fn are_known(self) -> bool {
        self.is_negative.or(self.is_less).is_some()
    }

    pub fn contradict(self, other: Self) -> bool {
        let pairs = [self.is_negative.zip(other.is_negative), self.is_less.zip(other.is_less)];
        pairs.into_iter().flatten().any(|(one, other)| one != other)
    }
}

impl Stream {
    /// The body first, and then all else that a converter might copy.
    /// Its blocks lose their markup unless they are read as `Format::Html`.
    pub fn of(page: &Page, read_as: Format, reflections: &Reflections) -> Self {
        let mut stream = Self { letters: PADDING.to_owned(), ..Self::default() };
        let (body, rest): (Vec<_>, Vec<_>) =
            page.blocks.iter().partition(|block| block.zone.layer == Layer::Body);
        for block in body {
            stream.push(&block.text, block.zone, read_as, reflections);
        }
        stream.body_end = stream.letters.len();
        stream.letters.push_str(PADDING);
        for block in rest {
            stream.push(&block.text, block.zone, read_as, reflections);
        }
        stream.blocks_end = stream.letters.len();
        if page.format == Format::Html {
            let facts = structured::facts(page);
            let metas = page.metas.iter().map(|(_, content)| content);
            let values = facts.iter().map(|fact| &fact.value);
            let labels =
                page.notes.iter().filter(|it| it.place == Place::Attribute).map(|it| &it.text);
            // What looks like a tag is taken out of a rendition, so the text is also known without it.
            let with_tags = page.blocks.iter().filter(|block| block.text.contains('<'));
            let bare: Vec<_> =
                with_tags.map(|it| markup::strip(&it.text.replace(SEAM, ""))).collect();
            for text in page.title.iter().chain(metas).chain(values).chain(labels).chain(&bare) {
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

    pub fn spelling(&self, word: usize) -> &str {
        self.folded(&self.words[word])
    }

    pub fn letters(&self) -> &[u8] {
        self.letters.as_bytes()
    }

    /// The word that starts at a place in the letters.
    pub fn word_at(&self, place: usize) -> Option<usize> {
        self.words.binary_search_by_key(&place, |word| word.folded.start).ok()
    }

    /// A sentence with its closing punctuation.
    pub fn quote(&self, sentence: Range<usize>, focus: usize) -> String {
        let first = &self.words[sentence.start];
        let text = &self.blocks[first.block].text;
        let next = self.words.get(sentence.end).filter(|next| next.block == first.block);
        let end = next.map_or(text.len(), |next| next.span.start);
        let start = text[..first.span.start].trim_end_matches(['-', '−', '<', '>']).len();
        quote(&text[start..end], self.words[focus].span.start - start)
    }

    pub fn quote_around(&self, word: usize) -> String {
        let start = self.words[..=word].iter().rposition(|it| it.starts_sentence).unwrap_or(word);
        let rest = self.words[word + 1..].iter().take_while(|it| !it.starts_sentence).count();
        self.quote(start..word + 1 + rest, word)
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
            let gap = &text[last_end.unwrap_or(0)..start];
            let opens_block = last_end.replace(end).is_none();
            self.words.push(Word {
                block,
                span: start..end,
                starts_sentence: opens_block || ends_sentence(gap),
                folded: folded_start..self.letters.len(),
                marks: Marks::of(gap, first, opens_block),
            });
        }
        self.blocks.push(Block { text, zone });
    }
}

/// A stream made ready for look-ups.
pub struct Index {
    /// Each with its place, sorted.
    grams: Vec<(u64, usize)>,
    vocabulary: Vec<u64>,
    body_end: usize,
}

impl Index {
    pub fn of(stream: &Stream) -> Self {
        let mut grams: Vec<_> =
            stream.letters().windows(GRAM_BYTES).map(xxh3_64).zip(0..).collect();
        let mut vocabulary: Vec<_> =
            stream.words.iter().map(|it| hash(stream.folded(it))).collect();
        grams.sort_unstable();
        vocabulary.sort_unstable();
        Self { grams, vocabulary, body_end: stream.body_end }
    }

    /// The first place in the body from `from` on, or else the last before it, or else one outside.
    pub fn place_of(&self, gram: &[u8], from: usize) -> Option<usize> {
        let all = self.places(gram);
        let body = &all[..all.partition_point(|(_, place)| *place < self.body_end)];
        let next = body.get(body.partition_point(|(_, place)| *place < from));
        next.or(body.last()).or(all.first()).map(|(_, place)| *place)
    }

    pub fn count_in_body(&self, gram: &[u8]) -> usize {
        self.places(gram).partition_point(|(_, place)| *place < self.body_end)
    }

    pub fn has(&self, gram: &[u8]) -> bool {
        let wanted = xxh3_64(gram);
        self.grams.binary_search_by_key(&wanted, |(hash, _)| *hash).is_ok()
    }

    fn places(&self, gram: &[u8]) -> &[(u64, usize)] {
        let wanted = xxh3_64(gram);
        let rest = &self.grams[self.grams.partition_point(|(hash, _)| *hash < wanted)..];
        &rest[..rest.partition_point(|(hash, _)| *hash == wanted)]
    }

    pub fn is_in_body(&self, place: usize) -> bool {
        place < self.body_end
    }

    /// How many stretches of `letters` the indexed page has, and how many there are.
    pub fn shared(&self, letters: &[u8]) -> (usize, usize) {
        let grams = letters.windows(GRAM_BYTES);
        (grams.clone().filter(|gram| self.has(gram)).count(), grams.len())
    }

    /// For each word of `stream`, whether it lies within a stretch that the indexed page has too.
    pub fn covers(&self, stream: &Stream) -> Vec<bool> {
        let grams = stream.letters.as_bytes().windows(GRAM_BYTES);
        let found: Vec<bool> = grams.map(|gram| self.has(gram)).collect();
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

pub fn letters_of(text: &str) -> String {
    let mut letters = String::new();
    text.chars().filter(|it| it.is_alphanumeric()).for_each(|it| fold(it, &mut letters));
    letters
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
