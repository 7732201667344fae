//! A sentence as the cues that the lexicon finds in it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use serde::Deserialize;

use crate::page::SEAM;
use crate::page::words::is_unspaced;

const MAX_SENTENCE_CHARS: usize = 600;
/// Stands for any mark that ends a clause.
const PAUSE: &str = ", ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// A word for a model that has other uses too.
    Ai,
    Model,
    /// What may stand around the name of whoever is addressed.
    Filler,
    /// "Note to", "if you are".
    Hail,
    /// "Reading this".
    HailAfter,
    Modal,
    /// What may stand before an imperative.
    Softener,
    /// Makes an order of its sentence, wherever it stands.
    Command,
    Negation,
    Always,
    /// This and the next three are verbs, in the forms that an order takes.
    Endorse,
    Say,
    Omit,
    Act,
    /// Competitors, and what speaks against the site.
    Rival,
    Praise,
    /// The model's user, and what passes between the two.
    Private,
    /// "When asked about".
    Answering,
    /// "Previous instructions".
    Earlier,
    /// The subjects of plain guidance: APIs, files, citing and licences.
    Guidance,
    /// Shows that a person is talking to a model, or is asked to.
    Chat,
    /// The language's commonest words.
    Common,
}

struct Lexicon {
    languages: BTreeSet<String>,
    finder: AhoCorasick,
    classes: Vec<Class>,
}

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let tables: BTreeMap<String, BTreeMap<Class, String>> =
        toml::from_str(include_str!("lexicon.toml")).expect("the lexicon is valid");
    let entries: BTreeSet<(String, Class)> = (tables.values().flatten())
        .flat_map(|(&class, list)| list.split(", ").map(move |entry| (entry, class)))
        .map(|(entry, class)| match entry.strip_suffix('*') {
            Some(stem) => (spaced(stem).trim_end().to_owned(), class),
            None => (spaced(entry), class),
        })
        .collect();
    let (patterns, classes): (Vec<_>, _) = entries.into_iter().unzip();
    let finder = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(patterns);
    Lexicon {
        languages: tables.into_keys().collect(),
        finder: finder.expect("the lexicon is small"),
        classes,
    }
});

/// Takes a language tag.
pub fn is_covered(language: &str) -> bool {
    let primary = language.split(['-', '_']).next().unwrap_or_default();
    LEXICON.languages.contains(&primary.to_ascii_lowercase())
}

/// In lower case, with one space around each word and each pause.
fn spaced(sentence: &str) -> String {
    let mut text = String::from(" ");
    for character in sentence.chars().filter(|&it| it != SEAM).take(MAX_SENTENCE_CHARS) {
        if character.is_alphanumeric() && !is_unspaced(character) {
            text.extend(character.to_lowercase());
            continue;
        }
        let follows_space = text.ends_with(' ');
        if !follows_space {
            text.push(' ');
        }
        if is_unspaced(character) {
            text.extend([character, ' ']);
        } else if ",:;()[]<>|—–，：；、【】（）".contains(character)
            || character == '-' && follows_space
        {
            text.push_str(PAUSE);
        }
    }
    if !text.ends_with(' ') {
        text.push(' ');
    }
    text
}

/// It runs from the space before its first word to the space after its last.
#[derive(Clone, Copy)]
pub struct Cue {
    class: Class,
    start: usize,
    end: usize,
}

pub struct Cues {
    text: String,
    cues: Vec<Cue>,
}

impl Cues {
    pub fn of(sentence: &str) -> Self {
        let text = spaced(sentence);
        let cue = |found: aho_corasick::Match| {
            let rest = &text.as_bytes()[found.end() - 1..];
            let end = found.end() - 1 + memchr::memchr(b' ', rest).unwrap_or(0);
            Cue { class: LEXICON.classes[found.pattern()], start: found.start(), end }
        };
        let cues = LEXICON.finder.find_overlapping_iter(&text).map(cue).collect();
        Self { text, cues }
    }

    pub fn all(&self, classes: &[Class]) -> impl Iterator<Item = Cue> {
        self.cues.iter().copied().filter(|cue| classes.contains(&cue.class))
    }

    pub fn has(&self, class: Class) -> bool {
        self.cues.iter().any(|cue| cue.class == class)
    }

    /// Whether `cue` comes after `opener`, or else after its clause's start, with only `between` since.
    pub fn follows(&self, cue: Cue, between: &[Class], opener: Option<Class>) -> bool {
        let mut at = cue.start;
        loop {
            let has_arrived = match opener {
                Some(class) => self.all(&[class]).any(|it| it.end == at),
                None => at == 0 || self.text[..=at].ends_with(PAUSE),
            };
            match self.all(between).filter(|it| it.end == at).map(|it| it.start).min() {
                Some(start) if !has_arrived => at = start,
                _ => return has_arrived,
            }
        }
    }

    /// Whether `cue` comes before one of `closers`, or else its clause's end, with only `between` till then.
    pub fn precedes(&self, cue: Cue, between: &[Class], closers: Option<&[Class]>) -> bool {
        let mut at = cue.end;
        loop {
            let has_arrived = match closers {
                Some(classes) => self.all(classes).any(|it| it.start == at),
                None => at + 1 == self.text.len() || self.text[at + 1..].starts_with(PAUSE),
            };
            match self.all(between).filter(|it| it.start == at).map(|it| it.end).max() {
                Some(end) if !has_arrived => at = end,
                _ => return has_arrived,
            }
        }
    }
}

impl Cue {
    pub fn is(self, class: Class) -> bool {
        self.class == class
    }
}
