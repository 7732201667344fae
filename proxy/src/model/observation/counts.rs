//! Counts of everyone's requests. The metrics get them at each scrape.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

/// The requests that are being proxied.
#[derive(Clone, Default)]
pub struct InFlight(Arc<AtomicUsize>);

/// One site's requests from anyone but crawlsight.
#[derive(Default)]
pub struct RequestCount {
    total: AtomicU64,
    exported: AtomicU64,
}

impl InFlight {
    pub fn begin(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    pub fn end(&self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }

    pub fn count(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

impl RequestCount {
    pub fn add_one(&self) {
        self.total.fetch_add(1, Ordering::Relaxed);
    }

    pub fn raise_to(&self, least: u64) {
        self.total.fetch_max(least, Ordering::Relaxed);
    }

    pub fn total(&self) -> u64 {
        self.total.load(Ordering::Relaxed)
    }

    /// How many have come since the last call.
    pub fn take_unexported(&self) -> u64 {
        let total = self.total();
        total.saturating_sub(self.exported.fetch_max(total, Ordering::Relaxed))
    }
}
