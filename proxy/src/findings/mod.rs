//! A site's open findings, and everyone who must hear when one opens or closes.

mod address;
mod finding;
mod mask;
mod token;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::SystemTime;

use crawlsight_catalog::EVERYONE;
use crawlsight_config::{FINDING_CHECKS, Registry, Site, Waiver};
use crawlsight_facts::http::scope::path_of;
use parking_lot::Mutex;
use prometheus::IntGauge;
use url::Url;

pub use address::network_of;
pub use finding::{CloseCondition, Confidence, Finding, FindingJson, Key, PathId, Replay};
pub use mask::{
    Inventory, MASK, mask_curl, mask_line, mask_target, mask_text, mask_url, nothing_listed,
    rewrite_urls,
};

use crate::clock;
use crate::history::Marker;
use crate::metrics::{Dropped, Metrics};
use crate::store::SiteStore;
use crate::webhook::{Event, Webhooks};

/// For each confidence by itself, so that strangers cannot crowd out what is confirmed.
const MAX_OPEN: usize = 2000;
/// For one check, agent and confidence. Each page that differs is news; each refused one is not.
const MAX_DIFFERING_PATHS: usize = 1000;
const MAX_PATHS: usize = 100;
/// How far the stored `last_seen` may lag.
const SAVE_EVERY_SECONDS: u64 = 60;

pub struct Findings {
    site: String,
    waivers: Vec<Waiver>,
    /// Shared with the same site under earlier settings.
    open: Arc<Mutex<BTreeMap<Key, Finding>>>,
    last_deploy: Mutex<Option<Marker>>,
    metrics: Arc<Metrics>,
    site_store: SiteStore,
    webhooks: Arc<Webhooks>,
}

impl Findings {
    /// From `before` after a reload, and else from the store.
    pub fn restore(
        site: &Site,
        registry: &Registry,
        metrics: Arc<Metrics>,
        site_store: SiteStore,
        webhooks: Arc<Webhooks>,
        before: Option<&Self>,
    ) -> Self {
        let (inventory, site, waivers) = (site, site.name.clone(), site.waivers.clone());
        let open = before.map(|before| before.open.clone()).unwrap_or_default();
        let findings = Self {
            site,
            waivers,
            open,
            last_deploy: Mutex::default(),
            metrics,
            site_store,
            webhooks,
        };
        let majors = registry.agents().iter().filter(|agent| agent.major);
        for agent in majors.map(|agent| agent.token.as_str()).chain([EVERYONE]) {
            for (check, confidence) in
                FINDING_CHECKS.iter().flat_map(|check| Confidence::ALL.map(|one| (check, one)))
            {
                findings.gauge(check, agent, confidence);
            }
        }
        let stored = before.is_none().then(|| findings.site_store.findings(2 * MAX_OPEN));
        for mut finding in stored.into_iter().flatten() {
            if !finding.is_masked {
                finding = finding.masked(inventory);
                finding.is_masked = false;
            }
            findings.gauge_of(&finding).inc();
            findings.open.lock().insert(finding.key.clone(), finding);
        }
        let named = named_paths(inventory);
        findings.recall(|id| named.get(&id).cloned());
        findings
    }

    /// Gives stored findings back their URLs, for waivers and the policy to be matched with.
    pub fn recall(&self, known: impl Fn(PathId) -> Option<String>) {
        self.open.lock().values_mut().for_each(|finding| finding.recall(&known));
        self.close_where("it is waived", |finding| self.is_waived(finding));
    }

    /// Masks by the whole inventory what an earlier release stored. Gives whether there was any.
    pub fn mask_stored(&self, inventory: &dyn Inventory) -> bool {
        if self.open.lock().values().all(|finding| finding.is_masked) {
            return false;
        }
        for stored in self.site_store.findings(2 * MAX_OPEN) {
            if let Some(open) = self.open.lock().get_mut(&stored.key).filter(|it| !it.is_masked) {
                open.reword(stored.masked(inventory));
                self.site_store.save_finding(open);
            }
        }
        true
    }

