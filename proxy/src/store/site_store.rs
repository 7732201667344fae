//! One site's rows in the store.

use std::sync::Arc;

use crawlsight_config::Site;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::backend::{Activity, Pin, Version, Write};
use super::{Lease, Row, SiteChannel, StoreHandle, Ticket, WEBHOOK_PREFIX};
use crate::model::finding::{Finding, Key};
use crate::model::history::Entry;
use crate::model::incident::Incident;
use crate::model::traffic::{self, Batch, LastServed, Query};

const MAX_ROBOTS_VERSIONS: usize = 50;

#[derive(Clone)]
pub struct SiteStore {
    pub(super) store: Arc<StoreHandle>,
    pub(super) site: Arc<str>,
    /// Some where replicas share the store. Only the leader's writes are then made, but for traffic.
    lease: Option<Arc<Lease>>,
}

impl SiteStore {
    pub fn new(store: &Arc<StoreHandle>, site: &Site) -> Self {
        // An unnamed site is known by its origin, so that trying another origin starts afresh.
        let name = match site.name.as_str() {
            "default" => format!("default {}", site.origin),
            name => name.to_owned(),
        };
        let site: Arc<str> = name.into();
        Self { store: store.clone(), lease: store.fleet().map(|fleet| fleet.lease(&site)), site }
    }

    /// These rows are written only while this replica leads the other's site.
    pub fn fenced_like(&self, other: &Self) -> Self {
        Self { lease: other.lease.clone(), ..self.clone() }
    }

    /// The site's name in the store.
    pub fn key(&self) -> &str {
        &self.site
    }

    pub fn lease(&self) -> Option<&Arc<Lease>> {
        self.lease.as_ref()
    }

    /// None unless replicas share the store.
    pub fn channel(&self) -> Option<SiteChannel> {
        let (lease, fleet) = (self.lease.clone()?, self.store.fleet()?.clone());
        Some(SiteChannel { lease, fleet, store: self.store.clone(), site: self.site.clone() })
    }

    /// False on a replica that leaves its traffic to the leader.
    pub fn judges(&self) -> bool {
        self.lease.as_ref().is_none_or(|lease| lease.judges())
    }

    pub fn leads(&self) -> bool {
        self.lease.as_ref().is_none_or(|lease| lease.term().is_some())
    }

    /// Waits for the writes made so far. Gives false if some are still pending.
    pub fn flush(&self) -> bool {
        self.store.flush()
    }

    /// None if it is not going to be made.
    pub(super) fn write(&self, write: Write) -> Option<Ticket> {
        let Some(lease) = &self.lease else { return self.store.write(write) };
        // A replica that has never read the store may add to it, and must replace nothing.
        let only_adds = match &write {
            Write::Finding { .. } | Write::DeleteFinding { .. } => true,
            Write::Entry { of, .. } | Write::DeleteEntry { of, .. } => of.kind == Incident::KIND,
            _ => self.site.starts_with(WEBHOOK_PREFIX),
        };
        let term = lease.term().filter(|term| !term.is_presumed || only_adds)?;
        self.store.write(Write::Fenced { term, write: Box::new(write) })
    }

    /// A site's name has no space, so none can be taken for this.
    pub fn of_peer(store: &Arc<StoreHandle>, url: &url::Url) -> Self {
        Self { store: store.clone(), site: format!("peer {url}").into(), lease: None }
    }

    /// By a hash, since a webhook's URL is its secret.
    pub fn of_webhook(store: &Arc<StoreHandle>, url: &url::Url) -> Self {
        let hash = xxhash_rust::xxh3::xxh3_64(url.as_str().as_bytes());
        Self {
            store: store.clone(),
            site: format!("{WEBHOOK_PREFIX}{hash:016x}").into(),
            lease: None,
        }
    }

    pub fn findings(&self, most: usize) -> Vec<Finding> {
        let rows = self.store.read(|store| store.findings(&self.site, most));
        let read = |json: String| {
            serde_json::from_str(&json)
                .inspect_err(|error| {
                    tracing::warn!("a stored finding is damaged and is left out: {error}")
                })
                .ok()
        };
        rows.into_iter().filter_map(read).collect()
    }

