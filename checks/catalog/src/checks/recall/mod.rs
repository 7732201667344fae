//! Whether language models know the brand, and bring it up.

pub mod knowledge_recall;
pub mod live_discovery;

use crawlsight_facts::outside::chat::Turn;
use crawlsight_facts::text::excerpt;

use super::sourced;
use crate::{Evidence, Judgement};

const MAX_ANSWER_CHARS: usize = 4000;

pub const CHECKS: &[&crate::Check] = &[&knowledge_recall::CHECK, &live_discovery::CHECK];

/// Half is a pass: no brand comes up for every question.
fn by_share(share: f64, reason: String) -> Judgement {
    let judgement = match share {
        0.5.. => Judgement::pass(reason),
        _ if share > 0.0 => Judgement::partial(reason),
        _ => Judgement::fail(reason),
    };
    judgement.measuring("share", share)
}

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
    Evidence { outcome: Some(outcome.into()), text: Some(text), ..sourced::evidence(&turn.asked) }
}
