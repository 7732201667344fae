//! Which verified agents took an incident's bad replies, and which have not been back since.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::Serialize;

use crate::audit::SiteAudit;
use crate::model::incident::Incident;

#[derive(Serialize, JsonSchema)]
pub struct Exposure {
    pub agent: String,
    /// The pages on which it got a bad reply.
    pub pages: Vec<String>,
    /// Those of them that it has not been served since the fault ended there.
    pub not_refetched: Vec<String>,
}

pub fn of(site: &SiteAudit, incident: &Incident) -> Vec<Exposure> {
    let of_agent = |(agent, paths): (&String, &BTreeMap<String, Option<u64>>)| {
        let pages: Vec<_> = paths.keys().cloned().collect();
        let served = site.store().last_served(Some(std::slice::from_ref(agent)), Some(&pages));
        let served: HashMap<_, _> = served.into_iter().collect();
        let is_mended = |path: &String| {
            served.get(path).zip(paths[path]).is_some_and(|(last, after)| last.verified_at > after)
        };
        let not_refetched = paths.keys().filter(|path| !is_mended(path)).cloned().collect();
        Exposure { agent: agent.clone(), pages, not_refetched }
    };
    incident.exposed.iter().map(of_agent).collect()
}
