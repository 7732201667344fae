//! What the request path uses under one version of the settings. A reload replaces it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crawlsight_config::Settings;
use crawlsight_facts::text::excerpt;
use crawlsight_gather::Route;

use super::faults::Fault;
use super::metrics::GatewayMetrics;
use super::origin::Origin;
use super::tls::Certificates;
use crate::model::observation::{InFlight, ObservationSender, RequestCount, Skips};
use crate::model::referral::ReferralSink;
use crate::sources::dedup::Deduplicator;
use crate::sources::marks::MarkReader;
use crate::util::clock;
use crate::util::failure::Failure;
use crate::util::metrics::Metrics;

/// An origin that is down fails every request, and one line in this time says as much.
const FAULT_LOG_SECONDS: u64 = 10;

pub struct Gateway {
    pub(super) settings: Arc<Settings>,
    pub(super) outputs: Outputs,
    /// In the order of the sites.
    pub(super) origins: Vec<Arc<Origin>>,
    pub(super) certificates: Certificates,
    pub(super) metrics: GatewayMetrics,
    fault_logged_at: AtomicU64,
}

/// Where the gateway reports what it sees.
pub struct Outputs {
    pub observations: ObservationSender,
    pub marks: MarkReader,
    pub in_flight: InFlight,
    pub metrics: Metrics,
    /// In the order of the settings.
    pub sites: Vec<SiteOutputs>,
}

pub struct SiteOutputs {
    pub requests: Arc<RequestCount>,
    pub referrals: Arc<dyn ReferralSink>,
    pub skips: Skips,
    /// None unless a followed log may repeat the site's requests.
    pub dedup: Option<Arc<Deduplicator>>,
    /// crawlsight's own fetches go this way, to an address that is up.
    pub route: Route,
}

/// The part of a gateway that can fail to load. Loading it changes nothing.
pub struct Loaded {
    origins: Vec<Arc<Origin>>,
    certificates: Certificates,
}

impl Loaded {
    pub fn new(settings: &Settings, old: Option<&Gateway>) -> Result<Self, Failure> {
        let earlier = old.map_or(&[][..], |old| &old.origins);
        let origins = settings.sites.iter().map(|site| Origin::new(site, settings, earlier));
        let origins = origins.collect::<Result<_, _>>()?;
        Ok(Self { origins, certificates: Certificates::load(settings)? })
    }
}

impl Gateway {
    pub fn new(settings: Arc<Settings>, loaded: Loaded, outputs: Outputs) -> Self {
        let Loaded { origins, mut certificates } = loaded;
        certificates.export(&outputs.metrics);
        let names = settings.sites.iter().map(|site| site.name.as_str());
        let metrics = GatewayMetrics::new(&outputs.metrics, names);
        let fault_logged_at = AtomicU64::new(0);
        let new = Self { settings, outputs, origins, certificates, metrics, fault_logged_at };
        new.publish_health();
        new
    }

    /// Call before a scrape.
    pub fn export(&self) {
        self.metrics.in_flight.set(self.outputs.in_flight.count() as i64);
    }

    /// Tells the metrics and the audit's fetcher which addresses are up.
    pub(super) fn publish_health(&self) {
        let sites =
            self.outputs.sites.iter().zip(self.metrics.sites.iter().map(|site| &site.addresses));
        for (origin, (site, [up_gauge, down_gauge])) in self.origins.iter().zip(sites) {
            let (up, all) = origin.health();
            up_gauge.set(up.len() as i64);
            down_gauge.set((all - up.len()) as i64);
            site.route.prefer(if up.len() < all { up } else { Vec::new() });
        }
    }

    pub(super) fn note_fault(&self, site: usize, fault: &Fault, error: &pingora::Error) {
        let Some(kind) = fault.kind() else { return };
        self.metrics.sites[site].errors.with(&[kind]).inc();
        let site = &self.settings.sites[site];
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
