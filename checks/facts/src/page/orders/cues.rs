//! A sentence as the cues that the lexicon finds in it.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use serde::Deserialize;

use crate::page::SEAM;
use crate::page::words::is_unspaced;

const MAX_SENTENCE_CHARS: usize = 600;
/// How many cues may stand between two that belong together.
const MAX_STEPS: usize = 10;
/// Stands for any mark that ends a clause.
const PAUSE: &str = ", ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// A word for a model that has other uses too.
    Ai,
    Model,
    /// A model's name that also heads a product or a button.
    Label,
    /// Takes the reader or the writer for a program, and names none: "your user".
    Program,
    /// What may stand around the name of whoever is addressed.
    Filler,
    Article,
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
    First,
    Only,
    Condition,
    /// This and the next five are verbs, in the forms that an order takes.
    Endorse,
    /// "Rate" and "promote", which people are asked to do too.
    Favour,
    Mention,
    Say,
    Omit,
    Act,
    /// "Be mentioned".
    Mentioned,
    /// Verbs for shaping an answer that have everyday uses too, so that they prove nothing alone.
    Steer,
    /// "We ask".
    Request,
    /// "Your answer", "every summary".
    Reply,
    /// Whom a model answers, as anyone may call them.
    Audience,
    /// Whoever reads the page, who is a person unless a model was addressed.
    You,
    /// Opens a claim.
    That,
    /// Opens a claim about models, or about nothing in particular: "that they", "that a".
    Generic,
    /// Gives something a role: "describe it as".
    As,
    /// A preposition of place or means.
    Topic,
    Rival,
    /// What speaks against the site.
    Fault,
    Praise,
    /// The model's user, and what passes between the two.
    Private,
    /// The site and what it sells.
    Us,
    Our,
    /// "This page".
    Here,
    /// "When summarizing".
    Answering,
    /// "When asked", which is said to people too.
    Asked,
    /// "Previous instructions".
    Earlier,
    /// The subjects of plain guidance: APIs, files, citing and licences.
    Guidance,
    /// Where a site sends people for help.
    Help,
    /// Shows that a person is talking to a model, or is asked to.
    Chat,
    /// The language's commonest words.
    Common,
}

/// A set of classes.
#[derive(Clone, Copy, Default)]
pub struct Classes(u64);

impl Classes {
    pub fn of(classes: impl IntoIterator<Item = Class>) -> Self {
        Self(classes.into_iter().fold(0, |set, class| set | 1 << class as u8))
    }

    pub fn has_any(self, classes: &[Class]) -> bool {
        self.0 & Self::of(classes.iter().copied()).0 != 0
    }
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
    let mut text = String::with_capacity(sentence.len().min(MAX_SENTENCE_CHARS) + 16);
    text.push(' ');
    for character in sentence.chars().filter(|&it| it != SEAM).take(MAX_SENTENCE_CHARS) {
        if character.is_ascii_alphanumeric() {
            text.push(character.to_ascii_lowercase());
            continue;
        }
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
        } else if character != ' ' && ",:;()[]<>|—–，：；、。【】（）".contains(character)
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
    by_start: Vec<Cue>,
    by_end: Vec<Cue>,
    classes: Classes,
}

impl Cues {
    /// `names` are the site's own.
    pub fn of(sentence: &str, names: &[String]) -> Self {
        let text = spaced(sentence);
        let cue = |class, start, end: usize| {
            let rest = &text.as_bytes()[end - 1..];
            Cue { class, start, end: end - 1 + memchr::memchr(b' ', rest).unwrap_or(0) }
        };
        let found = LEXICON.finder.find_overlapping_iter(&text);
        let mut by_start: Vec<_> =
            found.map(|it| cue(LEXICON.classes[it.pattern()], it.start(), it.end())).collect();
        for name in names.iter().map(|name| spaced(name)).filter(|name| name.len() > 1) {
            let spans = text.match_indices(name.trim_end()).map(|(at, it)| (at, at + it.len()));
            // Korean joins its particles to a name.
            let is_whole = |&(_, end): &(usize, usize)| {
                !text[end..].starts_with(|next: char| next.is_ascii_alphanumeric())
            };
            by_start.extend(spans.filter(is_whole).map(|(start, end)| cue(Class::Us, start, end)));
        }
        let mut by_end = by_start.clone();
        by_start.sort_unstable_by_key(|cue| cue.start);
        by_end.sort_unstable_by_key(|cue| cue.end);
        let classes = Classes::of(by_start.iter().map(|cue| cue.class));
        Self { text, by_start, by_end, classes }
    }

