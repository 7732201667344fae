//! What the gateway does between requests. It runs on the proxy's threads, so a stalled audit
//! stops none of it.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use tokio::task::JoinHandle;

use super::Deployment;
use crate::connections::Connections;

const TICK: Duration = Duration::from_millis(250);
const CERTIFICATE_TICKS: u64 = 4;

pub async fn run(current: Arc<ArcSwap<Deployment>>, connections: Connections) {
    let mut reading: Option<JoinHandle<()>> = None;
    for tick in 0u64.. {
        {
            let deployment = current.load_full();
            deployment.origins.iter().for_each(|origin| origin.tend());
            deployment.monitor.metrics.proxy_connections.set(connections.count() as i64);
            deployment.publish_health();
            if tick.is_multiple_of(CERTIFICATE_TICKS)
                && deployment.monitor.settings.tls.is_some()
                && reading.as_ref().is_none_or(JoinHandle::is_finished)
            {
                reading =
                    Some(tokio::task::spawn_blocking(move || deployment.certificates.refresh()));
            }
        }
        tokio::time::sleep(TICK).await;
    }
}

impl Deployment {
    /// Tells the metrics and the audit's fetcher which addresses are up.
    pub(super) fn publish_health(&self) {
        let sites = self.monitor.sites().iter().zip(&self.addresses);
        for (origin, (site, [up_gauge, down_gauge])) in self.origins.iter().zip(sites) {
            let (up, all) = origin.health();
            up_gauge.set(up.len() as i64);
            down_gauge.set((all - up.len()) as i64);
            site.route().prefer(if up.len() < all { up } else { Vec::new() });
        }
    }
}
