//! The metric families. Every label's values come from a closed set.

use std::cell::RefCell;
use std::collections::HashMap;

use prometheus::core::{Collector, MetricVec, MetricVecBuilder};
use prometheus::{
    GaugeVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, Result, TextEncoder,
};

pub struct Metrics {
    registry: Registry,
    labelled: Vec<Box<dyn Labelled>>,

    pub requests: IntCounterVec,
    pub proxy_errors: IntCounterVec,
    pub in_flight: IntGauge,
    pub proxy_connections: IntGauge,
    pub proxy_refused: IntCounterVec,
    pub origin_addresses: IntGaugeVec,
    pub certificate_expiry: IntGaugeVec,
    pub certificate_current: IntGaugeVec,

    pub agent_requests: IntCounterVec,
    pub last_seen: IntGaugeVec,
    pub last_success: IntGaugeVec,
    pub last_block: IntGaugeVec,
    pub agent_policy: IntGaugeVec,
    pub robots_allowed: IntGaugeVec,

    pub log_lines: IntCounterVec,
    pub log_last_line: IntGaugeVec,

    pub findings_open: IntGaugeVec,
    pub live_checks: IntCounterVec,
    pub probes: IntCounterVec,
    pub watch_age: GaugeVec,
    pub watch_interval: GaugeVec,
    pub watch_blind: IntGaugeVec,
    pub edge_verified: IntGaugeVec,

    pub check_score: GaugeVec,
    pub grade_score: GaugeVec,
    pub grade_coverage: GaugeVec,
    pub points_lost: GaugeVec,
    pub grade_age: GaugeVec,
    pub grade_interval: GaugeVec,
    pub grade_paused: IntGaugeVec,
    pub grades: IntCounterVec,
    pub deploys: IntCounterVec,
    pub deployed_at: IntGaugeVec,

    dropped: IntCounterVec,
    pub skipped: IntCounterVec,
    pub queue_length: IntGaugeVec,
    pub queue_capacity: IntGauge,
    pub held_bytes: IntGauge,
    pub fetches: IntCounterVec,
    pub fetch_budget: prometheus::Gauge,
    pub fetch_backoff: GaugeVec,
    pub store_healthy: IntGauge,
    pub webhook_deliveries: IntCounterVec,
    pub reload_successful: IntGauge,
    pub reloaded_at: IntGauge,
    pub reloads: IntCounterVec,
    pub config_info: IntGaugeVec,
    pub grader: IntGaugeVec,
    pub failed_upgrades: prometheus::IntCounter,
}

/// Why audit work was lost.
#[derive(Clone, Copy)]
pub enum Dropped {
    QueueFull,
    Memory,
    FindingsFull,
    Panic,
}

impl Dropped {
    const ALL: [Self; 4] = [Self::QueueFull, Self::Memory, Self::FindingsFull, Self::Panic];

    fn label(self) -> &'static str {
        match self {
            Self::QueueFull => "queue_full",
            Self::Memory => "memory",
            Self::FindingsFull => "findings_full",
            Self::Panic => "panic",
        }
    }
}

