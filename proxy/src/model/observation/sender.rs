//! All that a source knows of the audit. Both ways lead to the same intake.

use async_trait::async_trait;
use crawlsight_facts::outcome::Outcome;
use tokio::sync::mpsc;

use super::{Dropped, Drops, Logged, Observation};
use crate::util::byte_budget::{ByteBudget, BytePermit};

/// For a source that must not wait.
#[derive(Clone)]
pub struct ObservationSender {
    pub queue: mpsc::Sender<Observation>,
    /// Bounds the bodies that are on their way.
    pub captures: ByteBudget,
    pub drops: Drops,
}

impl ObservationSender {
    /// Drops the observation if the queue is full.
    pub fn try_send(&self, observation: Observation) {
        if self.queue.try_send(observation).is_err() {
            self.drops.count(Dropped::QueueFull);
        }
    }

    /// It grows with the body that it stands for.
    pub fn empty_permit(&self) -> BytePermit {
        self.captures.empty_permit()
    }
}

/// For a source that can wait. Its backlog never takes the proxy's room in the queue.
#[async_trait]
pub trait LogIntake: Send + Sync {
    /// Until then neither the policy nor the public URLs are known.
    fn is_ready(&self) -> bool;

    /// How browsers fare is a control that costs no fetch. Call this ahead of the lines that were
    /// read with it, so that a refusal of everyone is known as such whichever comes first.
    fn note_browser(&self, path: &str, outcome: Outcome);

    /// Ends when the lines have been judged, in their order.
    async fn send(&self, lines: Vec<Logged>);
}
