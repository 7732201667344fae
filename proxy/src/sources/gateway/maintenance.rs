//! What the gateway does between requests. It runs on the proxy's threads, so a stalled audit
//! stops none of it.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use tokio::task::JoinHandle;

use super::Gateway;
use crate::util::connections::Connections;

const TICK: Duration = Duration::from_millis(250);
const CERTIFICATE_TICKS: u64 = 4;

pub async fn run(current: Arc<ArcSwap<Gateway>>, connections: Connections) {
    let mut reading: Option<JoinHandle<()>> = None;
    for tick in 0u64.. {
        {
            let gateway = current.load_full();
            gateway.origins.iter().for_each(|origin| origin.tend());
            gateway.metrics.connections.set(connections.count() as i64);
            gateway.publish_health();
            if tick.is_multiple_of(CERTIFICATE_TICKS)
                && gateway.settings.tls.is_some()
                && reading.as_ref().is_none_or(JoinHandle::is_finished)
            {
                reading = Some(tokio::task::spawn_blocking(move || gateway.certificates.refresh()));
            }
        }
        tokio::time::sleep(TICK).await;
    }
}
