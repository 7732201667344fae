//! The findings that share a cause. It is what a person is told of, and it is kept after it closes.

use std::collections::{BTreeMap, BTreeSet};

use crawlsight_catalog::checks::robots::obeyed;
use crawlsight_catalog::{EVERYONE, Evidence};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::finding::{Confidence, Finding, folder_of};
use super::history::{Entry, Marker, new_id};
use crate::util::clock::Time;

/// Findings of one cause that open this close together are one fault, whomever they are about.
const SAME_FAULT_SECONDS: u64 = 600;
/// Closed findings past these are no longer listed. Open ones have their own bound.
const MAX_MEMBERS: usize = 500;
const MAX_EXPOSED: usize = 2000;

/// This is also the stored form, so a field may be added only with a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Incident {
    pub id: u64,
    pub check: String,
    /// What its findings have in common, such as a status or a line of robots.txt.
    pub cause: String,
    pub confidence: Confidence,
    pub reason: String,
    pub evidence: Vec<Evidence>,
    /// The first bad reply that is known.
    pub opened: Time,
    pub proved: Time,
    pub last_joined: Time,
    pub closed: Option<Time>,
    pub why_closed: Option<String>,
    pub deploy: Option<Marker>,
    /// It holds the suspicions that outlasted a confirmed incident.
    pub is_remainder: bool,
    /// By the finding's id.
    pub members: BTreeMap<String, Member>,
    /// By verified agent and path: after which millisecond a served fetch gives it a good copy.
    /// None while the page still has the fault.
    pub exposed: BTreeMap<String, BTreeMap<String, Option<u64>>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Member {
    pub agent: String,
    /// A path, or a pattern such as `/docs/*`.
    pub scope: String,
    /// The name of the section that it is about.
    pub section: Option<String>,
    pub pages: usize,
    pub confidence: Confidence,
    pub reason: String,
    pub proved: Time,
    pub open: bool,
    #[serde(default)]
    pub closed: Option<Time>,
}

/// An incident as the API and webhooks give it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Incident")]
pub struct IncidentJson {
    pub id: u64,
    site: String,
    #[schemars(extend("enum" = ["open", "closed"]))]
    state: &'static str,
    check: String,
    /// robots.txt tokens, or `all`.
    agents: Vec<String>,
    /// A path, or a pattern such as `/docs/*`.
    scope: String,
    /// How many pages are known to have the fault.
    pages: usize,
    confidence: Confidence,
    /// That of its first finding at its confidence, as is the evidence.
    reason: String,
    evidence: Vec<Evidence>,
    /// The first bad reply that is known.
    opened: Time,
    /// When its first finding opened.
    proved: Time,
    closed: Option<Time>,
    why_closed: Option<String>,
    /// The deploy that it followed.
    deploy: Option<Marker>,
    open_findings: usize,
    /// The verified agents that got a bad reply.
    exposed_agents: Vec<String>,
}

impl Entry for Incident {
    const KIND: &str = "incident";

    fn id(&self) -> u64 {
        self.id
    }

    fn state(&self) -> &'static str {
        if self.closed.is_some() { "closed" } else { "open" }
    }
}

impl Member {
    pub fn covers(&self, agent: &str, path: &str) -> bool {
        self.holds(path) && (self.agent == agent || self.agent == EVERYONE)
    }

    fn holds(&self, path: &str) -> bool {
        self.scope.strip_suffix('*').map_or(self.scope == path, |it| path.starts_with(it))
    }
}

impl Incident {
    /// The finding has yet to join it.
    pub fn new(first: &Finding) -> Self {
        let proved = Time(first.first_seen);
        Self {
            id: new_id(),
            check: first.key.check.clone(),
            cause: cause_of(first),
            confidence: first.confidence,
            reason: first.reason.clone(),
            evidence: first.evidence.clone(),
            opened: proved,
            proved,
            last_joined: proved,
            closed: None,
            why_closed: None,
            deploy: first.deploy.clone(),
            is_remainder: false,
            members: BTreeMap::new(),
            exposed: BTreeMap::new(),
        }
    }

    pub fn has_open(&self, finding_id: &str) -> bool {
        self.members.get(finding_id).is_some_and(|member| member.open)
    }

    pub fn takes(&self, finding: &Finding) -> bool {
        let folder = folder_of(&finding.path);
        let is_near = |it: &Member| {
            it.open && (it.agent == finding.key.agent || folder_of(&it.scope) == folder)
        };
        let is_recent = finding.first_seen.abs_diff(self.last_joined.0) < SAME_FAULT_SECONDS;
        self.check == finding.key.check
            && self.cause == cause_of(finding)
            && (is_recent || self.members.values().any(is_near))
            && !self.would_hide(finding)
    }

    /// A rule against impostors can keep a suspicion open for months. A fault that is confirmed
    /// is another incident, unless it began with this one.
    pub fn would_hide(&self, finding: &Finding) -> bool {
        let began_with_it = finding.first_seen.abs_diff(self.proved.0) < SAME_FAULT_SECONDS;
        finding.confidence > self.confidence && (self.is_remainder || !began_with_it)
    }

