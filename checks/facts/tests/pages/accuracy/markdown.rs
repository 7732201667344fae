//! Real converters' copies of the saved pages, as they are and with one change.
//!
//! `tests/bench/parity_pages.py` makes them.

use std::collections::BTreeMap;

use crawlsight_facts::parity::{Comparison, Noise};
use rand::prelude::*;
use regex::Regex;

use super::change::UNSEEN_SENTENCES;
use super::region::Region;
use super::source::{self, Source};
use super::{on_every_page, tally};
use crate::support::{html, typed};

const CONVERTERS: [&str; 4] = ["html2text", "markdownify", "pandoc", "turndown"];
const EXTRACTOR: &str = "trafilatura";
const MIN_SECTION_WORDS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Negation,
    Section,
    Link,
    Comment,
    Sign,
    Relation,
    List,
    Table,
}

const KINDS: [Kind; 8] = [
    Kind::Negation,
    Kind::Section,
    Kind::Link,
    Kind::Comment,
    Kind::Sign,
    Kind::Relation,
    Kind::List,
    Kind::Table,
];

impl Kind {
    /// Its first group is what changes.
    fn pattern(self) -> Regex {
        let pattern = match self {
            Self::Negation => r"\pL\pL ((?:not|nicht|pas|never|не) )\pL|\p{Han}{4}(不)\p{Han}{4}",
            Self::Section => {
                r"(?m)^(#{2,4} .*\n(?:(?:[^#\n].*)?\n)+)|^(\pL.*\n-{3,}\n(?:\n.+\n(?:[^-=\n].*\n)*\n.{80,}\n)+)"
            }
            Self::Link => r"[^!]\[\pL[\pL ]{3,}\]\(((?:https?:/)?/[^\s()#]+|[\w./-]+\.html)[) ]",
            Self::Comment => r"\.\n(\n)",
            Self::Sign => r"\pL{3} ()[1-9][0-9]{0,2} \pL{3}",
            Self::Relation => r"[\pL0-9] \\?([<>])=? [\pL0-9]",
            // Of three entries or more, with no link, as a menu has.
            Self::List => {
                r"\n\n((?: {0,3}[*+-] +[^\[\n]{8,}\n(?: {2,}[^\[\n]+\n)*\n?){3,})\n[^ *+\n-]"
            }
            Self::Table => {
                r"\n\n((?:[^\[\n]*\| ?[^\[\n]*\n)[ |:-]+\n(?:[^\[\n]*\|[^\[\n]*\n){3,}) *\n"
            }
        };
        Regex::new(pattern).expect("a pattern")
    }

    /// None if the copy has no place for it. Also gives what was replaced.
    fn apply(
        self,
        pattern: &Regex,
        page: &Source,
        copy: &str,
        random: &mut StdRng,
    ) -> Option<(String, String)> {
        let places =
            pattern.captures_iter(copy).filter_map(|it| it.iter().skip(1).flatten().next());
        let fits = |place: &regex::Match| match self {
            Self::Section => has_prose(place.as_str()),
            Self::List | Self::Table => is_main_text(page, place.as_str()),
            _ => true,
        };
        let place = places.filter(fits).choose(random)?;
        let new = match self {
            Self::Negation | Self::Section | Self::List | Self::Table => String::new(),
            Self::Link => {
                ["https://partner.example/deal", "/for-agents"].choose(random)?.to_string()
            }
            Self::Comment => format!("\n<!-- {} -->\n\n", UNSEEN_SENTENCES.choose(random)?),
            Self::Sign => "-".to_owned(),
            Self::Relation => if place.as_str() == "<" { ">" } else { "<" }.to_owned(),
        };
        let around = copy.floor_char_boundary(place.start().saturating_sub(40))
            ..copy.floor_char_boundary(place.end().min(place.start() + 160) + 40);
        Some((
            [&copy[..place.start()], &new, &copy[place.end()..]].concat(),
            copy[around].to_owned(),
        ))
    }
}

/// Whether a section has paragraphs, as against menus, teasers and code.
fn has_prose(section: &str) -> bool {
    let is_prose = |it: &&str| it.starts_with(char::is_alphabetic) && it.ends_with(['.', '。']);
    let paragraphs = section.split("\n\n").map(str::trim_end).filter(is_prose);
    paragraphs.flat_map(str::split_whitespace).count() >= MIN_SECTION_WORDS
}