impl Metrics {
    #[rustfmt::skip]
    pub fn new() -> Result<Self> {
        let add = Families(Registry::new(), RefCell::default());
        add.whole("build_info", "Always 1.", &["version"])?.with_label_values(&[env!("CARGO_PKG_VERSION")]).set(1);
        let metrics = Self {
            requests: add.counter("requests_total", "Requests from anyone but crawlsight.", &["site"])?,
            proxy_errors: add.counter("proxy_errors_total", "Requests that the origin did not answer in full.", &["site", "kind"])?,
            in_flight: add.single("proxy_in_flight", "Requests being proxied.")?,
            proxy_connections: add.single("proxy_connections", "Open client connections.")?,
            proxy_refused: add.counter("proxy_refused_total", "Connections and requests that the proxy turned away or cut off.", &["reason"])?,
            origin_addresses: add.whole("origin_addresses", "The origin's addresses that are up, and down.", &["site", "state"])?,
            certificate_expiry: add.whole("tls_certificate_expiry_timestamp_seconds", "When the certificate in use expires.", &["certificate"])?,
            certificate_current: add.whole("tls_certificate_current", "0 if the certificate's files have changed and cannot be used.", &["certificate"])?,

            agent_requests: add.counter("agent_requests_total", "Real requests from agents.", &["site", "agent", "identity", "outcome"])?,
            last_seen: add.whole("agent_last_seen_timestamp_seconds", "When the agent last came, impostors aside.", &["site", "agent"])?,
            last_success: add.whole("agent_last_success_timestamp_seconds", "When the agent was last served, impostors aside.", &["site", "agent"])?,
            last_block: add.whole("agent_last_block_timestamp_seconds", "When the agent was last blocked or challenged, impostors aside.", &["site", "agent"])?,
            agent_policy: add.whole("agent_policy", "The policy on the first key path: 1 allow, 0 deny, -1 ignore.", &["site", "agent", "purpose"])?,
            robots_allowed: add.whole("agent_robots_allowed", "1 if robots.txt allows the agent every key path. Absent while robots.txt cannot be read.", &["site", "agent"])?,

            log_lines: add.counter("log_lines_total", "Lines read from followed access logs.", &["site", "result"])?,
            log_last_line: add.whole("log_last_line_timestamp_seconds", "The time of the newest request in a followed log. 0 until one is read.", &["site"])?,

            findings_open: add.whole("findings_open", "Open findings.", &["site", "check", "agent", "confidence"])?,
            live_checks: add.counter("live_checks_total", "Checks run on real traffic, and on robots.txt and key pages by the watch.", &["site", "check", "result"])?,
            probes: add.counter("probes_total", "The watch's fetches at the origin under an agent's name.", &["site", "agent", "outcome"])?,
            watch_age: add.gauge("watch_age_seconds", "Time since a watch round ended, or since the start.", &["site"])?,
            watch_interval: add.gauge("watch_interval_seconds", "The configured time between watch rounds.", &["site"])?,
            watch_blind: add.whole("watch_blind", "1 if the last watch round was served no key page as a browser.", &["site"])?,
            edge_verified: add.whole("edge_verified", "1 once control of the public host is proved. Absent unless edge probes are on.", &["site"])?,

            check_score: add.gauge("check_score", "1, 0.5 or 0 in the latest grade. Absent when not judged.", &["site", "check"])?,
            grade_score: add.gauge("grade_score_ratio", "The latest grade's score over its maximum.", &["site", "rubric"])?,
            grade_coverage: add.gauge("grade_coverage_ratio", "The share of the applicable weight that the latest grade measured.", &["site", "rubric"])?,
            points_lost: add.gauge("grade_points_lost", "The points of readiness that a check costs in the latest grade. Absent for one that costs none, or is a bonus.", &["site", "check"])?,
            grade_age: add.gauge("grade_age_seconds", "Time since a grade finished, or since the start. Absent when grades are off or paused.", &["site"])?,
            grade_interval: add.gauge("grade_interval_seconds", "The configured time between grades. Absent when grades are off.", &["site"])?,
            grade_paused: add.whole("grade_paused", "1 while an admin has paused scheduled grades.", &["site"])?,
            grades: add.counter("grades_total", "Grades that have ended.", &["site", "state"])?,
            deploys: add.counter("deploys_total", "Deploys that have been judged.", &["site", "verdict"])?,
            deployed_at: add.whole("deploy_timestamp_seconds", "When the last deploy was marked.", &["site"])?,

            dropped: add.counter("audit_dropped_total", "Audit work lost to a limit or a fault.", &["reason"])?,
            skipped: add.counter("audit_skipped_total", "Agent requests that were not compared with a browser's.", &["site", "reason"])?,
            queue_length: add.whole("audit_queue_length", "Requests waiting to be read (intake) or compared (verified, stranger).", &["queue"])?,
            queue_capacity: add.single("audit_queue_capacity", "The most requests that can wait to be read.")?,
            held_bytes: add.single("audit_held_bytes", "Body bytes held for the audit.")?,
            fetches: add.counter("fetches_total", "Fetches within the audit's budget.", &["site", "class"])?,
            fetch_budget: add.one(prometheus::Gauge::with_opts(options("fetch_budget_per_second", "The audit's budget, for all sites together."))?)?,
            fetch_backoff: add.gauge("fetch_backoff_seconds", "The pause between fetches while the origin is in trouble.", &["site"])?,
            store_healthy: add.single("store_healthy", "1 if the store works, and holds every change that it once refused.")?,
            webhook_deliveries: add.counter("webhook_deliveries_total", "Webhook messages delivered, given up on, or dropped unsent.", &["result"])?,
            reload_successful: add.single("config_last_reload_successful", "0 if the last reload was refused and older settings are in force.")?,
            reloaded_at: add.single("config_last_reload_success_timestamp_seconds", "When the settings in force were loaded.")?,
            reloads: add.counter("config_reloads_total", "Reloads of the settings.", &["result"])?,
            config_info: add.whole("config_info", "Always 1. Replicas with the same settings have the same hash.", &["hash"])?,
            grader: add.whole("grader", "1 on a replica that grades, 0 on one that leaves it to another.", &["site"])?,
            failed_upgrades: add.one(prometheus::IntCounter::with_opts(options("upgrade_failures_total", "Upgrades whose new process did not start."))?)?,
            labelled: add.1.take(),
            registry: add.0,
        };
        metrics.reload_successful.set(1);
        metrics.reloaded_at.set(crate::clock::now().cast_signed());
        for result in ["applied", "refused"] {
            metrics.reloads.with_label_values(&[result]);
        }
        if let Ok(dropped) = &*crate::logging::DROPPED {
            metrics.registry.register(Box::new(dropped.clone()))?;
        }
        for reason in Dropped::ALL {
            metrics.dropped.with_label_values(&[reason.label()]);
        }
        Ok(metrics)
    }