    /// Whether people have only just heard of it, so that more of the same is no news.
    pub fn is_fresh(&self) -> bool {
        self.proved.age().as_secs() < SAME_FAULT_SECONDS
    }

    /// A confirmed incident ends with its last confirmed finding. Suspicions that are still open
    /// then go on as the one that this gives.
    pub fn split_off_suspicions(&mut self) -> Option<Self> {
        let open = || self.members.iter().filter(|(_, member)| member.open);
        if open().any(|(_, member)| member.confidence == self.confidence) {
            return None;
        }
        let (_, first) = open().min_by_key(|(_, member)| member.proved)?;
        let remainder = Self {
            id: new_id(),
            confidence: first.confidence,
            reason: first.reason.clone(),
            opened: first.proved,
            proved: Time::now(),
            is_remainder: true,
            members: open().map(|(id, member)| (id.clone(), member.clone())).collect(),
            exposed: BTreeMap::new(),
            ..self.clone()
        };
        self.members.values_mut().for_each(|member| member.open = false);
        Some(remainder)
    }

    /// Also for a finding that has changed.
    pub fn join(&mut self, finding: &Finding) {
        if finding.confidence > self.confidence {
            self.confidence = finding.confidence;
            (self.reason, self.evidence) = (finding.reason.clone(), finding.evidence.clone());
        }
        if self.proved.0 == finding.first_seen {
            self.deploy = finding.deploy.clone().or(self.deploy.take());
        }
        self.last_joined = self.last_joined.max(Time(finding.first_seen));
        if self.members.len() >= MAX_MEMBERS {
            self.members.extract_if(.., |_, member| !member.open).next();
        }
        let pages = finding.scope.as_ref().map_or(1, |scope| scope.pages);
        let member = Member {
            agent: finding.key.agent.clone(),
            scope: finding.pattern(),
            section: finding.scope.as_ref().map(|scope| scope.name.clone()),
            pages,
            confidence: finding.confidence,
            reason: finding.reason.clone(),
            proved: Time(finding.first_seen),
            open: true,
            closed: None,
        };
        self.members.insert(finding.key.id(), member);
    }

    pub fn expose(&mut self, agent: &str, path: &str, good_after: Option<u64>) {
        let has_room = self.exposed.values().map(BTreeMap::len).sum::<usize>() < MAX_EXPOSED;
        if has_room || self.exposed.get(agent).is_some_and(|paths| paths.contains_key(path)) {
            self.exposed.entry(agent.to_owned()).or_default().insert(path.to_owned(), good_after);
        }
    }

    pub fn open_findings(&self) -> usize {
        self.members.values().filter(|member| member.open).count()
    }

    pub fn agents(&self) -> Vec<String> {
        let agents: BTreeSet<_> = self.members.values().map(|member| &member.agent).collect();
        agents.into_iter().cloned().collect()
    }

    /// The one pattern of all its findings and bad replies, or else the deepest folder that holds them.
    pub fn scope(&self) -> String {
        let is_outside = |path: &&String| !self.members.values().any(|it| it.holds(path));
        let exposed = self.exposed.values().flat_map(BTreeMap::keys).filter(is_outside);
        let mut scopes =
            self.members.values().map(|it| &it.scope).chain(exposed).map(String::as_str);
        let first = scopes.next().unwrap_or("/*");
        if scopes.clone().all(|scope| scope == first) {
            return first.to_owned();
        }
        let mut folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
        let common = folders.find(|folder| scopes.clone().all(|scope| scope.starts_with(folder)));
        format!("{}*", common.unwrap_or("/"))
    }

    pub fn pages(&self) -> usize {
        let mut by_scope = BTreeMap::<_, usize>::new();
        for Member { scope, pages, .. } in self.members.values() {
            let most = by_scope.entry(scope).or_default();
            *most = (*most).max(*pages);
        }
        let exposed: BTreeSet<_> = self.exposed.values().flat_map(BTreeMap::keys).collect();
        by_scope.values().sum::<usize>().max(exposed.len())
    }

    pub fn to_json(&self, site: &str) -> IncidentJson {
        IncidentJson {
            id: self.id,
            site: site.to_owned(),
            state: self.state(),
            check: self.check.clone(),
            agents: self.agents(),
            scope: self.scope(),
            pages: self.pages(),
            confidence: self.confidence,
            reason: self.reason.clone(),
            evidence: self.evidence.clone(),
            opened: self.opened,
            proved: self.proved,
            closed: self.closed,
            why_closed: self.why_closed.clone(),
            deploy: self.deploy.clone(),
            open_findings: self.open_findings(),
            exposed_agents: self.exposed.keys().cloned().collect(),
        }
    }
}

fn cause_of(Finding { key, evidence, .. }: &Finding) -> String {
    let Some(first) = evidence.first() else { return String::new() };
    // A crawler that ignores robots.txt is its own cause.
    if key.check == obeyed::CHECK.id {
        return key.agent.clone();
    }
    let field = first.differences.first().map(|difference| difference.field);
    let status = first.agent_status.filter(|_| key.agent != EVERYONE);
    serde_json::json!([first.rule, status, field]).to_string()
}
