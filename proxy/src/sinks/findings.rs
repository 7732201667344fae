//! Makes each change of a finding known: in the metrics, the store, its incident, the log and to webhooks.

use std::sync::Arc;

use crawlsight_catalog::EVERYONE;
use crawlsight_config::{FINDING_CHECKS, Registry};
use prometheus::IntGauge;

use super::Sink;
use super::incidents::{Incidents, News};
use super::webhook::{Announcement, Webhooks};
use crate::model::finding::{Confidence, Finding, FindingChange, Key};
use crate::model::incident::Incident;
use crate::store::SiteStore;
use crate::util::metrics::{IntGauges, Metrics};

pub struct FindingPublisher {
    site: String,
    open: IntGauges,
    store: SiteStore,
    incidents: Arc<Incidents>,
    webhooks: Arc<Webhooks>,
}

impl FindingPublisher {
    pub fn new(
        site: &str,
        metrics: &Metrics,
        registry: &Registry,
        store: SiteStore,
        incidents: Arc<Incidents>,
        webhooks: Arc<Webhooks>,
    ) -> Self {
        let labels = ["check", "agent", "confidence"];
        let open = metrics.int_gauge(
            "findings_open",
            "Open findings. The agent `all` stands for a fault that affects everyone.",
            &labels,
        );
        let majors = registry.agents().iter().filter(|agent| agent.major);
        let axes = vec![
            ("check", FINDING_CHECKS.map(str::to_owned).into()),
            ("agent", majors.map(|agent| agent.token.clone()).chain([EVERYONE.into()]).collect()),
            ("confidence", Confidence::ALL.map(|it| it.label().to_owned()).into()),
        ];
        metrics.start_all(&open, axes);
        Self { site: site.to_owned(), open, store, incidents, webhooks }
    }

    fn gauge(&self, key: &Key, confidence: Confidence) -> IntGauge {
        self.open.with(&[&key.check, &key.agent, confidence.label()])
    }

    fn announce(
        &self,
        is_open: bool,
        finding: &Finding,
        why: &str,
        incident: Option<(Incident, News)>,
    ) {
        if !self.store.judges() {
            return;
        }
        let Key { check, agent, .. } = &finding.key;
        let (site, path, confidence) = (&self.site, &finding.path, finding.confidence.label());
        match is_open {
            true => {
                tracing::warn!(%site, %check, %agent, %path, %confidence, "finding opened: {why}")
            }
            false => {
                tracing::info!(%site, %check, %agent, %path, %confidence, "finding closed: {why}")
            }
        }
        if let Some((incident, news)) = &incident {
            self.webhooks.send(
                &self.store,
                &Announcement { is_open, site, finding, why, incident, news: *news },
            );
        }
    }
}

impl Sink for FindingPublisher {
    fn finding(&self, change: &FindingChange) {
        let incident = self.incidents.follow(change);
        match change {
            FindingChange::Restored(finding) => self.gauge(&finding.key, finding.confidence).inc(),
            FindingChange::Forgotten(finding) => self.gauge(&finding.key, finding.confidence).dec(),
            FindingChange::Opened(finding, earlier) => {
                earlier.inspect(|earlier| self.gauge(&finding.key, *earlier).dec());
                self.gauge(&finding.key, finding.confidence).inc();
                self.store.save_finding(finding);
                self.announce(true, finding, &finding.reason, incident);
            }
            FindingChange::Updated(finding) => self.store.save_finding(finding),
            FindingChange::Closed(finding, why) => {
                self.gauge(&finding.key, finding.confidence).dec();
                self.store.delete_finding(&finding.key);
                self.announce(false, finding, why, incident);
            }
        }
    }
}
