//! Rechecks redirect loops and codings, since a crawler may take days to come back after a fix.

use std::collections::{BTreeMap, BTreeSet};

use crawlsight_facts::http::body::unaccepted_coding;
use crawlsight_gather::fetch::personas::{borrowed, probe};

use crate::audit::comparer::Comparer;
use crate::audit::rules::Event;
use crate::model::finding::{CloseCondition, Finding, Key};

/// In a round in which none closes.
const FRUITLESS_RECHECKS: usize = 3;

#[derive(Default)]
pub struct UnusableRechecks {
    round: u64,
    rechecked_in: BTreeMap<Key, u64>,
    /// The agents for which a fetch has shown such a fault. A site may go by something that a fetch
    /// lacks, and then only the agent itself can show a fix.
    reproduced: BTreeSet<String>,
}

impl UnusableRechecks {
    pub async fn run(&mut self, comparer: &Comparer) {
        let mut due = comparer.findings.all();
        due.retain(|open| matches!(open.closer, CloseCondition::Page));
        self.reproduced.retain(|token| due.iter().any(|open| open.key.agent == *token));
        self.rechecked_in.retain(|key, _| due.iter().any(|open| open.key == *key));
        due.sort_by_key(|open| self.rechecked_in.get(&open.key).copied());
        self.round += 1;
        let mut fruitless = 0;
        for finding in due {
            match is_usable(comparer, &finding).await {
                Some(true) if self.reproduced.contains(&finding.key.agent) => {
                    comparer.findings.submit(Event::UnusableMended(&finding.key));
                    continue;
                }
                Some(false) => drop(self.reproduced.insert(finding.key.agent.clone())),
                _ => {}
            }
            self.rechecked_in.insert(finding.key, self.round);
            fruitless += 1;
            if fruitless == FRUITLESS_RECHECKS {
                break;
            }
        }
    }
}

/// Asks under the agent's name, with its `Accept-Encoding` and no cookie.
async fn is_usable(comparer: &Comparer, finding: &Finding) -> Option<bool> {
    let Comparer { state, fetchers, baselines, .. } = comparer;
    let (token, path) = (&finding.key.agent, finding.target());
    if !state.is_public(path) || fetchers.backoff.is_cooling_down(token) {
        return None;
    }
    let persona = borrowed(&probe(state.all_settings.registry.get(token)?, None)?, 0);
    let (url, codings) = (state.route().url(path), baselines.own_copies.accept_encoding(token)?);
    let answer = fetchers.recheck.get_with(&url, &persona, ("accept-encoding", &codings)).await;
    let reply = answer.admitted().ok()?;
    let is_readable = codings.is_empty() || unaccepted_coding(&reply.headers, &codings).is_none();
    Some(reply.status == 200 && is_readable)
}
