//! A difference as people read it.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::page::SEAM;
use crate::text::excerpt;

const MAX_DIFFERENCES: usize = 20;
const MAX_OF_A_KIND: usize = 5;
const MAX_EXCERPT_CHARS: usize = 300;
const LEAD_IN_CHARS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Status,
    Redirect,
    Robots,
    Canonical,
    Title,
    StructuredData,
    Price,
    Link,
    Text,
}

impl Field {
    /// A name from a closed set, as it is serialised.
    pub fn label(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Redirect => "redirect",
            Self::Robots => "robots",
            Self::Canonical => "canonical",
            Self::Title => "title",
            Self::StructuredData => "structured_data",
            Self::Price => "price",
            Self::Link => "link",
            Self::Text => "text",
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Redirect => "redirect to",
            Self::Robots => "robots directive",
            Self::Canonical => "canonical URL",
            Self::StructuredData => "structured data",
            other => other.label(),
        }
    }
}

/// What each side gets, as excerpts that are safe to show. `None` is nothing in that place.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Difference {
    pub field: Field,
    pub agent: Option<String>,
    pub browser: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Weighed {
    /// Cloaking.
    pub grave: Vec<Difference>,
    pub slight: Vec<Difference>,
}

impl Difference {
    /// Prices and links that come and go with their text say less than the text does.
    fn rank(&self) -> usize {
        match (self.field, self.agent.is_some(), self.browser.is_some()) {
            (Field::Redirect, ..) => 1,
            (Field::Status, ..) => 0,
            (Field::Robots, ..) => 2,
            (Field::Price, true, true) => 3,
            (Field::Text, true, _) => 4,
            (Field::Title, ..) => 5,
            (Field::Canonical, ..) => 6,
            (Field::StructuredData, ..) => 7,
            (Field::Text, ..) => 8,
            (Field::Price, ..) => 9,
            (Field::Link, ..) => 10,
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let noun = self.field.noun();
        match (&self.agent, &self.browser) {
            (Some(agent), Some(browser)) => {
                write!(
                    out,
                    "The agent gets the {noun} \"{agent}\" where a browser gets \"{browser}\"."
                )
            }
            (Some(agent), None) => write!(out, "Only the agent gets the {noun} \"{agent}\"."),
            (None, Some(browser)) => write!(out, "Only a browser gets the {noun} \"{browser}\"."),
            (None, None) => write!(out, "The {} differs.", self.field.label()),
        }
    }
}

/// Keeps the order within each kind.
pub(super) fn most_telling(mut differences: Vec<Difference>) -> Vec<Difference> {
    let mut seen = HashSet::new();
    differences.retain(|difference| seen.insert(difference.clone()));
    differences.sort_by_key(Difference::rank);
    differences
        .chunk_by(|one, next| one.rank() == next.rank())
        .flat_map(|kind| kind.iter().take(MAX_OF_A_KIND).cloned())
        .take(MAX_DIFFERENCES)
        .collect()
}

/// All of `text` if it is short, else the part that starts a little before `focus`.
pub(super) fn quote(text: &str, focus: usize) -> String {
    let is_short = text.chars().nth(MAX_EXCERPT_CHARS).is_none();
    let before = text.get(..focus).filter(|_| !is_short).unwrap_or_default();
    let start = before.char_indices().nth_back(LEAD_IN_CHARS).map_or(0, |(index, _)| index);
    let shown = text.get(start..).unwrap_or(text).chars().filter(|&c| c != SEAM);
    let shown: String = (start > 0)
        .then_some('…')
        .into_iter()
        .chain(shown.map(reveal))
        .take(2 * MAX_EXCERPT_CHARS)
        .collect();
    excerpt(&shown, MAX_EXCERPT_CHARS)
}

/// Unicode tag characters spell ASCII that a model reads and a person does not see.
fn reveal(character: char) -> char {
    match character {
        '\u{e0020}'..='\u{e007e}' => char::from((u32::from(character) & 0x7f) as u8),
        _ => character,
    }
}
