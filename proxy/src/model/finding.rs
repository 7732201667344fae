//! One departure from the policy or from what a browser gets.

use std::net::IpAddr;

use crawlsight_catalog::{Evidence, Judgement};
use crawlsight_facts::Persona;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::parity::Difference;
use crawlsight_facts::text::excerpt;
use serde::{Deserialize, Serialize};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::model::history::Marker;
use crate::util::address::network_of;
use crate::util::clock;
use crate::util::mask::{Inventory, MASK, mask_curl, mask_target, mask_text, mask_url};

/// How far the stored `last_seen` may lag.
pub const SAVE_EVERY_SECONDS: u64 = 60;
const MAX_PATH_CHARS: usize = 2048;
/// The reason for a close that shows the agent to hold a good copy.
pub const AGENT_PASSED: &str = "the verified agent got the page";

/// This is also the stored form, so a field may be added only with a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    #[serde(flatten)]
    pub key: Key,
    /// As it is shown.
    pub path: String,
    /// The path as it was requested, where that differs. It never leaves memory.
    #[serde(skip)]
    requested: Option<String>,
    /// The differences as a trial gave them, where the mask changed them. Nor do these leave memory.
    #[serde(skip)]
    proved: Option<Vec<Difference>>,
    /// False for one that an earlier release stored, until the inventory is known.
    #[serde(default)]
    pub is_masked: bool,
    pub confidence: Confidence,
    pub reason: String,
    pub evidence: Vec<Evidence>,
    pub shuts_out: bool,
    pub first_seen: u64,
    pub last_seen: u64,
    pub closer: CloseCondition,
    /// The last deploy before it opened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deploy: Option<Marker>,
    /// For a fault of many listed pages, of which `path` is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    /// A section's name, or a line of robots.txt.
    pub name: String,
    /// Such as `/docs/*`.
    pub pattern: String,
    /// How many have the fault, by an estimate where only some were fetched.
    pub pages: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub check: String,
    pub agent: String,
    /// Stands for the path and query, which are stored only masked.
    pub path_id: PathId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PathId(pub u64);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Confidence {
    Suspected,
    /// Seen by a verified agent, or true for everyone.
    Confirmed,
}

/// What the sinks are told of a finding.
#[derive(Debug)]
pub enum FindingChange {
    /// It was open when the last process ended.
    Restored(Finding),
    /// With the confidence that it had, if it was open already.
    Opened(Finding, Option<Confidence>),
    /// It stays open, and its stored form is out of date.
    Updated(Finding),
    /// It makes way for the form that another replica has stored, if there is one.
    Forgotten(Finding),
    /// With the reason.
    Closed(Finding, String),
}

/// What can show that the fault is gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CloseCondition {
    /// The next watch round.
    Watch,
    /// The next probe of the public URL.
    EdgeProbe,
    /// The replay that reproduced it, or the agent itself on the same path.
    Recheck(Replay),
    /// Only the agent itself, on the same path.
    Traffic,
    /// The agent itself on any path. Only findings that an earlier release stored have this.
    AnyTraffic,
    /// The agent itself on any path in this directory, since it was served on none there.
    TrafficUnder(PathId),
    /// Most of the agent's requests in the finding's scope, over some time.
    Recovery,
    /// The agent getting a page that it can use, on the same path. A status does not show that.
    Page,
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

    /// For a share of the requests in a folder. It is apart from the finding on any one path.
    pub fn of_share(folder: &str) -> Self {
        Self(!Self::of(folder).0)
    }
}

/// The directories that hold a path, outermost first. `/` holds only the top-level pages.
pub fn directories_of(path: &str) -> impl Iterator<Item = &str> {
    let path = without_query(path);
    // A last slash makes no directory: with one, each post of a blog would be its own.
    let path = path.strip_suffix('/').filter(|it| !it.is_empty()).unwrap_or(path);
    let ends = path.bytes().enumerate().filter_map(|(at, byte)| (byte == b'/').then_some(at));
    ends.clone().skip(usize::from(ends.count() > 1)).map(move |at| &path[..=at])
}

/// Such as `/docs/`.
pub fn folder_of(path: &str) -> &str {
    directories_of(path).next().unwrap_or("/")
}

