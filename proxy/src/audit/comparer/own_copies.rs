//! Finds differences that a verified agent's own copies keep having and no replay shows. The site
//! then goes by something that a replay lacks, such as the exact User-Agent.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::parity::{Comparison, Difference, Noise, Side};
use crawlsight_facts::{Gap, Persona, Trial};
use crawlsight_gather::Fetcher;
use crawlsight_gather::fetch::personas::{borrowed, browser};
use moka::sync::Cache;
use parking_lot::Mutex;

use crate::model::finding::PathId;
use crate::model::observation::AgentRequest;

/// The third was served after a browser's copy was taken, so the page has not simply changed.
const SIGHTINGS: u32 = 3;
/// A split test by User-Agent with one visitor in ten in its arm hides from these once in 150 times.
const OTHER_VISITORS: usize = 48;
/// Where the site is known to do this to the agent.
const OTHER_VISITORS_AGAIN: usize = 8;
const BROWSERS: usize = 8;
const MAX_ASKED_SINCE: usize = 64;
const MAX_PAGES: u64 = 2000;
const REMEMBERED_FOR: Duration = Duration::from_hours(7 * 24);

#[derive(Clone)]
pub struct OwnCopies {
    /// By token and path.
    sightings: Cache<(String, PathId), Sighting>,
    /// By token, so bounded by the registry.
    agents: Arc<Mutex<HashMap<String, Habits>>>,
    /// Proofs side by side would share the budget, and all end late.
    proof_turn: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
struct Habits {
    /// Empty if its last request had no such header.
    accept_encoding: String,
    /// A difference that may be on many pages, each of which the agent asks for only once.
    recurring: Option<Sighting>,
    /// The pages that it has asked for since that was first seen. They have not simply changed.
    asked_since: Vec<PathId>,
}

#[derive(Clone)]
struct Sighting {
    difference: Difference,
    times: u32,
    /// Other visitors get it too.
    is_shared: bool,
}

/// What the open findings say of an agent's own copies.
pub struct Proved {
    pub here: Option<Difference>,
    pub elsewhere: bool,
}

impl OwnCopies {
    pub fn new() -> Self {
        let sightings =
            Cache::builder().max_capacity(MAX_PAGES).time_to_live(REMEMBERED_FOR).build();
        Self { sightings, agents: Arc::default(), proof_turn: Arc::default() }
    }

    /// Takes a verified agent's request, as the proxy saw it.
    pub fn note(&self, request: &AgentRequest) {
        let mut agents = self.agents.lock();
        let habits = agents.entry(request.token().to_owned()).or_default();
        request
            .head
            .accept_encoding
            .as_deref()
            .unwrap_or_default()
            .clone_into(&mut habits.accept_encoding);
        if habits.recurring.is_some() && habits.asked_since.len() < MAX_ASKED_SINCE {
            habits.asked_since.push(PathId::of(request.path()));
        }
    }

    pub fn accept_encoding(&self, token: &str) -> Option<String> {
        Some(self.agents.lock().get(token)?.accept_encoding.clone())
    }

    /// Gives whether an agent's copies of enough pages have had this very difference.
    fn recurs(&self, (token, page): &(String, PathId), difference: &Difference) -> bool {
        let mut agents = self.agents.lock();
        let Some(Habits { recurring, asked_since, .. }) = agents.get_mut(token) else {
            return false;
        };
        match recurring.as_mut().filter(|it| it.difference == *difference) {
            Some(seen) if asked_since.contains(page) => {
                seen.times = seen.times.saturating_add(1);
                asked_since.retain(|other| other != page);
                seen.times >= SIGHTINGS && !seen.is_shared
            }
            Some(_) => false,
            None => {
                *recurring =
                    Some(Sighting { difference: difference.clone(), times: 1, is_shared: false });
                asked_since.clear();
                false
            }
        }
    }

    pub fn forget(&self, trial: &Trial) {
        if self.sightings.contains_key(&key_of(trial)) {
            self.sightings.invalidate(&key_of(trial));
        }
    }

    /// For a trial that found no difference, and whose browser copy is fresh. Gives the differences
    /// of the agent's own copy, once they are proved.
    pub async fn examine(
        &self,
        fetcher: &Fetcher,
        trial: &Trial,
        noise: &Noise,
        proved: impl Fn() -> Proved,
    ) -> Result<Option<Vec<Difference>>, Gap> {
        // Without the crawler's address, prices by country could not be ruled out.
        let (Some(control), Some(_)) = (&trial.browser, trial.persona.address) else {
            return Ok(None);
        };
        let (Ok(agent), Ok(control)) = (trial.agent.served(), control.served()) else {
            return Ok(None);
        };
        let Ok(mut comparison) = Comparison::for_persona(agent, control, noise, &trial.persona)
        else {
            return Ok(None);
        };
        let (key, differences) = (key_of(trial), comparison.differences());
        let Some(first) = differences.first().cloned() else {
            self.forget(trial);
            return Ok(None);
        };
        if proved().here.is_some_and(|known| differences.contains(&known)) {
            return Ok(Some(differences));
        }
        let earlier = self.sightings.get(&key).filter(|it| differences.contains(&it.difference));
        let mut seen =
            earlier.unwrap_or(Sighting { difference: first, times: 0, is_shared: false });
        seen.times = seen.times.saturating_add(1);
        self.sightings.insert(key.clone(), seen.clone());
        let recurs = self.recurs(&key, &seen.difference);
        if (seen.times < SIGHTINGS && !recurs) || seen.is_shared {
            return Ok(None);
        }
        let _turn = self.proof_turn.lock().await;
        let codings = self.accept_encoding(&trial.token).unwrap_or_default();
        for nth in 0..OTHER_VISITORS {
            if nth == OTHER_VISITORS_AGAIN && proved().elsewhere {
                break;
            }
            // A cache may keep a copy for each Accept-Encoding, and each may be of another age.
            let visitor = other_visitor(&trial.persona, nth);
            let copy = fetcher.get_with(&trial.url, &visitor, ("accept-encoding", &codings)).await;
            comparison.add(Side::Browser, copy.served()?)?;
            if !comparison
                .differences()
                .iter()
                .any(|it| it.agent == seen.difference.agent && it.field == seen.difference.field)
            {
                if let Some(habits) = self.agents.lock().get_mut(&trial.token) {
                    habits.recurring.iter_mut().for_each(|it| it.is_shared = true);
                }
                self.sightings.insert(key, Sighting { is_shared: true, ..seen });
                return Ok(None);
            }
        }
        Ok(Some(comparison.differences()))
    }
}

/// The first is a browser at the crawler's address, which shows any rule or split test by address.
/// The rest each have another User-Agent.
fn other_visitor(agent: &Persona, nth: usize) -> Persona {
    match nth {
        0 => Persona { address: agent.address, ..browser(0, agent.language.as_deref()) },
        1..BROWSERS => browser(nth, agent.language.as_deref()),
        _ => Persona { address: None, ..borrowed(agent, nth) },
    }
}

fn key_of(trial: &Trial) -> (String, PathId) {
    (trial.token.clone(), PathId::of(path_of(&trial.url)))
}
