//! What a proposed robots.txt would close, on the listed pages and on real traffic.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use crawlsight_catalog::checks::robots::{judged_agents, rules_of};
use crawlsight_catalog::robots_verdict;
use crawlsight_config::{Agent, Purpose};
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::outcome::Outcome;
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Range, Record};
use crate::admin::problem::{ApiResult, Problem};
use crate::audit::SiteAudit;
use crate::model::referral::ASSISTANTS;
use crate::model::traffic::{Column, Level, Query};

/// The most requested ones.
const MAX_PATHS: usize = 100_000;
const LONGEST: Duration = Duration::from_secs(45);
const EXAMPLES: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    /// Which site, if there are several.
    pub site: Option<String>,
    /// The file's text.
    pub robots: String,
    /// By default `30d`.
    pub since: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PolicyTrial {
    /// Whether an agent that the policy allows would lose a listed page.
    pub violates_policy: bool,
    pub listed: usize,
    /// Those that would lose something that today's file allows them.
    pub agents: Vec<AgentLoss>,
    /// Visits to pages that would be closed to one of the assistant's search or user agents.
    pub referrals: Vec<ReferralLoss>,
    /// New lines about queries. The record keeps none, so the requests that they close are not counted.
    pub unmeasured: Vec<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct AgentLoss {
    pub agent: String,
    /// Listed pages.
    pub pages: usize,
    /// Those of them that the policy allows it.
    pub allowed_pages: usize,
    /// Requests that it was served, on listed pages or not.
    pub requests: u64,
    pub examples: Vec<String>,
    /// The lines that close them.
    pub rules: BTreeSet<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct ReferralLoss {
    pub assistant: String,
    pub visits: u64,
}

struct Files<'a> {
    today: &'a Robots,
    proposed: &'a Robots,
    /// After it, no more paths are judged.
    deadline: Instant,
}

impl Files<'_> {
    fn new_query_rules(&self) -> Vec<String> {
        let about_queries = |robots: &Robots| -> BTreeSet<String> {
            let lines =
                robots.source().lines().map(|it| it.split('#').next().unwrap_or_default().trim());
            let is_one = |line: &&str| {
                line.to_ascii_lowercase().starts_with("disallow") && line.contains(['?', '=', '&'])
            };
            lines.filter(is_one).map(str::to_owned).collect()
        };
        about_queries(self.proposed)
            .difference(&about_queries(self.today))
            .take(EXAMPLES)
            .cloned()
            .collect()
    }

    /// Gives the line, if it is newly closed. A section's name stands for paths in its folder.
    fn closing(&self, agent: &Agent, path: &str) -> Option<String> {
        let path = path.split('*').next().filter(|_| Instant::now() < self.deadline)?;
        let verdict = robots_verdict(self.proposed, agent, path);
        let is_new = !verdict.allowed && robots_verdict(self.today, agent, path).allowed;
        is_new.then(|| verdict.rule.map(|rule| rule.text.clone()).unwrap_or_default())
    }
}

impl AgentLoss {
    fn note(&mut self, path: &str, rule: String) {
        if self.examples.len() < EXAMPLES && !self.examples.iter().any(|it| it == path) {
            self.examples.push(path.to_owned());
        }
        self.rules.extend((self.rules.len() < EXAMPLES).then_some(rule));
    }
}

impl Proposal {
    pub fn try_on(&self, site: &SiteAudit) -> ApiResult<PolicyTrial> {
        let range = Range::parse(self.since.as_deref().or(Some("30d")), None)?;
        let (snapshot, proposed, none) = (
            site.state.snapshot().clone(),
            RobotsFile::from_bytes(self.robots.as_bytes()),
            Robots::default(),
        );
        let proposed = rules_of(&proposed)
            .map_err(|gap| Problem::bad_request(format!("the proposed {gap}")))?;
        site.require_inventory()?;
        let today = rules_of(&snapshot.robots.file).ok().flatten();
        let files = Files {
            today: today.unwrap_or(&none),
            proposed: proposed.unwrap_or(&none),
            deadline: Instant::now() + LONGEST,
        };
        let served = range
            .query(Level::Path, &[Column::Agent, Column::Name])
            .with(Column::Outcome, [Outcome::Served.label()]);
        let served = site.store().traffic(&Query { most_names: Some(MAX_PATHS), ..served });

        let (mut agents, mut listed) = (Vec::new(), 0);
        super::for_each_page(site, |_| listed += 1);
        site.state.judge(|context| {
            let judged: Vec<_> =
                judged_agents(&context.intent).map(|agent| agent.token.clone()).collect();
            for agent in context.intent.registry.agents() {
                let visits = || served.iter().filter(|row| row.keys[0] == agent.token);
                if !judged.contains(&agent.token) && visits().next().is_none() {
                    continue;
                }
                let mut loss = AgentLoss { agent: agent.token.clone(), ..AgentLoss::default() };
                super::for_each_page(site, |path| {
                    let Some(rule) = files.closing(agent, path) else { return };
                    loss.pages += 1;
                    loss.allowed_pages += usize::from(context.intent.wants(agent, path));
                    loss.note(path, rule);
                });
                for row in visits() {
                    let Some(rule) = files.closing(agent, &row.keys[1]) else { continue };
                    loss.requests += row.measure.requests;
                    loss.note(&row.keys[1], rule);
                }
                agents.extend((!loss.examples.is_empty()).then_some(loss));
            }
        });
        agents
            .sort_by_key(|loss: &AgentLoss| std::cmp::Reverse((loss.requests, loss.allowed_pages)));
        let violates_policy = agents.iter().any(|loss| loss.allowed_pages > 0);
        let referrals = referrals(site, range, &files);
        if Instant::now() >= files.deadline {
            let cause = "the file has too many rules to try on so many pages in 45 seconds. Try its new rules alone";
            return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, cause));
        }
        Ok(PolicyTrial {
            violates_policy,
            listed,
            agents,
            referrals,
            unmeasured: files.new_query_rules(),
        })
    }
}

fn referrals(site: &SiteAudit, range: Range, files: &Files) -> Vec<ReferralLoss> {
    let landings = site.store().traffic(&Query::new(
        Level::Referral,
        range.spans(),
        &[Column::Agent, Column::Name],
    ));
    let losses = ASSISTANTS.iter().map(|assistant| {
        let agents = site.state.all_settings.registry.agents().iter();
        let readers: Vec<_> = agents
            .filter(|it| assistant.is_run_by(it) && it.major && it.purpose != Purpose::Training)
            .collect();
        let is_closed =
            |path: &str| readers.iter().any(|agent| files.closing(agent, path).is_some());
        let closed =
            landings.iter().filter(|row| row.keys[0] == assistant.name && is_closed(&row.keys[1]));
        ReferralLoss {
            assistant: assistant.name.into(),
            visits: closed.map(|row| row.measure.requests).sum(),
        }
    });
    losses.filter(|loss| loss.visits > 0).collect()
}
