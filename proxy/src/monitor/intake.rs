//! What follows from one real request: it is counted, and compared if that is safe and of use.

use std::net::IpAddr;
use std::sync::Arc;

use crawlsight_catalog::Mark;
use crawlsight_catalog::checks::access::{agent_access, content_parity};
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::page::directives;
use crawlsight_facts::{Answer, Gap, Persona, Reply, Treatment};

use crawlsight_gather::compare::{self, Request};
use crawlsight_gather::crawl::plain_links;
use crawlsight_gather::{is_private, may_be_page};
use futures::future::OptionFuture;
use http::Method;

use super::caches::without_parsed;
use super::cpu_throttle::effort_of;
use super::queue::Job;
use super::rules::Trigger;
use super::{SiteMonitor, catch_panic};
use crate::clock;
use crate::findings::{Key, PathId};
use crate::identity::Identity;
use crate::metrics::Dropped;
use crate::observation::{Observation, Skipped};

const ACCESS: &str = agent_access::CHECK.id;
const PARITY: &str = content_parity::CHECK.id;
const LARGE_PAGE: usize = 512 * 1024;

impl SiteMonitor {
    pub(super) async fn observe(self: &Arc<Self>, mut seen: Observation, identity: Identity) {
        #[cfg(debug_assertions)]
        super::failpoints::before_an_observation();
        let answer = self.caches.bodies.take_answer(&mut seen, self.all_settings.audit.max_body);
        if let Some(log) = &self.agent_log {
            log.note(self, &seen, &answer, identity);
        }
        self.count_request(&seen, &answer, identity);
        self.check_payment(&answer);
        let trigger = match self.screen(&seen, &answer, identity) {
            Ok(trigger) => trigger,
            Err(reason) => return self.skip(reason),
        };
        self.check_page(&answer);
        let replayable = self.replayable(&seen, &answer);
        let request = self.request_for(&seen, &answer, identity);
        if identity == Identity::Verified && !seen.has_authorization {
            self.heard_from_verified(&seen, &request, replayable.is_ok());
        }
        if answer.is_admitted() {
            self.count(ACCESS, Mark::Pass);
        }
        match replayable.and_then(|()| self.worth_a_trial(&request, &answer, &trigger)) {
            Ok(()) => self.enqueue(request, trigger).await,
            Err(reason) => {
                match (&answer.treatment, reason) {
                    (Treatment::Admitted(_), _) if is_not_a_page(&answer) => {
                        self.count(PARITY, Mark::NotApplicable)
                    }
                    (Treatment::Admitted(_), _) => self.count(PARITY, Mark::Unmeasured),
                    (_, Skipped::AlreadyOpen) => self.count(ACCESS, Mark::Fail),
                    _ => self.count(ACCESS, Mark::Unmeasured),
                }
                self.skip(reason);
            }
        }
    }

    pub(super) fn count_request(&self, seen: &Observation, answer: &Answer, identity: Identity) {
        let labels =
            [self.name(), &seen.claim.agent.token, identity.label(), answer.outcome().label()];
        self.metrics.agent_requests.with_label_values(&labels).inc();
        self.counts.add_agent_request(&seen.claim.agent.token, identity, answer.outcome());
        self.verifier.note(&seen.claim, seen.credentials.address, identity);
    }

    /// Notes what any agent's request shows, and says whether its access is to be judged.
    pub(super) fn screen(
        &self,
        seen: &Observation,
        answer: &Answer,
        identity: Identity,
    ) -> Result<Trigger, Skipped> {
        let (agent, path) = (&seen.claim.agent, path_of(&seen.url));
        if identity == Identity::Failed {
            return Err(Skipped::Impostor);
        }
        let trigger =
            if identity == Identity::Verified { Trigger::Verified } else { Trigger::Stranger };
        self.activity.note(&agent.token, answer.outcome(), clock::seconds(seen.credentials.at));
        if answer.asks_to_wait() && identity == Identity::Verified {
            self.backoff.cool_down(&agent.token, answer, false);
        }
        if !matches!(seen.method, Method::GET | Method::HEAD) {
            return Err(Skipped::Method);
        }
        self.judge_obedience(seen, trigger.confidence());
        if !self.wants(agent, path) {
            return Err(Skipped::Policy);
        }
        Ok(trigger)
    }

