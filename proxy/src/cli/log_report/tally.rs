//! Counts a log's lines into a report, in bounded memory.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use crawlsight_catalog::robots_verdict;
use crawlsight_config::{Agent, Obeys, Settings};
use crawlsight_facts::formats::access_log::{Entry, Format, Line};
use crawlsight_facts::http::kind::BodyKind;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::text::excerpt;
use crawlsight_gather::crawl::inventory;
use tokio::runtime::Runtime;

use super::blocks::Refusals;
use super::lookups::Lookups;
use super::record::LogRecord;
use super::top::Top;
use super::traffic::Traffic;
use super::{
    AgentReport, BadLine, Blocked, Counted, Counts, Filter, IdentityReport, Lines, Listing, Report,
    RobotsReport, Rules, SCHEMA, Span, Violation,
};
use crate::identity::Verifier;
use crate::model::identity::Identity;
use crate::model::observation::Cost;
use crate::sinks::record::counter::Fetch;
use crate::sources::log_file::figures::{cost_of, kind_of, referrer_of};
use crate::sources::log_file::visitor::{Visitor, credentials};
use crate::sources::marks::{Keys, MarkReader};
use crate::util::clock;
use crate::util::failure::Failure;
use crate::util::mask::{Inventory, mask_line, mask_target};

const BAD_LINES_SHOWN: usize = 5;
const PATHS_SHOWN: usize = 20;
const BLOCKS_SHOWN: usize = 50;
const MAX_SHOWN_CHARS: usize = 160;

pub struct Tally<'a> {
    settings: &'a Settings,
    marks: MarkReader,
    filter: Filter,
    /// The time before `--since`, and each agent's requests in it.
    previous: Option<(Range<u64>, BTreeMap<String, u64>)>,
    record: LogRecord,
    rules: Result<Rules, String>,
    lookups: Lookups<'a, Request<'static>>,
    /// Each with whether any of its lines had a User-Agent.
    formats: BTreeMap<Format, bool>,
    /// The one being read, where there are several.
    pub(super) file: Option<String>,
    /// All that were read, whether or not they count.
    pub(super) requests: u64,
    lines: Lines,
    bad_lines: Vec<BadLine>,
    times: Times,
    agents: BTreeMap<String, AgentTally>,
    violations: Top<Violation>,
    blocked: Top<Blocked>,
}

struct Request<'a> {
    target: Option<Cow<'a, str>>,
    details: Details,
}

#[derive(Clone, Copy)]
struct Details {
    at: SystemTime,
    outcome: Outcome,
    is_under_rules: bool,
    is_get: bool,
    is_personal: bool,
    kind: Option<BodyKind>,
    cost: Cost,
}