    /// Opens a finding, or renews it. A weaker witness changes nothing about a confirmed one.
    /// Every finding comes in here, so none is held, shown or sent before it is masked.
    pub fn report(&self, inventory: &dyn Inventory, finding: Finding) {
        if self.is_waived(&finding) {
            return;
        }
        let mut finding = finding.masked(inventory);
        let mut open = self.open.lock();
        let earlier = open.get(&finding.key);
        finding.first_seen = earlier.map_or(finding.first_seen, |earlier| earlier.first_seen);
        finding.deploy =
            earlier.map_or_else(|| self.last_deploy.lock().clone(), |it| it.deploy.clone());
        match earlier {
            Some(earlier) if earlier.confidence > finding.confidence => return,
            Some(earlier) if earlier.confidence == finding.confidence => {
                if is_due_for_saving(earlier.last_seen, finding.last_seen) || !earlier.is_masked {
                    self.site_store.save_finding(&finding);
                }
            }
            _ => {
                let alike = open.values().filter(|other| other.confidence == finding.confidence);
                if alike.count() >= MAX_OPEN {
                    return self.metrics.drop_one(Dropped::FindingsFull);
                }
                if is_full(&open, &finding.key, finding.confidence) {
                    return;
                }
                earlier.inspect(|suspected| self.gauge_of(suspected).dec());
                self.gauge_of(&finding).inc();
                self.site_store.save_finding(&finding);
                self.announce(Event::Opened, &finding, &finding.reason);
            }
        }
        open.insert(finding.key.clone(), finding);
    }

    /// Findings that open from now on name this deploy.
    pub fn follow(&self, deploy: &Marker) {
        *self.last_deploy.lock() = Some(deploy.clone());
    }

    /// A release is live before its marker comes. What it broke may have been found `since` then.
    pub fn blame(&self, deploy: &Marker, checks: &[&str], since: u64) {
        for finding in self.open.lock().values_mut() {
            if finding.first_seen >= since && checks.contains(&finding.key.check.as_str()) {
                finding.deploy = Some(deploy.clone());
                self.save_change(finding);
            }
        }
    }

    /// Notes that an open finding's fault was seen again, by a witness as good as its own.
    pub fn renew(&self, key: &Key, confidence: Confidence) {
        if let Some(finding) =
            self.open.lock().get_mut(key).filter(|open| open.confidence == confidence)
        {
            let before = std::mem::replace(&mut finding.last_seen, clock::now());
            if is_due_for_saving(before, finding.last_seen) {
                self.save_change(finding);
            }
        }
    }

    pub fn close(&self, key: &Key, why: &str) {
        let mut open = self.open.lock();
        if let Some(finding) = open.remove(key) {
            self.closed(&finding, why);
        }
    }

    pub fn close_where(&self, why: &str, is_over: impl Fn(&Finding) -> bool) {
        let mut open = self.open.lock();
        open.extract_if(.., |_, finding| is_over(finding))
            .for_each(|(_, finding)| self.closed(&finding, why));
    }

    /// Makes `found` the whole of the findings that are `in_scope`.
    pub fn reconcile(
        &self,
        inventory: &dyn Inventory,
        found: Vec<Finding>,
        why: &str,
        in_scope: impl Fn(&Finding) -> bool,
    ) {
        self.close_where(why, |open| {
            in_scope(open) && !found.iter().any(|again| again.key == open.key)
        });
        found.into_iter().for_each(|finding| self.report(inventory, finding));
    }

    pub fn get(&self, key: &Key) -> Option<Finding> {
        self.open.lock().get(key).cloned()
    }

    pub fn is_open(&self, key: &Key) -> bool {
        self.open.lock().contains_key(key)
    }

    /// The first of an agent's findings for one check that `matches`.
    pub fn find(
        &self,
        check: &str,
        agent: &str,
        matches: impl Fn(&Finding) -> bool,
    ) -> Option<Finding> {
        let key =
            |id| Key { check: check.to_owned(), agent: agent.to_owned(), path_id: PathId(id) };
        self.open
            .lock()
            .range(key(0)..=key(u64::MAX))
            .map(|(_, one)| one)
            .find(|one| matches(one))
            .cloned()
    }

