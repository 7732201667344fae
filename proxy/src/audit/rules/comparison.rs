//! What one URL shows, fetched as an agent and as a browser.

use crawlsight_catalog::checks::access::{agent_access, content_parity, content_without_js};
use crawlsight_catalog::checks::listed::PageFault;
use crawlsight_catalog::{Context, EVERYONE, Judged, Judgement, Mark, Skip, Verdict};
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::parity::trial::{Access, Cause, Content};
use crawlsight_facts::{Gap, Refusal, Treatment, Trial};
use crawlsight_survey::crawl::survey::OFTEN_IMPERSONATED;

use super::shares::{self, Witness};
use super::step::Step;
use super::{ACCESS, Effect, PARITY, SHELL, Trigger, traffic, unusable};
use crate::model::finding::{
    CloseCondition, Confidence, Finding, Key, PathId, Replay, is_incidental,
};

type Judge = fn(&Trial, &Context) -> Judged;
const CHECKS: [(&str, Judge); 3] = [
    (ACCESS, agent_access::judge),
    (PARITY, content_parity::judge),
    (SHELL, content_without_js::judge),
];

pub fn compared(step: &mut Step, trial: &Trial, trigger: &Trigger) {
    if let Trigger::BrowserVisit(confidence) = trigger {
        return browser_visited(step, trial, *confidence);
    }
    // That a browser's first step is the same redirect shows nothing of the page.
    if trigger.is_traffic() && is_start_of_a_loop(step, trial, trigger.confidence()) {
        return step.count(PARITY, Mark::Unmeasured);
    }
    let is_proved = |open: &Finding| open.replay().is_some();
    if matches!(trial.access, Access::NotReproduced(_))
        && step.rules.open.of_agent(ACCESS, &trial.token).any(is_proved)
    {
        step.rules.shares.wavered(&trial.token, path_of(&trial.url), step.now);
    }
    if let Ok(content @ (Content::Prerendered | Content::Shell { .. })) = &trial.content {
        let (gets_content, now) = (matches!(content, Content::Prerendered), step.seconds());
        step.rules.prerendered.set(path_of(&trial.url), &trial.token, gets_content, now);
    }
    let is_admitted = matches!(trial.access, Access::Admitted);
    for (check, judge) in CHECKS {
        let judged = step.site.judge(|context| judge(trial, context));
        // An admitted request's access is counted as it comes in, and a refused one has no content.
        if trigger.is_traffic() && (check == ACCESS) != is_admitted {
            step.count(check, Mark::of(&judged));
        }
        // A slight difference is counted, and is no finding.
        let judged = judged.map(|it| match (check, it.verdict) {
            (PARITY, Verdict::Partial) => Judgement::pass(it.reason),
            _ => it,
        });
        match (trigger, judged) {
            (Trigger::Recheck(finding), judged) if finding.key.check == check => {
                rechecked(step, finding, trial, judged)
            }
            (Trigger::ProbeControl(tested), Ok(it))
                if *tested == check && it.verdict == Verdict::Fail =>
            {
                distrust_probes(step, check, &trial.token)
            }
            (Trigger::Recheck(_) | Trigger::ProbeControl(_), _) | (_, Err(_)) => {}
            (_, Ok(it)) if it.verdict == Verdict::Pass => passed(step, check, trial, trigger),
            (_, Ok(judgement)) => failed(step, check, trial, judgement, trigger),
        }
    }
    let is_settled = match trial.access {
        Access::Admitted => true,
        // At a public URL the replay is an impostor, and may be refused for that alone.
        Access::Refused(..) => step.site.settings().has_origin(),
        _ => false,
    };
    if matches!(trigger, Trigger::Verified) && !is_settled {
        traffic::report_pattern(step, trial, true);
    }
}

pub fn browser_fetched(step: &mut Step, path: &str, is_admitted: bool) {
    step.rules.refusals.control(path, is_admitted, step.now);
    step.rules.shares.browser(path, is_admitted, Witness::Fetch, step.now);
}

fn browser_visited(step: &mut Step, trial: &Trial, confidence: Confidence) {
    let Some(browser) = &trial.browser else { return };
    match (&browser.treatment, trial.agent.outcome()) {
        (Treatment::Unknown(Gap::NotFetched(_)), _) => {}
        (_, Outcome::Abandoned) => {
            step.rules.shares.browser_timed(&trial.token, path_of(&trial.url), browser, step.now)
        }
        _ => unusable::browser_followed(step, trial, confidence),
    }
}

fn is_start_of_a_loop(step: &Step, trial: &Trial, confidence: Confidence) -> bool {
    trial.agent.is_admitted()
        && trial.agent.outcome() == Outcome::Redirected
        && step.rules.redirects.go_round(confidence, trial)
}

pub fn not_a_page(step: &mut Step, path: &str) {
    step.close_where("the URL is in no sitemap, and is not an ordinary page", |open| {
        open.key.path_id == PathId::of(path) && open.replay().is_some()
    });
}

