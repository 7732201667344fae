//! Asks for a grade's pages as agents.

use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crawlsight_config::{Agent, Purpose, Registry};
use crawlsight_facts::parity::Noise;
use crawlsight_facts::parity::trial::{Access, Cause};
use crawlsight_facts::{Answer, Gap, Refusal, Reply, Trial};
use crawlsight_survey::crawl::survey::{OFTEN_IMPERSONATED, Visit};
use futures::future::join_all;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use url::Url;

use crate::compare::{self, Known, NEIGHBOURS, Request};
use crate::fetch::byte_budget::{is_large, let_go};
use crate::fetch::personas::{neighbours, probe, siblings};
use crate::{Fetcher, Route};

/// So many agents getting 429 again after a pause, while a browser is served, is no chance.
const AGENTS_THAT_PROVE: usize = 3;
/// Nor is this many further 429s, before so many requests have got through.
const RATE_LIMITS_THAT_PROVE: usize = 7;
const PASSES_THAT_CLEAR: usize = 4;
/// Enough of a file to tell it from a refusal.
const FILE_BYTES: usize = 64 << 10;
/// A comparison takes many times the size of its page. These are the pages' bytes under way at once.
const COMPARED_BYTES: u32 = 1 << 20;

/// An agent to ask as.
#[derive(Clone)]
pub struct Probe {
    pub agent: Arc<Agent>,
    pub address: Option<IpAddr>,
    neighbours: Vec<IpAddr>,
    siblings: Vec<IpAddr>,
}

/// A [`Probe`] on its way to another process.
#[derive(Serialize, Deserialize)]
pub struct SentProbe {
    token: String,
    address: Option<IpAddr>,
    neighbours: Vec<IpAddr>,
    siblings: Vec<IpAddr>,
}

impl From<Probe> for SentProbe {
    fn from(Probe { agent, address, neighbours, siblings }: Probe) -> Self {
        Self { token: agent.token.clone(), address, neighbours, siblings }
    }
}

impl SentProbe {
    pub fn receive(self, registry: &Registry) -> Option<Probe> {
        let Self { token, address, neighbours, siblings } = self;
        Some(Probe { agent: registry.get(&token)?.clone(), address, neighbours, siblings })
    }
}

/// Asks as agents for one grade, a few pages' bytes at a time.
pub(crate) struct Prober {
    fetcher: Fetcher,
    room: Semaphore,
    /// A refusal has been proved in full, so that others take fewer fetches.
    refuses_some: AtomicBool,
    /// The slight differences that have been proved, which other pages and agents need not prove.
    slight: Mutex<Noise>,
}

impl Probe {
    pub fn new(
        agent: Arc<Agent>,
        address: Option<IpAddr>,
        is_crawlers: impl Fn(IpAddr) -> bool,
    ) -> Self {
        let neighbours = address
            .map(|address| neighbours(address, NEIGHBOURS, &is_crawlers))
            .unwrap_or_default();
        let siblings = address.map(|address| siblings(address, &is_crawlers)).unwrap_or_default();
        Self { agent, address, neighbours, siblings }
    }

    /// None for an agent whose User-Agent is not known.
    pub fn request(&self, url: &Url) -> Option<Request> {
        let request =
            Request::new(url.clone(), &self.agent.token, probe(&self.agent, self.address)?);
        Some(Request {
            neighbours: self.neighbours.clone(),
            siblings: self.siblings.clone(),
            ..request
        })
    }
}

impl Prober {
    pub fn new(fetcher: Fetcher) -> Self {
        let room = Semaphore::new(COMPARED_BYTES as usize);
        Self { fetcher, room, refuses_some: AtomicBool::new(false), slight: Mutex::default() }
    }

    pub fn route(&self) -> &Route {
        self.fetcher.route()
    }

    /// `first` are the trials of the first page, which prove a site-wide refusal once for all.
    pub async fn try_page(&self, page: &Visit, probes: &[&Probe], first: &[Trial]) -> Vec<Trial> {
        let mut trials = self.settle_all(page, requests(page, probes, first)).await;
        if first.is_empty() {
            self.settle_rate_limits(page, probes, &mut trials).await;
        }
        trials
    }

    /// Asks only whether agents are served it.
    pub async fn try_file(&self, file: &Visit, probes: &[&Probe], first: &[Trial]) -> Vec<Trial> {
        let requests = requests(file, probes, first).map(|it| Request { compares: false, ..it });
        self.settle_all(file, requests).await
    }

    /// The first goes ahead, so that a rule against all agents is proved in full only once.
    async fn settle_all(
        &self,
        page: &Visit,
        mut requests: impl Iterator<Item = Request>,
    ) -> Vec<Trial> {
        let Some(first) = requests.next() else { return Vec::new() };
        let mut trials = vec![self.settle(page, first).await];
        trials.extend(join_all(requests.map(|request| self.settle(page, request))).await);
        trials
    }

    /// Runs a trial again if a passing fault kept it from a result.
    pub async fn settle(&self, page: &Visit, request: Request) -> Trial {
        let first = self.run(page, request.clone()).await;
        let unlucky = matches!(&first.access, Access::NotReproduced(_))
            || matches!(&first.content, Err(Gap::Cut) | Err(Gap::Dropped(_)));
        if unlucky { self.run(page, request).await } else { first }
    }