/// A file beside the pages. Firewalls let crawlers have these, and still refuse every page.
pub fn is_incidental(path: &str) -> bool {
    const WELL_KNOWN: &str = "/.well-known/";
    const ENDINGS: [&str; 14] = [
        ".txt", ".xml", ".gz", ".ico", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".css",
        ".js", ".woff", ".woff2",
    ];
    let path = without_query(path).as_bytes();
    let is = |part: Option<&[u8]>, text: &str| {
        part.is_some_and(|it| it.eq_ignore_ascii_case(text.as_bytes()))
    };
    let ending = path.iter().rposition(|byte| *byte == b'.').map(|dot| &path[dot..]);
    is(path.get(..WELL_KNOWN.len()), WELL_KNOWN) || ENDINGS.iter().any(|text| is(ending, text))
}

fn without_query(path: &str) -> &str {
    &path[..path.bytes().position(|byte| byte == b'?').unwrap_or(path.len())]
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
    /// `confidence` is the most that the witness can give. The judgement may lower it. The times
    /// are set when it is reported.
    pub fn new(
        key: Key,
        path: &str,
        judgement: Judgement,
        confidence: Confidence,
        closer: CloseCondition,
    ) -> Self {
        Self {
            key,
            path: excerpt(path, MAX_PATH_CHARS),
            requested: None,
            proved: None,
            is_masked: false,
            confidence: if judgement.suspected { Confidence::Suspected } else { confidence },
            reason: judgement.reason,
            evidence: judgement.evidence,
            shuts_out: judgement.shuts_out,
            first_seen: 0,
            last_seen: 0,
            closer,
            deploy: None,
            scope: None,
        }
    }

    /// Whether it rests on a count of the agent's own requests, which no fetch has reproduced.
    pub fn is_from_traffic(&self) -> bool {
        use CloseCondition::{AnyTraffic, Page, Recovery, Traffic, TrafficUnder};
        matches!(self.closer, Traffic | AnyTraffic | TrafficUnder(_) | Recovery | Page)
    }

    /// The paths that it is about: one, or a pattern such as `/docs/*`.
    pub fn pattern(&self) -> String {
        use CloseCondition::{AnyTraffic, Recovery, TrafficUnder};
        let mut directories = directories_of(self.target());
        let folder = match (&self.scope, &self.closer) {
            (Some(scope), _) => return scope.pattern.clone(),
            (_, Recovery) => {
                directories.next().filter(|it| PathId::of_share(it) == self.key.path_id)
            }
            (_, TrafficUnder(scope)) => directories.find(|it| PathId::of(it) == *scope),
            (_, AnyTraffic) => None,
            _ => return self.path.clone(),
        };
        format!("{}*", folder.filter(|it| self.path.starts_with(it)).unwrap_or("/"))
    }

    pub fn replay(&self) -> Option<&Replay> {
        match &self.closer {
            CloseCondition::Recheck(replay) => Some(replay),
            _ => None,
        }
    }

    /// What the policy, waivers and robots.txt are matched with.
    pub fn target(&self) -> &str {
        self.requested.as_deref().unwrap_or(&self.path)
    }

    /// Takes back the URL that the store does not hold, if `known` has it. It is still not shown.
    pub fn recall(&mut self, known: impl Fn(PathId) -> Option<String>) {
        if self.target().contains(MASK) {
            self.requested = known(self.key.path_id).or(self.requested.take());
        }
    }

    /// What a later trial need not prove again.
    pub fn proved_differences(&self) -> &[Difference] {
        let shown = self.evidence.first().map(|evidence| &evidence.differences);
        self.proved.as_ref().or(shown).map_or(&[], Vec::as_slice)
    }

    /// Takes what may be a secret out of all that is shown. The replay keeps its URL.
    pub fn masked(mut self, inventory: &dyn Inventory) -> Self {
        // A rule of robots.txt is public, and may look like a query.
        let rules: Vec<String> = self.evidence.iter().filter_map(|it| it.rule.clone()).collect();
        let is_public = |target: &str| {
            inventory.lists(target)
                || rules.iter().any(|rule| rule.split_whitespace().any(|word| word == target))
        };
        let proved = self.proved_differences().to_vec();
        let path = mask_target(&self.path, inventory).into_owned();
        self.requested =
            Some(std::mem::replace(&mut self.path, path)).filter(|it| *it != self.path);
        self.reason = mask_text(&self.reason, &is_public);
        for evidence in &mut self.evidence {
            evidence.url = mask_url(&evidence.url, inventory);
            evidence.curl = mask_curl(&evidence.curl, inventory);
            let sides =
                evidence.differences.iter_mut().flat_map(|it| [&mut it.agent, &mut it.browser]);
            for text in sides.chain([&mut evidence.text]).flatten() {
                *text = mask_text(text, inventory);
            }
        }
        let proved = Some(proved).filter(|it| it != self.proved_differences());
        Self { proved, is_masked: true, ..self }
    }

    /// Takes the words of `other`, which is this finding under another mask.
    pub fn reword(&mut self, other: Self) {
        let Self { path, requested, proved, is_masked, reason, evidence, .. } = other;
        (self.path, self.requested, self.is_masked) = (path, requested, is_masked);
        (self.reason, self.evidence, self.proved) = (reason, evidence, proved);
    }

    /// The finding as it may leave the process: with no URL but the one shown, and no person's
    /// address.
    pub fn for_keeping(&self) -> Self {
        let mut kept = self.clone();
        let CloseCondition::Recheck(Replay { url, persona, is_crawlers_address }) =
            &mut kept.closer
        else {
            return kept;
        };
        // These fail only for a URL that cannot have either.
        url.set_password(None).and_then(|()| url.set_username("")).ok();
        if path_of(url) != kept.path {
            *url = crawlsight_facts::http::scope::under(url, "/");
        }
        if !*is_crawlers_address && let Some(address) = persona.address {
            let network: IpAddr = network_of(address);
            persona.address = Some(network);
            for evidence in &mut kept.evidence {
                let sides =
                    evidence.differences.iter_mut().flat_map(|it| [&mut it.agent, &mut it.browser]);
                let texts = sides.chain([&mut evidence.text]).flatten();
                for text in texts.chain([&mut evidence.curl]) {
                    *text = text.replace(&address.to_string(), &network.to_string());
                }
            }
            kept.reason = kept.reason.replace(&address.to_string(), &network.to_string());
        }
        kept
    }

    /// As every replica has it: as it was last stored, which may be up to a minute ago.
    pub fn as_shared(&self) -> Self {
        let last_seen = (self.last_seen - self.last_seen % SAVE_EVERY_SECONDS).max(self.first_seen);
        Self { last_seen, ..self.for_keeping() }
    }

    pub fn to_json(&self, site: &str, incident: Option<u64>) -> FindingJson {
        FindingJson {
            id: self.key.id(),
            site: site.to_owned(),
            incident,
            check: self.key.check.clone(),
            agent: self.key.agent.clone(),
            path: self.path.clone(),
            confidence: self.confidence,
            reason: self.reason.clone(),
            evidence: self.evidence.clone(),
            first_seen: clock::Time(self.first_seen),
            last_seen: clock::Time(self.last_seen),
            deploy: self.deploy.clone(),
            scope: self.scope.as_ref().map(|scope| scope.pattern.clone()),
            pages: self.scope.as_ref().map_or(1, |scope| scope.pages),
            fix: crawlsight_catalog::checks::by_id(&self.key.check).map(|check| check.fix),
        }
    }
}

/// A finding as the API and webhooks give it.
#[derive(Serialize, schemars::JsonSchema)]
#[schemars(rename = "Finding")]
pub struct FindingJson {
    id: String,
    site: String,
    /// The id of the incident that it is part of.
    incident: Option<u64>,
    check: String,
    /// A robots.txt token, or `all`.
    agent: String,
    path: String,
    confidence: Confidence,
    reason: String,
    evidence: Vec<Evidence>,
    first_seen: clock::Time,
    last_seen: clock::Time,
    /// The deploy that it followed.
    deploy: Option<Marker>,
    /// For a fault of many listed pages, a path pattern such as `/docs/*`. `path` is one of them.
    scope: Option<String>,
    /// How many pages have the fault. For a section it is estimated from a sample.
    pages: usize,
    fix: Option<&'static str>,
}