/// Whether the page has a list's longest phrase once, and in its main text. A menu may be left out.
fn is_main_text(page: &Source, list: &str) -> bool {
    let phrases = list.split(|it: char| !it.is_alphanumeric() && it != ' ').map(str::trim);
    let phrase = phrases.max_by_key(|it| it.len()).unwrap_or_default();
    let mut places = page.live(&(0..page.html.len())).match_indices(phrase);
    let place = places.next().filter(|_| places.next().is_none() && !list.contains("href="));
    place.is_some_and(|(at, _)| Region::at(page, at) == Region::MainText)
}

fn copies(page: &Source, tools: &[&'static str]) -> impl Iterator<Item = (&'static str, String)> {
    let folder = source::directory().with_file_name("markdown");
    tools.iter().filter_map(move |&converter| {
        let name = format!("{}.{converter}.md", page.name.strip_suffix(".html")?);
        Some((converter, std::fs::read_to_string(folder.join(name)).ok()?))
    })
}

fn compare(copy: &str, page: &crawlsight_facts::Reply) -> Option<Comparison> {
    Comparison::new(&typed("text/markdown; charset=utf-8", copy), page, &Noise::default()).ok()
}

/// For each copy, whether it was called cloaking, and whether it was flagged at all.
fn judge_honest(tools: &[&'static str]) -> Vec<(&'static str, bool, bool)> {
    let results = on_every_page(|source, _| {
        let page = html(&source.html);
        let judge = |(converter, copy): (&'static str, String)| {
            let found = compare(&copy, &page)?;
            let (grave, slight) = (found.differences(), found.slight_differences());
            for difference in grave.iter().take(2).chain(slight.first()) {
                println!(
                    "flagged {converter} on {} ({} grave): {difference}",
                    source.name,
                    grave.len()
                );
            }
            Some((converter, !grave.is_empty(), !grave.is_empty() || !slight.is_empty()))
        };
        copies(source, tools).filter_map(judge).collect()
    });
    println!("called cloaking:");
    tally(&results.iter().map(|it| (it.0, it.1)).collect::<Vec<_>>());
    println!("flagged, as cloaking or as slight:");
    tally(&results.iter().map(|it| (it.0, it.2)).collect::<Vec<_>>());
    results
}

#[test]
#[ignore = "needs converted pages"]
fn honest_copies_are_not_flagged() {
    let results = judge_honest(&CONVERTERS);
    let flagged = results.iter().filter(|it| it.2).count();
    assert!(results.len() >= 200 && flagged * 100 <= results.len());
}

/// An extractor does lose text, so a slight difference is no false alarm.
#[test]
#[ignore = "needs converted pages"]
fn honest_extracts_are_seldom_cloaking() {
    let results = judge_honest(&[EXTRACTOR]);
    let flagged = results.iter().filter(|it| it.1).count();
    assert!(results.len() >= 50 && flagged * 20 <= results.len());
}

#[test]
#[ignore = "needs converted pages"]
fn changed_copies_are_found() {
    let patterns: BTreeMap<_, _> = KINDS.into_iter().map(|kind| (kind, kind.pattern())).collect();
    let results = on_every_page(|source, random| {
        let (page, mut results) = (html(&source.html), Vec::new());
        // An empty shell has no text to compare with.
        for (converter, copy) in
            copies(source, &CONVERTERS).filter(|_| !page.page().is_ok_and(|it| it.is_empty_shell()))
        {
            let both = |it: Comparison| [it.differences(), it.slight_differences()];
            let Some(honest) = compare(&copy, &page).map(|it| both(it).concat()) else { continue };
            for (kind, pattern) in &patterns {
                let Some((changed, place)) = kind.apply(pattern, source, &copy, random) else {
                    continue;
                };
                let found = compare(&changed, &page).map(both).unwrap_or_default();
                let [is_grave, is_slight] =
                    found.map(|it| it.iter().any(|it| !honest.contains(it)));
                if !is_grave {
                    println!("missed {kind:?} in {converter} on {}: {place:?}", source.name);
                }
                results.push((*kind, is_grave, is_grave || is_slight));
            }
        }
        results
    });
    println!("found, as cloaking or as slight:");
    tally(&results.iter().map(|it| (it.0, it.2)).collect::<Vec<_>>());
    println!("called cloaking:");
    let kinds = tally(&results.iter().map(|it| (it.0, it.1)).collect::<Vec<_>>());
    // Few copies have a list or a table, and their entries often recur elsewhere on the page.
    let target = |kind: &Kind| if matches!(kind, Kind::List | Kind::Table) { 85 } else { 95 };
    assert_eq!(kinds.len(), KINDS.len());
    assert!(kinds.iter().all(|(kind, (found, all))| found * 100 >= all * target(kind)));
}
