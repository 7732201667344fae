//! What real requests show, whether the proxy or a log saw them.

use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use crawlsight_catalog::checks::access::agent_access;
use crawlsight_catalog::{Evidence, Judgement, Mark};
use crawlsight_config::prefers_markdown;
use crawlsight_facts::http::kind::BodyKind;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::parity::trial::Access;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Answer, Gap, Persona, Refusal, Treatment, Trial};
use crawlsight_gather::compare::Request;
use crawlsight_gather::may_be_page;
use http::Method;
use url::Url;

use super::refusals::{LOGS_ROUND_BY, LoggedControl, MAX_DEPTH, Pattern};
use super::shares::{self, Witness};
use super::step::{Step, is_waived, keys};
use super::{ACCESS, EDGE, Effect, Job, PARITY, Trigger, unusable};
use crate::model::finding::{
    AGENT_PASSED, CloseCondition, Confidence, Finding, Key, PathId, directories_of, is_incidental,
};
use crate::model::observation::{AgentRequest, Heard, Skipped, Via};
use crate::util::clock;

/// A crawler's lines may come this long before the browsers' that excuse them.
const LATELY_SECONDS: u64 = 120;
/// An agent's probes are put to the test once a watch round, or once in this time.
const LONGEST_BETWEEN_TESTS: Duration = Duration::from_secs(60);

/// What a request that was admitted shows.
enum Proof {
    /// The agent got what a replay would ask for.
    Page,
    /// Enough against refusals that were only counted. A recheck decides the others.
    Status,
}

/// Takes what the request proves by itself, and asks for a comparison if one would tell more.
pub fn requested(step: &mut Step, request: &AgentRequest, replay: Result<(), Skipped>) {
    let (token, path, answer) = (request.token(), request.path(), &request.answer);
    let (is_verified, is_admitted) = (request.is_verified(), answer.is_admitted());
    let is_proxied = matches!(request.via, Via::Proxy);
    let is_late = is_proxied && request.heard != Heard::Directly;
    // The agent may have come back with its cookie, and through this replica.
    if is_late
        && answer.outcome() == Outcome::Redirected
        && step.rules.refusals.was_served_since(token, path, request.at())
    {
        return step.effects.push(Effect::Skip(Skipped::Superseded));
    }
    if is_proxied && is_admitted && unusable::requested(step, request, replay.is_ok()) {
        return;
    }
    if is_verified
        && !(is_proxied && request.head.has_authorization)
        && request.heard != Heard::BeyondSample
    {
        shares::requested(step, request);
    }
    if answer.outcome() == Outcome::Abandoned {
        return abandoned(step, request, replay.is_ok());
    }
    match request.via {
        Via::Proxy
            if is_late
                && step.rules.refusals.is_overtaken(
                    token,
                    path,
                    is_admitted,
                    request.at() - LOGS_ROUND_BY,
                ) =>
        {
            return step.effects.push(Effect::Skip(Skipped::Superseded));
        }
        Via::Proxy => {
            if is_verified && !request.head.has_authorization {
                heard_from_verified(step, request, replay.is_ok());
            }
            if is_admitted {
                step.count(ACCESS, Mark::Pass);
            }
        }
        Via::Log(_) if step.rules.refusals.is_overtaken(token, path, is_admitted, request.at()) => {
            return step.effects.push(Effect::Skip(Skipped::Superseded));
        }
        Via::Log(_) if is_admitted => {
            if is_verified && !hides_behind_a_good_status(step, token) {
                heard_from_verified(step, request, step.site.is_public(path));
                step.count(ACCESS, Mark::Pass);
            }
            return step.effects.push(Effect::Skip(Skipped::NothingToCompare));
        }
        // As replayable, so that no pattern is reported before the control is in.
        Via::Log(_) if is_verified => heard_from_verified(step, request, true),
        Via::Log(_) => {}
    }
    let compared = replay.and_then(|()| worth_comparing(step, request));
    if let (Via::Log(line), true) = (request.via, is_verified) {
        let is_public = step.site.is_public(path);
        let is_served = step.rules.browsers.are_served(path, is_public, step.seconds());
        let control = LoggedControl { is_served, is_public, by_edge: line.refused_by_edge };
        step.rules.refusals.logged(token, path, control);
        if compared.is_err() || is_served == Some(true) {
            report_pattern(step, &unreplayed(request), is_public);
        }
    }
    let Err(reason) = compared else {
        let first = Request::new(request.head.url.clone(), token, request.head.persona.clone());
        let (trigger, observed) = (Trigger::of(request), Some(answer.clone()));
        let job = Job { request: Request { observed, ..first }, trigger };
        return step.effects.push(Effect::Compare(Box::new(job)));
    };
    match reason {
        _ if is_admitted && is_not_a_page(answer) => step.count(PARITY, Mark::NotApplicable),
        _ if is_admitted => step.count(PARITY, Mark::Unmeasured),
        Skipped::AlreadyOpen => step.count(ACCESS, Mark::Fail),
        _ => step.count(ACCESS, Mark::Unmeasured),
    }
    step.effects.push(Effect::Skip(reason));
}

