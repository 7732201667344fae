//! When each agent last came, and how it went.

use std::collections::{BTreeMap, HashMap};

use crawlsight_config::Registry;
use crawlsight_facts::outcome::Outcome;
use parking_lot::Mutex;

use crate::model::finding::is_incidental;
use crate::model::observation::AgentRequest;
use crate::store::{Activity, SiteStore};
use crate::util::clock;
use crate::util::metrics::{IntGauges, Metrics};

pub struct Activities {
    /// When each was last seen, served and blocked.
    gauges: [IntGauges; 3],
    site_store: SiteStore,
    /// By token.
    agents: Mutex<HashMap<String, Known>>,
}

#[derive(Clone, Copy, Default)]
struct Known {
    activity: Activity,
    is_unsaved: bool,
    last_answer: Option<LastAnswer>,
}

/// The latest request that was served a page, or was refused.
#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct LastAnswer {
    pub at_millis: u64,
    pub is_refusal: bool,
}

impl Known {
    fn restored(activity: Activity) -> Self {
        let Activity { last_success, last_block, .. } = activity;
        let is_refusal = last_block > last_success;
        let last_answer =
            last_success.max(last_block).map(|at| LastAnswer { at_millis: at * 1000, is_refusal });
        Self { activity, is_unsaved: false, last_answer }
    }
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
            ("agent_last_seen_timestamp_seconds", "When the agent last made a request. It leaves impostors out, and survives a restart."),
            ("agent_last_success_timestamp_seconds", "When the agent was last served. It leaves impostors out, and survives a restart."),
            ("agent_last_block_timestamp_seconds", "When the agent was last blocked or challenged. It leaves impostors out, and survives a restart."),
        ].map(|(name, help)| site.int_gauge(name, help, &["agent"]));
        let stored = site_store.activity(2 * registry.agents().len()).into_iter();
        let known = stored.filter(|(token, _)| registry.get(token).is_some());
        let mut agents: HashMap<_, _> =
            known.map(|(token, it)| (token, Known::restored(it))).collect();
        agents.extend(before.into_iter().flat_map(|before| before.agents.lock().clone()));
        let new = Self { gauges, site_store, agents: Mutex::new(agents) };
        new.agents.lock().iter().for_each(|(token, known)| new.export(token, known.activity));
        new
    }

    /// Takes up what the leading replica has stored.
    pub fn read_again(&self, registry: &Registry) {
        let stored = self.site_store.activity(2 * registry.agents().len());
        let mut agents = self.agents.lock();
        for (token, stored) in stored.into_iter().filter(|(token, _)| registry.get(token).is_some())
        {
            let Known { activity, .. } =
                agents.entry(token.clone()).or_insert(Known::restored(stored));
            *activity = Activity {
                last_seen: activity.last_seen.max(stored.last_seen),
                last_success: activity.last_success.max(stored.last_success),
                last_block: activity.last_block.max(stored.last_block),
            };
            self.export(&token, *activity);
        }
    }

    pub fn last_answers(&self) -> BTreeMap<String, LastAnswer> {
        let agents = self.agents.lock();
        agents.iter().filter_map(|(token, it)| Some((token.clone(), it.last_answer?))).collect()
    }

    pub fn set_last_answers(&self, answers: &BTreeMap<String, LastAnswer>) {
        for (token, known) in self.agents.lock().iter_mut() {
            known.last_answer = answers.get(token).copied().or(known.last_answer);
        }
    }

    /// Not for an impostor's request.
    pub fn note(&self, request: &AgentRequest) {
        let (token, at) = (request.token(), clock::seconds(request.at()));
        let mut agents = self.agents.lock();
        let Known { activity, is_unsaved, last_answer } =
            agents.entry(token.to_owned()).or_default();
        let before = *activity;
        activity.last_seen = activity.last_seen.max(at);
        let is_refusal = match request.answer.outcome() {
            Outcome::Served => {
                activity.last_success = activity.last_success.max(Some(at));
                (!is_incidental(request.path())).then_some(false)
            }
            Outcome::Blocked | Outcome::Challenged => {
                activity.last_block = activity.last_block.max(Some(at));
                Some(true)
            }
            Outcome::RateLimited => Some(true),
            _ => None,
        };
        let at_millis = clock::millis(request.at());
        if let Some(is_refusal) = is_refusal
            && last_answer.is_none_or(|last| last.at_millis <= at_millis)
        {
            *last_answer = Some(LastAnswer { at_millis, is_refusal });
        }
        if *activity != before {
            *is_unsaved = true;
            self.export(token, *activity);
        }
    }

    pub fn of(&self, token: &str) -> Option<Activity> {
        self.agents.lock().get(token).map(|known| known.activity)
    }

    pub fn last_answer(&self, token: &str) -> Option<LastAnswer> {
        self.agents.lock().get(token)?.last_answer
    }

    pub fn last_successes(&self) -> Vec<(String, u64)> {
        self.agents
            .lock()
            .iter()
            .filter_map(|(token, known)| Some((token.clone(), known.activity.last_success?)))
            .collect()
    }

    pub fn save(&self) {
        for (token, Known { activity, is_unsaved, .. }) in self.agents.lock().iter_mut() {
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
