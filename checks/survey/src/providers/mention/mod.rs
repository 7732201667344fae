//! Whether a model's answer mentions a brand, and whether it knows what it speaks of.
//!
//! It is a heuristic. The answer is cut into clauses, and each that holds the name is read for
//! cues: a denial of knowledge, a mere echo of the question, or a hedge.

mod cues;
mod names;

use crawlsight_facts::text::words::clip;
use serde::{Deserialize, Serialize};

use super::Brand;
use cues::CUES;
use names::{MARK, Names, fold, is_only_a_heading};

/// Of a longer text, only the start is read.
const MAX_BYTES: usize = 64 * 1024;

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mention {
    /// The brand is not named, or only to say that it is unknown.
    Absent,
    /// It is named with a hedge, as in "Acme seems to be".
    Likely,
    Direct,
}

/// Whether the brand's name, an alias or its domain stands in a text, whatever is said of it.
pub fn names(brand: &Brand, text: &str) -> bool {
    Names::of(brand).mark(&fold(clip(text, MAX_BYTES))).contains(MARK)
}

/// Whether a text could give the brand away to a model: it has a name in any case or spacing.
pub fn hints_at(brand: &Brand, text: &str) -> bool {
    Names::of(brand).are_hinted_at(&fold(clip(text, MAX_BYTES)))
}

pub fn classify(brand: &Brand, answer: &str) -> Mention {
    let start = clip(without_thinking(answer), MAX_BYTES);
    let text = Names::of(brand).mark(&fold(start)).to_lowercase();
    let sentences = CUES.sentence.find_iter(&text).map(|found| found.as_str());
    let (mut best, mut is_denied, mut is_unsure) = (Mention::Absent, false, false);
    // A name that stands alone, as in a heading, and has had nothing said of it yet.
    let mut is_bare = false;
    let mut lacks_a_fact = false;
    for sentence in sentences {
        for clause in CUES.turn.split(sentence).filter(|it| it.contains(is_content)) {
            let is_named = clause.contains(MARK);
            if denies(clause) {
                // "I do not know this company" is of the brand, and "I do not know Apex" is not.
                if CUES.one_fact.is_match(clause) {
                    (lacks_a_fact, is_bare) = (true, false);
                } else if is_named || CUES.refers_back.is_match(clause) {
                    is_denied |= best != Mention::Direct;
                    is_bare = false;
                }
                continue;
            }
            if is_bare {
                (best, is_bare) = (Mention::Direct, false);
            }
            is_unsure |= !is_named && CUES.unsure.is_match(clause);
            if !is_named || CUES.echo.is_match(clause) || is_denied {
                continue;
            }
            if lacks_a_fact && (!CUES.states.is_match(clause) || CUES.hedge.is_match(clause)) {
                continue;
            }
            if is_only_a_heading(clause) {
                is_bare = !sentence.contains('?');
            } else if !sentence.trim_end().ends_with('?') || CUES.suggests.is_match(clause) {
                let is_hedged = is_unsure || CUES.hedge.is_match(clause);
                best = best.max(if is_hedged { Mention::Likely } else { Mention::Direct });
            }
        }
    }
    match best {
        _ if is_denied => Mention::Absent,
        _ if is_bare => Mention::Direct,
        best => best,
    }
}

/// A model that lacks the latest news, or the web, may still know the brand.
fn denies(clause: &str) -> bool {
    let is_of_news = CUES.recent.is_match(clause) && !CUES.any_at_all.is_match(clause);
    CUES.denial.is_match(clause) && !is_of_news && !CUES.of_others.is_match(clause)
}

fn is_content(letter: char) -> bool {
    letter == MARK || letter.is_alphabetic()
}

/// A reasoning model may put its thoughts before its answer.
pub(super) fn without_thinking(text: &str) -> &str {
    match text.rsplit_once("</think>") {
        Some((_, answer)) => answer,
        None if text.trim_start().starts_with("<think>") => "",
        None => text,
    }
}
