//! Repeats the replays behind open findings.

use std::collections::BTreeMap;
use std::sync::Arc;

use crawlsight_facts::http::scope::{path_of, under};
use crawlsight_gather::compare::Request;
use tokio::sync::watch;
use url::Url;

use super::unusable::UnusableRechecks;
use crate::audit::comparer::Comparer;
use crate::audit::rules::{ACCESS, Event, Job, Trigger};
use crate::audit::site_state::SiteState;
use crate::model::finding::{Finding, Key, PathId};
use crate::model::observation::Drops;

/// Rechecks in a round in which none closes. After a fix they go on until the last is closed.
const FRUITLESS_RECHECKS: usize = 20;

pub async fn run(comparer: Arc<Comparer>, drops: Drops, mut deploys: watch::Receiver<()>) {
    let (every, mut rechecked_in) =
        (comparer.state.all_settings.audit.watch_every, BTreeMap::new());
    let mut unusable = UnusableRechecks::default();
    for round in 1.. {
        tokio::time::timeout(every, deploys.changed()).await.ok();
        drops.catch_panic(recheck(&comparer, round, &mut rechecked_in)).await;
        drops.catch_panic(unusable.run(&comparer)).await;
    }
}

async fn recheck(comparer: &Comparer, round: u64, rechecked_in: &mut BTreeMap<Key, u64>) {
    let findings = &comparer.findings;
    findings.submit(Event::Tick);
    rechecked_in.retain(|key, _| findings.read().open.has(key));
    let mut due = findings.all();
    due.sort_by_key(|it| (rechecked_in.get(&it.key).copied(), std::cmp::Reverse(it.confidence)));
    let mut fruitless = 0;
    for key in due.into_iter().map(|finding| finding.key) {
        let Some(finding) = findings.read().open.get(&key).cloned() else { continue };
        let Some(request) = replay_of(comparer, &finding) else { continue };
        let job = Job { request, trigger: Trigger::Recheck(Box::new(finding)) };
        comparer.compare(&comparer.fetchers.recheck, job).await;
        fruitless += usize::from(findings.read().open.has(&key));
        rechecked_in.insert(key, round);
        if fruitless == FRUITLESS_RECHECKS {
            break;
        }
    }
}

fn replay_of(Comparer { state, fetchers, .. }: &Comparer, finding: &Finding) -> Option<Request> {
    let (replay, token) = (finding.replay()?, &finding.key.agent);
    if fetchers.backoff.is_cooling_down(token) {
        return None;
    }
    let mut persona = replay.persona.clone();
    persona.address = persona.address.filter(|_| state.all_settings.audit.replay_address);
    let url = with_its_query(state, &replay.url, finding.key.path_id)?;
    Some(Request { compares: finding.key.check != ACCESS, ..Request::new(url, token, persona) })
}

/// A finding from the store may have lost its URL, which a key path or the sitemap may know.
fn with_its_query(state: &SiteState, url: &Url, id: PathId) -> Option<Url> {
    if PathId::of(path_of(url)) == id {
        return Some(url.clone());
    }
    let key_path = state.snapshot().key_paths.iter().find(|path| PathId::of(path) == id).cloned();
    Some(under(url, &key_path.or_else(|| state.public.listed_path(id))?))
}
