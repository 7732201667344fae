//! Turns a trial into findings that open, stay or close.

use std::time::SystemTime;

use crawlsight_catalog::checks::access::{agent_access, content_parity, content_without_js};
use crawlsight_catalog::{Context, Judged, Judgement, Mark, Verdict};
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::parity::trial::{Access, Cause, Content};
use crawlsight_facts::{Answer, Refusal, Treatment, Trial};
use crawlsight_gather::{Fetcher, fetched_once};

use crawlsight_gather::compare::{self, Known, Request};
use rand::seq::SliceRandom;

use super::SiteMonitor;
use crate::findings::{CloseCondition, Confidence, Finding, Key, PathId, Replay};

const ACCESS: &str = agent_access::CHECK.id;
const PARITY: &str = content_parity::CHECK.id;
const SHELL: &str = content_without_js::CHECK.id;
type Judge = fn(&Trial, &Context) -> Judged;
const CHECKS: [(&str, Judge); 3] = [
    (ACCESS, agent_access::judge),
    (PARITY, content_parity::judge),
    (SHELL, content_without_js::judge),
];
/// This many 429s in a row, with a rest after each, are a block by another name.
const RATE_LIMITS_THAT_BLOCK: u32 = 3;

/// Whose word a trial rests on.
pub enum Trigger {
    Verified,
    /// An agent whose identity could not be checked.
    Stranger,
    Watch,
    Recheck(Box<Finding>),
    /// A probe of a URL on which the agent itself has just passed this check.
    ProbeControl(&'static str),
}

impl Trigger {
    pub fn confidence(&self) -> Confidence {
        match self {
            Self::Verified => Confidence::Confirmed,
            Self::Recheck(finding) => finding.confidence,
            Self::Stranger | Self::Watch | Self::ProbeControl(_) => Confidence::Suspected,
        }
    }

    fn is_traffic(&self) -> bool {
        matches!(self, Self::Verified | Self::Stranger)
    }
}

impl SiteMonitor {
    /// Fills in what is remembered about a request's URL.
    pub(super) fn recall(&self, request: &mut Request, trigger: &Trigger) {
        let path = path_of(&request.url);
        let open = |check| self.findings.get(&Key::new(check, &request.token, path));
        // It takes a whole trial to raise a finding's confidence.
        let proved = |check| {
            open(check)
                .filter(|open| open.confidence >= trigger.confidence() && open.replay().is_some())
        };
        let evidence = |check| proved(check)?.evidence.into_iter().next();
        let distrusted = self.distrusted.contains(ACCESS, &request.token)
            && !matches!(trigger, Trigger::Verified);
        let known = Known {
            refusal: evidence(ACCESS)
                .and_then(|evidence| evidence.cause)
                .or(distrusted.then_some(Cause::Unknown)),
            differences: proved(PARITY).and_then(|open| {
                Some((open.proved_differences().to_vec(), open.evidence.first()?.cause?))
            }),
            shell: proved(SHELL).is_some(),
            refuses_others: self.findings.any(ACCESS, |open| open.replay().is_some()),
        };
        // Only a fresh browser copy may close a finding.
        if request.baseline.is_none() && open(PARITY).is_none() && open(SHELL).is_none() {
            request.baseline =
                self.caches.baseline(&request.url, request.persona.language.as_ref());
        }
        request.noise = self.caches.noise.get(&PathId::of(path)).unwrap_or_default();
        request.known = known;
    }

    /// Runs a trial with what is remembered, and remembers what it learns.
    pub(super) async fn compare(
        &self,
        fetcher: &Fetcher,
        mut request: Request,
        trigger: &Trigger,
    ) -> Trial {
        self.recall(&mut request, trigger);
        let token = request.token.clone();
        request.survey_vicinity(|other| self.verifier.contains(&token, other));
        if let Trigger::Recheck(_) = trigger {
            request.neighbours.shuffle(&mut rand::rng());
        }
        // A refusal must be looked into, and so must a difference that may close a finding.
        let is_routine = trigger.is_traffic()
            && request.known.differences.is_none()
            && request.observed.as_ref().is_none_or(Answer::is_admitted);
        request.spares_address = is_routine && self.backoff.spares_address(&request.token);
        let is_listed = matches!(trigger, Trigger::Watch) || self.is_offered(path_of(&request.url));
        request.unlisted = (!is_listed).then(|| self.public.layout());
        let concluded = compare::run(fetcher, request).await;
        let mut trial = concluded.trial;
        if is_routine && concluded.under_address > 0 {
            self.backoff.spend_address(&trial.token, concluded.under_address);
        }
        let path = path_of(&trial.url);
        if concluded.may_act {
            self.public.set_page(path, false);
            self.findings
                .close_where("nothing lists the URL, and it is no ordinary page", |open| {
                    open.key.path_id == PathId::of(path) && open.replay().is_some()
                });
            let gap = fetched_once();
            return Trial { access: Access::Unknown(gap.clone()), content: Err(gap), ..trial };
        }
        if let Some(control) = &concluded.baseline {
            self.caches.keep_baseline(&trial.url, trial.persona.language.as_ref(), control);
            self.caches.noise.insert(PathId::of(path), concluded.noise);
            if !matches!(control.treatment, Treatment::Unknown(_)) {
                let is_admitted =
                    control.is_admitted() && !matches!(trial.access, Access::RefusedToAll(_));
                self.refusals.lock().control(path, is_admitted, SystemTime::now());
            }
        }
        if let Access::RateLimited(refusal) = &trial.access
            && !trigger.is_traffic()
            && self.backoff.consecutive_429s(&trial.token) >= RATE_LIMITS_THAT_BLOCK
        {
            trial.access = Access::Refused(refusal.clone(), Cause::Unknown);
        }
        trial
    }

