//! The phrases by which an answer is read, compiled on first use.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use super::names::MARK;

/// Up to a line's end, or a stop with a space after it.
const SENTENCE: &str = r"(?m).+?(?:[.!?](?:\s|$)|[。।]|$)";

pub(super) struct Cues {
    pub sentence: Regex,
    pub turn: Regex,
    pub denial: Regex,
    pub recent: Regex,
    pub any_at_all: Regex,
    pub of_others: Regex,
    pub refers_back: Regex,
    pub echo: Regex,
    pub one_fact: Regex,
    pub states: Regex,
    pub suggests: Regex,
    pub unsure: Regex,
    pub hedge: Regex,
}

pub(super) static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let lists: HashMap<String, Vec<String>> =
        toml::from_str(include_str!("cues.toml")).expect("a test reads the cues");
    let compiled = |pattern: &str| {
        // Every letter of Unicode, in each of these repeats, would take tens of megabytes.
        let pattern = pattern.replace(r"[\w-]", r"[a-z0-9-]").replace(r"\w", "[a-z0-9ßа-я]");
        RegexBuilder::new(&pattern).build().expect("a test reads the cues")
    };
    let any = |name: &str| compiled(&lists[name].join("|").replace('@', &MARK.to_string()));
    Cues {
        sentence: compiled(SENTENCE),
        turn: any("turn"),
        denial: any("denial"),
        recent: any("recent"),
        any_at_all: any("any_at_all"),
        of_others: any("of_others"),
        refers_back: any("refers_back"),
        echo: any("echo"),
        one_fact: any("one_fact"),
        states: any("states"),
        suggests: any("suggests"),
        unsure: any("unsure"),
        hedge: any("hedge"),
    }
});