    pub fn any(&self, check: &str, matches: impl Fn(&Finding) -> bool) -> bool {
        let first = Key { check: check.to_owned(), agent: String::new(), path_id: PathId(0) };
        self.open
            .lock()
            .range(first..)
            .take_while(|(key, _)| key.check == check)
            .any(|(_, open)| matches(open))
    }

    pub fn all(&self) -> Vec<Finding> {
        self.open.lock().values().cloned().collect()
    }

    /// Confirmed first, and then the oldest.
    pub fn by_severity(&self) -> Vec<Finding> {
        let mut open = self.all();
        open.sort_by_key(|finding| (std::cmp::Reverse(finding.confidence), finding.first_seen));
        open
    }

    /// Whether one more path would tell the owner nothing.
    pub fn is_full(&self, key: &Key, confidence: Confidence) -> bool {
        is_full(&self.open.lock(), key, confidence)
    }

    /// The row of an earlier release is needed as it is, until `mask_stored` replaces it.
    fn save_change(&self, finding: &Finding) {
        if finding.is_masked {
            self.site_store.save_finding(finding);
        }
    }

    fn closed(&self, finding: &Finding, why: &str) {
        self.gauge_of(finding).dec();
        self.site_store.delete_finding(&finding.key);
        let is_shown_whole = |target: &str| target == finding.path;
        self.announce(Event::Closed, finding, &mask_text(why, &is_shown_whole));
    }

    fn announce(&self, event: Event, finding: &Finding, why: &str) {
        let Key { check, agent, .. } = &finding.key;
        let (site, path, confidence) = (&self.site, &finding.path, finding.confidence.label());
        match event {
            Event::Opened => {
                tracing::warn!(%site, %check, %agent, %path, %confidence, "finding opened: {why}")
            }
            Event::Closed => {
                tracing::info!(%site, %check, %agent, %path, %confidence, "finding closed: {why}")
            }
        }
        self.webhooks.send(event, site, finding, why);
    }

    pub fn is_waived_on(&self, check: &str, agent: &str, path: &str) -> bool {
        self.waivers.iter().any(|waiver| waiver.covers(check, agent, path, SystemTime::now()))
    }

    fn is_waived(&self, finding: &Finding) -> bool {
        self.is_waived_on(&finding.key.check, &finding.key.agent, finding.target())
    }

    fn gauge_of(&self, finding: &Finding) -> IntGauge {
        self.gauge(&finding.key.check, &finding.key.agent, finding.confidence)
    }

    fn gauge(&self, check: &str, agent: &str, confidence: Confidence) -> IntGauge {
        self.metrics.findings_open.with_label_values(&[
            &self.site,
            check,
            agent,
            confidence.label(),
        ])
    }
}

fn is_full(open: &BTreeMap<Key, Finding>, key: &Key, confidence: Confidence) -> bool {
    let most = if key.check == "content-parity" { MAX_DIFFERING_PATHS } else { MAX_PATHS };
    let with_path = |id| Key { path_id: PathId(id), ..key.clone() };
    let alike = open.range(with_path(0)..=with_path(u64::MAX));
    alike.filter(|(_, other)| other.confidence == confidence).nth(most - 1).is_some()
}

/// The paths that the settings spell out, as they are written and as a client would encode them.
fn named_paths(site: &Site) -> HashMap<PathId, String> {
    let waived = site.waivers.iter().filter_map(|waiver| waiver.path.as_ref());
    let patterns = waived.chain(site.policy.paths.iter().map(|rule| &rule.path));
    let literals = patterns.map(|it| it.to_string().trim_end_matches(['$', '*']).to_owned());
    let spellings = literals.chain(site.key_paths.iter().cloned()).flat_map(|path| {
        let url = Url::parse(&format!("http://localhost{path}"));
        [url.ok().map(|url| path_of(&url).to_owned()), Some(path)]
    });
    spellings.flatten().map(|path| (PathId::of(&path), path)).collect()
}

fn is_due_for_saving(before: u64, now: u64) -> bool {
    before / SAVE_EVERY_SECONDS != now / SAVE_EVERY_SECONDS
}
