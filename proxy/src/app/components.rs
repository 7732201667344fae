//! Joins the sources of traffic, the audit and the admin listener, for one version of the settings.

use std::sync::Arc;

use crawlsight_config::Settings;
use tokio::runtime::Handle;

use crate::admin::{Backend, Tokens};
use crate::failure::Failure;
use crate::gateway::{Gateway, Loaded, Outputs, SiteOutputs};
use crate::logs::follow::Followers;
use crate::monitor::{Monitor, SiteMonitor};

pub struct Components {
    pub monitor: Arc<Monitor>,
    pub logs: Followers,
    pub gateway: Arc<Gateway>,
    pub admin: Arc<Backend>,
}

impl Components {
    /// Takes over from `old`, which an error leaves running.
    pub fn new(settings: Settings, old: Option<&Self>, is_upgrade: bool) -> Result<Self, Failure> {
        let loaded = Loaded::new(&settings, old.map(|old| &*old.gateway))?;
        let tokens = Tokens::read(&settings)?;
        let monitor = Monitor::new(settings, old.map(|old| &*old.monitor))?;
        // Nothing may fail from here on.
        let logs = Followers::new(&monitor, old.map(|old| &old.logs));
        let site = |(index, site): (usize, &Arc<SiteMonitor>)| SiteOutputs {
            requests: site.counts.requests.clone(),
            dedup: logs.dedup(index),
            route: site.route().clone(),
        };
        let outputs = Outputs {
            observations: monitor.intake.clone(),
            marks: monitor.marks().clone(),
            in_flight: monitor.in_flight().clone(),
            metrics: monitor.metrics.clone(),
            sites: monitor.sites().iter().enumerate().map(site).collect(),
        };
        let gateway = Arc::new(Gateway::new(monitor.settings.clone(), loaded, outputs));
        let admin = Arc::new(Backend {
            monitor: monitor.clone(),
            tokens,
            is_reloaded: is_upgrade || old.is_some(),
            is_outdated: false.into(),
        });
        Ok(Self { monitor, logs, gateway, admin })
    }

    /// Whether [`Components::new`] would accept the settings. Writes nothing.
    pub fn check(settings: &Settings) -> Result<(), Failure> {
        Loaded::new(settings, None)?;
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
}
