//! Counts what the audit does not get to, whether a source or the audit itself leaves it out.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;

use crate::util::metrics::{Counters, Metrics};

/// Why an agent's request was not compared with a browser's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skipped {
    OwnFetch,
    ClientLeft,
    Impostor,
    Policy,
    Method,
    Credentials,
    NotPublic,
    NothingToCompare,
    AlreadyOpen,
    Superseded,
    Budget,
    /// It was only counted, since requests came faster than they are read.
    Overload,
    /// Of the page checks alone, which are sampled when pages come faster than they are parsed.
    PageChecks,
}

impl Skipped {
    const ALL: [Self; 13] = [
        Self::OwnFetch,
        Self::ClientLeft,
        Self::Impostor,
        Self::Policy,
        Self::Method,
        Self::Credentials,
        Self::NotPublic,
        Self::NothingToCompare,
        Self::AlreadyOpen,
        Self::Superseded,
        Self::Budget,
        Self::Overload,
        Self::PageChecks,
    ];

    fn label(self) -> &'static str {
        match self {
            Self::OwnFetch => "own_fetch",
            Self::ClientLeft => "client_left",
            Self::Impostor => "impostor",
            Self::Policy => "policy",
            Self::Method => "method",
            Self::Credentials => "credentials",
            Self::NotPublic => "not_public",
            Self::NothingToCompare => "nothing_to_compare",
            Self::AlreadyOpen => "already_open",
            Self::Superseded => "superseded",
            Self::Budget => "budget",
            Self::Overload => "overload",
            Self::PageChecks => "page_checks",
        }
    }
}

/// Why audit work was lost.
#[derive(Clone, Copy, Debug)]
pub enum Dropped {
    QueueFull,
    Memory,
    FindingsFull,
    Panic,
}

impl Dropped {
    const ALL: [Self; 4] = [Self::QueueFull, Self::Memory, Self::FindingsFull, Self::Panic];

    fn label(self) -> &'static str {
        match self {
            Self::QueueFull => "queue_full",
            Self::Memory => "memory",
            Self::FindingsFull => "findings_full",
            Self::Panic => "panic",
        }
    }
}

/// Of one site.
#[derive(Clone)]
pub struct Skips(Counters);

impl Skips {
    pub fn new(site: &Metrics) -> Self {
        let help = "Agent requests that were not compared with a browser's.";
        let skipped = site.counter("audit_skipped_total", help, &["reason"]);
        skipped.start(Skipped::ALL.map(Skipped::label));
        Self(skipped)
    }

    pub fn count(&self, reason: Skipped) {
        self.0.with(&[reason.label()]).inc();
    }
}

#[derive(Clone)]
pub struct Drops(Counters);

impl Drops {
    pub fn new(metrics: &Metrics) -> Self {
        let help = "Audit work lost to a limit or a fault.";
        let dropped = metrics.counter("audit_dropped_total", help, &["reason"]);
        dropped.start(Dropped::ALL.map(Dropped::label));
        Self(dropped)
    }

    pub fn count(&self, reason: Dropped) {
        self.0.with(&[reason.label()]).inc();
    }

    /// Runs one piece of audit work, so that a panic in it ends nothing else.
    pub async fn catch_panic<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        AssertUnwindSafe(work).catch_unwind().await.inspect_err(|_| self.count(Dropped::Panic)).ok()
    }
}
