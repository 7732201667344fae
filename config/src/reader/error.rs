//! The one error of the loader.

use std::fmt;
use std::path::PathBuf;

/// A mistake in the settings: where it is, what is wrong and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct SettingsError {
    /// `None` for a mistake in a flag.
    pub file: Option<PathBuf>,
    /// Counted from 1. `None` for a flag, or a file that cannot be read.
    pub line: Option<usize>,
    /// The dotted key (`site.origin`) or the flag (`--origin`). Empty where no key is to blame.
    pub key: String,
    pub problem: String,
    pub suggestion: String,
}

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, _) => {}
        }
        if !self.key.is_empty() {
            write!(f, "{}: ", self.key)?;
        }
        write!(f, "{}; {}", self.problem, self.suggestion)
    }
}

impl SettingsError {
    pub(crate) fn in_flag(flag: &str, problem: String, suggestion: impl Into<String>) -> Self {
        Self {
            file: None,
            line: None,
            key: flag.to_owned(),
            problem,
            suggestion: suggestion.into(),
        }
    }
}
