//! All that one version of the settings puts in force. A reload replaces it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crawlsight_config::Settings;
use crawlsight_facts::text::excerpt;
use prometheus::IntGauge;
use tokio::runtime::Handle;

use super::faults::{Fault, Refusal};
use super::origin::Origin;
use super::tls::Certificates;
use crate::admin::Tokens;
use crate::clock;
use crate::failure::Failure;
use crate::logs::follow::Followers;
use crate::monitor::Monitor;

/// An origin that is down fails every request, and one line in this time says as much.
const FAULT_LOG_SECONDS: u64 = 10;

pub struct Deployment {
    pub monitor: Arc<Monitor>,
    pub logs: Followers,
    pub tokens: Tokens,
    /// A reload or an upgrade must not take a replica out of its balancer.
    pub is_reloaded: bool,
    /// In the order of the sites.
    pub(super) origins: Vec<Arc<Origin>>,
    /// How many of each origin's are up, and down.
    pub(super) addresses: Vec<[IntGauge; 2]>,
    pub(super) certificates: Certificates,
    fault_logged_at: AtomicU64,
}

impl Deployment {
    /// Takes over from `old`, which an error leaves running.
    pub fn new(settings: Settings, old: Option<&Self>) -> Result<Self, Failure> {
        let origins = origins(&settings, old.map_or(&[], |old| &old.origins))?;
        let mut certificates = Certificates::load(&settings)?;

        let tokens = Tokens::read(&settings)?;
        let monitor = Monitor::new(settings, old.map(|old| &*old.monitor))?;
        // Nothing may fail from here on.
        for site in monitor.sites() {
            for kind in Fault::KINDS {
                monitor.metrics.proxy_errors.with_label_values(&[site.name(), kind]);
            }
        }
        for reason in Refusal::REASONS {
            monitor.metrics.proxy_refused.with_label_values(&[reason]);
        }
        certificates.export(&monitor.metrics);
        let gauge =
            |site, state| monitor.metrics.origin_addresses.with_label_values(&[site, state]);
        let names = monitor.sites().iter().map(|site| site.name());
        let new = Self {
            addresses: names.map(|site| [gauge(site, "up"), gauge(site, "down")]).collect(),
            logs: Followers::new(&monitor, old.map(|old| &old.logs)),
            monitor,
            tokens,
            is_reloaded: old.is_some(),
            origins,
            fault_logged_at: AtomicU64::new(0),
            certificates,
        };
        new.publish_health();
        Ok(new)
    }

    /// Whether [`Deployment::new`] would accept the settings. Writes nothing.
    pub fn check(settings: &Settings) -> Result<(), Failure> {
        origins(settings, &[])?;
        Certificates::load(settings)?;

        Tokens::read(settings)?;
        Monitor::check(settings)
    }

    pub fn start(&self, audit: &Handle) {
        self.monitor.start(audit);
        self.logs.start(audit);
    }

    /// Ends the audit's own work. Requests are still served.
    pub fn stop(&self) {
        self.logs.stop();
        self.monitor.stop();
    }

    pub(super) fn note_fault(&self, site: usize, fault: &Fault, error: &pingora::Error) {
        let Some(kind) = fault.kind() else { return };
        let site = self.monitor.sites()[site].settings();
        self.monitor.metrics.proxy_errors.with_label_values(&[&site.name, kind]).inc();
        let period = clock::now() / FAULT_LOG_SECONDS;
        if self.fault_logged_at.swap(period, Ordering::Relaxed) != period {
            // The error's own text can hold the request's query and headers.
            let cause = match (fault, &error.context) {
                (Fault::Unreachable | Fault::ConnectTimeout, Some(why)) => {
                    excerpt(why.as_str(), 200)
                }
                _ => error.etype().as_str().to_owned(),
            };
            tracing::warn!(site = %site.name, "the origin {} failed a request ({kind}): {cause}", site.origin);
        }
    }
}

fn origins(settings: &Settings, earlier: &[Arc<Origin>]) -> Result<Vec<Arc<Origin>>, Failure> {
    settings.sites.iter().map(|site| Origin::new(site, settings, earlier)).collect()
}
