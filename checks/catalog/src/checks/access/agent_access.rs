use crawlsight_config::{Agent, Purpose, Registry};
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::parity::trial::{Access, Cause};
use crawlsight_facts::{Gap, Refusal, Trial};

use crate::check::judgement::shown;
use crate::{Basis, Check, Context, Evidence, Intent, Judged, Judgement, Run, Skip, Vantage};

pub const CHECK: Check = Check {
    id: "agent-access",
    revision: 1,
    title: "Allowed agents are served where a browser is",
    why: "An agent that is refused cannot read, cite or recommend the page, and the site looks fine in a browser.",
    fails: "The policy allows GPTBot, and `/pricing` answers it 403 while a browser gets 200.",
    passes: "GPTBot and a browser both get `/pricing` with status 200.",
    fix: "Exempt the agent from the firewall, bot or prerender rule that refuses it. If you mean to refuse it, say so under `[site.policy]` in the settings.",
    spec: "https://www.rfc-editor.org/rfc/rfc9110#name-status-codes",
    draft: false,
    run: Run::Trial(judge),
};

pub fn judge(trial: &Trial, context: &Context) -> Judged {
    let agent = super::wanted_agent(trial, context)?;
    let (token, path) = (&trial.token, shown(path_of(&trial.url)));
    let unproved = |why: String| Err(Gap::Withheld(why).into());
    let (refusal, cause) = match &trial.access {
        Access::Admitted => return Ok(Judgement::pass(format!("{token} is served {path}"))),
        Access::Refused(refusal, cause) => (refusal, *cause),
        Access::RefusedToAll(_) => {
            return Err(Skip::NotApplicable(format!("a browser is not served {path} either")));
        }
        Access::NotReproduced(refusal) => {
            return unproved(format!("{token} got {refusal} for {path}, but not every time"));
        }
        Access::RateLimited(refusal) => {
            return unproved(format!(
                "{token} got {refusal} for {path}, so crawlsight did not ask again"
            ));
        }
        Access::Unknown(gap) => return Err(gap.clone().into()),
    };
    if is_for_sale(agent, path_of(&trial.url), refusal, &context.intent) {
        return Err(Skip::NotApplicable(format!("the site charges {token} for {path}")));
    }
    if is_about_the_request(trial, refusal, cause) {
        return Err(Skip::NotApplicable(format!(
            "{path} is refused for another reason than who asks"
        )));
    }
    let is_by_share = trial.agent.asks_to_wait() && cause == Cause::Unknown;
    let share = refusal.sign.as_ref().filter(|_| is_by_share).map(|share| format!("; {share}"));
    let more = share.unwrap_or_else(|| cause.clause().into());
    let blame = refusal.blame();
    let reason =
        format!("{token} gets {refusal} for {path}, which a browser is served{more}{blame}");
    Ok(Judgement::fail(reason)
        .with(Evidence { cause: Some(cause), ..Evidence::of_trial(trial, context) })
        .shutting_out(true)
        .suspected_if(context.vantage == Vantage::Public))
}

/// Nobody sets up a toll by accident, so one is a fault only against the owner's express word.
pub fn is_for_sale(agent: &Agent, path: &str, refusal: &Refusal, intent: &Intent) -> bool {
    let is_declared = matches!(intent.wish(agent, path).basis, Basis::Named | Basis::Declared);
    refusal.outcome == Outcome::PaymentRequired
        && (agent.purpose == Purpose::Training || !is_declared)
}

fn is_about_the_request(trial: &Trial, refusal: &Refusal, cause: Cause) -> bool {
    let accept = trial.persona.accept.as_deref().unwrap_or("*/*").to_ascii_lowercase();
    let takes_html = accept.contains("html") || accept.contains("/*");
    match cause {
        // A site with no Markdown is right to refuse a client that takes nothing else.
        Cause::Accept => !takes_html && matches!(refusal.status, Some(404 | 406 | 415)),
        // Any script can ask for Markdown, and a site may refuse the script.
        _ => trial.token == Registry::MARKDOWN_CLIENT,
    }
}
