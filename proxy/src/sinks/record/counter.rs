//! Adds requests up under the names that the record keeps.

use std::sync::Arc;
use std::time::SystemTime;

use crawlsight_facts::http::kind::BodyKind;
use crawlsight_facts::outcome::Outcome;

use super::frequent::FrequentPaths;
use super::names::{Named, SiteMap, name_of, section_of};
use crate::model::identity::Identity;
use crate::model::observation::Cost;
use crate::model::referral::Assistant;
use crate::model::traffic::{Batch, Group, LastServed, Measure, Period};
use crate::util::clock;

/// As much of an agent's request as the record takes.
pub struct Fetch<'a> {
    pub at: SystemTime,
    pub target: &'a str,
    pub agent: &'a str,
    pub identity: Identity,
    pub outcome: Outcome,
    pub is_get: bool,
    /// It came with a person's credentials, or from their machine.
    pub is_personal: bool,
    pub kind: Option<BodyKind>,
    pub cost: Cost,
}

pub struct Counter {
    pub batch: Batch,
    frequent: FrequentPaths,
    /// Further paths count for their sections.
    max_groups: usize,
    keeps_hours: bool,
}

impl Fetch<'_> {
    pub fn add_to(&self, sum: &mut Measure) {
        let kind = self.kind.filter(|_| self.outcome == Outcome::Served);
        sum.requests += 1;
        sum.bytes = sum.bytes.saturating_add(self.cost.bytes);
        sum.html += u64::from(kind == Some(BodyKind::Html));
        sum.markdown += u64::from(kind == Some(BodyKind::Markdown));
        if let Some(millis) = self.cost.waited.map(|waited| waited.as_secs_f64() * 1000.0) {
            sum.waited_ms = sum.waited_ms.saturating_add(millis.round() as u64);
            sum.times.note(millis);
        }
    }
}

impl Counter {
    pub fn by_hour(max_groups: usize) -> Self {
        let (batch, frequent) = Default::default();
        Self { batch, frequent, max_groups, keeps_hours: true }
    }

    /// Every group has the hour 0.
    pub fn for_all_time(max_groups: usize) -> Self {
        Self { keeps_hours: false, ..Self::by_hour(max_groups) }
    }

    /// Gives whether its path came too seldom to be kept.
    pub fn count(&mut self, fetch: &Fetch, named: Named, site: &dyn SiteMap) -> bool {
        let Named { path, is_listed } = named;
        let section = section_of(path.as_deref().unwrap_or(fetch.target), &site.sections());
        // A 404 for `/?p=999` is no fault of the home page.
        let is_another = |path: &&Arc<str>| {
            fetch.outcome == Outcome::NotFound && is_listed && ***path != *fetch.target
        };
        let path = path
            .as_ref()
            .filter(is_another)
            .map(|it| format!("{}?*", it.split('?').next().unwrap_or(it)).into())
            .or(path);
        let is_impostor = fetch.identity == Identity::Failed;
        let path = path.filter(|_| is_listed || !(is_impostor || fetch.is_personal));
        let day = Period::Day.start_of(clock::seconds(fetch.at));
        let is_rare = !is_listed && path.as_ref().is_some_and(|it| !self.frequent.keeps(it, day));
        let path = path.filter(|_| !is_rare);

        let agent: Arc<str> = fetch.agent.into();
        let is_read = fetch.outcome == Outcome::Served && fetch.is_get && !is_impostor;
        if let Some(path) = path.clone().filter(|_| is_read) {
            let at = clock::millis(fetch.at);
            let verified_at = if fetch.identity == Identity::Verified { at } else { 0 };
            let (served, key) = (&mut self.batch.served, (agent.clone(), path));
            if served.len() < self.max_groups || served.contains_key(&key) {
                served.entry(key).or_default().add(LastServed { at, verified_at });
            }
        }
        let group = Group {
            hour: self.hour_of(fetch.at),
            path: path.unwrap_or_else(|| section.clone()),
            section: Some(section.clone()),
            agent,
            identity: fetch.identity.label(),
            outcome: fetch.outcome.label(),
        };
        fetch.add_to(self.sum_of(group, section));
        is_rare
    }

    /// Only a listed path is kept, since any other may be a person's own.
    pub fn refer(&mut self, by: &Assistant, target: &str, at: SystemTime, site: &dyn SiteMap) {
        let (Named { path, is_listed }, section) =
            (name_of(target, site), section_of(target, &site.sections()));
        let path = path.filter(|_| is_listed).unwrap_or_else(|| section.clone());
        let (hour, agent) = (self.hour_of(at), by.name.into());
        let group = Group { hour, path, section: None, agent, identity: "", outcome: "" };
        self.sum_of(group, section).requests += 1;
    }

    fn hour_of(&self, at: SystemTime) -> u64 {
        if self.keeps_hours { Period::Hour.start_of(clock::seconds(at)) } else { 0 }
    }

    fn sum_of(&mut self, mut group: Group, section: Arc<str>) -> &mut Measure {
        let groups = &mut self.batch.groups;
        if groups.len() >= self.max_groups && !groups.contains_key(&group) {
            group.path = section;
        }
        groups.entry(group).or_default()
    }
}
