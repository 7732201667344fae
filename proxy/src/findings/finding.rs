//! One departure from the policy or from what a browser gets.

use std::net::IpAddr;

use crawlsight_catalog::{Evidence, Judgement};
use crawlsight_facts::Persona;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::privacy::{mask_queries, network_of};
use crate::clock;
use crate::history::Marker;

/// This is also the stored form, so a field may be added only with a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    #[serde(flatten)]
    pub key: Key,
    pub path: String,
    pub confidence: Confidence,
    pub reason: String,
    pub evidence: Vec<Evidence>,
    pub shuts_out: bool,
    pub first_seen: u64,
    pub last_seen: u64,
    pub closer: Closer,
    /// The last deploy before it opened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deploy: Option<Marker>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub check: String,
    pub agent: String,
    /// Stands for the path and query, whose values are not stored.
    pub path_id: PathId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PathId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    Suspected,
    /// Seen by a verified agent, or true for everyone.
    Confirmed,
}

/// What can show that the fault is gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closer {
    /// The next watch round.
    Watch,
    /// The next probe of the public URL.
    EdgeProbe,
    /// The replay that reproduced it, or the agent itself on the same path.
    Recheck(Replay),
    /// Only the agent itself, on the same path.
    Traffic,
    /// The agent itself on any path, since the fault is that it is served on none.
    AnyTraffic,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    pub url: Url,
    pub persona: Persona,
    /// Whether the address is a crawler's. Any other may be a person's.
    pub is_crawlers_address: bool,
}

impl PathId {
    pub fn of(path_and_query: &str) -> Self {
        Self(xxh3_64(path_and_query.as_bytes()))
    }
}

impl Key {
    pub fn new(check: &str, agent: &str, path: &str) -> Self {
        Self { check: check.to_owned(), agent: agent.to_owned(), path_id: PathId::of(path) }
    }

    /// Names the finding in URLs. It is the same on every replica.
    pub fn id(&self) -> String {
        let Self { check, agent, path_id } = self;
        format!("{:016x}", xxh3_64(format!("{check} {agent} {}", path_id.0).as_bytes()))
    }
}

impl Confidence {
    pub const ALL: [Self; 2] = [Self::Suspected, Self::Confirmed];

    pub fn label(self) -> &'static str {
        match self {
            Self::Suspected => "suspected",
            Self::Confirmed => "confirmed",
        }
    }
}

impl Finding {
    /// `confidence` is the most that the witness can give. The judgement may lower it.
    pub fn new(
        key: Key,
        path: &str,
        judgement: Judgement,
        confidence: Confidence,
        closer: Closer,
    ) -> Self {
        let now = clock::now();
        Self {
            key,
            path: crawlsight_facts::text::excerpt(path, 2048),
            confidence: if judgement.suspected { Confidence::Suspected } else { confidence },
            reason: judgement.reason,
            evidence: judgement.evidence,
            shuts_out: judgement.shuts_out,
            first_seen: now,
            last_seen: now,
            closer,
            deploy: None,
        }
    }

    pub fn replay(&self) -> Option<&Replay> {
        match &self.closer {
            Closer::Recheck(replay) => Some(replay),
            _ => None,
        }
    }

    pub fn without_query_values(mut self) -> Self {
        self.rewrite(mask_queries);
        if let Closer::Recheck(replay) = &mut self.closer {
            replay.url.set_query(None);
        }
        self
    }

    /// The finding as it may leave memory: with no query value, and no person's address.
    pub fn for_keeping(&self) -> Self {
        let mut kept = self.clone().without_query_values();
        if let Closer::Recheck(replay) = &mut kept.closer
            && !replay.is_crawlers_address
            && let Some(address) = replay.persona.address
        {
            let network: IpAddr = network_of(address);
            replay.persona.address = Some(network);
            kept.rewrite(|text| text.replace(&address.to_string(), &network.to_string()));
        }
        kept
    }

    fn rewrite(&mut self, edit: impl Fn(&str) -> String) {
        let evidence = self.evidence.iter_mut().flat_map(|evidence| {
            let sides = evidence
                .differences
                .iter_mut()
                .flat_map(|both| [&mut both.agent, &mut both.browser]);
            [&mut evidence.url, &mut evidence.curl].into_iter().chain(sides.flatten())
        });
        for text in [&mut self.path, &mut self.reason].into_iter().chain(evidence) {
            *text = edit(text);
        }
    }

    /// The form that the API and webhooks give.
    pub fn to_json(&self, site: &str) -> Value {
        json!({
            "id": self.key.id(),
            "site": site,
            "check": self.key.check,
            "agent": self.key.agent,
            "path": self.path,
            "confidence": self.confidence,
            "reason": self.reason,
            "evidence": self.evidence,
            "first_seen": clock::rfc3339(self.first_seen),
            "last_seen": clock::rfc3339(self.last_seen),
            "deploy": self.deploy,
            "fix": crawlsight_catalog::checks::by_id(&self.key.check).map(|check| check.fix),
        })
    }
}