fn abandoned(step: &mut Step, request: &AgentRequest, is_replayable: bool) {
    let (token, path) = (request.token(), request.path());
    let is_open = shares::covering(step, token, path).is_some();
    step.count(ACCESS, if is_open { Mark::Fail } else { Mark::Unmeasured });
    step.effects.push(Effect::Skip(Skipped::ClientLeft));
    if request.is_verified()
        && is_replayable
        && !is_open
        && step.rules.shares.take_timing(token, path, shares::ended_at(request))
    {
        let first = Request::new(request.head.url.clone(), token, request.head.persona.clone());
        let request = Request { observed: Some(request.answer.clone()), ..first };
        let job = Job { request, trigger: Trigger::BrowserVisit(Confidence::Confirmed) };
        step.effects.push(Effect::Compare(Box::new(job)));
    }
}

pub fn browser_in_turn(step: &mut Step, path: &str, outcome: Outcome, at: SystemTime) {
    let is_served = outcome == Outcome::Served;
    if is_served {
        step.rules.refusals.browser_logged(path, at);
    }
    if (is_served || outcome.is_refusal()) && !is_incidental(path) {
        step.rules.shares.browser(path, is_served, Witness::Log, at);
    }
}

pub fn browser_logged(step: &mut Step, path: &str, outcome: Outcome) {
    let now = step.seconds();
    step.rules.browsers.note(path, outcome, now);
    if outcome.is_refusal() && step.rules.browsers.are_served(path, true, now) == Some(false) {
        let (id, lately) = (PathId::of(path), now.saturating_sub(LATELY_SECONDS));
        let is_hasty =
            |it: &&Finding| it.is_from_traffic() && it.key.path_id == id && it.first_seen >= lately;
        for key in keys(step.rules.open.of_check(ACCESS).filter(is_hasty)) {
            step.close(&key, "browsers are refused there too");
        }
    }
}

/// A refusal that is open already is renewed, and not compared again.
fn worth_comparing(step: &mut Step, request: &AgentRequest) -> Result<(), Skipped> {
    let answer = &request.answer;
    match (&answer.treatment, &answer.reply) {
        // Where a page is to be expected, a browser may be getting one.
        (Treatment::Admitted(Outcome::Served), Ok(it))
            if it.status == 204 || is_not_a_page(answer) =>
        {
            may_be_page(&request.head.url).then_some(()).ok_or(Skipped::NothingToCompare)
        }
        (Treatment::Admitted(Outcome::Served), Ok(reply)) if reply.gap().is_none() => Ok(()),
        (Treatment::Admitted(Outcome::Served) | Treatment::Unknown(_), _) => {
            Err(Skipped::NothingToCompare)
        }
        (Treatment::Admitted(_), _) => Ok(()),
        (Treatment::Refused(refusal), _) => {
            let key = Key::new(ACCESS, request.token(), request.path());
            let confidence = Trigger::of(request).confidence();
            step.renew_as_of(&key, confidence, clock::seconds(request.at()));
            let open = &step.rules.open;
            let is_open = open.get(&key).is_some_and(|open| open.confidence >= confidence);
            let is_counted = shares::accounts_for(step, request.token(), request.path(), refusal);
            match is_open || is_counted || open.has_enough_like(&key, confidence) {
                true => Err(Skipped::AlreadyOpen),
                false => Ok(()),
            }
        }
    }
}

