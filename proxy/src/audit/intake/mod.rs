//! Where every agent's request comes in, from the proxy or from a log. It is told to the sinks and
//! to the rules, and compared if the rules ask for that.

mod crawls;
pub mod held_refusals;
pub mod known_bodies;
pub mod live_pages;
pub mod live_payments;

use std::sync::Arc;
use std::time::Duration;

use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::page::directives;
use crawlsight_facts::{Answer, Gap, Refusal, Reply};
use crawlsight_gather::is_private;
use http::Method;

use super::comparer::own_copies::OwnCopies;
use super::comparer::workers::Workers;
use super::fetch::Fetchers;
use super::findings::{Findings, Outputs};
use super::handover::Handover;
use super::rules::Event;
use super::site_state::SiteState;
use crate::model::identity::Identity;
use crate::model::observation::{AgentRequest, Heard, Logged, Observation, Observed, Skipped, Via};
use crate::sinks::activity::Activities;
use crate::sinks::record::names::name_of;
use held_refusals::HeldRefusals;
use known_bodies::KnownBodies;
use live_pages::LivePages;
use live_payments::LivePayments;

/// CloudFront may deliver a line a day late. An older one is counted and not judged.
const OLDEST_NEWS: Duration = Duration::from_hours(25);

pub struct Intake {
    pub state: Arc<SiteState>,
    pub fetchers: Arc<Fetchers>,
    pub findings: Arc<Findings>,
    pub workers: Arc<Workers>,
    pub outputs: Outputs,
    pub activity: Arc<Activities>,
    pub bodies: Arc<KnownBodies>,
    pub held: Arc<HeldRefusals>,
    pub own_copies: OwnCopies,
    pub pages: Arc<LivePages>,
    pub payments: Arc<LivePayments>,
    /// Some where replicas share the store.
    pub handover: Option<Arc<Handover>>,
}

impl Intake {
    pub async fn observe(&self, observation: Observation, identity: Identity) {
        let work = async {
            let request = self.decode(observation, identity);
            self.tell_sinks(&request);
            let is_impostor = identity == Identity::Failed;
            let is_left_out =
                self.handover.as_ref().is_some_and(|it| !is_impostor && !it.request(&request));
            if is_impostor || self.outputs.store.judges() {
                return self.judge(request).await;
            }
            if is_left_out {
                self.outputs.skips.count(Skipped::Budget);
            }
            if matches!(request.head.method, Method::GET | Method::HEAD)
                && self.state.wants(&request.head.claim.agent, request.path())
            {
                self.check_page(&request);
            }
        };
        self.outputs.drops.catch_panic(work).await;
    }

    /// For a request that the audit has no time for. Its body is read only if it may be a block page.
    /// One of a new length is given the benefit of the doubt if the queue is about to overflow.
    pub async fn only_count(
        &self,
        mut observation: Observation,
        identity: Identity,
        has_room: bool,
    ) {
        if let Observed::Captured(Ok(response), _) = &mut observation.response
            && !self.bodies.may_be_a_block_page(response).unwrap_or(has_room)
        {
            response.chunks.clear();
            response.gap = Some(Gap::Unreadable("the audit was behind".into()));
        }
        let work = async {
            let request = self.decode(observation, identity);
            self.count(&request);
            if request.is_verified() && request.answer.is_admitted() {
                self.findings.submit(Event::MaybeServed(&request));
            }
        };
        self.outputs.drops.catch_panic(work).await;
        self.outputs.skips.count(Skipped::Overload);
    }

    /// For a request that has been counted, here or by another replica.
    pub async fn judge(&self, request: AgentRequest) {
        if let Err(reason) = self.screen(&request) {
            return self.outputs.skips.count(reason);
        }
        self.check_page(&request);
        if let Via::Proxy = request.via {
            self.learn_about_site(&request);
            if request.is_verified() {
                self.own_copies.note(&request);
            }
        }
        let lease = self.outputs.store.lease();
        let due = match lease.is_some_and(|lease| lease.hears_others()) {
            true => self.held.hold(request),
            false => Some(request),
        };
        if let Some(request) = due {
            self.submit(&request).await;
        }
    }

    pub async fn judge_held(&self) {
        for request in self.held.take_due().iter().filter(|_| self.outputs.store.judges()) {
            self.submit(request).await;
        }
    }

    async fn submit(&self, request: &AgentRequest) {
        let replay = may_replay(request, &self.state);
        for job in self.findings.submit(Event::Requested { request, replay }) {
            self.workers.take(job).await;
        }
    }

    pub async fn read_log(&self, lines: Vec<Logged>) {
        for line in lines {
            match (line, self.handover.as_ref().filter(|_| !self.outputs.store.judges())) {
                (Logged::Agent(observation, identity), _) => {
                    self.observe(*observation, identity).await
                }
                (Logged::Browser { path, outcome, at }, Some(handover)) => {
                    handover.browser(&path, outcome, at)
                }
                (Logged::Browser { path, outcome, at }, None) => {
                    self.findings.submit(Event::BrowserInTurn { path: &path, outcome, at });
                }
            }
        }
    }

    /// The replica that has the body does this.
    fn check_page(&self, request: &AgentRequest) {
        if matches!(request.via, Via::Proxy) && request.heard == Heard::Directly {
            self.pages.check(request, is_anonymous_get(request).is_ok());
            self.pages.check_failure(request);
        }
    }