fn failed(step: &mut Step, check: &str, trial: &Trial, judgement: Judgement, trigger: &Trigger) {
    let path = path_of(&trial.url);
    let cause = judgement.evidence.first().and_then(|evidence| evidence.cause);
    let is_unverified = matches!(trigger, Trigger::Unverified);
    // A ban on one client's address says nothing about the agent whose name it uses.
    let is_one_client = check == ACCESS && is_unverified && cause == Some(Cause::Address);
    let is_muted = !matches!(trigger, Trigger::Verified | Trigger::OwnCopy)
        && step.is_distrusted(check, &trial.token);
    let is_counted =
        trial.agent.refusal().is_some_and(|it| shares::accounts_for(step, &trial.token, path, it));
    if is_one_client || is_muted || is_counted {
        return;
    }
    // Many sites turn a false Googlebot away, and are right to. Only a change is suspect.
    if check == ACCESS
        && matches!(trigger, Trigger::Watch)
        && OFTEN_IMPERSONATED.contains(&&*trial.token)
        && !step.rules.good.was_without(
            PageFault::Status,
            &as_a_page(&trial.token, step.site.is_watched(path) && !is_incidental(path)),
        )
    {
        return step.set_distrusted(ACCESS, &trial.token, true);
    }
    if check == SHELL
        && !matches!(trial.content, Ok(Content::Shell { for_browsers_too: false }))
        && !step.rules.prerendered.contains(path, step.seconds())
    {
        // A shell for everyone is the watch's to report, and only on key pages.
        if judgement.verdict != Verdict::Fail || !trigger.is_traffic() {
            return;
        }
        if !step.rules.open.has(&Key::new(SHELL, EVERYONE, path)) {
            step.effects.push(Effect::WakeProber);
        }
    }
    let (url, persona) = (trial.url.clone(), trial.persona.clone());
    let closer = match trigger {
        Trigger::OwnCopy => CloseCondition::Traffic,
        _ => CloseCondition::Recheck(Replay { url, persona, is_crawlers_address: !is_unverified }),
    };
    let key = Key::new(check, &trial.token, path);
    step.report(Finding::new(key, path, judgement, trigger.confidence(), closer));
}

fn passed(step: &mut Step, check: &'static str, trial: &Trial, trigger: &Trigger) {
    if let Trigger::Verified = trigger {
        // Its access was dealt with as it came in, and may have changed since.
        if check != ACCESS {
            traffic::agent_passed(step, check, &trial.token, (&trial.url, &trial.persona), true);
        }
        return;
    }
    if let Trigger::Watch = trigger {
        step.set_distrusted(check, &trial.token, false);
        // A rule against impostors may well leave robots.txt and the like alone.
        let path = path_of(&trial.url);
        if check == ACCESS && !is_incidental(path) {
            let name = as_a_page(&trial.token, step.site.is_watched(path));
            step.rules.good.set(PageFault::Status, PathId::of(&name), true);
        }
    }
    // Another request under the same name need not meet the same rule.
    let key = Key::new(check, &trial.token, path_of(&trial.url));
    let replay = step.rules.open.get(&key).and_then(Finding::replay);
    if replay.is_some_and(|replay| replay.persona == trial.persona && replay.url == trial.url) {
        step.close(&key, "the same request now gets the page");
    }
}

fn rechecked(step: &mut Step, finding: &Finding, trial: &Trial, judged: Judged) {
    let Finding { key, confidence, closer, .. } = finding;
    // It may have closed, or been confirmed, while the comparison ran.
    if step.rules.open.get(key).is_none_or(|open| open.confidence != *confidence) {
        return;
    }
    let is_lasting = |refusal: &Refusal| !refusal.may_be_passing();
    let browsers_refusal = trial.browser.as_ref().and_then(|browser| browser.refusal());
    match (judged, &trial.access) {
        (Ok(judgement), _) if judgement.verdict != Verdict::Pass => {
            let path = path_of(&trial.url);
            step.report(Finding::new(key.clone(), path, judgement, *confidence, closer.clone()));
        }
        (Ok(_), _) => step.close(key, "a recheck found it fixed"),
        (_, Access::RefusedToAll(_)) if browsers_refusal.is_some_and(is_lasting) => {
            step.close(key, "a browser is not served the page either");
        }
        (_, Access::RefusedToAll(_)) | (Err(Skip::Unmeasured(_)), _) => {}
        (Err(Skip::NotApplicable(why)), _) => step.close(key, &why),
    }
}

fn distrust_probes(step: &mut Step, check: &str, token: &str) {
    step.set_distrusted(check, token, true);
    step.close_where(
        "the verified agent is served, though crawlsight's own fetch under its name is not",
        |open| {
            open.key.check == check
                && open.key.agent == token
                && open.confidence == Confidence::Suspected
                && !open.is_from_traffic()
        },
    );
}

/// Under this name it is remembered, as of a page, that an agent's probes have been served. A cache
/// in front of the firewall may serve them the key pages alone.
fn as_a_page(token: &str, is_key: bool) -> String {
    format!("probes as {token}{}", if is_key { "" } else { " on other pages" })
}