fn heard_from_verified(step: &mut Step, request: &AgentRequest, is_replayable: bool) {
    match &request.answer.treatment {
        Treatment::Admitted(_) => verified_admitted(step, request, is_replayable),
        Treatment::Refused(refusal) => verified_refused(step, request, refusal, is_replayable),
        Treatment::Unknown(_) => {}
    }
}

fn verified_admitted(step: &mut Step, request: &AgentRequest, is_replayable: bool) {
    let (token, path, head) = (request.token(), request.path(), &request.head);
    let (key, is_content) = (Key::new(ACCESS, token, path), !is_incidental(path));
    if is_content {
        overrule_edge_probes(step, token);
    }
    let Some(proof) = proof_of_access(step, request, &key) else { return };
    let lifted = match proof {
        Proof::Page => step.rules.refusals.take_lifted(token, path, request.at()),
        Proof::Status => None,
    };
    step.rules.refusals.served(token, path, request.at());
    let open = step.rules.open.get(&key);
    let has_replay = open.is_some_and(|open| open.replay().is_some());
    match proof {
        _ if open.is_some_and(unusable::is_unusable) => {}
        Proof::Page => agent_passed(step, ACCESS, token, (&head.url, &head.persona), is_replayable),
        Proof::Status if has_replay => {}
        Proof::Status => step.close(&key, "the verified agent was served"),
    }
    let is_under = |path: &str, folder| {
        directories_of(path).take(MAX_DEPTH).any(|it| PathId::of(it) == folder)
    };
    let reopened = |open: &Finding| match open.closer {
        // Many rules leave the home page open.
        CloseCondition::TrafficUnder(it) if is_content && path != "/" && is_under(path, it) => {
            Some(it)
        }
        _ => None,
    };
    let lifted = lifted.or_else(|| step.rules.open.of_agent(ACCESS, token).find_map(reopened));
    let is_over = |open: &&Finding| match open.closer {
        CloseCondition::AnyTraffic => is_content,
        CloseCondition::Traffic => {
            block_of(open).is_some() && lifted.is_some_and(|it| is_under(open.target(), it))
        }
        _ => reopened(open).is_some(),
    };
    for key in keys(step.rules.open.of_agent(ACCESS, token).filter(is_over)) {
        step.close(&key, "the verified agent was served");
    }
}

/// Its outcome, if it is a block or a challenge that only the agent's own requests have shown.
pub fn block_of(finding: &Finding) -> Option<Outcome> {
    let outcome = Outcome::from_label(finding.evidence.first()?.outcome.as_deref()?)?;
    let is_counted =
        finding.key.check == ACCESS && matches!(finding.closer, CloseCondition::Traffic);
    (is_counted && matches!(outcome, Outcome::Blocked | Outcome::Challenged)).then_some(outcome)
}

fn verified_refused(
    step: &mut Step,
    request: &AgentRequest,
    refusal: &Refusal,
    is_replayable: bool,
) {
    let (token, path, agent) = (request.token(), request.path(), &request.head.claim.agent);
    let key = Key::new(ACCESS, token, path);
    // A 4xx that is no refusal, such as 416, is about the request.
    let is_own_fault =
        refusal.outcome == Outcome::Error && matches!(refusal.status, Some(400..500));
    let is_expected =
        step.site.judge(|it| agent_access::is_for_sale(agent, path, refusal, &it.intent));
    if is_own_fault || is_expected || is_waived(step.site, &key, path, step.now) {
        return;
    }
    step.rules.refusals.refused(token, path, refusal, request.at());
    step.renew_as_of(&key, Confidence::Confirmed, clock::seconds(request.at()));
    if !is_replayable {
        report_pattern(step, &unreplayed(request), false);
    }
}

