//! Joins the sources of traffic, the audit and the admin listener, for one version of the settings.

use std::sync::Arc;

use crawlsight_config::Settings;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::mpsc;

use super::reload;
use super::services::Services;
use crate::admin::{self, Backend, Tokens};
use crate::audit::{Audit, SiteAudit, dispatcher};
use crate::identity::Verifier;
use crate::model::observation::{Observation, ObservationSender};
use crate::sources::gateway::{Gateway, Loaded, Outputs, SiteOutputs};
use crate::sources::ingest::{self, Receiver};
use crate::sources::log_file::input::check_layouts;
use crate::sources::log_file::{Followers, LogForwarder, LogSite};
use crate::store::Address;
use crate::util::failure::Failure;
use crate::util::tasks::Tasks;

pub struct Components {
    pub services: Services,
    pub audit: Arc<Audit>,
    pub logs: Followers,
    pub ingest: Arc<Receiver>,
    pub gateway: Arc<Gateway>,
    pub admin: Arc<Backend>,
    /// Until the audit starts to read them.
    observations: Mutex<Option<mpsc::Receiver<Observation>>>,
}

impl Components {
    /// Takes over from `old`, which an error leaves running.
    pub fn new(settings: Settings, old: Option<&Self>, is_upgrade: bool) -> Result<Self, Failure> {
        let loaded = Loaded::new(&settings, old.map(|old| &*old.gateway))?;
        let tokens = Tokens::read(&settings)?;
        let ingest_tokens = ingest::Tokens::read(&settings)?;
        check_layouts(&settings)?;
        let services = Services::new(settings, old.map(|old| &old.services))?;
        let audit = reload::start_audit(&services, old.map(|old| &*old.audit))?;
        // Nothing may fail from here on.
        let Services { settings, metrics, identities, marks, .. } = &services;
        let old_identities = old.map(|old| &old.services.identities);
        Tasks::stop(
            old_identities.filter(|old| !Arc::ptr_eq(old, identities)).map(|old| &old.tasks),
        );

        let sites = || audit.sites.iter().enumerate();
        let log_site = |(index, site): (usize, &Arc<SiteAudit>)| LogSite {
            settings: settings.clone(),
            index,
            route: site.state.route().clone(),
            verifier: identities.verifier.clone(),
            mark_keys: marks.keys().clone(),
            store: site.store().clone(),
            intake: site.clone(),
            referrals: site.record.clone(),
            requests: site.requests.everyone.clone(),
            skips: site.intake.outputs.skips.clone(),
            metrics: metrics.of_site(site.name()),
        };
        let logs = Followers::new(sites().map(log_site), old.map(|old| &old.logs));
        let old_ingest = old.map(|old| &*old.ingest);
        let ingest = Arc::new(Receiver::new(settings.clone(), ingest_tokens, &logs, old_ingest));

        let proxied_site = |(index, site): (usize, &Arc<SiteAudit>)| SiteOutputs {
            requests: site.requests.everyone.clone(),
            referrals: site.record.clone(),
            skips: site.intake.outputs.skips.clone(),
            dedup: logs.dedup(index),
            route: site.state.route().clone(),
        };
        let (queue, observations) = mpsc::channel(settings.audit.queue);
        let (captures, drops) = (services.captures.clone(), services.drops.clone());
        let outputs = Outputs {
            observations: ObservationSender { queue: queue.clone(), captures, drops },
            marks: marks.clone(),
            in_flight: services.in_flight.clone(),
            metrics: metrics.clone(),
            sites: sites().map(proxied_site).collect(),
        };
        let gateway = Arc::new(Gateway::new(settings.clone(), loaded, outputs));

        let (scraped, scraped_gateway) = (services.clone(), gateway.clone());
        let forwarders = logs.forwarders();
        let admin = Arc::new(Backend {
            audit: audit.clone(),
            log_inputs: forwarders.iter().flat_map(|it| it.inputs.clone()).collect(),
            scrape: Box::new(move || scrape(&scraped, &scraped_gateway, &forwarders, &queue)),
            tokens,
            is_reloaded: is_upgrade || old.is_some(),
            is_outdated: false.into(),
        });
        let observations = Mutex::new(Some(observations));
        Ok(Self { services, audit, logs, ingest, gateway, admin, observations })
    }

    /// Whether [`Components::new`] would accept the settings. Writes nothing.
    pub fn check(settings: &Settings) -> Result<(), Failure> {
        Loaded::new(settings, None)?;
        Tokens::read(settings)?;
        ingest::Tokens::read(settings)?;
        check_layouts(settings)?;
        Address::of(settings)?;
        Verifier::new(settings, &prometheus::Registry::new()).map_err(Failure::usage)?;
        settings.sites.iter().try_for_each(|site| reload::fetcher(settings, site).map(drop))
    }

    pub fn start(&self, runtime: &Handle) {
        let Services { dispatcher, settings, .. } = &self.services;
        self.services.start(runtime);
        if let Some(queue) = self.observations.lock().take() {
            runtime.spawn(dispatcher.clone().run(queue, settings.clone()));
        }
        self.audit.start(runtime);
        self.logs.start(runtime);
        self.logs.share_sightings(&self.audit.tasks, runtime);
        self.audit.tasks.spawn(runtime, admin::share_counts(self.admin.clone()));
    }

    /// Ends all fetching. Requests are still served and counted.
    pub fn stop(&self) {
        self.ingest.retire();
        self.logs.stop();
        let (sites, own) =
            (&self.audit.sites, [&self.audit.tasks, &self.services.identities.tasks]);
        Tasks::stop(sites.iter().map(|site| &site.tasks).chain(own));
        self.audit.store.fleet().inspect(|fleet| fleet.stop_leading());
        sites.iter().for_each(|site| site.resign("crawlsight stopped"));
    }

    /// Call before the process ends.
    pub fn close(&self) {
        self.audit.close();
        self.services.agent_log.as_ref().inspect(|log| log.flush());
    }
}

fn scrape(
    services: &Services,
    gateway: &Gateway,
    logs: &[Arc<LogForwarder>],
    queue: &mpsc::Sender<Observation>,
) -> prometheus::Result<String> {
    let (metrics, latest) = (&services.metrics, services.dispatcher.latest.read());
    if let Some(audit) = latest.upgrade() {
        audit.sites.iter().for_each(|site| site.export());
        dispatcher::export(queue, &audit, metrics);
        let help = "1 if the store works. 0 if it cannot be opened, reached or written, and until it has caught up.";
        metrics
            .int_gauge("store_healthy", help, &[])
            .with(&[])
            .set(audit.store.is_healthy().into());
        let help = "Changes that wait to be written to the store.";
        metrics
            .int_gauge("store_pending_writes", help, &[])
            .with(&[])
            .set(audit.store.count_pending() as i64);
    }
    gateway.export();
    logs.iter().for_each(|forwarder| forwarder.export());
    metrics.render(&services.identities.metrics)
}
