//! A site's requests since the process started, whatever reloads have come.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use crawlsight_config::Registry;
use crawlsight_facts::outcome::Outcome;
use parking_lot::Mutex;
use prometheus::IntCounter;

use super::Sink;
use super::record::names::Named;
use crate::model::identity::Identity;
use crate::model::observation::{AgentRequest, RequestCount};
use crate::util::metrics::{Counters, Metrics};

/// By the labels of the identity and then of the outcome.
pub type Requests = BTreeMap<Cow<'static, str>, BTreeMap<Cow<'static, str>, u64>>;

pub struct RequestCounts {
    pub everyone: Arc<RequestCount>,
    /// By token, so bounded by the registry.
    agents: Arc<Mutex<BTreeMap<String, Requests>>>,
    requests_total: IntCounter,
    agent_requests_total: Counters,
}

impl RequestCounts {
    #[rustfmt::skip]
    pub fn new(site: &Metrics, registry: &Registry, before: Option<&Self>) -> Self {
        let counts = Self {
            everyone: before.map(|before| before.everyone.clone()).unwrap_or_default(),
            agents: before.map(|before| before.agents.clone()).unwrap_or_default(),
            requests_total: site.counter("requests_total", "Requests from anyone but crawlsight, as counted by whichever saw the most: the proxy, the origin's logs or the CDN's logs.", &[]).with(&[]),
            agent_requests_total: site.counter("agent_requests_total", "Requests from agents, not counting crawlsight's own. `identity` says whether the agent was verified, and `outcome` what it got.", &["agent", "identity", "outcome"]),
        };
        let majors = registry.agents().iter().filter(|agent| agent.major && !agent.robots_only);
        site.start_all(&counts.agent_requests_total, vec![
            ("agent", majors.map(|agent| agent.token.clone()).collect()),
            ("identity", Identity::ALL.map(|it| it.label().to_owned()).into()),
            ("outcome", Outcome::ALL.map(|it| it.label().to_owned()).into()),
        ]);
        counts
    }

    pub fn by_agent(&self) -> BTreeMap<String, Requests> {
        self.agents.lock().clone()
    }

    pub fn export(&self) {
        self.requests_total.inc_by(self.everyone.take_unexported());
    }
}

impl Sink for RequestCounts {
    fn request(&self, request: &AgentRequest, _: &Named) {
        let (identity, outcome) = (request.identity.label(), request.answer.outcome().label());
        self.agent_requests_total.with(&[request.token(), identity, outcome]).inc();
        let add = |requests: &mut Requests| {
            *requests.entry(identity.into()).or_default().entry(outcome.into()).or_default() += 1;
        };
        let mut agents = self.agents.lock();
        match agents.get_mut(request.token()) {
            Some(requests) => add(requests),
            None => add(agents.entry(request.token().to_owned()).or_default()),
        }
    }
}