    /// The rules that keep a replay from doing harm.
    fn replayable(&self, seen: &Observation, answer: &Answer) -> Result<(), Skipped> {
        if seen.method != Method::GET {
            return Err(Skipped::Method);
        }
        if seen.has_cookie || seen.has_authorization {
            return Err(Skipped::Credentials);
        }
        let path = path_of(&seen.url);
        if !self.is_watched(path) && self.public.learn_from(answer) {
            self.note_links(answer);
        }
        if self.is_watched(path)
            && answer.served().is_ok_and(|reply| self.is_news_to_the_watch(reply))
        {
            self.watch_status.wake.notify_one();
        }
        if self.is_public(path) { Ok(()) } else { Err(Skipped::NotPublic) }
    }

    /// Notes where a public page leads.
    pub(super) fn note_links(&self, page: &Answer) {
        plain_links(&self.fetchers.none, page).for_each(|link| self.public.add_link(link.path()));
    }

    pub(super) fn is_offered(&self, path: &str) -> bool {
        self.is_watched(path) || self.public.is_offered(path)
    }

    pub(super) fn is_public(&self, path: &str) -> bool {
        self.is_watched(path) || self.public.contains(path)
    }

    fn is_watched(&self, path: &str) -> bool {
        path == "/robots.txt" || self.snapshot.load().key_paths.iter().any(|key| key == path)
    }

    /// Whether a key page or robots.txt has changed in a way that is the watch's to judge.
    fn is_news_to_the_watch(&self, reply: &Reply) -> bool {
        let path = path_of(&reply.url);
        if path == "/robots.txt" {
            return match (RobotsFile::read(reply), &self.snapshot.load().robots.file) {
                (RobotsFile::Rules(now), RobotsFile::Rules(known)) => {
                    now.rules_digest() != known.rules_digest()
                }
                (now, known) => {
                    matches!(now, RobotsFile::Rules(_)) != matches!(known, RobotsFile::Rules(_))
                }
            };
        }
        let forbids = |reply: &Reply| {
            directives::of(reply).iter().any(|directive| directive.forbids_indexing())
        };
        let Some(baseline) = self.caches.last_visit(path) else { return false };
        let is_unchanged =
            baseline.digest() == reply.digest() && !reply.headers.contains_key("x-robots-tag");
        !is_unchanged && forbids(reply) && !forbids(&baseline)
    }

    pub(super) fn request_for(
        &self,
        seen: &Observation,
        answer: &Answer,
        identity: Identity,
    ) -> Request {
        let token = &seen.claim.agent.token;
        // A stranger's private address says nothing about a crawler, and may open doors.
        let is_telling = |address: &IpAddr| identity == Identity::Verified || !is_private(*address);
        let address = seen
            .persona
            .address
            .filter(is_telling)
            .filter(|_| self.all_settings.audit.replay_address);
        let persona = Persona { address, ..seen.persona.clone() };
        Request { observed: Some(answer.clone()), ..Request::new(seen.url.clone(), token, persona) }
    }

    pub(super) fn worth_a_trial(
        &self,
        request: &Request,
        answer: &Answer,
        trigger: &Trigger,
    ) -> Result<(), Skipped> {
        match &answer.treatment {
            Treatment::Unknown(_) => Err(Skipped::NothingToCompare),
            Treatment::Admitted(Outcome::Served) => match &answer.reply {
                // Where a page is to be expected, a browser may be getting one.
                Ok(reply) if reply.status == 204 || is_not_a_page(answer) => {
                    may_be_page(&request.url).then_some(()).ok_or(Skipped::NothingToCompare)
                }
                Ok(reply) if reply.body().is_ok() => Ok(()),
                _ => Err(Skipped::NothingToCompare),
            },
            Treatment::Admitted(_) => Ok(()),
            Treatment::Refused(_) => {
                let key = Key::new(ACCESS, &request.token, path_of(&request.url));
                let confidence = trigger.confidence();
                self.findings.renew(&key, confidence);
                let is_open =
                    self.findings.get(&key).is_some_and(|open| open.confidence >= confidence);
                match is_open || self.findings.is_full(&key, confidence) {
                    true => Err(Skipped::AlreadyOpen),
                    false => Ok(()),
                }
            }
        }
    }