    async fn run(&self, page: &Visit, mut request: Request) -> Trial {
        let bytes = page.answer.reply.as_ref().map_or(0, |reply| reply.captured().bytes.len());
        let _room = self.room.acquire_many(bytes.min(COMPARED_BYTES as usize) as u32).await;
        request.baseline = Some(page.answer.clone());
        request.known.refuses_others = self.refuses_some.load(Ordering::Relaxed);
        let fetcher =
            if request.compares { self.fetcher.clone() } else { self.fetcher.capped(FILE_BYTES) };
        request.noise.share_slight(&self.slight());
        let compare::Concluded { trial, noise, .. } = compare::run(&fetcher, request).await;
        self.slight().share_slight(&noise);
        // A rule against impostors says nothing of how the site treats other names.
        if matches!(&trial.access, Access::Refused(refusal, _) if !refusal.may_be_passing())
            && !OFTEN_IMPERSONATED.contains(&trial.token.as_str())
        {
            self.refuses_some.store(true, Ordering::Relaxed);
        }
        let (agent, browser) = (reduced(trial.agent, page), trial.browser.as_ref().map(let_go));
        Trial { agent, browser, ..trial }
    }

    fn slight(&self) -> MutexGuard<'_, Noise> {
        self.slight.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The grade's own burst can earn a 429 from a limit that is the same for everyone. After the
    /// pause that the pace makes, such a limit lets agents in. A rule against them lets in few.
    pub async fn settle_rate_limits(&self, page: &Visit, probes: &[&Probe], trials: &mut [Trial]) {
        let is_limited = |trial: &Trial| matches!(trial.access, Access::RateLimited(_));
        let limited: Vec<_> = (0..trials.len()).filter(|nth| is_limited(&trials[*nth])).collect();
        let (mut refused, mut passed, mut served) = (0, 0, Vec::new());
        for &nth in limited.iter().cycle() {
            let probe = probes.iter().find(|probe| probe.agent.token == trials[nth].token);
            let Some(request) = probe.and_then(|probe| probe.request(&page.url)) else { return };
            let again = self.run(page, request).await;
            if is_limited(&again) {
                refused += 1;
            } else {
                passed += 1;
                served.push((nth, again));
            }
            let is_unbroken = passed == 0 && limited.len() >= AGENTS_THAT_PROVE;
            if refused == if is_unbroken { AGENTS_THAT_PROVE } else { RATE_LIMITS_THAT_PROVE } {
                break;
            }
            if passed == if refused == 0 { PASSES_THAT_CLEAR / 2 } else { PASSES_THAT_CLEAR } {
                return served.into_iter().for_each(|(nth, again)| trials[nth] = again);
            }
        }
        let share = format!("{refused} of {} further requests were limited", refused + passed);
        for trial in trials {
            if let Access::RateLimited(refusal) = &trial.access {
                let refusal = Refusal { sign: Some(share.clone()), ..refusal.clone() };
                trial.access = Access::Refused(refusal, Cause::Unknown);
            }
        }
    }
}

/// An agent that was told to wait on the first page is not asked as again. Nor is any, once most
/// have been proved to be.
fn requests(
    page: &Visit,
    probes: &[&Probe],
    first: &[Trial],
) -> impl Iterator<Item = Request> + use<> {
    let is_limited =
        |it: &&Trial| it.agent.asks_to_wait() && matches!(it.access, Access::Refused(..));
    let are_most_limited = first.iter().filter(is_limited).count() * 2 > first.len();
    let requests = probes.iter().filter_map(|probe| {
        let request = probe.request(&page.url).filter(|_| !are_most_limited)?;
        let earlier = first.iter().find(|trial| trial.token == request.token);
        let refusal = match earlier.map(|trial| (&trial.access, trial.agent.asks_to_wait())) {
            Some((_, true)) => return None,
            Some((Access::Refused(refusal, cause), _)) if !refusal.may_be_passing() => Some(*cause),
            _ => None,
        };
        Some(Request { known: Known { refusal, ..Known::default() }, ..request })
    });
    requests.collect::<Vec<_>>().into_iter()
}

/// Once compared, an agent's copy is asked only what kind of page it is. A large one of the same
/// kind as the browser's gives way to it.
fn reduced(agent: Answer, page: &Visit) -> Answer {
    let kind = |reply: &Reply| reply.page().ok().map(|page| (page.format, page.is_empty_shell()));
    match (agent.served(), page.answer.served()) {
        (Ok(own), Ok(usual))
            if is_large(own) && kind(own).is_some() && kind(own) == kind(usual) =>
        {
            Answer { reply: Ok(Arc::new(own.with_body_of(usual))), ..agent }
        }
        _ => agent,
    }
}

/// The `nth` turn of a rotation through the agents of each purpose.
pub fn one_of_each_purpose<'a>(probes: &[&'a Probe], nth: usize) -> Vec<&'a Probe> {
    let turn_of = |purpose: &Purpose| {
        let alike: Vec<_> = probes.iter().filter(|probe| probe.agent.purpose == *purpose).collect();
        alike.get(nth.checked_rem(alike.len())?).map(|probe| **probe)
    };
    Purpose::ALL.iter().filter_map(turn_of).collect()
}

/// The `nth` of so many shares. Together they hold every agent, and each has one of each purpose.
pub(crate) fn share_of_each_purpose<'a>(
    probes: &[&'a Probe],
    nth: usize,
    of: usize,
) -> Vec<&'a Probe> {
    let turns = (nth..probes.len().max(nth + 1)).step_by(of.max(1));
    let mut share = one_of_each_purpose(probes, nth);
    for purpose in Purpose::ALL {
        let alike: Vec<_> = probes.iter().filter(|probe| probe.agent.purpose == purpose).collect();
        share.extend(turns.clone().skip(1).filter_map(|turn| alike.get(turn).map(|probe| **probe)));
    }
    share
}
