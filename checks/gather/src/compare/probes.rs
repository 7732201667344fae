//! Asks for a grade's pages as agents.

use std::net::IpAddr;
use std::sync::Arc;

use crawlsight_config::{Agent, Purpose, Registry};
use crawlsight_facts::parity::trial::{Access, Cause};
use crawlsight_facts::{Answer, Gap, Reply, Trial};
use crawlsight_survey::crawl::survey::Visit;
use futures::future::join_all;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use url::Url;

use crate::Fetcher;
use crate::compare::{self, Known, NEIGHBOURS, Request};
use crate::fetch::byte_budget::{is_large, let_go};
use crate::fetch::personas::{neighbours, probe, siblings};

/// So many agents getting 429 again after a pause, while a browser is served, is no chance.
const RATE_LIMITS_THAT_PROVE: usize = 3;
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
        Self { fetcher, room: Semaphore::new(COMPARED_BYTES as usize) }
    }

    /// A key page is asked for as every one of `probes`, and another page as one of each purpose.
    /// `first` are the trials of the first page, which prove a site-wide refusal once for all.
    pub async fn try_page(
        &self,
        page: &Visit,
        nth: usize,
        probes: &[&Probe],
        first: &[Trial],
    ) -> Vec<Trial> {
        let chosen = if page.is_key { probes.to_vec() } else { one_of_each_purpose(probes, nth) };
        let requests =
            chosen.iter().filter_map(|probe| probe.request(&page.url)).filter_map(|request| {
                let earlier = first.iter().find(|trial| trial.token == request.token);
                let refusal = match earlier.map(|trial| (&trial.access, trial.agent.asks_to_wait()))
                {
                    Some((_, true)) => return None,
                    Some((Access::Refused(refusal, cause), _)) if !refusal.may_be_passing() => {
                        Some(*cause)
                    }
                    _ => None,
                };
                Some(Request { known: Known { refusal, ..Known::default() }, ..request })
            });
        let mut trials = join_all(requests.map(|request| self.settle(page, request))).await;
        if first.is_empty() {
            self.settle_rate_limits(page, &chosen, &mut trials).await;
        }
        trials
    }

    /// Runs a trial again if a passing fault kept it from a result.
    async fn settle(&self, page: &Visit, request: Request) -> Trial {
        let first = self.run(page, request.clone()).await;
        let unlucky = matches!(&first.access, Access::NotReproduced(_))
            || matches!(&first.content, Err(Gap::Cut) | Err(Gap::Dropped(_)));
        if unlucky { self.run(page, request).await } else { first }
    }

    async fn run(&self, page: &Visit, request: Request) -> Trial {
        let bytes = page.answer.reply.as_ref().map_or(0, |reply| reply.captured().bytes.len());
        let _room = self.room.acquire_many(bytes.min(COMPARED_BYTES as usize) as u32).await;
        let request = Request { baseline: Some(page.answer.clone()), ..request };
        let trial = compare::run(&self.fetcher, request).await.trial;
        let (agent, browser) = (reduced(trial.agent, page), trial.browser.as_ref().map(let_go));
        Trial { agent, browser, ..trial }
    }

    /// The grade's own burst can earn a 429 from a limit that is the same for everyone. After the
    /// pause that the pace makes, such a limit lets the agent in, and a rule against agents does not.
    async fn settle_rate_limits(&self, page: &Visit, probes: &[&Probe], trials: &mut [Trial]) {
        let is_limited = |trial: &Trial| matches!(trial.access, Access::RateLimited(_));
        let mut refused_again = 0;
        for trial in trials.iter_mut().filter(|trial| is_limited(trial)) {
            let probe = probes.iter().find(|probe| probe.agent.token == trial.token);
            let Some(request) = probe.and_then(|probe| probe.request(&page.url)) else { continue };
            *trial = self.run(page, request).await;
            refused_again = if is_limited(trial) { refused_again + 1 } else { return };
            if refused_again == RATE_LIMITS_THAT_PROVE {
                break;
            }
        }
        for trial in trials.iter_mut().filter(|_| refused_again == RATE_LIMITS_THAT_PROVE) {
            if let Access::RateLimited(refusal) = &trial.access {
                trial.access = Access::Refused(refusal.clone(), Cause::Unknown);
            }
        }
    }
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
