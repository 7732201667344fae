//! Keeps up with a site's robots.txt, and judges it and the agents that go by it.

use std::sync::Arc;
use std::time::Duration;

use crawlsight_catalog::checks::robots::{health, judged_agents, obeyed, policy, rules_of};
use crawlsight_catalog::{Departure, EVERYONE, Intent, Mark, Verdict, robots_verdict};
use crawlsight_config::{Site, Stance};
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::{Outcome, is_login_url};
use crawlsight_facts::{Answer, Gap};
use crawlsight_gather::Route;
use crawlsight_gather::crawl::files;
use crawlsight_survey::crawl::survey::Located;

use super::SiteMonitor;
use crate::clock;
use crate::findings::{CloseCondition, Confidence, Finding, Key, MASK};
use crate::observation::Observation;
use crate::store::{Pin, SiteStore, Version};

/// A change is believed when it is still there after these pauses. A restart or a file caught
/// half-written is not.
const PAUSES_FOR_A_FAULT: [Duration; 2] = [Duration::from_millis(500), Duration::from_millis(1000)];
const PAUSES_FOR_NEW_RULES: [Duration; 1] = [Duration::from_millis(100)];
/// While the whole site is down for less than this, robots.txt failing with it is no news.
const RESTART: Duration = Duration::from_secs(10);
const MAX_VERSIONS: usize = 50;

/// What the watch last saw.
#[derive(Clone)]
pub struct SiteSnapshot {
    pub robots: Located<RobotsFile>,
    /// The public URL's rules, where they are known.
    pub public_robots: Option<Arc<Robots>>,
    pub pin: Option<Pin>,
    /// Newest first. A missing file is a version with no rules.
    pub history: Vec<Version>,
    /// The configured ones, then those that they redirect to.
    pub key_paths: Vec<String>,
}

impl SiteSnapshot {
    pub fn restore(site: &Site, route: &Route, site_store: &SiteStore) -> Self {
        let unread = RobotsFile::Unknown(Gap::NotFetched("the watch has not got to it".into()));
        Self {
            robots: Located { url: route.url("/robots.txt"), file: unread },
            public_robots: None,
            pin: site_store.pin(),
            history: site_store.robots_history(),
            key_paths: site.key_paths.clone(),
        }
    }

    /// The files that a crawler may be going by, newest first.
    fn in_force(&self, grace: Duration) -> Vec<&Robots> {
        let RobotsFile::Rules(current) = &self.robots.file else { return Vec::new() };
        let replaced_lately =
            |pair: &&[Version]| pair[0].first_seen.saturating_add(grace.as_secs()) > clock::now();
        let earlier =
            self.history.windows(2).take_while(replaced_lately).map(|pair| &*pair[1].robots);
        [&**current].into_iter().chain(earlier).chain(self.public_robots.as_deref()).collect()
    }

    fn has_had_rules(&self) -> bool {
        self.history.iter().any(|version| !version.robots.source().is_empty())
    }
}

impl SiteMonitor {
    /// Only the watch changes the snapshot, so no change is lost.
    pub(super) fn change_snapshot(&self, change: impl FnOnce(&mut SiteSnapshot)) {
        let mut snapshot = SiteSnapshot::clone(&self.snapshot.load());
        change(&mut snapshot);
        self.snapshot.store(Arc::new(snapshot));
    }

    /// Reads robots.txt into the snapshot, and gives the answer that it came in.
    pub(super) async fn read_robots(&self) -> Answer {
        let known = self.snapshot.load().robots.file.clone();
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
        // `crawlsight policy accept` writes the pin from another process.
        let stored = self.site_store.pin();
        self.change_snapshot(|snapshot| {
            snapshot.pin = stored.or(snapshot.pin.take()).or_else(|| self.pin(&robots.file));
            self.record(&mut snapshot.history, &robots.file);
            snapshot.robots = robots;
        });
        self.watch_status.robots_read.notify_one();
        answer
    }

