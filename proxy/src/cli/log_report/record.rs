//! The record of one log, in memory.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crawlsight_config::{Registry, Settings};
use crawlsight_gather::crawl::inventory::Inventory;

use crate::admin::Problem;
use crate::admin::traffic::Record;
use crate::model::identity::Identity;
use crate::model::referral::Assistant;
use crate::model::traffic::{LastServed, Level, Measure, Period, Query, Row};
use crate::sinks::record::counter::{Counter, Fetch};
use crate::sinks::record::names::{SiteMap, name_of};
use crate::util::clock;

/// Of combinations of path, agent, identity and outcome. Further paths count for their sections.
const MAX_GROUPS: usize = 500_000;

/// It has only the lines of the time that was asked about, so it ignores a query's spans.
pub struct LogRecord {
    site: Listed,
    counter: Counter,
    /// By day and agent, with impostors left out.
    days: BTreeMap<(u64, String), Measure>,
}

struct Listed {
    settings: Arc<Settings>,
    inventory: Arc<Inventory>,
}

impl LogRecord {
    pub fn new(settings: Arc<Settings>, inventory: Inventory) -> Self {
        let site = Listed { settings, inventory: inventory.into() };
        Self { site, counter: Counter::for_all_time(MAX_GROUPS), days: BTreeMap::new() }
    }

    pub fn count(&mut self, fetch: &Fetch) {
        self.counter.count(fetch, name_of(fetch.target, &self.site), &self.site);
        if fetch.identity != Identity::Failed {
            let day = Period::Day.start_of(clock::seconds(fetch.at));
            fetch.add_to(self.days.entry((day, fetch.agent.to_owned())).or_default());
        }
    }

    pub fn refer(&mut self, by: &Assistant, target: &str, at: std::time::SystemTime) {
        self.counter.refer(by, target, at, &self.site);
    }
}

impl Record for LogRecord {
    fn registry(&self) -> &Registry {
        &self.site.settings.registry
    }

    fn key_paths(&self) -> &[String] {
        &[]
    }

    fn require_inventory(&self) -> Result<(), Problem> {
        Ok(())
    }

    fn inventory(&self) -> Arc<Inventory> {
        self.site.sections()
    }

    fn traffic(&self, query: &Query) -> Vec<Row> {
        let mut sums = HashMap::<_, Measure>::new();
        let mut add = |labels: [&str; 4], start, measure| {
            let mut only = query.only.iter();
            if only.all(|(column, values)| values.iter().any(|it| it == labels[*column as usize])) {
                let keys: Vec<_> =
                    query.by.iter().map(|column| labels[*column as usize].to_owned()).collect();
                sums.entry((keys, start)).or_default().add(measure);
            }
        };
        if query.per.is_some() {
            for ((day, agent), measure) in &self.days {
                add(["", agent, Identity::Unverifiable.label(), ""], *day, measure);
            }
        } else {
            for (group, measure) in &self.counter.batch.groups {
                let name = match (query.level, &group.section) {
                    (Level::Referral, None) | (Level::Path, Some(_)) => &*group.path,
                    (Level::Section, Some(section)) => section,
                    (Level::Site, Some(_)) => "",
                    _ => continue,
                };
                add([name, &group.agent, group.identity, group.outcome], 0, measure);
            }
        }
        sums.into_iter().map(|((keys, start), measure)| Row { keys, start, measure }).collect()
    }

    fn last_served(&self, agents: Option<&[String]>) -> Vec<(String, LastServed)> {
        let mut latest = HashMap::<_, LastServed>::new();
        for ((agent, path), served) in &self.counter.batch.served {
            if agents.is_none_or(|agents| agents.iter().any(|it| **it == **agent)) {
                latest.entry(path.to_string()).or_default().add(*served);
            }
        }
        latest.into_iter().collect()
    }
}

impl SiteMap for Listed {
    fn has_url(&self, target: &str) -> bool {
        let mut key_paths = self.settings.sites.iter().flat_map(|site| &site.key_paths);
        self.inventory.lists(target) || key_paths.any(|path| path == target)
    }

    fn is_partial(&self) -> bool {
        false
    }

    fn sections(&self) -> Arc<Inventory> {
        self.inventory.clone()
    }
}
