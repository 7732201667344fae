//! The metrics of the process, its reloads and its upgrades.

use crawlsight_config::Settings;
use prometheus::{IntCounter, IntGauge};

use crate::util::metrics::{Counters, IntGauges, Metrics};
use crate::util::{clock, logging};

pub struct ProcessMetrics {
    pub failed_upgrades: IntCounter,
    reloads: Counters,
    reload_successful: IntGauge,
    loaded_at: IntGauge,
    config_info: IntGauges,
}

impl ProcessMetrics {
    #[rustfmt::skip]
    pub fn new(metrics: &Metrics, settings: &Settings) -> Self {
        metrics.int_gauge("build_info", "Always 1. The label gives crawlsight's version.", &["version"]).with(&[env!("CARGO_PKG_VERSION")]).set(1);
        logging::DROPPED.iter().for_each(|dropped| metrics.adopt(dropped.clone()));
        let new = Self {
            failed_upgrades: metrics.counter("upgrade_failures_total", "Upgrades whose new process did not start.", &[]).with(&[]),
            reloads: metrics.counter("config_reloads_total", "Reloads of the settings. `result` is applied or refused.", &["result"]),
            reload_successful: metrics.int_gauge("config_last_reload_successful", "0 if the last reload was refused and older settings are in force.", &[]).with(&[]),
            loaded_at: metrics.int_gauge("config_last_reload_success_timestamp_seconds", "When the settings in force were loaded.", &[]).with(&[]),
            config_info: metrics.int_gauge("config_info", "Always 1. Replicas with the same settings have the same hash.", &["hash"]),
        };
        new.reloads.start(["applied", "refused"]);
        new.loaded(settings);
        new
    }

    pub fn reloaded(&self, settings: &Settings) {
        self.loaded(settings);
        self.reloads.with(&["applied"]).inc();
    }

    pub fn refused_a_reload(&self) {
        self.reload_successful.set(0);
        self.reloads.with(&["refused"]).inc();
    }

    fn loaded(&self, settings: &Settings) {
        self.config_info.clear();
        self.config_info.with(&[&settings.fingerprint().hash()]).set(1);
        self.reload_successful.set(1);
        self.loaded_at.set(clock::now().cast_signed());
    }
}
