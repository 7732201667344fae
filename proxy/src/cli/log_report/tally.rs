//! Counts a log's lines into a report, in constant memory.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crawlsight_catalog::robots_verdict;
use crawlsight_config::{Agent, Obeys, Settings};
use crawlsight_facts::formats::access_log::{Entry, Format, Line};
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::text::excerpt;
use tokio::runtime::Runtime;

use super::lookups::Lookups;
use super::top::Top;
use super::{
    AgentReport, BadLine, Blocked, Counted, Counts, IdentityReport, Lines, Listing, Report,
    RobotsReport, Rules, SCHEMA, Span, Violation,
};
use crate::identity::Verifier;
use crate::model::identity::Identity;
use crate::sources::log_file::visitor::{Visitor, credentials};
use crate::sources::marks::{Keys, MarkReader};
use crate::util::clock;
use crate::util::mask::{Inventory, mask_line, mask_target};

const BAD_LINES_SHOWN: usize = 5;
const PATHS_SHOWN: usize = 20;
const MAX_SHOWN_CHARS: usize = 160;

pub struct Tally<'a> {
    settings: &'a Settings,
    marks: MarkReader,
    /// Lines for the hosts of any other site are skipped.
    only_site: Option<usize>,
    rules: Result<Rules, String>,
    lookups: Lookups<'a, Request<'static>>,
    formats: BTreeSet<Format>,
    lines: Lines,
    bad_lines: Vec<BadLine>,
    times: Times,
    agents: BTreeMap<String, AgentTally>,
    violations: Top<Violation>,
    blocked: Top<Blocked>,
}

struct Request<'a> {
    second: u64,
    outcome: Outcome,
    target: Option<Cow<'a, str>>,
    is_under_rules: bool,
}

struct AgentTally {
    agent: Arc<Agent>,
    /// In the order of `Identity::ALL`.
    by_identity: [Requests; Identity::ALL.len()],
    violations: u64,
}

#[derive(Clone, Copy, Default)]
struct Requests {
    /// In the order of `Outcome::ALL`.
    by_outcome: [u64; Outcome::ALL.len()],
    times: Times,
}

/// The first and the last second.
#[derive(Clone, Copy, Default)]
struct Times(Option<(u64, u64)>);

impl<'a> Tally<'a> {
    /// `rules` is an error, with the cause, when robots.txt is not at hand.
    pub fn new(
        settings: &'a Settings,
        only_site: Option<usize>,
        rules: Result<Rules, String>,
        verifier: &'a Verifier,
        runtime: &'a Runtime,
    ) -> Self {
        Self {
            settings,
            marks: MarkReader::new(Keys::read(settings)),
            only_site,
            rules,
            lookups: Lookups::new(verifier, runtime),
            formats: BTreeSet::new(),
            lines: Lines::default(),
            bad_lines: Vec::new(),
            times: Times::default(),
            agents: BTreeMap::new(),
            violations: Top::default(),
            blocked: Top::default(),
        }
    }

    pub(super) fn add(&mut self, line: Line) {
        self.lines.total += 1;
        match line.entry {
            Ok(Some(entry)) => self.add_entry(entry),
            Ok(None) => self.lines.skipped += 1,
            Err(flaw) => {
                self.lines.bad += 1;
                if self.bad_lines.len() < BAD_LINES_SHOWN {
                    let (reason, text) = (flaw.to_string(), shown(line.text));
                    self.bad_lines.push(BadLine { number: line.number, reason, text });
                }
            }
        }
    }

    /// The number of bad lines, as long as no request has been read.
    pub(super) fn only_bad_lines(&self) -> u64 {
        if self.formats.is_empty() { self.lines.bad } else { 0 }
    }

    fn add_entry(&mut self, entry: Entry) {
        self.formats.insert(entry.format);
        let settings = self.settings;
        let is_for = |site: Option<usize>| {
            site.zip(entry.host.as_ref())
                .is_none_or(|(site, host)| settings.site_for_host(host) == Some(site))
        };
        let visitor = Visitor::of(&entry, settings, &self.marks);
        if matches!(visitor, Visitor::Crawlsight) || !is_for(self.only_site) {
            self.lines.skipped += 1;
            return;
        }
        let second = clock::seconds(entry.time);
        self.times.include(Times(Some((second, second))));
        let Visitor::Agent(claim) = visitor else {
            self.lines.other += 1;
            return;
        };
        self.lines.agent += 1;
        let credentials = credentials(&entry, settings);
        let is_under_rules = self.rules.as_ref().is_ok_and(|rules| is_for(rules.site));
        let request = Request {
            second,
            outcome: entry.ending.outcome(),
            target: entry.target,
            is_under_rules,
        };
        if let Some(identity) = self.lookups.identity(&claim, &credentials) {
            return self.add_request(&claim.agent, identity, &request);
        }
        let target = request.target.map(|target| target.into_owned().into());
        let owned = Request { second, outcome: request.outcome, target, is_under_rules };
        if self.lookups.wait(claim, credentials, owned) {
            self.settle();
        }
    }

    fn settle(&mut self) {
        for (claim, identity, request) in self.lookups.settle() {
            self.add_request(&claim.agent, identity, &request);
        }
    }

