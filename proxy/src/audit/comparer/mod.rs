//! Fetches a URL as an agent and as a browser, and tells the rules how the two differed.

pub mod baselines;
mod browser_visit;
pub mod own_copies;
mod queue;
pub mod workers;

use std::sync::Arc;

use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::parity::trial::{Access, Cause, Content};
use crawlsight_facts::{Answer, Gap, Treatment, Trial};
use crawlsight_gather::compare::{self, Known, Request};
use crawlsight_gather::{Fetcher, fetched_once};
use rand::seq::SliceRandom;

use super::fetch::Fetchers;
use super::findings::Findings;
use super::rules::{ACCESS, Event, Job, PARITY, SHELL, Trigger};
use super::site_state::SiteState;
use crate::model::finding::{Finding, Key, PathId, folder_of};
use crate::util::clock;
use baselines::{Baselines, BrowserCopy};
use own_copies::Proved;

/// This many 429s in a row, with a rest after each, are a block by another name.
const RATE_LIMITS_THAT_BLOCK: u32 = 3;

pub struct Comparer {
    pub state: Arc<SiteState>,
    pub fetchers: Arc<Fetchers>,
    pub findings: Arc<Findings>,
    pub baselines: Baselines,
}

impl Comparer {
    /// Gives the result, and the comparisons that the rules then ask for.
    pub async fn compare(&self, fetcher: &Fetcher, job: Job) -> (Trial, Vec<Job>) {
        let Job { request, mut trigger } = job;
        let trial = match trigger {
            Trigger::BrowserVisit(_) => visit_as_browser(fetcher, request).await,
            _ => self.fetch(fetcher, request, &mut trigger).await,
        };
        let more = self.findings.submit(Event::Compared { trial: &trial, trigger: &trigger });
        (trial, more)
    }

    /// Ends a job with no fetch, if the agent got the very bytes that a browser has got, or bytes
    /// that the browser's copy has cleared before.
    async fn compare_at_once(&self, Job { request, trigger }: &Job) -> Option<Vec<Job>> {
        let agent = request.observed.as_ref()?;
        let (reply, copy) = (agent.served().ok()?, self.browser_copy(request, trigger)?);
        let trial = &match copy.verdict_on(reply) {
            Some(content) => Trial {
                url: request.url.clone(),
                token: request.token.clone(),
                persona: request.persona.clone(),
                agent: agent.clone(),
                browser: Some(copy.answer()),
                access: Access::Admitted,
                content: Ok(content),
            },
            None if copy.has_bytes_of(reply) => self.clear_by(&copy, request, trigger).await?,
            None => return None,
        };
        self.baselines.own_copies.forget(trial);
        Some(self.findings.submit(Event::Compared { trial, trigger }))
    }

    /// The trial, if it ends with no fetch. The page may have changed for everyone since a copy of
    /// an earlier round, so that one clears only what is the same.
    async fn clear_by(
        &self,
        copy: &BrowserCopy,
        request: &Request,
        trigger: &Trigger,
    ) -> Option<Trial> {
        let mut request = Request { baseline: Some(copy.answer()), ..request.clone() };
        self.recall(&mut request, trigger);
        let trial = compare::run(&self.fetchers.none, request).await.trial;
        let (reply, content) = (trial.agent.served().ok()?, trial.content.as_ref().ok()?);
        let is_same = matches!(content, Content::Same) || copy.has_bytes_of(reply);
        if !is_same && !self.baselines.is_of_this_round(copy) {
            return None;
        }
        copy.note_cleared(reply, content);
        Some(trial)
    }

    /// Only a fresh copy may close a finding. One from an earlier round serves for real traffic
    /// alone, and only while no page of the site is known to differ.
    fn browser_copy(&self, request: &Request, trigger: &Trigger) -> Option<Arc<BrowserCopy>> {
        let copy = self.baselines.get(&request.url, request.persona.language.as_ref())?;
        let open = &self.findings.read().open;
        let is_here = |check| open.has(&Key::new(check, &request.token, path_of(&request.url)));
        let is_recent = self.baselines.is_of_this_round(&copy)
            || (trigger.is_traffic() && open.of_check(PARITY).next().is_none());
        (is_recent && (open.is_empty() || !(is_here(PARITY) || is_here(SHELL)))).then_some(copy)
    }

    /// Fills in what is remembered about a request's URL.
    fn recall(&self, request: &mut Request, trigger: &Trigger) {
        let (path, token, rules) = (path_of(&request.url), &request.token, self.findings.read());
        let open = |check| rules.open.get(&Key::new(check, token, path));
        // It takes a whole comparison to raise a finding's confidence.
        let is_proved =
            |it: &&Finding| it.confidence >= trigger.confidence() && it.replay().is_some();
        let proved = |check| open(check).filter(is_proved);
        let cause = |check| proved(check)?.evidence.first()?.cause;
        let is_distrusted = rules.distrusted.contains(ACCESS, token, clock::now())
            && !matches!(trigger, Trigger::Verified);
        // A refusal that is proved on one page of a folder needs only a served browser on another.
        let sibling = request.observed.as_ref().and_then(Answer::refusal).and_then(|refusal| {
            let is_near = |it: &&Finding| folder_of(it.target()) == folder_of(path);
            let near = rules.open.of_agent(ACCESS, token).filter(is_proved).filter(is_near);
            let outcome = Some(refusal.outcome.label());
            near.filter_map(|it| it.evidence.first())
                .find(|it| it.agent_status == refusal.status && it.outcome.as_deref() == outcome)?
                .cause
        });
        let known = Known {
            refusal: cause(ACCESS).or(sibling).or(is_distrusted.then_some(Cause::Unknown)),
            differences: proved(PARITY)
                .map(|it| it.proved_differences().to_vec())
                .zip(cause(PARITY)),
            shell: proved(SHELL).is_some(),
            refuses_others: rules.open.of_check(ACCESS).any(|open| open.replay().is_some()),
        };
        request.noise = self.baselines.noise.get(&PathId::of(path)).unwrap_or_default();
        request.known = known;
    }