    fn pin(&self, file: &RobotsFile) -> Option<Pin> {
        let pin = Pin { at: clock::now(), robots: Intent::pinnable(file)? };
        self.site_store.save_first_pin(&pin);
        tracing::info!(site = %self.name(), "pinned today's robots.txt as the policy for training, where none is declared");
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
            self.site_store.save_robots(&version);
            history.insert(0, version);
            history.truncate(MAX_VERSIONS);
        }
    }

    pub(super) fn judge_robots_policy(&self) {
        let snapshot = self.snapshot.load();
        let departures = self.judge(|context| policy::departures(&snapshot.robots, context));
        self.report_departures(
            policy::CHECK.id,
            departures,
            "robots.txt agrees with the policy",
            |_| true,
        );
        self.export_verdicts(&snapshot);
        if let Ok(rules) = rules_of(&snapshot.robots.file) {
            self.findings.close_where("robots.txt now allows it", |open| {
                let agent = self.all_settings.registry.get(&open.key.agent);
                // A rule may be about what a stored finding has lost to the mask.
                let rule = open.evidence.first().and_then(|evidence| evidence.rule.as_deref());
                let is_allowed = |rules: &Robots| {
                    agent.is_some_and(|agent| robots_verdict(rules, agent, open.target()).allowed)
                        && !(open.target().contains(MASK)
                            && rule.is_some_and(|rule| rules.source().contains(rule)))
                };
                open.key.check == obeyed::CHECK.id && rules.is_none_or(is_allowed)
            });
        }
    }

    /// `outage` is how long a browser has got no key page, if it got none in this round.
    pub(super) fn judge_robots_health(&self, answer: &Answer, outage: Option<Duration>) {
        let snapshot = self.snapshot.load();
        let judged = self.judge(|context| health::judge(&snapshot.robots, context));
        let key = Key::new(health::CHECK.id, EVERYONE, "/robots.txt");
        let is_walled = matches!(
            answer.outcome(),
            Outcome::Challenged | Outcome::Blocked | Outcome::Redirected | Outcome::PaymentRequired
        ) || answer.reply.as_ref().is_ok_and(|reply| is_login_url(&reply.url));
        let is_fault = match &snapshot.robots.file {
            RobotsFile::ServerError { .. } | RobotsFile::Unknown(_) => {
                outage.is_none_or(|lasted| lasted >= RESTART)
            }
            // A wall round the whole site from the start may be one that only crawlsight meets.
            RobotsFile::NotRobots { .. } => {
                snapshot.has_had_rules() || (is_walled && outage.is_none())
            }
            RobotsFile::Absent { .. } | RobotsFile::Rules(_) => snapshot.has_had_rules(),
        };
        self.count(health::CHECK.id, Mark::of(&judged));
        match judged {
            Ok(judgement) if judgement.verdict == Verdict::Pass => {
                self.findings.close(&key, &judgement.reason)
            }
            Ok(judgement) if is_fault => {
                self.findings.report(
                    self,
                    Finding::new(
                        key,
                        "/robots.txt",
                        judgement,
                        Confidence::Confirmed,
                        CloseCondition::Watch,
                    ),
                );
            }
            // Back to the catch-all page or the 403 that it always was.
            Ok(_) if outage.is_none() => {
                self.findings.close(&key, "robots.txt answers as it did before")
            }
            Ok(_) | Err(_) => {}
        }
    }

    /// Makes a check's failures the whole of the watch's findings for it that are `in_scope`.
    pub(super) fn report_departures(
        &self,
        check: &str,
        departures: Result<Vec<Departure>, Gap>,
        why_closed: &str,
        in_scope: impl Fn(&Finding) -> bool,
    ) {
        let Ok(departures) = departures else { return self.count(check, Mark::Unmeasured) };
        let worst = departures
            .iter()
            .map(|departure| &departure.judgement)
            .min_by_key(|judgement| judgement.verdict);
        self.count(check, worst.map_or(Mark::Pass, |judgement| Mark::of(&Ok(judgement.clone()))));
        let failures =
            departures.into_iter().filter(|departure| departure.judgement.verdict == Verdict::Fail);
        let findings = failures.map(|Departure { agent, path, judgement }| {
            Finding::new(
                Key::new(check, &agent, &path),
                &path,
                judgement,
                Confidence::Confirmed,
                CloseCondition::Watch,
            )
        });
        self.findings.reconcile(self, findings.collect(), why_closed, |open| {
            open.key.check == check
                && matches!(open.closer, CloseCondition::Watch)
                && in_scope(open)
        });
    }

    pub(super) fn judge_obedience(&self, seen: &Observation, confidence: Confidence) {
        if seen.claim.on_users_machine {
            return;
        }
        let (agent, path, snapshot) = (&seen.claim.agent, path_of(&seen.url), self.snapshot.load());
        let none = Robots::default();
        let in_force = match snapshot.robots.file {
            RobotsFile::Absent { .. } => vec![&none],
            _ => snapshot.in_force(self.all_settings.audit.robots_grace),
        };
        let judged = self.judge(|context| obeyed::judge(agent, &seen.url, &in_force, context));
        self.count(obeyed::CHECK.id, Mark::of(&judged));
        if let Some(judgement) = judged.ok().filter(|judgement| judgement.verdict == Verdict::Fail)
        {
            let key = Key::new(obeyed::CHECK.id, &agent.token, path);
            self.findings.report(
                self,
                Finding::new(key, path, judgement, confidence, CloseCondition::Traffic),
            );
        }
    }

    pub(super) fn export_verdicts(&self, snapshot: &SiteSnapshot) {
        let (site, none) = (self.name(), Robots::default());
        let rules = rules_of(&snapshot.robots.file).map(|rules| rules.unwrap_or(&none));
        self.judge(|context| {
            let first = context.key_paths.first().map_or("/", String::as_str);
            for agent in judged_agents(&context.intent) {
                let stance = match context.intent.wish(agent, first).stance {
                    Stance::Allow => 1,
                    Stance::Deny => 0,
                    Stance::Ignore => -1,
                };
                self.metrics
                    .agent_policy
                    .with_label_values(&[site, &agent.token, agent.purpose.label()])
                    .set(stance);
                let labels = [site, &agent.token];
                match rules {
                    Ok(rules) => {
                        let is_allowed = context
                            .key_paths
                            .iter()
                            .all(|path| robots_verdict(rules, agent, path).allowed);
                        self.metrics
                            .robots_allowed
                            .with_label_values(&labels)
                            .set(is_allowed.into());
                    }
                    Err(_) => {
                        self.metrics.robots_allowed.remove_label_values(&labels).unwrap_or_default()
                    }
                }
            }
        });
    }
}

/// Whether two readings say the same.
pub(super) fn is_alike(one: &RobotsFile, other: &RobotsFile) -> bool {
    match (one, other) {
        (RobotsFile::Rules(one), RobotsFile::Rules(other)) => {
            one.rules_digest() == other.rules_digest()
        }
        (RobotsFile::Unknown(one), RobotsFile::Unknown(other)) => one.label() == other.label(),
        _ => std::mem::discriminant(one) == std::mem::discriminant(other),
    }
}
