//! A page's text as one run of letters, in which spacing, punctuation and markup cannot differ.

use std::ops::Range;

use super::markup;
use crate::Page;
use crate::page::words::is_unspaced;
use crate::page::{Block, Format, Layer, Place, SEAM, Zone};
use crate::parity::difference::quote;
use crate::parity::reflected::Reflections;
use crate::parity::structured;
use crate::parity::tokens::ends_sentence;

/// About two English words, or four Chinese characters.
pub const GRAM_BYTES: usize = 12;
const PADDING: &str = "           ";

#[derive(Clone, Debug, Default)]
pub struct Stream {
    pub blocks: Vec<Block>,
    pub words: Vec<Word>,
    letters: String,
    /// In the letters.
    pub body_end: usize,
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
