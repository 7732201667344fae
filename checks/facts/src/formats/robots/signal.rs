//! `Content-Signal` lines, which say how fetched content may be used.

use std::fmt;

use super::pattern::Pattern;

/// `None` states no preference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ContentSignal {
    pub search: Option<bool>,
    pub ai_input: Option<bool>,
    pub ai_train: Option<bool>,
    pub line: u32,
}

impl ContentSignal {
    /// Takes from `other` the preferences that this one does not state.
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            search: self.search.or(other.search),
            ai_input: self.ai_input.or(other.ai_input),
            ai_train: self.ai_train.or(other.ai_train),
            line: self.line,
        }
    }
}

impl fmt::Display for ContentSignal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let uses =
            [("search", self.search), ("ai-input", self.ai_input), ("ai-train", self.ai_train)];
        let stated: Vec<String> = uses
            .iter()
            .filter_map(|&(key, value)| {
                Some(format!("{key}={}", if value? { "yes" } else { "no" }))
            })
            .collect();
        formatter.write_str(&stated.join(", "))
    }
}

#[derive(Clone, Debug)]
pub(super) struct ScopedSignal {
    pub scope: Pattern,
    pub signal: ContentSignal,
}

impl ScopedSignal {
    /// Reads `[/path] key=yes, key=no`. A line that states no known preference is no signal.
    pub fn parse(value: &str, line: u32) -> Option<Self> {
        let (scope, list) = match value.split_once(char::is_whitespace) {
            Some((path, list)) if path.starts_with(['/', '*']) => (path, list),
            _ => ("/", value),
        };
        let list = list.to_ascii_lowercase();
        let words: Vec<&str> = list
            .split(|character: char| character.is_whitespace() || ",;=".contains(character))
            .filter(|word| !word.is_empty())
            .collect();
        let stated = |key: &str| {
            words.windows(2).find_map(|pair| match *pair {
                [name, "yes"] if name == key => Some(true),
                [name, "no"] if name == key => Some(false),
                _ => None,
            })
        };
        let (search, ai_input, ai_train) =
            (stated("search"), stated("ai-input"), stated("ai-train"));
        search.or(ai_input).or(ai_train)?;
        let signal = ContentSignal { search, ai_input, ai_train, line };
        Some(Self { scope: Pattern::new(scope), signal })
    }
}