    fn add_request(&mut self, agent: &Arc<Agent>, identity: Identity, request: &Request) {
        let token = &agent.token;
        let tally = match self.agents.get_mut(token) {
            Some(tally) => tally,
            None => self.agents.entry(token.clone()).or_insert(AgentTally {
                agent: agent.clone(),
                by_identity: Default::default(),
                violations: 0,
            }),
        };
        let requests = &mut tally.by_identity[identity as usize];
        requests.by_outcome[request.outcome as usize] += 1;
        requests.times.include(Times(Some((request.second, request.second))));

        let Some(target) = request.target.as_deref() else { return };
        let is_listed = |target: &str| self.settings.sites.iter().any(|site| site.lists(target));
        let outcome = request.outcome;
        if outcome.is_refusal() && outcome != Outcome::Error {
            let path = mask_target(target, &is_listed);
            self.blocked.add(key((token, identity, outcome, &path)), || Blocked {
                agent: token.clone(),
                path: excerpt(&path, MAX_SHOWN_CHARS),
                identity: identity.label(),
                outcome: outcome.label(),
            });
        }
        let is_bound =
            request.is_under_rules && agent.obeys == Obeys::Yes && identity != Identity::Failed;
        let rules = self.rules.as_ref().ok().filter(|_| is_bound);
        let verdict = rules.map(|rules| robots_verdict(&rules.robots, agent, target));
        if let Some(rule) =
            verdict.filter(|verdict| !verdict.allowed).and_then(|verdict| verdict.rule)
        {
            tally.violations += 1;
            let path = mask_target(target, &is_listed);
            self.violations.add(key((token, identity, rule.line, &path)), || Violation {
                agent: token.clone(),
                path: excerpt(&path, MAX_SHOWN_CHARS),
                identity: identity.label(),
                line: rule.line,
                rule: rule.text,
            });
        }
    }

    pub(super) fn into_report(mut self, source: String, cut: Option<String>) -> Report {
        self.settle();
        let mut agents: Vec<_> =
            self.agents.values().map(|tally| tally.report(self.rules.is_ok())).collect();
        agents.sort_by_key(|agent| Reverse(agent.requests));
        Report {
            schema: SCHEMA,
            source,
            formats: self.formats.into_iter().map(Format::label).collect(),
            cut,
            lines: self.lines,
            bad_lines: self.bad_lines,
            span: self.times.span(),
            agents,
            not_looked_up: self.lookups.given_up,
            robots: match self.rules {
                Ok(Rules { source, .. }) => RobotsReport::Measured {
                    source,
                    violations: listing(self.violations, |_| false),
                },
                Err(reason) => RobotsReport::Unmeasured { reason },
            },
            blocked: listing(self.blocked, |blocked| blocked.identity == Identity::Failed.label()),
        }
    }
}

impl AgentTally {
    fn report(&self, has_rules: bool) -> AgentReport {
        let mut all = Requests::default();
        let mut identities = Counts::new();
        let mut by_identity = Vec::new();
        for (identity, requests) in
            Identity::ALL.map(Identity::label).into_iter().zip(&self.by_identity)
        {
            all.times.include(requests.times);
            all.by_outcome
                .iter_mut()
                .zip(requests.by_outcome)
                .for_each(|(sum, count)| *sum += count);
            identities.insert(identity, requests.total());
            let (outcomes, span) = (requests.outcomes(), requests.times.span());
            by_identity.push(IdentityReport {
                identity,
                requests: requests.total(),
                outcomes,
                span,
            });
        }
        by_identity.retain(|report| report.requests > 0);
        AgentReport {
            agent: self.agent.token.clone(),
            operator: self.agent.operator.clone(),
            purpose: self.agent.purpose.label(),
            requests: all.total(),
            identities,
            outcomes: all.outcomes(),
            by_identity,
            robots_violations: (has_rules && self.agent.obeys == Obeys::Yes)
                .then_some(self.violations),
            span: all.times.span(),
        }
    }
}

impl Requests {
    fn total(&self) -> u64 {
        self.by_outcome.iter().sum()
    }

    fn outcomes(&self) -> Counts {
        Outcome::ALL.map(Outcome::label).into_iter().zip(self.by_outcome).collect()
    }
}

impl Times {
    fn include(&mut self, other: Self) {
        self.0 = self.0.into_iter().chain(other.0).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }

    fn span(self) -> Span {
        let (first, last) = self.0.unzip();
        Span { first_seen: first.map(clock::rfc3339), last_seen: last.map(clock::rfc3339) }
    }
}

fn listing<Item: Ord>(top: Top<Item>, goes_last: impl Fn(&Item) -> bool) -> Listing<Item> {
    let (requests, exact) = (top.total, !top.has_forgotten);
    let mut ranked: Vec<_> =
        top.into_counts().map(|(item, count)| (goes_last(&item), Reverse(count), item)).collect();
    ranked.sort();
    let counted = |(_, Reverse(requests), item)| Counted { item, requests };
    Listing { requests, exact, top: ranked.into_iter().take(PATHS_SHOWN).map(counted).collect() }
}

fn key(parts: impl Hash) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

fn shown(line: &str) -> String {
    excerpt(&mask_line(line), MAX_SHOWN_CHARS)
}
