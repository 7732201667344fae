//! Gives requests their identities. Those that take a lookup wait in a small batch, so that the
//! lookups overlap.

use std::collections::HashSet;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use crawlsight_config::Claim;
use futures::future::join_all;
use tokio::runtime::Runtime;

use crate::identity::Verifier;
use crate::model::identity::{Credentials, Identity};

/// Both are within what the verifier lets wait at once.
const MAX_REQUESTS: usize = 1000;
const MAX_ADDRESSES: usize = 40;
/// For all lookups together, so that a dead resolver cannot hold a report up for hours.
const PATIENCE: Duration = Duration::from_mins(1);

pub struct Lookups<'a, Request> {
    verifier: &'a Verifier,
    runtime: &'a Runtime,
    waiting: Vec<(Claim, Credentials, Request)>,
    addresses: HashSet<Option<IpAddr>>,
    spent: Duration,
    pub given_up: u64,
}

impl<'a, Request> Lookups<'a, Request> {
    pub fn new(verifier: &'a Verifier, runtime: &'a Runtime) -> Self {
        let (waiting, addresses) = Default::default();
        Self { verifier, runtime, waiting, addresses, spent: Duration::ZERO, given_up: 0 }
    }

    /// `None` when the request has to wait.
    pub fn identity(&mut self, claim: &Claim, credentials: &Credentials) -> Option<Identity> {
        let identity = self.verifier.verify_now(claim, credentials);
        if let Some(identity) = identity {
            self.verifier.note(claim, credentials.address, identity);
        } else if self.spent >= PATIENCE {
            self.given_up += 1;
            return Some(Identity::Unverifiable);
        }
        identity
    }

    /// Gives whether the batch is now full.
    pub fn wait(&mut self, claim: Claim, credentials: Credentials, request: Request) -> bool {
        self.addresses.insert(credentials.address);
        self.waiting.push((claim, credentials, request));
        self.waiting.len() >= MAX_REQUESTS || self.addresses.len() >= MAX_ADDRESSES
    }

    pub fn settle(&mut self) -> Vec<(Claim, Identity, Request)> {
        let (verifier, began) = (self.verifier, Instant::now());
        let lookups = self.waiting.drain(..).map(|(claim, credentials, request)| async move {
            let identity = verifier.verify(&claim, &credentials).await;
            verifier.note(&claim, credentials.address, identity);
            (claim, identity, request)
        });
        let settled = self.runtime.block_on(join_all(lookups));
        self.addresses.clear();
        self.spent += began.elapsed();
        settled
    }
}
