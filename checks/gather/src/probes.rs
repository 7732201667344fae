//! Asks for a grade's pages as agents.

use std::net::IpAddr;
use std::sync::Arc;

use crawlsight_config::{Agent, Purpose};
use crawlsight_facts::survey::Visit;
use crawlsight_facts::trial::{Access, Cause};
use crawlsight_facts::{Gap, Trial};
use futures::future::join_all;
use url::Url;

use crate::Fetcher;
use crate::browsers::{neighbours, probe, siblings};
use crate::trial::{self, Known, NEIGHBOURS, Request};

/// So many agents getting 429 again after a pause, while a browser is served, is no chance.
const RATE_LIMITS_THAT_PROVE: usize = 3;

/// An agent to ask as.
#[derive(Clone)]
pub struct Probe {
    pub agent: Arc<Agent>,
    pub address: Option<IpAddr>,
    neighbours: Vec<IpAddr>,
    siblings: Vec<IpAddr>,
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

/// A key page is asked for as every one of `probes`, and another page as one of each purpose.
/// `first` are the trials of the first page, which prove a site-wide refusal once for all.
pub(crate) async fn try_page(
    fetcher: &Fetcher,
    page: &Visit,
    nth: usize,
    probes: &[&Probe],
    first: &[Trial],
) -> Vec<Trial> {
    let chosen = if page.is_key { probes.to_vec() } else { one_of_each_purpose(probes, nth) };
    let requests =
        chosen.iter().filter_map(|probe| probe.request(&page.url)).filter_map(|request| {
            let earlier = first.iter().find(|trial| trial.token == request.token);
            let refusal = match earlier.map(|trial| (&trial.access, trial.agent.asks_to_wait())) {
                Some((_, true)) => return None,
                Some((Access::Refused(refusal, cause), _)) if !refusal.may_be_passing() => {
                    Some(*cause)
                }
                _ => None,
            };
            Some(Request {
                baseline: Some(page.answer.clone()),
                known: Known { refusal, ..Known::default() },
                ..request
            })
        });
    let mut trials = join_all(requests.map(|request| settle(fetcher, request))).await;
    if first.is_empty() {
        settle_rate_limits(fetcher, page, &chosen, &mut trials).await;
    }
    trials
}

/// Runs a trial again if a passing fault kept it from a result.
async fn settle(fetcher: &Fetcher, request: Request) -> Trial {
    let first = trial::run(fetcher, request.clone()).await.trial;
    let unlucky = matches!(&first.access, Access::NotReproduced(_))
        || matches!(&first.content, Err(Gap::Cut) | Err(Gap::Dropped(_)));
    if unlucky { trial::run(fetcher, request).await.trial } else { first }
}

/// The grade's own burst can earn a 429 from a limit that is the same for everyone. After the pause
/// that the pace makes, such a limit lets the agent in, and a rule against agents does not.
async fn settle_rate_limits(
    fetcher: &Fetcher,
    page: &Visit,
    probes: &[&Probe],
    trials: &mut [Trial],
) {
    let is_limited = |trial: &Trial| matches!(trial.access, Access::RateLimited(_));
    let mut refused_again = 0;
    for trial in trials.iter_mut().filter(|trial| is_limited(trial)) {
        let probe = probes.iter().find(|probe| probe.agent.token == trial.token);
        let Some(request) = probe.and_then(|probe| probe.request(&page.url)) else { continue };
        *trial = trial::run(fetcher, Request { baseline: Some(page.answer.clone()), ..request })
            .await
            .trial;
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

/// The `nth` turn of a rotation through the agents of each purpose.
pub fn one_of_each_purpose<'a>(probes: &[&'a Probe], nth: usize) -> Vec<&'a Probe> {
    let turn_of = |purpose: &Purpose| {
        let alike: Vec<_> = probes.iter().filter(|probe| probe.agent.purpose == *purpose).collect();
        alike.get(nth.checked_rem(alike.len())?).map(|probe| **probe)
    };
    Purpose::ALL.iter().filter_map(turn_of).collect()
}
