//! What the gateway does between requests. It runs on the proxy's threads, so a stalled audit
//! stops none of it.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;

use super::Gateway;
use crate::util::connections::Connections;

const TICK: Duration = Duration::from_millis(250);
const CERTIFICATE_TICK: Duration = Duration::from_secs(1);

pub async fn run(current: Arc<ArcSwap<Gateway>>, connections: Connections) {
    loop {
        {
            let gateway = current.load_full();
            let origins = gateway.origins.iter().zip(&gateway.settings.sites);
            origins.filter(|(_, site)| site.has_origin()).for_each(|(origin, _)| origin.tend());
            gateway.metrics.connections.set(connections.count() as i64);
            gateway.publish_health();
        }
        tokio::time::sleep(TICK).await;
    }
}

/// The listener for pushed logs needs this too, and may be the only one.
pub async fn renew_certificates(current: Arc<ArcSwap<Gateway>>) {
    loop {
        let gateway = current.load_full();
        if gateway.settings.tls.is_some() {
            tokio::task::spawn_blocking(move || gateway.certificates.refresh()).await.ok();
        } else {
            drop(gateway);
        }
        tokio::time::sleep(CERTIFICATE_TICK).await;
    }
}
