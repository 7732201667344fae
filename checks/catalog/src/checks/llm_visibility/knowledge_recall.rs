use crawlsight_survey::Survey;
use crawlsight_survey::providers::mention::{Mention, classify};

use super::{by_share, evidence};
use crate::checks::provider_util::told;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "knowledge-recall",
    revision: 1,
    title: "A model with no web access knows the brand (a heuristic reads its answers)",
    why: "A model that does not search can speak only of brands that it learned in training.",
    fails: "Each time that it is asked, the model says that it does not know the brand.",
    passes: "The model's answers name the brand, and say what it offers.",
    fix: "Use one name everywhere, let training crawlers in if your policy allows, and get written about. A young site fails until models are trained again.",
    spec: "https://platform.openai.com/docs/api-reference/chat",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, _: &Context) -> Judged {
    let (said, brand) = told(survey, |outside| &outside.recall)?;
    let (model, turns) = (&said.value.model, &said.value.turns);
    let mentions: Vec<_> = turns.iter().map(|turn| classify(brand, &turn.answer.text)).collect();
    let [direct, likely, absent] = [Mention::Direct, Mention::Likely, Mention::Absent]
        .map(|class| mentions.iter().filter(|it| **it == class).count());
    let share = (direct as f64 + likely as f64 / 2.0) / turns.len().max(1) as f64;
    let reason = format!(
        "{} in the answers of {model}: {direct} Direct, {likely} Likely, {absent} Absent",
        brand.name
    );
    let shown =
        turns.iter().zip(mentions).map(|(turn, class)| evidence(turn, &format!("{class:?}")));
    Ok(shown.fold(by_share(share, reason), Judgement::with))
}
