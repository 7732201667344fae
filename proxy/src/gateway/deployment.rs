//! All that one version of the settings puts in force. A reload replaces it whole.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crawlsight_config::Settings;
use crawlsight_facts::text::excerpt;
use tokio::runtime::Handle;

use super::faults::Fault;
use super::origin::Origin;
use crate::clock;
use crate::failure::Failure;
use crate::logs::follow::Followers;
use crate::monitor::Monitor;

/// An origin that is down fails every request, and one line in this time says as much.
const FAULT_LOG_SECONDS: u64 = 10;

pub struct Deployment {
    pub monitor: Arc<Monitor>,
    pub logs: Followers,
    /// A reload must not take a replica out of its balancer.
    pub is_reloaded: bool,
    /// In the order of the sites.
    pub(super) origins: Vec<Arc<Origin>>,
    fault_logged_at: AtomicU64,
}

impl Deployment {
    pub fn new(settings: Settings, is_reloaded: bool) -> Result<Self, Failure> {
        let origins = settings
            .sites
            .iter()
            .map(|site| Origin::new(site).map(Arc::new))
            .collect::<Result<_, _>>()?;
        let monitor = Monitor::new(settings)?;
        for site in monitor.sites() {
            for kind in Fault::KINDS {
                monitor.metrics.proxy_errors.with_label_values(&[site.name(), kind]);
            }
        }
        let logs = Followers::new(&monitor);
        Ok(Self { monitor, logs, is_reloaded, origins, fault_logged_at: AtomicU64::new(0) })
    }

    pub fn start(&self, audit: &Handle) {
        self.monitor.start(audit);
        self.logs.start(audit);
        for origin in &self.origins {
            audit.spawn(origin.clone().follow_dns());
        }
    }

    pub(super) fn note_fault(&self, site: usize, fault: &Fault, error: &pingora::Error) {
        let Some(kind) = fault.kind() else { return };
        let site = self.monitor.sites()[site].settings();
        self.monitor.metrics.proxy_errors.with_label_values(&[&site.name, kind]).inc();
        let period = clock::now() / FAULT_LOG_SECONDS;
        if self.fault_logged_at.swap(period, Ordering::Relaxed) != period {
            // The error's own text can hold the request's query and headers.
            let cause = match fault {
                Fault::Unreachable | Fault::ConnectTimeout => {
                    excerpt(&error.root_cause().to_string(), 200)
                }
                _ => error.etype().as_str().to_owned(),
            };
            tracing::warn!(site = %site.name, "the origin {} failed a request ({kind}): {cause}", site.origin);
        }
    }
}
