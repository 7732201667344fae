//! When each agent last came, and how it went.

use std::collections::HashMap;
use std::sync::Arc;

use crawlsight_config::Registry;
use crawlsight_facts::outcome::Outcome;
use parking_lot::Mutex;

use crate::metrics::Metrics;
use crate::store::{Activity, SiteStore};

pub struct Activities {
    site: String,
    metrics: Arc<Metrics>,
    site_store: SiteStore,
    /// By token, with whether it has changed since it was stored.
    agents: Mutex<HashMap<String, (Activity, bool)>>,
}

impl Activities {
    pub fn restore(
        site: &str,
        registry: &Registry,
        metrics: Arc<Metrics>,
        site_store: SiteStore,
    ) -> Self {
        let activities =
            Self { site: site.to_owned(), metrics, site_store, agents: Mutex::default() };
        let stored = activities.site_store.activity(2 * registry.agents().len());
        for (token, activity) in
            stored.into_iter().filter(|(token, _)| registry.get(token).is_some())
        {
            activities.export(&token, activity);
            activities.agents.lock().insert(token, (activity, false));
        }
        activities
    }

    /// At a reload the store may be behind, or missing.
    pub fn carry_over(&mut self, before: &Self) {
        let agents = before.agents.lock().clone();
        agents.iter().for_each(|(token, (activity, _))| self.export(token, *activity));
        self.agents.get_mut().extend(agents);
    }

    pub fn note(&self, token: &str, outcome: Outcome, at: u64) {
        let mut agents = self.agents.lock();
        let (activity, is_unsaved) = agents.entry(token.to_owned()).or_default();
        let before = *activity;
        activity.last_seen = activity.last_seen.max(at);
        match outcome {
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
        let Metrics { last_seen, last_success, last_block, .. } = &*self.metrics;
        let times = [
            (last_seen, Some(activity.last_seen)),
            (last_success, activity.last_success),
            (last_block, activity.last_block),
        ];
        for (family, time) in times {
            if let Some(time) = time {
                family.with_label_values(&[&self.site, token]).set(time.cast_signed());
            }
        }
    }
}