    fn decode(&self, observation: Observation, identity: Identity) -> AgentRequest {
        let (Observation { mut head, via, response, cost, .. }, settings) =
            (observation, &self.state.all_settings.audit);
        #[cfg(debug_assertions)]
        super::failpoints::before_an_observation();
        // An unverified private address says nothing about a crawler, and may open doors.
        head.persona.address.take_if(|address| {
            !settings.replay_address || (identity != Identity::Verified && is_private(*address))
        });
        let answer = match response {
            Observed::Status(answer) => *answer,
            Observed::Captured(Err(gap), _) => Answer::new(Err(gap)),
            Observed::Captured(Ok(response), _held) => {
                self.bodies.answer(response, head.url.clone(), settings.max_body)
            }
        };
        AgentRequest { head, via, identity, answer, cost, heard: Heard::Directly }
    }

    fn count(&self, request: &AgentRequest) {
        let named = name_of(request.path(), &*self.state);
        self.outputs.sinks.iter().for_each(|sink| sink.request(request, &named));
    }

    fn tell_sinks(&self, request: &AgentRequest) {
        if matches!(request.via, Via::Log(line) if line.is_repeat) {
            return;
        }
        let AgentRequest { head, identity, answer, via, .. } = request;
        self.count(request);
        self.fetchers.verifier.note(&head.claim, head.credentials.address, *identity);
        if let Via::Proxy = via {
            self.payments.check(answer);
        }
    }

    /// Notes what any agent's request shows, and says whether its access is to be judged.
    fn screen(&self, request: &AgentRequest) -> Result<(), Skipped> {
        let (head, is_logged) = (&request.head, matches!(request.via, Via::Log(_)));
        if is_logged && request.at().elapsed().is_ok_and(|age| age > OLDEST_NEWS) {
            return Err(Skipped::Superseded);
        }
        if request.identity == Identity::Failed {
            return Err(Skipped::Impostor);
        }
        self.activity.note(request);
        if request.is_verified() && request.answer.asks_to_wait() {
            self.fetchers.backoff.cool_down(request.token(), &request.answer, false);
        }
        if !matches!(head.method, Method::GET | Method::HEAD) {
            return Err(Skipped::Method);
        }
        crawls::judge(self, request);
        if !self.state.wants(&head.claim.agent, request.path()) {
            return Err(Skipped::Policy);
        }
        if request.is_verified() && (is_logged || !head.has_authorization) {
            let address = head.credentials.address;
            address.inspect(|it| {
                self.fetchers.note_verified_address(request.token(), *it, request.at())
            });
        }
        Ok(())
    }

    /// What anyone would have got may show a new public page, or a change that the watch must see.
    fn learn_about_site(&self, request: &AgentRequest) {
        let (state, answer) = (&self.state, &request.answer);
        if is_anonymous_get(request).is_err() {
            return;
        }
        // A site that has moved to another domain is crawled there.
        if let Some(host) = request.head.url.host_str().filter(|_| request.is_verified()) {
            state.own_hosts.add(host);
        }
        let is_lost = matches!(answer.outcome(), Outcome::NotFound | Outcome::Error);
        if is_lost && state.public.is_listed(request.path()) {
            state.leads.suspect(request.path(), None);
        }
        if state.is_watched(request.path()) {
            if answer.served().is_ok_and(|reply| is_news_to_the_watch(reply, state)) {
                state.wake_prober.notify_one();
            }
        } else if state.public.learn_from(answer) {
            state.public.add_links(&self.fetchers.none, answer);
        }
    }
}

/// The rules that keep a replay from doing harm.
fn may_replay(request: &AgentRequest, state: &SiteState) -> Result<(), Skipped> {
    is_anonymous_get(request)?;
    if !state.is_public(request.path()) {
        return Err(Skipped::NotPublic);
    }
    // A browser that is served at the origin does not show that the edge is well.
    let may_be_for_all = |it: &Refusal| it.may_be_passing() || it.outcome == Outcome::NotFound;
    match (request.via, request.answer.refusal()) {
        (Via::Log(line), Some(refusal)) if line.is_from_edge && may_be_for_all(refusal) => {
            Err(Skipped::NothingToCompare)
        }
        _ => Ok(()),
    }
}

fn is_anonymous_get(AgentRequest { head, .. }: &AgentRequest) -> Result<(), Skipped> {
    match head.method {
        Method::GET if head.has_cookie || head.has_authorization => Err(Skipped::Credentials),
        Method::GET => Ok(()),
        _ => Err(Skipped::Method),
    }
}

/// Whether a key page or robots.txt has changed in a way that is the watch's to judge.
fn is_news_to_the_watch(reply: &Reply, state: &SiteState) -> bool {
    let path = path_of(&reply.url);
    if path == "/robots.txt" {
        // Another replica may have told of it without its body.
        return reply.body() != Err(Gap::NoBody)
            && match (RobotsFile::read(reply), &state.snapshot().robots.file) {
                (RobotsFile::Rules(now), RobotsFile::Rules(known)) => {
                    now.rules_digest() != known.rules_digest()
                }
                (now, known) => {
                    matches!(now, RobotsFile::Rules(_)) != matches!(known, RobotsFile::Rules(_))
                }
            };
    }
    let forbids =
        |reply: &Reply| directives::of(reply).iter().any(|directive| directive.forbids_indexing());
    let Some(baseline) = state.key_pages.get(path) else { return false };
    let is_unchanged =
        baseline.digest() == reply.digest() && !reply.headers.contains_key("x-robots-tag");
    !is_unchanged && reply.kind() == baseline.kind() && forbids(reply) && !forbids(&baseline)
}
