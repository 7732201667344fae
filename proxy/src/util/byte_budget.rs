//! A bound on the bytes that many holders keep between them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use prometheus::IntGauge;

use super::metrics::Metrics;

#[derive(Clone)]
pub struct ByteBudget(Arc<Pool>);

struct Pool {
    size: usize,
    left: AtomicUsize,
    gauge: IntGauge,
}

/// Bytes that go back to the budget when this is dropped.
pub struct BytePermit {
    pool: Arc<Pool>,
    bytes: usize,
    overhead: usize,
}

impl ByteBudget {
    pub fn new(bytes: usize, metrics: &Metrics) -> Self {
        let gauge =
            metrics.int_gauge("audit_held_bytes", "Body bytes held for the audit.", &[]).with(&[]);
        Self(Arc::new(Pool { size: bytes, left: AtomicUsize::new(bytes), gauge }))
    }

    pub fn empty_permit(&self) -> BytePermit {
        BytePermit { pool: self.0.clone(), bytes: 0, overhead: 0 }
    }
}

impl BytePermit {
    /// Takes `bytes`, and `overhead` for keeping them. False if the budget has too little left.
    pub fn grow(&mut self, bytes: usize, overhead: usize) -> bool {
        let take = |left: usize| left.checked_sub(bytes + overhead);
        if self.pool.left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_err() {
            return false;
        }
        self.pool.gauge.add((bytes + overhead) as i64);
        self.bytes += bytes;
        self.overhead += overhead;
        true
    }

    /// Of the whole budget.
    pub fn share_taken(&self) -> f64 {
        1.0 - self.pool.left.load(Ordering::Relaxed) as f64 / self.pool.size as f64
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for BytePermit {
    fn drop(&mut self) {
        self.pool.left.fetch_add(self.bytes + self.overhead, Ordering::Relaxed);
        self.pool.gauge.sub((self.bytes + self.overhead) as i64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_when_their_holder_goes() {
        let byte_budget = ByteBudget::new(100, &Metrics::default());
        let (mut first, mut second) = (byte_budget.empty_permit(), byte_budget.empty_permit());
        assert!(first.grow(60, 10));
        assert!(!second.grow(40, 0));
        drop(first);
        assert!(second.grow(100, 0));
    }
}
