//! A difference between the first two copies, with the test that places any further copy.

use std::ops::Range;

use super::index::Index;
use super::markup;
use super::stream::{Marks, Stream, letters_of};
use super::target::Target;
use crate::Page;
use crate::page::Format;
use crate::parity::Field;
use crate::parity::reflected::Reflections;

/// Of each kind.
pub const MAX_CLAIMS: usize = 100;
/// Of a text's stretches. Unrelated text on the same subject shares up to about half.
const MIN_SHARED_PERCENT: usize = 60;

/// One copy, ready for look-ups.
pub struct Reading<'a> {
    pub page: &'a Page,
    pub stream: Stream,
    pub index: Index,
}

impl<'a> Reading<'a> {
    pub fn of(page: &'a Page, reflections: &Reflections) -> Self {
        Self::read_as(page, page.format, reflections)
    }

    /// Without the addresses and the seeming markup that its rendition is read without. None if it
    /// has none.
    pub fn stripped(page: &'a Page, reflections: &Reflections) -> Option<Self> {
        let has_markup = page.blocks.iter().any(|block| markup::is_in(&block.text));
        has_markup.then(|| Self::read_as(page, Format::Markdown, reflections))
    }

    fn read_as(page: &'a Page, format: Format, reflections: &Reflections) -> Self {
        let stream = Stream::of(page, format, reflections);
        Self { page, index: Index::of(&stream), stream }
    }

    /// For each word of `stream`, whether this copy has it among the same letters.
    pub fn covers(&self, stream: &Stream) -> Vec<bool> {
        match self.stream.letters() == stream.letters() {
            true => vec![true; stream.words.len()],
            false => self.index.covers(stream),
        }
    }

    pub fn has_most_of(&self, letters: &[u8]) -> bool {
        let (found, all) = self.index.shared(letters);
        found * 100 >= all * MIN_SHARED_PERCENT
    }
}

#[derive(Debug)]
pub struct Claim {
    pub field: Field,
    pub plain: Option<String>,
    pub source: Option<String>,
    pub is_slight: bool,
    pub test: Test,
}

impl Claim {
    /// Whether it is an edit among these words of the rendition.
    pub fn is_in(&self, sentence: &Range<usize>) -> bool {
        matches!(&self.test, Test::Phrase { words, .. } if sentence.start < words.end && words.start < sentence.end)
    }
}

/// What a copy shows if it is like the rendition.
#[derive(Debug)]
pub enum Test {
    /// These very letters, with these marks before the word at an offset. They are from `words`
    /// of the rendition.
    Phrase {
        letters: Vec<u8>,
        marks: Option<(usize, Marks)>,
        words: Range<usize>,
    },
    /// Most of these letters, in a note or in its text.
    Notes(String),
    Lacks(Vec<u8>),
    LinksTo(Target),
    /// This very text, markup and all.
    Writes(String),
}

impl Test {
    pub fn holds_for(&self, copy: &Reading) -> bool {
        match self {
            Self::Phrase { letters, marks, .. } => {
                memchr::memmem::find_iter(copy.stream.letters(), letters).any(|start| {
                    marks.is_none_or(|(offset, marks)| {
                        let word = copy.stream.word_at(start + offset);
                        word.is_none_or(|word| !copy.stream.words[word].marks.contradict(marks))
                    })
                })
            }
            Self::Notes(letters) => {
                // Its end may hold a nonce.
                let start = &letters[..letters.floor_char_boundary(letters.len() / 2)];
                copy.has_most_of(letters.as_bytes())
                    || copy.page.notes.iter().any(|note| letters_of(&note.text).contains(start))
            }
            Self::Lacks(letters) => !copy.has_most_of(letters),
            Self::LinksTo(target) => target.is_on(copy.page),
            Self::Writes(text) => copy.page.blocks.iter().any(|block| block.text.contains(text)),
        }
    }
}
