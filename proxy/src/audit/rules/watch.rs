//! What the watch sees of robots.txt, the key pages and the public URL.

use std::time::Duration;

use crawlsight_catalog::checks::robots::{health, policy};
use crawlsight_catalog::{Departure, EVERYONE, Evidence, Judged, Judgement, Mark, Skip, Verdict};
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::outcome::{Outcome, is_login_url};
use crawlsight_facts::parity::trial::Content;
use crawlsight_facts::{Answer, Gap, Trial};

use super::step::Step;
use super::{ACCESS, EDGE, SHELL, Trigger, comparison};
use crate::audit::live_checks;
use crate::audit::site_state::visited_hosts::name_of;
use crate::model::finding::{CloseCondition, Confidence, Finding, Key, PathId, Replay};

/// While the whole site is down for less than this, robots.txt failing with it is no news.
const RESTART: Duration = Duration::from_secs(10);

pub fn robots_read(step: &mut Step) {
    let (site, snapshot) = (step.site, step.site.snapshot());
    let departures = site.judge(|context| policy::departures(&snapshot.robots, context));
    let why = "robots.txt agrees with the policy";
    reconcile(step, policy::CHECK.id, None, departures.map_err(Skip::from), why);
}

/// What was seen under the Host before says nothing of the site. The watch judges its own findings
/// again by itself.
pub fn host_changed(step: &mut Step) {
    let site = step.site;
    step.close_where("it was seen with a Host header that visitors do not use", |open| {
        let is_elsewhere = |it: &Replay| name_of(&it.url) != name_of(&site.route().root());
        open.confidence == Confidence::Suspected
            && (matches!(open.closer, CloseCondition::Watch)
                || open.replay().is_some_and(is_elsewhere))
    });
}

pub fn robots_answered(step: &mut Step, answer: &Answer, outage: Option<Duration>) {
    let snapshot = step.site.snapshot();
    let judged = step.site.judge(|context| health::judge(&snapshot.robots, context));
    let key = Key::new(health::CHECK.id, EVERYONE, "/robots.txt");
    let is_walled = matches!(
        answer.outcome(),
        Outcome::Challenged | Outcome::Blocked | Outcome::Redirected | Outcome::PaymentRequired
    ) || answer.reply.as_ref().is_ok_and(|reply| is_login_url(&reply.url));
    let is_fault = match &snapshot.robots.file {
        RobotsFile::ServerError { .. } | RobotsFile::Unknown(_) => {
            outage.is_none_or(|lasted| lasted >= RESTART)
        }
        // A wall round the whole site from the start may be one that only crawlsight meets.
        RobotsFile::NotRobots { .. } => snapshot.has_had_rules() || (is_walled && outage.is_none()),
        RobotsFile::Absent { .. } | RobotsFile::Rules(_) => snapshot.has_had_rules(),
    };
    step.count(health::CHECK.id, Mark::of(&judged));
    match judged {
        Ok(judgement) if judgement.verdict == Verdict::Pass => step.close(&key, &judgement.reason),
        Ok(judgement) if is_fault => step.report(confirmed(key, "/robots.txt", judgement)),
        // Back to the catch-all page or the 403 that it always was.
        Ok(_) if outage.is_none() => step.close(&key, "robots.txt answers as it did before"),
        Ok(_) | Err(_) => {}
    }
}

pub fn key_page_judged(
    step: &mut Step,
    check: &'static str,
    path: &str,
    departures: Result<Vec<Departure>, Skip>,
) {
    reconcile(step, check, Some(PathId::of(path)), departures, "the page no longer has the fault");
}

