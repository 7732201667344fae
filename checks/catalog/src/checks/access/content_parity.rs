use std::collections::BTreeSet;

use crawlsight_facts::Trial;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::parity::trial::{Cause, Content};
use crawlsight_facts::parity::{Difference, Field};

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "content-parity",
    revision: 2,
    title: "Agents get the same content as a browser",
    why: "An agent repeats what it was served, so a stale or altered copy gives people wrong answers about you.",
    fails: "A browser sees the price $49, and ClaudeBot gets a prerendered page that says $39.",
    passes: "ClaudeBot gets Markdown with the same text and prices as the browser's HTML.",
    fix: "Remove the rule that changes the page for agents, or refresh the prerendered or Markdown copy that has fallen behind.",
    spec: "https://developers.google.com/search/docs/essentials/spam-policies#cloaking",
    draft: false,
    run: Run::Trial(judge),
};

pub fn judge(trial: &Trial, context: &Context) -> Judged {
    super::wanted_agent(trial, context)?;
    let (token, path) = (&trial.token, shown(path_of(&trial.url)));
    let (differences, cause) = match trial.content.as_ref().map_err(Clone::clone)? {
        Content::Differs(differences, cause) => (differences, *cause),
        Content::DiffersSlightly(differences) => {
            let first = differences.first().map(Difference::to_string).unwrap_or_default();
            let reason = format!(
                "{token}'s copy of {path} differs a little from a browser's: {}",
                first.trim_end_matches('.')
            );
            let evidence =
                Evidence { differences: differences.clone(), ..Evidence::of_trial(trial, context) };
            return Ok(Judgement::partial(reason).with(evidence));
        }
        Content::Shell { for_browsers_too: false } => {
            return Err(Skip::NotApplicable(format!("{token} gets an empty shell for {path}")));
        }
        _ => return Ok(Judgement::pass(format!("{token} gets a browser's content at {path}"))),
    };
    let mut differences = differences.clone();
    if cause == Cause::Address && is_in_another_currency(&differences) {
        differences.retain(is_not_about_the_country);
    }
    if differences.is_empty() {
        return Ok(Judgement::pass(format!(
            "the currency at {path} follows the visitor's network"
        )));
    }
    let first = differences.first().map(Difference::to_string).unwrap_or_default();
    let reason = format!(
        "{token}'s copy of {path} differs from a browser's: {}{}",
        first.trim_end_matches('.'),
        cause.clause()
    );
    let evidence =
        Evidence { cause: Some(cause), differences, ..Evidence::of_trial(trial, context) };
    Ok(Judgement::fail(reason)
        .with(evidence)
        .shutting_out(true)
        .suspected_if(cause == Cause::Address))
}

/// Prices, tax notes and links follow the country. A directive or a sentence of its own does not.
fn is_not_about_the_country(difference: &Difference) -> bool {
    let is_a_sentence =
        |text: &String| text.split_whitespace().count() >= 8 && !text.contains(char::is_numeric);
    let is_added =
        difference.browser.is_none() && difference.agent.as_ref().is_some_and(is_a_sentence);
    difference.field == Field::Robots || (difference.field == Field::Text && is_added)
}

fn is_in_another_currency(differences: &[Difference]) -> bool {
    let currencies = |side: fn(&Difference) -> &Option<String>| -> BTreeSet<String> {
        let is_currency =
            |sign: &char| !sign.is_numeric() && !sign.is_whitespace() && !".,'".contains(*sign);
        differences
            .iter()
            .filter(|difference| difference.field == Field::Price)
            .filter_map(|difference| side(difference).as_ref())
            .map(|price| price.chars().filter(is_currency).collect())
            .collect()
    };
    let (agent, browser) = (currencies(|both| &both.agent), currencies(|both| &both.browser));
    !agent.is_empty() && !browser.is_empty() && agent.is_disjoint(&browser)
}
