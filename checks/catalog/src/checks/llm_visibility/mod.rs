//! Whether language models know the brand, and bring it up.

pub mod knowledge_recall;
pub mod live_discovery;

use crawlsight_facts::text::excerpt;
use crawlsight_survey::providers::chat::Turn;

use super::provider_util::{self, by_share};
use crate::Evidence;

const MAX_ANSWER_CHARS: usize = 4000;

pub const CHECKS: &[&crate::Check] = &[&knowledge_recall::CHECK, &live_discovery::CHECK];

/// The prompt, its whole answer and what that cites.
fn evidence(turn: &Turn, outcome: &str) -> Evidence {
    let (prompt, answer) =
        (excerpt(&turn.prompt, 400), excerpt(&turn.answer.text, MAX_ANSWER_CHARS));
    let mut text = format!("Asked: {prompt} Answered: {answer}");
    if !turn.answer.citations.is_empty() {
        let cited: Vec<_> =
            turn.answer.citations.iter().map(|url| excerpt(url.as_str(), 300)).collect();
        text += &format!(" Cited: {}", cited.join(" "));
    }
    Evidence {
        outcome: Some(outcome.into()),
        text: Some(text),
        ..provider_util::evidence(&turn.asked)
    }
}