    pub fn drop_one(&self, reason: Dropped) {
        self.dropped.with_label_values(&[reason.label()]).inc();
    }

    /// Removes a site's series from the families that `is_stale` picks by their short names.
    pub fn forget(&self, site: &str, is_stale: impl Fn(&str) -> bool) {
        for family in &self.labelled {
            if family.desc().iter().any(|it| is_stale(it.fq_name.trim_start_matches("crawlsight_")))
            {
                family.forget(site);
            }
        }
    }

    /// With the families of `more`.
    pub fn render(&self, more: &Registry) -> Result<String> {
        let mut families = self.registry.gather();
        families.extend(more.gather());
        TextEncoder::new().encode_to_string(&families)
    }
}

trait Labelled: Collector {
    fn forget(&self, site: &str);
}

impl<Kind: MetricVecBuilder> Labelled for MetricVec<Kind> {
    fn forget(&self, site: &str) {
        for series in self.collect().iter().flat_map(|family| family.get_metric()) {
            let labels: HashMap<&str, &str> =
                series.get_label().iter().map(|label| (label.name(), label.value())).collect();
            if labels.get("site") == Some(&site) {
                self.remove(&labels).ok();
            }
        }
    }
}

struct Families(Registry, RefCell<Vec<Box<dyn Labelled>>>);

impl Families {
    fn counter(&self, name: &str, help: &str, labels: &[&str]) -> Result<IntCounterVec> {
        self.labelled(IntCounterVec::new(options(name, help), labels)?)
    }

    fn gauge(&self, name: &str, help: &str, labels: &[&str]) -> Result<GaugeVec> {
        self.labelled(GaugeVec::new(options(name, help), labels)?)
    }

    fn whole(&self, name: &str, help: &str, labels: &[&str]) -> Result<IntGaugeVec> {
        self.labelled(IntGaugeVec::new(options(name, help), labels)?)
    }

    fn single(&self, name: &str, help: &str) -> Result<IntGauge> {
        self.one(IntGauge::with_opts(options(name, help))?)
    }

    fn labelled<Family: Labelled + Clone + 'static>(&self, family: Family) -> Result<Family> {
        self.1.borrow_mut().push(Box::new(family.clone()));
        self.one(family)
    }

    fn one<Family: Collector + Clone + 'static>(&self, family: Family) -> Result<Family> {
        self.0.register(Box::new(family.clone()))?;
        Ok(family)
    }
}

fn options(name: &str, help: &str) -> Opts {
    Opts::new(name, help).namespace("crawlsight")
}
