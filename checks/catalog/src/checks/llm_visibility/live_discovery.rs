use crawlsight_survey::Survey;
use crawlsight_survey::providers::Brand;
use crawlsight_survey::providers::chat::Completion;
use crawlsight_survey::providers::mention::{Mention, classify};

use super::{by_share, evidence};
use crate::checks::provider_util::told;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "live-discovery",
    revision: 1,
    title: "A model that searches brings the site up unprompted (a heuristic reads its answers)",
    why: "It shows whether people who ask an assistant for what you offer hear of you.",
    fails: "Asked for shops of the site's kind, the model never names or cites the site.",
    passes: "It names or cites the site in half of its answers.",
    fix: "Let search and user agents in, say plainly what you offer and where, and get listed on the pages that the answers cite.",
    spec: "https://platform.openai.com/docs/guides/tools-web-search",
    draft: true,
    run: Run::Site(judge),
};

const MISS: &str = "missed";

fn judge(survey: &Survey, _: &Context) -> Judged {
    let (said, brand) = told(survey, |outside| &outside.discovery)?;
    let (model, turns) = (&said.value.model, &said.value.turns);
    let outcomes: Vec<_> = turns.iter().map(|turn| outcome(brand, &turn.answer)).collect();
    let (hits, asked) = (outcomes.iter().filter(|it| **it != MISS).count(), turns.len());
    let mut reason = format!("{model} named or cited {} in {hits} of {asked} answers", brand.name);
    if turns.iter().all(|turn| turn.answer.citations.is_empty()) {
        reason += "; it cited nothing, so it may not search the web";
    }
    let shown = turns.iter().zip(outcomes).map(|(turn, outcome)| evidence(turn, outcome));
    Ok(shown.fold(by_share(hits as f64 / asked.max(1) as f64, reason), Judgement::with))
}

fn outcome(brand: &Brand, answer: &Completion) -> &'static str {
    let is_cited = answer.citations.iter().any(|url| brand.domain.holds(url));
    match (classify(brand, &answer.text) != Mention::Absent, is_cited) {
        (true, true) => "named and cited",
        (true, false) => "named",
        (false, true) => "cited",
        (false, false) => MISS,
    }
}