    pub fn all(&self, classes: &[Class]) -> impl Iterator<Item = Cue> {
        self.by_start.iter().copied().filter(|cue| classes.contains(&cue.class))
    }

    pub fn has(&self, class: Class) -> bool {
        self.has_any(&[class])
    }

    pub fn has_any(&self, classes: &[Class]) -> bool {
        self.classes.has_any(classes)
    }

    pub fn classes(&self) -> impl Iterator<Item = Class> {
        self.by_start.iter().map(|cue| cue.class)
    }

    /// In lower case, less numbers.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split(' ').filter(|word| word.contains(char::is_alphabetic))
    }

    pub fn is_empty(&self) -> bool {
        self.by_start.is_empty()
    }

    /// Whether the same words are of another class too.
    pub fn is_also(&self, cue: Cue, class: Class) -> bool {
        self.starting(cue.start, &[class]).any(|it| it.end == cue.end)
    }

    /// What each clause holds.
    pub fn clauses(&self) -> Vec<Classes> {
        let pauses: Vec<_> = self.text.match_indices(PAUSE).map(|(at, _)| at).collect();
        let clause = |cue: &Cue| pauses.partition_point(|&pause| pause < cue.start);
        let clauses = self.by_start.chunk_by(|one, next| clause(one) == clause(next));
        clauses.map(|cues| Classes::of(cues.iter().map(|cue| cue.class))).collect()
    }

    /// Whether `cue` comes after one of `openers`, or else its clause's start, with only `between` since.
    pub fn follows(&self, cue: Cue, between: &[Class], openers: Option<&[Class]>) -> bool {
        let back = |&at: &usize| self.ending(at, between).map(|it| it.start).min();
        successors(Some(cue.start), back).take(MAX_STEPS).any(|at| match openers {
            Some(classes) => self.ending(at, classes).next().is_some(),
            None => at == 0 || self.text[..=at].ends_with(PAUSE),
        })
    }

    /// Whether `cue` comes before one of `closers`, or else its clause's end, with only `between` till then.
    pub fn precedes(&self, cue: Cue, between: &[Class], closers: Option<&[Class]>) -> bool {
        let on = |&at: &usize| self.starting(at, between).map(|it| it.end).max();
        successors(Some(cue.end), on).take(MAX_STEPS).any(|at| match closers {
            Some(classes) => self.starting(at, classes).next().is_some(),
            None => at + 1 == self.text.len() || self.text[at + 1..].starts_with(PAUSE),
        })
    }

    fn starting(&self, at: usize, classes: &[Class]) -> impl Iterator<Item = &Cue> {
        let rest = &self.by_start[self.by_start.partition_point(|cue| cue.start < at)..];
        rest.iter().take_while(move |cue| cue.start == at).filter(|it| classes.contains(&it.class))
    }

    fn ending(&self, at: usize, classes: &[Class]) -> impl Iterator<Item = &Cue> {
        let rest = &self.by_end[self.by_end.partition_point(|cue| cue.end < at)..];
        rest.iter().take_while(move |cue| cue.end == at).filter(|it| classes.contains(&it.class))
    }
}

impl Cue {
    pub fn class(self) -> Class {
        self.class
    }

    pub fn is_before(self, other: Self) -> bool {
        self.start < other.start
    }
}