    pub fn save_finding(&self, finding: &Finding) {
        let Ok(json) = serde_json::to_string(&finding.for_keeping()) else { return };
        let (site, key) = (self.site.clone(), finding.key.clone());
        self.write(Write::Finding { site, key, last_seen: finding.last_seen, json });
    }

    pub fn delete_finding(&self, key: &Key) {
        self.write(Write::DeleteFinding { site: self.site.clone(), key: key.clone() });
    }

    pub fn pin(&self) -> Option<Pin> {
        self.store.read(|store| store.pin(&self.site))
    }

    pub fn save_pin(&self, pin: &Pin) {
        self.write(Write::Pin { site: self.site.clone(), pin: pin.clone() });
    }

    /// A write that comes late must not undo what the owner has accepted since.
    pub fn save_first_pin(&self, pin: &Pin) {
        self.write(Write::FirstPin { site: self.site.clone(), pin: pin.clone() });
    }

    /// Newest first.
    pub fn robots_history(&self) -> Vec<Version> {
        self.store.read(|store| store.robots_history(&self.site, MAX_ROBOTS_VERSIONS))
    }

    pub fn save_robots(&self, version: &Version) {
        let (site, version) = (self.site.clone(), version.clone());
        self.write(Write::Robots { site, version, most: MAX_ROBOTS_VERSIONS });
    }

    pub fn activity(&self, most: usize) -> Vec<(String, Activity)> {
        self.store.read(|store| store.activity(&self.site, most))
    }

    pub fn save_activity(&self, agent: &str, activity: Activity) {
        let (site, agent) = (self.site.clone(), agent.to_owned());
        self.write(Write::Activity { site, agent, activity });
    }

    /// None if the store keeps nothing.
    pub fn add_traffic(&self, batch: Batch) -> Option<Ticket> {
        self.store.write(Write::Traffic { site: self.site.clone(), batch })
    }

    pub fn is_pending(&self, ticket: Ticket) -> bool {
        self.store.is_pending(ticket)
    }

    pub fn is_healthy(&self) -> bool {
        self.store.is_healthy()
    }

    pub fn traffic(&self, query: &Query) -> Vec<traffic::Row> {
        self.store.read(|store| store.traffic(&self.site, query))
    }

    pub fn last_served(
        &self,
        agents: Option<&[String]>,
        paths: Option<&[String]>,
    ) -> Vec<(String, LastServed)> {
        self.store.read(|store| store.last_served(&self.site, agents, paths))
    }

    pub fn log_position(&self, path: &str) -> Option<String> {
        let row = Row::LogPosition(self.site.clone(), path.to_owned());
        self.store.local().json_of(&row, |store| store.log_position(&self.site, path))
    }

    pub fn save_log_position(&self, path: &str, json: String) {
        self.store.local().write(Write::LogPosition {
            site: self.site.clone(),
            path: path.into(),
            json,
        });
    }

    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let row = Row::Note(self.site.clone(), name.to_owned());
        serde_json::from_str(&self.store.json_of(&row, |store| store.note(&self.site, name))?).ok()
    }

    /// Those that are stored, by name.
    pub fn notes<T: DeserializeOwned>(&self, most: usize) -> Vec<T> {
        let rows = self.store.read(|store| store.notes(&self.site, most));
        rows.iter().filter_map(|json| serde_json::from_str(json).ok()).collect()
    }

    /// Waits for the disk.
    pub fn save_note(&self, name: &str, value: &impl Serialize) {
        self.queue_note(name, value);
        self.store.flush();
    }

    pub fn queue_note(&self, name: &str, value: &impl Serialize) {
        let json = serde_json::to_string(value).unwrap_or_default();
        self.write(Write::Note { site: self.site.clone(), name: name.into(), json });
    }

    pub fn delete_note(&self, name: &str) {
        self.write(Write::DeleteNote { site: self.site.clone(), name: name.into() });
    }

    /// Once the pending writes are made, takes what they replaced out of the store's files.
    pub fn erase_deleted(&self) {
        self.store.writer.iter().for_each(|writer| writer.erase_deleted());
    }
}