    /// Fetches with what is remembered, and remembers what it learns.
    async fn fetch(&self, fetcher: &Fetcher, mut request: Request, trigger: &mut Trigger) -> Trial {
        let (state, backoff) = (&self.state, &self.fetchers.backoff);
        let mut copy =
            request.baseline.is_none().then(|| self.browser_copy(&request, trigger)).flatten();
        if let Some(old) = copy.take_if(|copy| !self.baselines.is_of_this_round(copy))
            && let Some(trial) = self.clear_by(&old, &request, trigger).await
        {
            self.baselines.own_copies.forget(&trial);
            return trial;
        }
        request.baseline = request.baseline.or_else(|| Some(copy.as_ref()?.answer()));
        self.recall(&mut request, trigger);
        let token = request.token.clone();
        request.survey_vicinity(|other| self.fetchers.verifier.contains(&token, other));
        if let Trigger::Recheck(_) = trigger {
            request.neighbours.shuffle(&mut rand::rng());
        }
        // A refusal must be looked into, and so must a difference that may close a finding.
        let is_routine = trigger.is_traffic()
            && request.known.differences.is_none()
            && request.observed.as_ref().is_none_or(Answer::is_admitted);
        request.spares_address = is_routine && backoff.spares_address(&token);
        let is_listed =
            matches!(trigger, Trigger::Watch) || state.is_offered(path_of(&request.url));
        request.unlisted = (!is_listed).then(|| state.public.layout());
        // No cache may keep for people what was sent under an agent's name.
        let uncached = (!state.settings().has_origin()).then(|| fetcher.bypassing_caches());
        let fetcher = uncached.as_ref().unwrap_or(fetcher);
        let concluded = compare::run(fetcher, request).await;
        let mut trial = concluded.trial;
        if is_routine && concluded.under_address > 0 {
            backoff.spend_address(&token, concluded.under_address);
        }
        let path = path_of(&trial.url);
        if concluded.may_act {
            state.public.set_page(path, false);
            self.findings.submit(Event::NotAPage { path });
            let gap = fetched_once();
            return Trial { access: Access::Unknown(gap.clone()), content: Err(gap), ..trial };
        }
        if let (Some(copy), None, Ok(reply), Ok(content)) =
            (copy, &concluded.baseline, trial.agent.served(), &trial.content)
        {
            copy.note_cleared(reply, content);
        }
        if let Some(control) = &concluded.baseline {
            self.baselines.keep(&trial.url, trial.persona.language.as_ref(), control);
            self.baselines.noise.insert(PathId::of(path), concluded.noise.clone());
            if !matches!(control.treatment, Treatment::Unknown(_)) {
                let is_admitted =
                    control.is_admitted() && !matches!(trial.access, Access::RefusedToAll(_));
                self.findings.submit(Event::BrowserFetched { path, is_admitted });
            }
        }
        if matches!(
            (&trigger, &trial.content),
            (Trigger::Verified, Ok(Content::Same | Content::DiffersSlightly(_)))
        ) {
            let own_copies = &self.baselines.own_copies;
            if concluded.baseline.is_none() {
                own_copies.forget(&trial);
                return trial;
            }
            let proved = || self.proved_by_own_copies(&trial);
            match own_copies.examine(fetcher, &trial, &concluded.noise, proved).await {
                Ok(None) => {}
                Ok(Some(differences)) => {
                    trial.content = Ok(Content::Differs(differences, Cause::Unknown));
                    *trigger = Trigger::OwnCopy;
                }
                Err(gap) => trial.content = Err(gap),
            }
        }
        if let Access::RateLimited(refusal) = &trial.access
            && !trigger.is_traffic()
            && backoff.consecutive_429s(&token) >= RATE_LIMITS_THAT_BLOCK
        {
            trial.access = Access::Refused(refusal.clone(), Cause::Unknown);
        }
        trial
    }

    fn proved_by_own_copies(&self, trial: &Trial) -> Proved {
        let open = &self.findings.read().open;
        let here = open.get(&Key::new(PARITY, &trial.token, path_of(&trial.url)));
        let here = here.filter(|it| it.is_from_traffic());
        Proved {
            here: here.and_then(|it| it.proved_differences().first().cloned()),
            elsewhere: open.of_agent(PARITY, &trial.token).any(Finding::is_from_traffic),
        }
    }
}

async fn visit_as_browser(fetcher: &Fetcher, request: Request) -> Trial {
    let Request { url, token, persona, observed, .. } = request;
    let gap = Gap::NotFetched("only a browser was asked for".into());
    let agent = observed.unwrap_or_else(|| Answer::new(Err(gap.clone())));
    // Only where the agent has gone on itself is it known to be safe.
    let follows = agent.outcome() == Outcome::Redirected;
    let browser = Some(browser_visit::visit(fetcher, &url, &persona, follows).await);
    let (access, content) = (Access::Unknown(gap.clone()), Err(gap));
    Trial { url, token, persona, agent, browser, access, content }
}
