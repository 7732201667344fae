//! Finds differences that a verified agent's own copies keep having and no replay shows. The site
//! then goes by something that a replay lacks, such as the exact User-Agent.

use std::time::Duration;

use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::parity::{Comparison, Difference, Noise, Side};
use crawlsight_facts::{Gap, Persona, Trial};
use crawlsight_gather::Fetcher;
use crawlsight_gather::fetch::personas::{borrowed, browser};
use moka::sync::Cache;

use crate::model::finding::PathId;

/// The third was served after a browser's copy was taken, so the page has not simply changed.
const SIGHTINGS: u32 = 3;
/// A split test by User-Agent with one visitor in ten in its arm hides from these once in 150 times.
const OTHER_VISITORS: usize = 48;
/// Where the site is known to do this to the agent.
const OTHER_VISITORS_AGAIN: usize = 8;
const BROWSERS: usize = 8;
const MAX_PAGES: u64 = 2000;
const REMEMBERED_FOR: Duration = Duration::from_hours(7 * 24);

/// By token and path.
#[derive(Clone)]
pub struct OwnCopies(Cache<(String, PathId), Sighting>);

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
        Self(Cache::builder().max_capacity(MAX_PAGES).time_to_live(REMEMBERED_FOR).build())
    }

    pub fn forget(&self, trial: &Trial) {
        if self.0.contains_key(&key_of(trial)) {
            self.0.invalidate(&key_of(trial));
        }
    }

    /// For a trial that found no difference, and whose browser copy is fresh. Gives the differences
    /// of the agent's own copy, once they are proved.
    pub async fn examine(
        &self,
        fetcher: &Fetcher,
        trial: &Trial,
        noise: &Noise,
        proved: Proved,
    ) -> Result<Option<Vec<Difference>>, Gap> {
        // Without the crawler's address, prices by country could not be ruled out.
        let (Some(control), Some(address)) = (&trial.browser, trial.persona.address) else {
            return Ok(None);
        };
        let (Ok(agent), Ok(control)) = (trial.agent.served(), control.served()) else {
            return Ok(None);
        };
        let echoes = [&*trial.persona.user_agent, &*address.to_string()];
        let Ok(mut comparison) = Comparison::new_ignoring(agent, control, noise, &echoes) else {
            return Ok(None);
        };
        let (key, differences) = (key_of(trial), comparison.differences());
        let Some(first) = differences.first().cloned() else {
            self.forget(trial);
            return Ok(None);
        };
        if proved.here.is_some_and(|known| differences.contains(&known)) {
            return Ok(Some(differences));
        }
        let earlier = self.0.get(&key).filter(|it| differences.contains(&it.difference));
        let mut seen =
            earlier.unwrap_or(Sighting { difference: first, times: 0, is_shared: false });
        seen.times = seen.times.saturating_add(1);
        self.0.insert(key.clone(), seen.clone());
        if seen.times < SIGHTINGS || seen.is_shared {
            return Ok(None);
        }
        let visitors = if proved.elsewhere { OTHER_VISITORS_AGAIN } else { OTHER_VISITORS };
        for nth in 0..visitors {
            let copy = fetcher.get(&trial.url, &other_visitor(&trial.persona, nth)).await;
            comparison.add(Side::Browser, copy.served()?)?;
            if !comparison
                .differences()
                .iter()
                .any(|it| it.agent == seen.difference.agent && it.field == seen.difference.field)
            {
                self.0.insert(key, Sighting { is_shared: true, ..seen });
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
