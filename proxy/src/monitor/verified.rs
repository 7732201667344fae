//! What only a verified agent's own requests can show.

use crawlsight_catalog::checks::access::{agent_access, edge_parity};
use crawlsight_catalog::{Evidence, Judgement};
use crawlsight_config::prefers_markdown;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::parity::trial::Access;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Answer, Gap, Persona, Treatment, Trial};
use crawlsight_gather::compare::Request;
use url::Url;

use super::SiteMonitor;
use super::queue::Job;
use super::refusals::{Pattern, is_incidental};
use super::rules::Trigger;
use crate::findings::{CloseCondition, Confidence, Finding, Key, PathId};
use crate::observation::Observation;

const ACCESS: &str = agent_access::CHECK.id;
const EDGE: &str = edge_parity::CHECK.id;

/// What a request that was admitted shows.
enum Proof {
    /// The agent got what a replay would ask for.
    Page,
    /// Enough against refusals that were only counted. A recheck decides the others.
    Status,
}

impl SiteMonitor {
    pub(super) fn heard_from_verified(
        &self,
        seen: &Observation,
        request: &Request,
        is_replayable: bool,
    ) {
        let Some(answer) = &request.observed else { return };
        let (token, path, at) = (&request.token, path_of(&seen.url), seen.credentials.at);
        if let Some(address) = seen.credentials.address
            && self.caches.addresses.get(token) != Some(address)
        {
            self.caches.addresses.insert(token.clone(), address);
        }
        match &answer.treatment {
            Treatment::Admitted(_) => {
                let is_content = !is_incidental(path);
                if is_content {
                    self.overrule_edge_probes(token);
                }
                let Some(proof) = self.proof_of_access(seen, answer) else { return };
                self.refusals.lock().served(token, path, at);
                let has_replay = self
                    .findings
                    .get(&Key::new(ACCESS, token, path))
                    .is_some_and(|open| open.replay().is_some());
                match proof {
                    Proof::Page => self.clear_by_traffic(
                        ACCESS,
                        token,
                        (&seen.url, &request.persona),
                        is_replayable,
                    ),
                    Proof::Status if has_replay => {}
                    Proof::Status => self
                        .findings
                        .close(&Key::new(ACCESS, token, path), "the verified agent was served"),
                }
                while is_content
                    && let Some(open) = self.findings.find(ACCESS, token, |open| {
                        matches!(open.closer, CloseCondition::AnyTraffic)
                    })
                {
                    self.findings.close(&open.key, "the verified agent was served");
                }
            }
            Treatment::Refused(refusal) => {
                // A 4xx that is no refusal, such as 416, is about the request.
                let is_own_fault =
                    refusal.outcome == Outcome::Error && matches!(refusal.status, Some(400..500));
                let is_expected = self.judge(|context| {
                    agent_access::is_for_sale(&seen.claim.agent, path, refusal, &context.intent)
                });
                if is_own_fault || is_expected || self.findings.is_waived_on(ACCESS, token, path) {
                    return;
                }
                self.refusals.lock().refused(token, path, refusal, at);
                self.findings.renew(&Key::new(ACCESS, token, path), Confidence::Confirmed);
                if !is_replayable {
                    self.report_pattern(
                        &unreplayed(&seen.url, token, &request.persona, answer),
                        false,
                    );
                }
            }
            Treatment::Unknown(_) => {}
        }
    }

    /// A HEAD or a 304 may hide a challenge, a cookie may be a pass, and a redirect to https comes
    /// before any firewall.
    fn proof_of_access(&self, seen: &Observation, answer: &Answer) -> Option<Proof> {
        let (token, path, reply) =
            (&seen.claim.agent.token, path_of(&seen.url), answer.reply.as_ref().ok()?);
        let open = self.findings.get(&Key::new(ACCESS, token, path));
        let browser_status = open.as_ref().and_then(|open| open.evidence.first()?.browser_status);
        let moves_on = match reply.redirect_target() {
            Some(target) => path_of(&target) != path,
            // A log does not say where to.
            None => seen.url.scheme() == self.route().root().scheme(),
        };
        match reply.status {
            200..=203 if seen.method == http::Method::GET && !seen.has_cookie => Some(Proof::Page),
            200..=203 if seen.method == http::Method::GET => Some(Proof::Status),
            200..=206 | 304 => (!self.hides_behind_a_good_status(token)).then_some(Proof::Status),
            301..=303 | 307 | 308
                if moves_on && browser_status.is_some_and(|status| status >= 300) =>
            {
                Some(Proof::Page)
            }
            301..=303 | 307 | 308 if moves_on => Some(Proof::Status),
            _ => None,
        }
    }