    pub(super) async fn enqueue(&self, mut request: Request, mut trigger: Trigger) {
        let path = path_of(&request.url).to_owned();
        self.recall(&mut request, &trigger);
        if has_baselines_bytes(&request) {
            let trial = compare::run(&self.fetchers.none, request.clone()).await.trial;
            if trial.content.is_ok() {
                return self.rule(&trial, &trigger);
            }
        }
        let is_verified = matches!(trigger, Trigger::Verified);
        let (queue, byte_budget) = match is_verified {
            true => (&self.verified_trials, &self.verified_bodies),
            false => (&self.strangers_trials, &self.strangers_bodies),
        };
        let mut held = byte_budget.empty_permit();
        let observed = request.observed.as_ref();
        let is_urgent = observed.is_some_and(|answer| !answer.is_admitted())
            || self.snapshot.load().key_paths.contains(&path);
        let weight;
        (request.observed, weight) = observed.map(without_parsed).unzip();
        if !held.grow(weight.unwrap_or(0), 0) {
            // The trial starts from a replay instead, which cannot speak for the crawler itself.
            (request.observed, trigger) = (None, Trigger::Stranger);
            self.metrics.drop_one(Dropped::Memory);
        }
        request.baseline = None;
        let key = (request.token.clone(), PathId::of(&path), false);
        let is_large = weight.is_some_and(|weight| weight > LARGE_PAGE);
        let job = Job { request, trigger, held: Some(held), is_large };
        queue.push(key, job, is_urgent).into_iter().for_each(|reason| self.skip(reason));
    }

    pub(super) async fn run_trials(self: Arc<Self>, is_verified: bool) {
        let (queue, fetcher) = match is_verified {
            true => (&self.verified_trials, &self.fetchers.verified),
            false => (&self.strangers_trials, &self.fetchers.stranger),
        };
        loop {
            let (key, Job { request, trigger, held, is_large }) = queue.next().await;
            let is_routine = request.observed.as_ref().is_some_and(Answer::is_admitted);
            let work = async {
                // A trial that ran while this one waited may have found that the URL acts.
                if !self.is_public(path_of(&request.url)) {
                    return self.skip(Skipped::NotPublic);
                }
                let _turn = OptionFuture::from(is_large.then(|| queue.large_turn.lock())).await;
                let trial = self.compare(fetcher, request, &trigger).await;
                self.rule(&trial, &trigger);
            };
            let effort = catch_panic(&self.metrics, effort_of(work)).await;
            drop(held);
            queue.finish(&key);
            // With a browser's copy at hand, no fetch holds such comparisons back.
            if let Some(effort) = effort.filter(|_| is_routine) {
                self.cpu_throttle.pause_after(effort).await;
            }
        }
    }
}

fn has_baselines_bytes(request: &Request) -> bool {
    let digest = |answer: &Option<Answer>| Some(answer.as_ref()?.served().ok()?.digest());
    digest(&request.baseline).is_some_and(|baseline| digest(&request.observed) == Some(baseline))
}

/// By its type alone, which takes no parsing.
fn is_not_a_page(answer: &Answer) -> bool {
    answer.served().is_ok_and(|reply| {
        let media_type = reply.media_type();
        matches!(reply.body(), Err(Gap::NotAPage(_)))
            || (!media_type.contains("html")
                && ["json", "xml"].iter().any(|word| media_type.contains(word)))
    })
}