/// A HEAD or a 304 may hide a challenge, a cookie may be a pass, and a redirect to https comes
/// before any firewall.
fn proof_of_access(step: &Step, request: &AgentRequest, key: &Key) -> Option<Proof> {
    let (head, reply) = (&request.head, request.answer.reply.as_ref().ok()?);
    let browser_status =
        step.rules.open.get(key).and_then(|it| it.evidence.first()?.browser_status);
    let moves_on = match reply.redirect_target() {
        Some(target) => path_of(&target) != request.path(),
        // A log does not say where to.
        None => head.url.scheme() == step.site.route().root().scheme(),
    };
    match reply.status {
        200..=203 if head.method == Method::GET && !head.has_cookie => Some(Proof::Page),
        200..=203 if head.method == Method::GET => Some(Proof::Status),
        200..=206 | 304 => (!hides_behind_a_good_status(step, &key.agent)).then_some(Proof::Status),
        301..=303 | 307 | 308 if moves_on && browser_status.is_some_and(|status| status >= 300) => {
            Some(Proof::Page)
        }
        301..=303 | 307 | 308 if moves_on => Some(Proof::Status),
        _ => None,
    }
}

/// Whether the agent is known to get a challenge or a login that a log shows as success.
fn hides_behind_a_good_status(step: &Step, token: &str) -> bool {
    let mut evidence = step.rules.open.of_agent(ACCESS, token).flat_map(|open| &open.evidence);
    evidence.any(|evidence| evidence.agent_status.is_some_and(|status| status < 400))
}

/// The verified agent itself has passed `check`, asking for `url` as `persona`.
pub fn agent_passed(
    step: &mut Step,
    check: &'static str,
    token: &str,
    (url, persona): (&Url, &Persona),
    is_replayable: bool,
) {
    let (key, open) = (Key::new(check, token, path_of(url)), &step.rules.open);
    let wants_markdown = |persona: &Persona| {
        persona.accept.as_ref().is_some_and(|accept| prefers_markdown(accept.as_bytes()))
    };
    // Getting the HTML says nothing about the Markdown. A recheck will.
    let replay = open.get(&key).and_then(Finding::replay);
    if replay.is_some_and(|replay| wants_markdown(&replay.persona) != wants_markdown(persona)) {
        return;
    }
    let probed_as = |open: &Finding| {
        Some(open.replay().filter(|_| open.confidence == Confidence::Suspected)?.persona.clone())
    };
    let here = open.get(&key).and_then(probed_as);
    let elsewhere = open.of_agent(check, token).find_map(probed_as);
    let probe = here.or_else(|| elsewhere.filter(|_| is_due_for_a_test(step, check, token)));
    // If the probe still fails where the agent passes, the site is only turning impostors away.
    if let Some(persona) = probe.filter(|_| is_replayable) {
        let request =
            Request { compares: check != ACCESS, ..Request::new(url.clone(), token, persona) };
        let job = Job { request, trigger: Trigger::ProbeControl(check) };
        step.effects.push(Effect::Compare(Box::new(job)));
    }
    if step.is_distrusted(check, token) {
        step.set_distrusted(check, token, true);
    }
    step.close(&key, AGENT_PASSED);
}

fn is_due_for_a_test(step: &mut Step, check: &'static str, token: &str) -> bool {
    let every = step.site.all_settings.audit.watch_every.min(LONGEST_BETWEEN_TESTS);
    let key = (check, token.to_owned());
    let since = step.rules.tested.get(&key).and_then(|at| step.now.duration_since(*at).ok());
    let is_due = since.is_none_or(|since| since >= every);
    if is_due {
        step.rules.tested.insert(key, step.now);
    }
    is_due
}

