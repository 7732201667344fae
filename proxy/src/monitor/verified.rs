//! What only a verified agent's own requests can show.

use crawlsight_catalog::checks::access::{agent_access, edge_parity};
use crawlsight_catalog::{Evidence, Judgement};
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::survey::path_of;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::trial::Access;
use crawlsight_facts::{Answer, Gap, Persona, Treatment, Trial};
use crawlsight_gather::trial::Request;
use url::Url;

use super::queue::Job;
use super::refusals::Pattern;
use super::rulings::Witness;
use super::{Observation, SiteMonitor};
use crate::findings::{Closer, Confidence, Finding, Key, PathId};

const ACCESS: &str = agent_access::CHECK.id;
const EDGE: &str = edge_parity::CHECK.id;

impl SiteMonitor {
    pub(super) fn heard_from_verified(
        &self,
        seen: &Observation,
        request: &Request,
        is_replayable: bool,
    ) {
        let Some(answer) = &request.observed else { return };
        let (token, path, at) = (&request.token, path_of(&seen.url), seen.credentials.at);
        if let Some(address) = seen.credentials.address {
            self.memory.addresses.insert(token.clone(), address);
        }
        match &answer.treatment {
            Treatment::Admitted(_) => {
                self.refusals.lock().served(token, path, at);
                self.clear_by_traffic(ACCESS, token, &seen.url, is_replayable);
                if path != "/robots.txt" {
                    self.clear_site_wide(token);
                }
            }
            Treatment::Refused(refusal) => {
                // A 4xx that is no refusal, such as 416, is about the request.
                let is_own_fault =
                    refusal.outcome == Outcome::Error && matches!(refusal.status, Some(400..500));
                let is_expected = self.judge(|context| {
                    agent_access::is_for_sale(&seen.claim.agent, path, refusal, &context.intent)
                });
                if is_own_fault || is_expected {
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

    /// The agent itself has passed `check` at `url`.
    pub(super) fn clear_by_traffic(
        &self,
        check: &'static str,
        token: &str,
        url: &Url,
        is_replayable: bool,
    ) {
        let key = Key::new(check, token, path_of(url));
        let is_from_probe =
            |open: &Finding| open.confidence == Confidence::Suspected && open.replay().is_some();
        let here = self.findings.get(&key).filter(is_from_probe);
        let elsewhere = || {
            self.findings
                .find(check, token, is_from_probe)
                .filter(|_| self.memory.is_due_for_a_test(check, token))
        };
        // If the probe still fails where the agent passes, the site is only turning impostors away.
        if let Some(replay) =
            here.or_else(elsewhere).as_ref().and_then(Finding::replay).filter(|_| is_replayable)
        {
            let request = Request {
                compares: check != ACCESS,
                ..Request::new(url.clone(), token, replay.persona.clone())
            };
            let job = Job { request, witness: Witness::TestOfProbes(check), held: None };
            self.verified_trials.push(
                (token.to_owned(), PathId::of(path_of(url)), true),
                job,
                true,
            );
        }
        if self.memory.is_overruled(check, token) {
            self.memory.set_overruled(check, token, true);
        }
        self.findings.close(&key, "the verified agent got the page");
    }

    fn clear_site_wide(&self, token: &str) {
        while let Some(open) =
            self.findings.find(ACCESS, token, |open| matches!(open.closer, Closer::AnyTraffic))
        {
            self.findings.close(&open.key, "the verified agent was served");
        }
        let mut is_overruled = self.memory.is_overruled(EDGE, token);
        while let Some(open) =
            self.findings.find(EDGE, token, |open| matches!(open.closer, Closer::EdgeProbe))
        {
            self.findings.close(&open.key, "the verified agent came through the edge");
            is_overruled = true;
        }
        if is_overruled {
            self.memory.set_overruled(EDGE, token, true);
        }
    }

    /// Opens a finding if a refusal that no replay showed has become a pattern.
    pub(super) fn report_pattern(&self, trial: &Trial, is_public: bool) {
        let (token, path) = (&trial.token, path_of(&trial.url));
        let Some(refusal) = trial.agent.refusal() else { return };
        if self.browsers.lock().may_be_refused(path) {
            return;
        }
        let Some(pattern) = self.refusals.lock().pattern(token, path) else { return };
        let key = Key::new(ACCESS, token, path);
        let is_confirmed = |open: &Finding| open.confidence == Confidence::Confirmed;
        let shown = excerpt(path, 120);
        let (reason, closer, earlier) = match pattern {
            Pattern::Repeated(times) => (
                format!("{token} got {refusal} for {shown} {times} times in a row"),
                Closer::Traffic,
                self.findings.get(&key).filter(is_confirmed),
            ),
            Pattern::Everywhere(paths) => (
                format!(
                    "{token} got {refusal} for {shown}: it was refused on {paths} paths in a row and served on none"
                ),
                Closer::AnyTraffic,
                self.findings.find(ACCESS, token, is_confirmed),
            ),
        };
        if let Some(earlier) = earlier {
            return self.findings.renew(&earlier.key, Confidence::Confirmed);
        }
        let evidence = self.judge(|context| Evidence::of_trial(trial, context));
        let judgement = Judgement::fail(reason).with(evidence).shutting_out(true);
        let finding = Finding::new(key, path, judgement, Confidence::Confirmed, closer);
        self.findings.report(if is_public { finding } else { finding.without_query_values() });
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