pub fn key_page_probed(
    step: &mut Step,
    path: &str,
    is_shell: Option<bool>,
    trials: &[Trial],
    is_whole: bool,
) {
    let key = Key::new(SHELL, EVERYONE, path);
    let gets_shell =
        |it: &&Trial| matches!(it.content, Ok(Content::Shell { for_browsers_too: true }));
    if is_shell == Some(false) {
        step.close(&key, "the page has its content again");
    } else if step.rules.prerendered.contains(path, step.seconds()) {
        step.close(&key, "some agents get the page prerendered");
        // They were judged before it was known that others get more.
        for trial in trials.iter().filter(|trial| is_whole && gets_shell(trial)) {
            comparison::compared(step, trial, &Trigger::Watch);
        }
    } else if let Some(trial) = trials.iter().find(gets_shell) {
        let evidence = step.site.judge(|context| Evidence::of_trial(trial, context));
        let reason =
            format!("{path} is an empty shell for everyone, and most agents run no scripts");
        step.report(confirmed(
            key,
            path,
            Judgement::fail(reason).with(evidence).shutting_out(true),
        ));
    }
}

pub fn key_paths_found(step: &mut Step, paths: &[String]) {
    step.close_where("it is no longer a key path", |open| {
        let check = &open.key.check;
        matches!(open.closer, CloseCondition::Watch)
            && open.scope.is_none()
            && (check == SHELL || live_checks::on_key_pages().any(|(id, _)| id == check))
            && !paths.iter().any(|path| PathId::of(path) == open.key.path_id)
    });
}

pub fn unreachable(step: &mut Step, since: u64) {
    step.close_where("browsers are shut out too", |open| {
        open.key.check == ACCESS && open.is_from_traffic() && open.first_seen >= since
    });
}

pub fn edge_robots_judged(step: &mut Step, departures: Result<Vec<Departure>, Gap>) {
    let why = "the public robots.txt agrees with the origin's";
    reconcile(step, EDGE, None, departures.map_err(Skip::from), why);
}

/// Apart from the finding that robots.txt may open for the same agent and path.
pub fn edge_probe_key(token: &str, path: &str) -> Key {
    Key::new(EDGE, token, &format!("probe {path}"))
}

pub fn edge_probed(step: &mut Step, token: &str, path: &str, judged: Judged) {
    let key = edge_probe_key(token, path);
    step.count(EDGE, Mark::of(&judged));
    match judged {
        Ok(judgement) if judgement.verdict == Verdict::Pass => {
            step.set_distrusted(EDGE, token, false);
            step.close(&key, "the public URL serves the agent's name again");
        }
        Ok(judgement) if !step.is_distrusted(EDGE, token) => {
            let closer = CloseCondition::EdgeProbe;
            step.report(Finding::new(key, path, judgement, Confidence::Suspected, closer));
        }
        Ok(_) | Err(_) => {}
    }
}

/// Makes a check's failures the whole of the watch's findings for it, on one `page` or on all.
fn reconcile(
    step: &mut Step,
    check: &'static str,
    page: Option<PathId>,
    departures: Result<Vec<Departure>, Skip>,
    why_closed: &str,
) {
    let (departures, result) = match departures {
        Err(Skip::Unmeasured(_)) => return step.count(check, Mark::Unmeasured),
        Err(Skip::NotApplicable(_)) => (Vec::new(), Mark::NotApplicable),
        Ok(departures) => {
            let worst = departures.iter().map(|it| &it.judgement).min_by_key(|it| it.verdict);
            let result = worst.map_or(Mark::Pass, |judgement| Mark::of(&Ok(judgement.clone())));
            (departures, result)
        }
    };
    step.count(check, result);
    let found: Vec<_> = departures
        .into_iter()
        .filter(|departure| departure.judgement.verdict == Verdict::Fail)
        .map(|it| confirmed(Key::new(check, &it.agent, &it.path), &it.path, it.judgement))
        .collect();
    step.close_where(why_closed, |open| {
        open.key.check == check
            && matches!(open.closer, CloseCondition::Watch)
            && open.scope.is_none()
            && page.is_none_or(|page| page == open.key.path_id)
            && !found.iter().any(|again| again.key == open.key)
    });
    found.into_iter().for_each(|finding| step.report(finding));
}

/// What the watch sees as a browser is true for everyone.
fn confirmed(key: Key, path: &str, judgement: Judgement) -> Finding {
    Finding::new(key, path, judgement, Confidence::Confirmed, CloseCondition::Watch)
}
