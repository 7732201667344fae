//! What real replies and grades have seen of listed pages, until the section watch takes it up.

use std::collections::{BTreeSet, HashMap};

use crawlsight_catalog::checks::listed::PageFault;
use parking_lot::Mutex;

use crate::model::finding::PathId;

/// For each round of the watch. What finds no room is left to the rotation.
const MAX_SUSPECTS: usize = 256;
const MAX_GOOD: usize = 20_000;

#[derive(Default)]
pub struct Leads(Mutex<Taken>);

#[derive(Default)]
pub struct Taken {
    /// Pages that seemed to have a fault, with the agent that met it where it is an agent's alone.
    pub suspects: BTreeSet<(String, Option<String>)>,
    /// Pages with the faults that they did not have.
    pub good: HashMap<PathId, Vec<PageFault>>,
}

impl Leads {
    pub fn suspect(&self, path: &str, agent: Option<&str>) {
        let suspects = &mut self.0.lock().suspects;
        if suspects.len() < MAX_SUSPECTS {
            suspects.insert((path.to_owned(), agent.map(str::to_owned)));
        }
    }

    pub fn good(&self, path: &str, lacks: Vec<PageFault>) {
        let good = &mut self.0.lock().good;
        if good.len() < MAX_GOOD {
            good.insert(PathId::of(path), lacks);
        }
    }

    /// What another replica has seen.
    pub fn add(
        &self,
        suspects: BTreeSet<(String, Option<String>)>,
        good: impl Iterator<Item = (PathId, Vec<PageFault>)>,
    ) {
        suspects.iter().for_each(|(path, agent)| self.suspect(path, agent.as_deref()));
        let known = &mut self.0.lock().good;
        known.extend(good.take(MAX_GOOD.saturating_sub(known.len())));
    }

    pub fn take(&self) -> Taken {
        std::mem::take(&mut self.0.lock())
    }
}
