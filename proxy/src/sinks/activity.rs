//! When each agent last came, and how it went.

use std::collections::HashMap;

use crawlsight_config::Registry;
use crawlsight_facts::outcome::Outcome;
use parking_lot::Mutex;

use crate::model::observation::AgentRequest;
use crate::store::{Activity, SiteStore};
use crate::util::clock;
use crate::util::metrics::{IntGauges, Metrics};

pub struct Activities {
    /// When each was last seen, served and blocked.
    gauges: [IntGauges; 3],
    site_store: SiteStore,
    /// By token, with whether it has changed since it was stored.
    agents: Mutex<HashMap<String, (Activity, bool)>>,
}

impl Activities {
    /// At a reload the store may be behind `before`, or missing.
    pub fn restore(
        site: &Metrics,
        registry: &Registry,
        site_store: SiteStore,
        before: Option<&Self>,
    ) -> Self {
        #[rustfmt::skip]
        let gauges = [
            ("agent_last_seen_timestamp_seconds", "When the agent last came, impostors aside."),
            ("agent_last_success_timestamp_seconds", "When the agent was last served, impostors aside."),
            ("agent_last_block_timestamp_seconds", "When the agent was last blocked or challenged, impostors aside."),
        ].map(|(name, help)| site.int_gauge(name, help, &["agent"]));
        let stored = site_store.activity(2 * registry.agents().len()).into_iter();
        let known = stored.filter(|(token, _)| registry.get(token).is_some());
        let mut agents: HashMap<_, _> = known.map(|(token, it)| (token, (it, false))).collect();
        agents.extend(before.into_iter().flat_map(|before| before.agents.lock().clone()));
        let new = Self { gauges, site_store, agents: Mutex::new(agents) };
        new.agents.lock().iter().for_each(|(token, (activity, _))| new.export(token, *activity));
        new
    }

    /// Not for an impostor's request.
    pub fn note(&self, request: &AgentRequest) {
        let (token, at) = (request.token(), clock::seconds(request.at()));
        let mut agents = self.agents.lock();
        let (activity, is_unsaved) = agents.entry(token.to_owned()).or_default();
        let before = *activity;
        activity.last_seen = activity.last_seen.max(at);
        match request.answer.outcome() {
            Outcome::Served => activity.last_success = activity.last_success.max(Some(at)),
            Outcome::Blocked | Outcome::Challenged => {
                activity.last_block = activity.last_block.max(Some(at))
            }
            _ => {}
        }
        if *activity != before {
            *is_unsaved = true;
            self.export(token, *activity);
        }
    }

    pub fn of(&self, token: &str) -> Option<Activity> {
        self.agents.lock().get(token).map(|(activity, _)| *activity)
    }

    pub fn last_successes(&self) -> Vec<(String, u64)> {
        self.agents
            .lock()
            .iter()
            .filter_map(|(token, (activity, _))| Some((token.clone(), activity.last_success?)))
            .collect()
    }

    pub fn save(&self) {
        for (token, (activity, is_unsaved)) in self.agents.lock().iter_mut() {
            if std::mem::take(is_unsaved) {
                self.site_store.save_activity(token, *activity);
            }
        }
    }

    fn export(&self, token: &str, activity: Activity) {
        let times = [Some(activity.last_seen), activity.last_success, activity.last_block];
        for (family, time) in self.gauges.iter().zip(times) {
            if let Some(time) = time {
                family.with(&[token]).set(time.cast_signed());
            }
        }
    }
}
