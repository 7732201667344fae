//! Keeps up with a site's robots.txt.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use crawlsight_catalog::checks::robots::{judged_agents, rules_of};
use crawlsight_catalog::{Intent, robots_verdict};
use crawlsight_config::Stance;
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::{Answer, Gap};
use crawlsight_gather::crawl::files;
use tokio::sync::Notify;

use crate::audit::comparer::Comparer;
use crate::audit::fetch::Fetchers;
use crate::audit::findings::Findings;
use crate::audit::rules::Event;
use crate::audit::site_state::SiteState;
use crate::store::{Pin, SiteStore, Version};
use crate::util::clock;
use crate::util::metrics::{IntGauges, Metrics};

/// A change is believed when it is still there after these pauses. A restart or a file caught
/// half-written is not.
const PAUSES_FOR_A_FAULT: [Duration; 2] = [Duration::from_millis(500), Duration::from_millis(1000)];
const PAUSES_FOR_NEW_RULES: [Duration; 1] = [Duration::from_millis(100)];
const MAX_VERSIONS: usize = 50;

pub struct RobotsReader {
    pub has_read: Notify,
    state: Arc<SiteState>,
    fetchers: Arc<Fetchers>,
    findings: Arc<Findings>,
    store: SiteStore,
    policy: IntGauges,
    allowed: IntGauges,
}

impl RobotsReader {
    pub fn new(comparer: &Comparer, store: SiteStore, metrics: &Metrics) -> Self {
        let help = "What the policy intends on the first key path: 1 allow, 0 deny, -1 ignore. Only for major agents and those that the policy names.";
        let policy = metrics.int_gauge("agent_policy", help, &["agent", "purpose"]);
        let help = "1 if robots.txt allows the agent every key path. Absent while robots.txt cannot be read.";
        let allowed = metrics.int_gauge("agent_robots_allowed", help, &["agent"]);
        // Earlier settings may have named other agents.
        policy.clear();
        allowed.clear();
        Self {
            has_read: Notify::new(),
            state: comparer.state.clone(),
            fetchers: comparer.fetchers.clone(),
            findings: comparer.findings.clone(),
            store,
            policy,
            allowed,
        }
    }

    pub fn judge(&self) {
        self.findings.submit(Event::RobotsRead);
        self.export();
    }

    pub fn export(&self) {
        let (snapshot, none) = (self.state.snapshot(), Robots::default());
        let rules = rules_of(&snapshot.robots.file).map(|rules| rules.unwrap_or(&none));
        self.state.judge(|context| {
            let first = context.key_paths.first().map_or("/", String::as_str);
            for agent in judged_agents(&context.intent) {
                let stance = match context.intent.wish(agent, first).stance {
                    Stance::Allow => 1,
                    Stance::Deny => 0,
                    Stance::Ignore => -1,
                };
                self.policy.with(&[&agent.token, agent.purpose.label()]).set(stance);
                let Ok(rules) = rules else {
                    self.allowed.remove(&[&agent.token]);
                    continue;
                };
                let mut paths = context.key_paths.iter();
                let is_allowed = paths.all(|path| robots_verdict(rules, agent, path).allowed);
                self.allowed.with(&[&agent.token]).set(is_allowed.into());
            }
        });
    }

    /// Reads robots.txt into the snapshot, has it judged, and gives the answer that it came in.
    pub async fn read(&self) -> Answer {
        let known = self.state.snapshot().robots.file.clone();
        let (mut robots, mut answer) = files::robots(&self.fetchers.watch).await;
        let pauses = match &robots.file {
            file if is_alike(file, &known) => &[][..],
            RobotsFile::Rules(_) | RobotsFile::Absent { .. }
                if matches!(known, RobotsFile::Unknown(_)) =>
            {
                &[]
            }
            RobotsFile::Rules(_) | RobotsFile::Absent { .. } => &PAUSES_FOR_NEW_RULES,
            RobotsFile::Unknown(Gap::Unreachable(_)) => &[],
            _ => &PAUSES_FOR_A_FAULT,
        };
        for pause in pauses {
            tokio::time::sleep(*pause).await;
            let first = robots.file;
            (robots, answer) = files::robots(&self.fetchers.watch).await;
            if !is_alike(&robots.file, &first) {
                if !is_alike(&robots.file, &known) {
                    robots.file = RobotsFile::Unknown(Gap::Withheld(
                        "robots.txt changes from one fetch to the next".into(),
                    ));
                }
                break;
            }
        }
        let is_closed =
            matches!(&robots.file, RobotsFile::Rules(it) if self.state.is_closed_by(it));
        self.state.host.is_disallowed.store(is_closed, Ordering::Relaxed);
        // `crawlsight policy accept` writes the pin from another process.
        let (mut stored, host) = (self.store.pin(), self.state.host.learnt());
        let replaces = stored.take_if(|pin| host.disowns(pin)).is_some();
        self.state.change_snapshot(|snapshot| {
            snapshot.pin =
                stored.or(snapshot.pin.take()).or_else(|| self.pin(&robots.file, replaces));
            self.record(&mut snapshot.history, &robots.file);
            snapshot.robots = robots;
        });
        self.has_read.notify_one();
        self.judge();
        answer
    }

    /// Lets go of what has turned out to be another host's.
    pub fn forget(&self) {
        let unread = RobotsFile::Unknown(Gap::NotFetched("the Host has changed".into()));
        self.state.change_snapshot(|snapshot| {
            (snapshot.robots.file, snapshot.history) = (unread, Vec::new());
            snapshot.pin.take_if(|pin| self.state.host.learnt().disowns(pin));
        });
    }

    fn pin(&self, file: &RobotsFile, replaces: bool) -> Option<Pin> {
        let robots = Intent::pinnable(file)
            .filter(|_| !self.state.host.is_a_guess() || !self.state.host.is_closed())?;
        let pin = Pin { at: clock::now(), robots };
        match replaces {
            true => self.store.save_pin(&pin),
            false => self.store.save_first_pin(&pin),
        }
        tracing::info!(site = %self.state.name(), "saved today's robots.txt as your intent for training crawlers, and will report later changes to it");
        Some(pin)
    }

    fn record(&self, history: &mut Vec<Version>, file: &RobotsFile) {
        let robots = match file {
            RobotsFile::Rules(rules) => rules.clone(),
            RobotsFile::Absent { .. } | RobotsFile::NotRobots { .. } => Arc::default(),
            RobotsFile::ServerError { .. } | RobotsFile::Unknown(_) => return,
        };
        let is_same = |last: &Version| {
            last.robots.rules_digest() == robots.rules_digest()
                && last.robots.source().is_empty() == robots.source().is_empty()
        };
        if !history.first().is_some_and(is_same) {
            let version = Version { first_seen: clock::now(), robots };
            self.store.save_robots(&version);
            history.insert(0, version);
            history.truncate(MAX_VERSIONS);
        }
    }
}

/// Whether two readings say the same.
pub fn is_alike(one: &RobotsFile, other: &RobotsFile) -> bool {
    match (one, other) {
        (RobotsFile::Rules(one), RobotsFile::Rules(other)) => {
            one.rules_digest() == other.rules_digest()
        }
        (RobotsFile::Unknown(one), RobotsFile::Unknown(other)) => one.label() == other.label(),
        _ => std::mem::discriminant(one) == std::mem::discriminant(other),
    }
}
