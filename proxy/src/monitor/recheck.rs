//! Repeats the replays behind open findings, and lets go of findings that nothing upholds.

use std::collections::BTreeMap;
use std::sync::Arc;

use crawlsight_catalog::checks::access::agent_access;
use crawlsight_catalog::checks::robots::obeyed;
use crawlsight_facts::http::scope::path_of;
use crawlsight_gather::compare::Request;
use url::Url;

use super::rules::Trigger;
use super::{SiteMonitor, catch_panic};
use crate::clock;
use crate::findings::{CloseCondition, Finding, Key, PathId};

/// Rechecks in a round in which none closes. After a fix they go on until the last is closed.
const FRUITLESS_RECHECKS: usize = 20;

impl SiteMonitor {
    pub(super) async fn recheck(self: Arc<Self>) {
        let mut rechecked_in: BTreeMap<Key, u64> = BTreeMap::new();
        let mut deploys = self.grades.deploys();
        for round in 1.. {
            tokio::time::timeout(self.all_settings.audit.watch_every, deploys.changed()).await.ok();
            catch_panic(&self.metrics, self.recheck_round(round, &mut rechecked_in)).await;
        }
    }

    async fn recheck_round(&self, round: u64, rechecked_in: &mut BTreeMap<Key, u64>) {
        self.expire();
        rechecked_in.retain(|key, _| self.findings.is_open(key));
        let mut due = self.findings.all();
        due.sort_by_key(|finding| {
            (rechecked_in.get(&finding.key).copied(), std::cmp::Reverse(finding.confidence))
        });
        let mut fruitless = 0;
        for key in due.into_iter().map(|finding| finding.key) {
            let Some(finding) = self.findings.get(&key) else { continue };
            let Some(request) = self.replay_of(&finding) else { continue };
            let trigger = Trigger::Recheck(Box::new(finding));
            let trial = self.compare(&self.fetchers.recheck, request, &trigger).await;
            self.rule(&trial, &trigger);
            fruitless += usize::from(self.findings.is_open(&key));
            rechecked_in.insert(key, round);
            if fruitless == FRUITLESS_RECHECKS {
                break;
            }
        }
    }

    fn replay_of(&self, finding: &Finding) -> Option<Request> {
        let (replay, token) = (finding.replay()?, &finding.key.agent);
        if self.backoff.is_cooling_down(token) {
            return None;
        }
        let mut persona = replay.persona.clone();
        persona.address = persona.address.filter(|_| self.all_settings.audit.replay_address);
        Some(Request {
            compares: finding.key.check != agent_access::CHECK.id,
            ..Request::new(self.with_its_query(&replay.url, finding.key.path_id)?, token, persona)
        })
    }

    /// A finding from the store may have lost its URL, which a key path or the sitemap may know.
    fn with_its_query(&self, url: &Url, id: PathId) -> Option<Url> {
        if PathId::of(path_of(url)) == id {
            return Some(url.clone());
        }
        let key_path =
            self.snapshot.load().key_paths.iter().find(|path| PathId::of(path) == id).cloned();
        Some(crawlsight_facts::http::scope::under(
            url,
            &key_path.or_else(|| self.public.listed_path(id))?,
        ))
    }

    fn expire(&self) {
        let oldest = clock::now().saturating_sub(self.all_settings.audit.findings_expire.as_secs());
        self.findings.close_where("it has not been seen again, and has expired", |open| {
            open.last_seen < oldest
        });
        let is_unwanted = |open: &Finding| {
            let rests_on_policy =
                open.key.check != obeyed::CHECK.id && !matches!(open.closer, CloseCondition::Watch);
            let agent = self.all_settings.registry.get(&open.key.agent);
            // Until robots.txt has been read, the policy for training may only be unknown.
            rests_on_policy
                && self.snapshot.load().pin.is_some()
                && agent.is_none_or(|agent| !self.wants(agent, open.target()))
        };
        self.findings.close_where("the policy no longer allows the agent", is_unwanted);
    }
}
