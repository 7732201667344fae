//! What a replica has seen of one site in about a second, on its way to the leader.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::time::SystemTime;

use bytes::Bytes;
use crawlsight_facts::outcome::Outcome;
use serde::{Deserialize, Serialize};

use super::witnessed::Witnessed;
use crate::model::finding::{Finding, PathId};

/// Well above what the outbox lets in.
const MAX_BYTES: u64 = 128 << 20;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    pub requests: Vec<Witnessed>,
    /// Browsers' lines in logs.
    pub browsers: Vec<(String, Outcome, SystemTime)>,
    pub copies: Vec<PageCopy>,
    /// Leads for the watch. A good page comes with the checks that it passed.
    pub suspects: BTreeSet<(String, Option<String>)>,
    pub good: Vec<(PathId, Vec<String>)>,
    /// Those that it proved by itself, while the database was away.
    pub findings: Vec<Finding>,
    /// Of the requests that have one, in order.
    #[serde(skip)]
    pub bodies: Vec<Bytes>,
}

/// A page as a verified agent got it, with the checks that it failed.
#[derive(Serialize, Deserialize)]
pub struct PageCopy {
    pub at: SystemTime,
    pub agent: String,
    pub path: String,
    pub faults: Vec<String>,
}

impl Evidence {
    pub fn is_empty(&self) -> bool {
        let Self { requests, browsers, copies, suspects, good, findings, .. } = self;
        [requests.len(), browsers.len(), copies.len(), suspects.len(), good.len(), findings.len()]
            == [0; 6]
    }

    /// A line of JSON and then the bodies, compressed.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let mut out = zstd::Encoder::new(Vec::new(), 1).ok()?;
        out.write_all(&serde_json::to_vec(self).ok()?).and_then(|()| out.write_all(b"\n")).ok()?;
        self.bodies.iter().try_for_each(|body| out.write_all(body)).ok()?;
        out.finish().ok()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut plain = Vec::new();
        zstd::Decoder::new(bytes).ok()?.take(MAX_BYTES).read_to_end(&mut plain).ok()?;
        let (json, mut rest) = plain.split_at(memchr::memchr(b'\n', &plain)? + 1);
        let mut evidence: Self = serde_json::from_slice(json).ok()?;
        for length in evidence.requests.iter().filter_map(|request| request.body) {
            evidence.bodies.push(Bytes::copy_from_slice(rest.split_off(..length)?));
        }
        Some(evidence)
    }
}
