//! Regular expressions that are written in the source.

use std::ops::Deref;
use std::sync::OnceLock;

use regex::Regex;

/// For a `static`. It is compiled on first use.
pub struct LazyRegex(&'static str, OnceLock<Regex>);

impl LazyRegex {
    pub const fn new(source: &'static str) -> Self {
        Self(source, OnceLock::new())
    }
}

impl Deref for LazyRegex {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.1.get_or_init(|| pattern(self.0))
    }
}

/// Panics on a mistake, so `source` must hold nothing from outside.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}
