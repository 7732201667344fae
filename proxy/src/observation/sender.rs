//! The way into the audit for a source that must not wait.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::{ByteBudget, BytePermit, Observation, Skipped};
use crate::metrics::{Dropped, Metrics};

#[derive(Clone)]
pub struct ObservationSender {
    queue: mpsc::Sender<Observation>,
    /// Bounds the bodies that are on their way.
    captures: ByteBudget,
    metrics: Arc<Metrics>,
}

impl ObservationSender {
    pub fn new(
        length: usize,
        captures: ByteBudget,
        metrics: Arc<Metrics>,
    ) -> (Self, mpsc::Receiver<Observation>) {
        let (queue, receiver) = mpsc::channel(length);
        (Self { queue, captures, metrics }, receiver)
    }

    /// Drops the observation if the queue is full.
    pub fn try_send(&self, observation: Observation) {
        if self.queue.try_send(observation).is_err() {
            self.metrics.drop_one(Dropped::QueueFull);
        }
    }

    /// It grows with the body that it stands for.
    pub fn empty_permit(&self) -> BytePermit {
        self.captures.empty_permit()
    }

    pub fn waiting(&self) -> usize {
        self.queue.max_capacity() - self.queue.capacity()
    }

    pub fn count_lack_of_memory(&self) {
        self.metrics.drop_one(Dropped::Memory);
    }

    /// Counts an agent's request that is not sent.
    pub fn skip(&self, site: &str, reason: Skipped) {
        self.metrics.skipped.with_label_values(&[site, reason.label()]).inc();
    }
}