    /// The agent itself has passed `check`, asking for `url` as `persona`.
    pub(super) fn clear_by_traffic(
        &self,
        check: &'static str,
        token: &str,
        (url, persona): (&Url, &Persona),
        is_replayable: bool,
    ) {
        let key = Key::new(check, token, path_of(url));
        let wants_markdown = |persona: &Persona| {
            persona.accept.as_ref().is_some_and(|accept| prefers_markdown(accept.as_bytes()))
        };
        // Getting the HTML says nothing about the Markdown. A recheck will.
        if self
            .findings
            .get(&key)
            .as_ref()
            .and_then(Finding::replay)
            .is_some_and(|replay| wants_markdown(&replay.persona) != wants_markdown(persona))
        {
            return;
        }
        let is_from_probe =
            |open: &Finding| open.confidence == Confidence::Suspected && open.replay().is_some();
        let here = self.findings.get(&key).filter(is_from_probe);
        let elsewhere = || {
            self.findings
                .find(check, token, is_from_probe)
                .filter(|_| self.caches.is_due_for_a_test(check, token))
        };
        // If the probe still fails where the agent passes, the site is only turning impostors away.
        if let Some(replay) =
            here.or_else(elsewhere).as_ref().and_then(Finding::replay).filter(|_| is_replayable)
        {
            let request = Request {
                compares: check != ACCESS,
                ..Request::new(url.clone(), token, replay.persona.clone())
            };
            let job =
                Job { request, trigger: Trigger::ProbeControl(check), held: None, is_large: false };
            self.verified_trials.push(
                (token.to_owned(), PathId::of(path_of(url)), true),
                job,
                true,
            );
        }
        if self.distrusted.contains(check, token) {
            self.distrusted.set(check, token, true);
        }
        self.findings.close(&key, "the verified agent got the page");
    }

    fn overrule_edge_probes(&self, token: &str) {
        let mut is_distrusted = self.distrusted.contains(EDGE, token);
        while let Some(open) =
            self.findings.find(EDGE, token, |open| matches!(open.closer, CloseCondition::EdgeProbe))
        {
            self.findings.close(&open.key, "the verified agent came through the edge");
            is_distrusted = true;
        }
        if is_distrusted {
            self.distrusted.set(EDGE, token, true);
        }
    }

    /// Opens a finding if a refusal that no replay showed has become a pattern.
    pub(super) fn report_pattern(&self, trial: &Trial, is_public: bool) {
        let (token, path) = (&trial.token, path_of(&trial.url));
        let Some(refusal) = trial.agent.refusal() else { return };
        let is_blind = self.is_blind();
        // An origin may be closed to all but its CDN, whose log knows better.
        let is_closed_to_all =
            is_blind && self.browsers.lock().are_served(path, is_public) != Some(true);
        if is_closed_to_all || self.browsers.lock().may_be_refused(path) {
            return;
        }
        let Some(pattern) = self.refusals.lock().pattern(token, path) else { return };
        let key = Key::new(ACCESS, token, path);
        let is_confirmed = |open: &Finding| open.confidence == Confidence::Confirmed;
        let shown = excerpt(path, 120);
        let (reason, closer, earlier) = match pattern {
            Pattern::Repeated(times) => (
                format!("{token} got {refusal} for {shown} {times} times in a row"),
                CloseCondition::Traffic,
                self.findings.get(&key).filter(is_confirmed),
            ),
            Pattern::Everywhere(paths) => (
                format!(
                    "{token} got {refusal} for {shown}: it was refused on {paths} paths in a row and served on none"
                ),
                CloseCondition::AnyTraffic,
                self.findings.find(ACCESS, token, is_confirmed),
            ),
        };
        if let Some(earlier) = earlier {
            return self.findings.renew(&earlier.key, Confidence::Confirmed);
        }
        let evidence = self.judge(|context| Evidence::of_trial(trial, context));
        let judgement = Judgement::fail(reason).with(evidence).shutting_out(true);
        let finding = Finding::new(key, path, judgement, Confidence::Confirmed, closer);
        self.findings.report(self, finding);
        // If browsers are shut out too, the watch will say so and withdraw this.
        self.watch_status.wake.notify_one();
    }
}

pub(super) fn unreplayed(url: &Url, token: &str, persona: &Persona, answer: &Answer) -> Trial {
    let gap = Gap::NotFetched("the request cannot be replayed".into());
    Trial {
        url: url.clone(),
        token: token.to_owned(),
        persona: persona.clone(),
        agent: answer.clone(),
        browser: None,
        access: Access::Unknown(gap.clone()),
        content: Err(gap),
    }
}
