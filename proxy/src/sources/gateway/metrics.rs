//! The request path's own metrics.

use prometheus::{Histogram, IntCounter, IntGauge};

use super::faults::{Fault, Refusal};
use crate::model::observation::Cost;
use crate::util::metrics::{Counters, Metrics};

pub struct GatewayMetrics {
    pub in_flight: IntGauge,
    pub connections: IntGauge,
    refused: Counters,
    /// In the order of the settings.
    pub sites: Vec<SiteMetrics>,
}

pub struct SiteMetrics {
    pub errors: Counters,
    /// How many of the origin's addresses are up, and down.
    pub addresses: [IntGauge; 2],
    /// By status class, from 1xx. The histogram's count is that of the replies.
    replies: [(Histogram, IntCounter); 5],
}

impl SiteMetrics {
    pub fn count(&self, status: u16, Cost { bytes, waited }: Cost) {
        let (first_byte, sent) = &self.replies[usize::from(status / 100).clamp(1, 5) - 1];
        first_byte.observe(waited.unwrap_or_default().as_secs_f64());
        sent.inc_by(bytes);
    }
}

#[rustfmt::skip]
impl GatewayMetrics {
    pub fn new<'a>(metrics: &Metrics, sites: impl Iterator<Item = &'a str>) -> Self {
        let site = |site: Metrics| {
            let errors = site.counter("proxy_errors_total", "Requests that the origin did not answer in full. `kind` is connect, timeout, dropped or internal.", &["kind"]);
            let addresses = site.int_gauge("origin_addresses", "How many of the origin's addresses are in each `state`: up or down.", &["state"]);
            errors.start(Fault::KINDS);
            let first_byte = site.histogram("proxy_first_byte_seconds", "How long all clients waited for the proxy's reply to begin. `class` is 1xx to 5xx.", &["class"]);
            let bytes = site.counter("proxy_response_bytes_total", "Bytes of the bodies that the proxy sent to all clients, without headers.", &["class"]);
            let replies = ["1xx", "2xx", "3xx", "4xx", "5xx"].map(|class| (first_byte.with(&[class]), bytes.with(&[class])));
            SiteMetrics { errors, replies, addresses: ["up", "down"].map(|state| addresses.with(&[state])) }
        };
        let refused = metrics.counter("proxy_refused_total", "Connections and requests that the proxy turned away or cut off. `reason` is busy, head_size, slow_client, bad_request, unknown_host, tls_handshake or proxy_header.", &["reason"]);
        refused.start(Refusal::REASONS);
        Self {
            in_flight: metrics.int_gauge("proxy_in_flight", "Requests being proxied.", &[]).with(&[]),
            connections: metrics.int_gauge("proxy_connections", "Open client connections.", &[]).with(&[]),
            refused,
            sites: sites.map(|name| site(metrics.of_site(name))).collect(),
        }
    }

    pub fn count(&self, refusal: Refusal) {
        self.refused.with(&[refusal.reason()]).inc();
    }
}