struct AgentTally {
    agent: Arc<Agent>,
    /// In the order of `Identity::ALL`.
    by_identity: [Requests; Identity::ALL.len()],
    violations: u64,
    refusals: Refusals,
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
        settings: &'a Arc<Settings>,
        filter: Filter,
        (rules, listed): (Result<Rules, String>, inventory::Inventory),
        verifier: &'a Verifier,
        runtime: &'a Runtime,
    ) -> Self {
        Self {
            settings,
            marks: MarkReader::new(Keys::read(settings)),
            previous: filter.previous().map(|time| (time, BTreeMap::new())),
            filter,
            record: LogRecord::new(settings.clone(), listed),
            rules,
            lookups: Lookups::new(verifier, runtime),
            formats: BTreeMap::new(),
            file: None,
            requests: 0,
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
                    self.bad_lines.push(BadLine {
                        file: self.file.clone(),
                        number: line.number,
                        reason,
                        text,
                    });
                }
            }
        }
    }

    pub(super) fn bad(&self) -> u64 {
        self.lines.bad
    }

    pub(super) fn has_user_agents(&self) -> bool {
        self.formats.values().any(|has_any| *has_any)
    }

    fn add_entry(&mut self, entry: Entry) {
        self.requests += 1;
        *self.formats.entry(entry.format).or_default() |= !entry.user_agent.is_empty();
        let settings = self.settings;
        let is_for = |site: Option<usize>| {
            site.zip(entry.host.as_ref())
                .is_none_or(|(site, host)| settings.site_for_host(host) == Some(site))
        };
        let visitor = Visitor::of(&entry, settings, &self.marks);
        let second = clock::seconds(entry.time);
        let is_wanted = is_for(self.filter.site)
            && match &visitor {
                Visitor::Crawlsight => false,
                Visitor::Agent(claim) => self.filter.has_agent(&claim.agent.token),
                Visitor::Other => true,
            };
        let counts = is_wanted && self.filter.has_time(second);
        if counts {
            self.times.include(Times(Some((second, second))));
        } else {
            self.lines.skipped += 1;
        }
        let claim = match visitor {
            Visitor::Agent(claim) if counts || (is_wanted && self.is_previous(second)) => claim,
            Visitor::Other if counts => return self.add_other(&entry),
            _ => return,
        };
        self.lines.agent += u64::from(counts);
        let credentials = credentials(&entry, settings);
        let has_credentials =
            ["cookie", "authorization"].iter().any(|it| entry.header(it).is_some());
        let details = Details {
            at: entry.time,
            outcome: entry.ending.outcome(),
            is_under_rules: self.rules.as_ref().is_ok_and(|rules| is_for(rules.site)),
            is_get: matches!(&*entry.method, "GET" | ""),
            is_personal: has_credentials || claim.on_users_machine,
            kind: kind_of(&entry),
            cost: cost_of(&entry),
        };
        let request = Request { target: entry.target, details };
        if let Some(identity) = self.lookups.identity(&claim, &credentials) {
            return self.add_request(&claim.agent, identity, &request);
        }
        let owned = Request { target: request.target.map(|it| it.into_owned().into()), details };
        if self.lookups.wait(claim, credentials, owned) {
            self.settle();
        }
    }

    fn add_other(&mut self, entry: &Entry) {
        self.lines.other += 1;
        if let Some((assistant, target)) = referrer_of(entry).zip(entry.target.as_deref()) {
            self.record.refer(assistant, target, entry.time);
        }
    }

    fn is_previous(&self, second: u64) -> bool {
        self.previous.as_ref().is_some_and(|(time, _)| time.contains(&second))
    }

    fn settle(&mut self) {
        for (claim, identity, request) in self.lookups.settle() {
            self.add_request(&claim.agent, identity, &request);
        }
    }

    fn add_request(&mut self, agent: &Arc<Agent>, identity: Identity, request: &Request) {
        let Details { at, outcome, is_under_rules, is_get, is_personal, kind, cost } =
            request.details;
        let (token, second, is_impostor) =
            (&agent.token, clock::seconds(at), identity == Identity::Failed);
        if let Some((_, counts)) = self.previous.as_mut().filter(|it| it.0.contains(&second)) {
            *counts.entry(token.clone()).or_default() += u64::from(!is_impostor);
            return;
        }
        let tally = match self.agents.get_mut(token) {
            Some(tally) => tally,
            None => self.agents.entry(token.clone()).or_insert(AgentTally {
                agent: agent.clone(),
                by_identity: Default::default(),
                violations: 0,
                refusals: Refusals::default(),
            }),
        };
        let requests = &mut tally.by_identity[identity as usize];
        requests.by_outcome[outcome as usize] += 1;
        requests.times.include(Times(Some((second, second))));

        let Some(target) = request.target.as_deref() else { return };
        let is_listed = |target: &str| self.settings.sites.iter().any(|site| site.lists(target));
        self.record.count(&Fetch {
            at,
            target,
            agent: token,
            identity,
            outcome,
            is_get,
            is_personal,
            kind,
            cost,
        });
        if outcome == Outcome::Served && !is_impostor {
            tally.refusals.served(second, target);
        }
        if outcome.is_refusal() && outcome != Outcome::Error {
            let path = mask_target(target, &is_listed);
            if !is_impostor {
                let shown = excerpt(&path, MAX_SHOWN_CHARS);
                tally.refusals.refused(second, target, &shown, outcome.label());
            }
            self.blocked.add(key((token, identity, outcome, &path)), || Blocked {
                agent: token.clone(),
                path: excerpt(&path, MAX_SHOWN_CHARS),
                identity: identity.label(),
                outcome: outcome.label(),
            });
        }
        let is_bound = is_under_rules && agent.obeys == Obeys::Yes && !is_impostor;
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

    pub(super) fn into_report(
        mut self,
        source: String,
        cut: Option<String>,
    ) -> Result<Report, Failure> {
        self.settle();
        let mut agents: Vec<_> =
            self.agents.values().map(|tally| tally.report(self.rules.is_ok())).collect();
        agents.sort_by_key(|agent| Reverse(agent.requests));
        let mut blocks: Vec<_> =
            self.agents.iter().flat_map(|(token, tally)| tally.refusals.blocks(token)).collect();
        blocks.sort_by_key(|block| Reverse(block.requests));
        blocks.truncate(BLOCKS_SHOWN);
        blocks.sort_by_key(|block| block.first_refused);
        let previous = self.previous.as_ref().map(|(_, counts)| counts);
        Ok(Report {
            blocks,
            traffic: Traffic::of(&self.record, previous).map_err(Failure::unmeasured)?,
            schema: SCHEMA,
            source,
            warnings: self.formats.iter().filter(|(_, has_any)| !**has_any).map(warning).collect(),
            formats: self.formats.into_keys().map(Format::label).collect(),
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
        })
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

fn warning((format, _): (&Format, &bool)) -> String {
    format!(
        "No line in the format of {} has a User-Agent. {}",
        format.title(),
        format.user_agent_advice()
    )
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