    pub(super) fn note_prerendering(&self, trial: &Trial) {
        if let Ok(content @ (Content::Prerendered | Content::Shell { .. })) = &trial.content {
            self.caches.set_prerendered(
                path_of(&trial.url),
                &trial.token,
                matches!(content, Content::Prerendered),
            );
        }
    }

    pub(super) fn rule(&self, trial: &Trial, trigger: &Trigger) {
        self.note_prerendering(trial);
        let is_admitted = matches!(trial.access, Access::Admitted);
        for (check, judge) in CHECKS {
            let judged = self.judge(|context| judge(trial, context));
            // An admitted request's access is counted as it comes in, and a refused one has no content.
            if trigger.is_traffic() && (check == ACCESS) != is_admitted {
                self.count(check, Mark::of(&judged));
            }
            match trigger {
                Trigger::Recheck(finding) if finding.key.check == check => {
                    self.rule_on_recheck(finding, trial, judged)
                }
                Trigger::ProbeControl(tested) if *tested == check => {
                    self.rule_on_probes(check, trial, &judged)
                }
                Trigger::Recheck(_) | Trigger::ProbeControl(_) => {}
                _ => match judged {
                    Ok(judgement) if judgement.verdict == Verdict::Pass => {
                        self.passed(check, trial, trigger)
                    }
                    Ok(judgement) => self.failed(check, trial, judgement, trigger),
                    Err(_) => {}
                },
            }
        }
        if matches!(trigger, Trigger::Verified)
            && !matches!(trial.access, Access::Admitted | Access::Refused(..))
        {
            self.report_pattern(trial, true);
        }
    }

    fn failed(&self, check: &str, trial: &Trial, judgement: Judgement, trigger: &Trigger) {
        let path = path_of(&trial.url);
        let is_verified = matches!(trigger, Trigger::Verified);
        let cause = judgement.evidence.first().and_then(|evidence| evidence.cause);
        let is_strangers = matches!(trigger, Trigger::Stranger);
        // A stranger's address being banned says nothing about the agent whose name it uses.
        let is_one_client = check == ACCESS && is_strangers && cause == Some(Cause::Address);
        if is_one_client || (!is_verified && self.distrusted.contains(check, &trial.token)) {
            return;
        }
        if check == SHELL
            && !matches!(trial.content, Ok(Content::Shell { for_browsers_too: false }))
            && !self.caches.is_prerendered(path)
        {
            // A shell for everyone is the watch's to report, and only on key pages.
            if judgement.verdict != Verdict::Fail || !trigger.is_traffic() {
                return;
            }
            if !self.findings.is_open(&Key::new(SHELL, crawlsight_catalog::EVERYONE, path)) {
                self.watch_status.wake.notify_one();
            }
        }
        let replay = Replay {
            url: trial.url.clone(),
            persona: trial.persona.clone(),
            is_crawlers_address: !is_strangers,
        };
        let key = Key::new(check, &trial.token, path);
        self.findings.report(
            self,
            Finding::new(
                key,
                path,
                judgement,
                trigger.confidence(),
                CloseCondition::Recheck(replay),
            ),
        );
    }

    fn passed(&self, check: &'static str, trial: &Trial, trigger: &Trigger) {
        if let Trigger::Verified = trigger {
            // Its access was dealt with as it came in, and may have changed since.
            if check != ACCESS {
                self.clear_by_traffic(check, &trial.token, (&trial.url, &trial.persona), true);
            }
            return;
        }
        if let Trigger::Watch = trigger {
            self.distrusted.set(check, &trial.token, false);
        }
        // Another request under the same name need not meet the same rule.
        let key = Key::new(check, &trial.token, path_of(&trial.url));
        let asked_alike = |open: &Finding| {
            open.replay()
                .is_some_and(|replay| replay.persona == trial.persona && replay.url == trial.url)
        };
        if self.findings.get(&key).is_some_and(|open| asked_alike(&open)) {
            self.findings.close(&key, "the same request now gets the page");
        }
    }

    fn rule_on_recheck(&self, finding: &Finding, trial: &Trial, judged: Judged) {
        // It may have closed, or been confirmed, while the trial ran.
        if self.findings.get(&finding.key).is_none_or(|open| open.confidence != finding.confidence)
        {
            return;
        }
        let is_lasting = |refusal: &Refusal| !refusal.may_be_passing();
        let browsers_refusal = trial.browser.as_ref().and_then(|browser| browser.refusal());
        match (judged, &trial.access) {
            (Ok(judgement), _) if judgement.verdict != Verdict::Pass => {
                let path = path_of(&trial.url);
                self.findings.report(
                    self,
                    Finding::new(
                        finding.key.clone(),
                        path,
                        judgement,
                        finding.confidence,
                        finding.closer.clone(),
                    ),
                );
            }
            (Ok(_), _) => self.findings.close(&finding.key, "a recheck found it fixed"),
            (_, Access::RefusedToAll(_)) if browsers_refusal.is_some_and(is_lasting) => {
                self.findings.close(&finding.key, "a browser is not served the page either");
            }
            (_, Access::RefusedToAll(_)) => {}
            (Err(crawlsight_catalog::Skip::NotApplicable(why)), _) => {
                self.findings.close(&finding.key, &why)
            }
            (Err(_), _) => {}
        }
    }

    fn rule_on_probes(&self, check: &str, trial: &Trial, judged: &Judged) {
        if judged.as_ref().is_ok_and(|judgement| judgement.verdict == Verdict::Fail) {
            self.distrusted.set(check, &trial.token, true);
            self.findings.close_where(
                "the verified agent gets what a probe under its name does not",
                |open| {
                    open.key.check == check
                        && open.key.agent == trial.token
                        && open.confidence == Confidence::Suspected
                },
            );
        }
    }
}