fn overrule_edge_probes(step: &mut Step, token: &str) {
    let is_probes = |open: &&Finding| matches!(open.closer, CloseCondition::EdgeProbe);
    let overruled = keys(step.rules.open.of_agent(EDGE, token).filter(is_probes));
    overruled.iter().for_each(|key| step.close(key, "the verified agent came through the edge"));
    if !overruled.is_empty() || step.is_distrusted(EDGE, token) {
        step.set_distrusted(EDGE, token, true);
    }
}

/// Opens a finding if a verified agent's refusal, which no replay showed, has become a pattern.
pub fn report_pattern(step: &mut Step, trial: &Trial, is_public: bool) {
    let (token, path) = (&trial.token, path_of(&trial.url));
    let (Some(refusal), rules) = (trial.agent.refusal(), &*step.rules) else { return };
    if is_closed_to_all(step, path, is_public) || shares::accounts_for(step, token, path, refusal) {
        return;
    }
    let Some(pattern) = rules.refusals.pattern(token, path, shares::burst(step.site)) else {
        return;
    };
    let (key, shown) = (Key::new(ACCESS, token, path), excerpt(path, 120));
    let last_refused = rules.refusals.last(token, path).map_or(0, clock::seconds);
    let is_confirmed = |open: &&Finding| open.confidence == Confidence::Confirmed;
    let (reason, closer, earlier) = match pattern {
        Pattern::Repeated(times) => (
            format!("{token} got {refusal} for {shown} {times} times in a row"),
            CloseCondition::Traffic,
            rules.open.get(&key).filter(is_confirmed),
        ),
        Pattern::Everywhere(paths, scope) => (
            format!(
                "{token} got {refusal} for {shown}: it was refused on {paths} paths in a row and served on none"
            ),
            CloseCondition::TrafficUnder(scope),
            rules.open.of_agent(ACCESS, token).find(is_confirmed),
        ),
    };
    if let Some(earlier) = earlier.map(|earlier| earlier.key.clone()) {
        return step.renew_as_of(&earlier, Confidence::Confirmed, last_refused);
    }
    let evidence = step.site.judge(|context| Evidence::of_trial(trial, context));
    let judgement = Judgement::fail(reason + &refusal.blame()).with(evidence).shutting_out(true);
    // Another replica may have served the agent between these refusals.
    let is_partial = step.site.sees_only_a_part.load(Ordering::Relaxed);
    let confidence = if is_partial { Confidence::Suspected } else { Confidence::Confirmed };
    step.report(Finding::new(key.clone(), path, judgement, confidence, closer));
    step.backdate(&key, last_refused);
    // If browsers are shut out too, the watch will say so and withdraw this.
    step.effects.push(Effect::WakeProber);
}

/// Whether what an agent meets on a path may be what everyone gets just now.
pub fn is_closed_to_all(step: &Step, path: &str, is_public: bool) -> bool {
    let (browsers, now) = (&step.rules.browsers, step.seconds());
    // An origin may be closed to all but its CDN, whose log knows better.
    (step.site.is_unreachable() && browsers.are_served(path, is_public, now) != Some(true))
        || browsers.may_be_refused(path, now)
}

pub fn unreplayed(request: &AgentRequest) -> Trial {
    let gap = Gap::NotFetched("the request cannot be replayed".into());
    Trial {
        url: request.head.url.clone(),
        token: request.token().to_owned(),
        persona: request.head.persona.clone(),
        agent: request.answer.clone(),
        browser: None,
        access: Access::Unknown(gap.clone()),
        content: Err(gap),
    }
}

/// By its type alone, which takes no parsing.
fn is_not_a_page(answer: &Answer) -> bool {
    answer.served().is_ok_and(|reply| {
        reply.kind() == BodyKind::Data || matches!(reply.gap(), Some(Gap::NotAPage(_)))
    })
}
