//! Groups one site's findings into incidents, and keeps those.

mod exposure;
mod recent;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use crawlsight_config::FINDING_CHECKS;
use crawlsight_facts::Gap;
use crawlsight_facts::outcome::Outcome;
use parking_lot::Mutex;

use super::record::names::{Named, SiteMap};
use super::{JudgedCopy, Sink};
use crate::model::finding::{AGENT_PASSED, Confidence, Finding, FindingChange};
use crate::model::identity::Identity;
use crate::model::incident::Incident;
use crate::model::observation::{AgentRequest, Via};
use crate::model::traffic::Period;
use crate::store::{HistoryTable, SiteStore, checking_reads};
use crate::util::clock::{self, Time};
use crate::util::metrics::{IntGauges, Metrics};
use recent::{Body, RecentRequests, Seen};

const MAX_KEPT: usize = 10_000;

pub struct Incidents {
    /// Shared with the same site under earlier settings.
    shared: Arc<Shared>,
    site: Arc<dyn SiteMap>,
    store: SiteStore,
    gauges: IntGauges,
}

struct Shared {
    table: HistoryTable<Incident>,
    state: Mutex<State>,
}

struct State {
    /// By id, with whether it has changed since it was stored. Each has an open finding.
    open: BTreeMap<u64, (Incident, bool)>,
    recent: RecentRequests,
    /// By check and agent, the millisecond at which an incident last closed.
    closes: HashMap<(String, String), u64>,
}

/// What one finding's change did to its incident.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum News {
    Opened,
    /// Just after it opened as a suspicion.
    ConfirmedAtOnce,
    Confirmed,
    Closed,
    None,
}

impl Incidents {
    pub fn restore(
        site: Arc<dyn SiteMap>,
        store: &SiteStore,
        metrics: &Metrics,
        before: Option<&Self>,
    ) -> Self {
        let load = || {
            let table = HistoryTable::<Incident>::new(store);
            let open = open_in(&table);
            Arc::new(Shared {
                table,
                state: Mutex::new(State {
                    open,
                    recent: RecentRequests::default(),
                    closes: HashMap::new(),
                }),
            })
        };
        let gauges = metrics.int_gauge(
            "incidents_open",
            "Open incidents. An incident groups the findings that share a cause.",
            &["check", "confidence"],
        );
        let shared = before.map_or_else(load, |before| before.shared.clone());
        Self { shared, site, store: store.clone(), gauges }
    }

    /// Takes the open ones from the store, where another replica has been writing them.
    pub fn read_again(&self) {
        self.shared.table.reopen();
        if let (open, true) = checking_reads(|| open_in(&self.shared.table)) {
            self.shared.state.lock().open = open;
        }
    }

    /// Closes those whose findings were pruned from the store while crawlsight was stopped. Where
    /// replicas have each had an incident for one finding, the oldest keeps it.
    pub fn keep_only(&self, open_findings: &[Finding]) {
        let all: HashSet<_> = open_findings.iter().map(|finding| finding.key.id()).collect();
        let mut unclaimed = all.clone();
        self.shared.state.lock().open.retain(|_, (incident, is_unsaved)| {
            let mut why = "its findings are no longer stored";
            for (id, member) in incident.members.iter_mut().filter(|(_, member)| member.open) {
                member.open = unclaimed.remove(id);
                *is_unsaved |= !member.open;
                if all.contains(id) {
                    why = "another replica's incident is about the same fault, and goes on";
                }
            }
            !self.close_if_over(incident, why)
        });
    }

    /// Gives the finding's incident as it then is, if the finding has opened or closed.
    pub fn follow(&self, change: &FindingChange) -> Option<(Incident, News)> {
        let state = &mut *self.shared.state.lock();
        let (FindingChange::Restored(finding)
        | FindingChange::Opened(finding, _)
        | FindingChange::Updated(finding)
        | FindingChange::Closed(finding, _)) = Some(change).filter(|_| self.store.judges())?
        else {
            return None;
        };
        let (finding, id) = (&finding.for_keeping(), finding.key.id());
        let own = state.open.values().map(|(it, _)| it).find(|it| it.has_open(&id));
        let is_hidden = own.is_some_and(|it| it.would_hide(finding));
        let mut own = own.map(|it| it.id);
        if let FindingChange::Closed(_, why) = change {
            return self.remove(state, own?, &id, why);
        }
        if let Some(suspected) = own.take_if(|_| is_hidden) {
            self.remove(state, suspected, &id, "it was confirmed, as an incident of its own");
        }
        let State { open, recent, closes } = state;
        let joined =
            own.or_else(|| open.values().find(|(it, _)| it.takes(finding)).map(|(it, _)| it.id));
        let incident_id = joined.unwrap_or_else(|| {
            let new = Incident::new(finding);
            open.entry(new.id).or_insert((new, true)).0.id
        });
        let (incident, is_unsaved) = open.get_mut(&incident_id)?;
        let news = match (joined, finding.confidence > incident.confidence) {
            (None, _) => News::Opened,
            (_, true) if incident.is_fresh() => News::ConfirmedAtOnce,
            (_, true) => News::Confirmed,
            _ => News::None,
        };
        incident.join(finding);
        let is_opened = matches!(change, FindingChange::Opened(..));
        let after = closes.get(&(finding.key.check.clone(), finding.key.agent.clone()));
        let past = exposure::Past { recent, after: after.copied().unwrap_or(0), site: &*self.site };
        if let Some(first) = is_opened.then(|| past.look_back(incident, finding)).flatten() {
            incident.opened = incident.opened.min(Time(first / 1000));
        }
        *is_unsaved = news == News::None;
        if !*is_unsaved {
            self.shared.table.queue(incident);
        }
        is_opened.then(|| (incident.clone(), news))
    }

    pub fn of_finding(&self, finding: &Finding) -> Option<u64> {
        let (state, id) = (self.shared.state.lock(), finding.key.id());
        state.open.values().find(|(it, _)| it.has_open(&id)).map(|(it, _)| it.id)
    }

    /// Confirmed first, and then the newest.
    pub fn open(&self) -> Vec<Incident> {
        let mut open: Vec<_> =
            self.shared.state.lock().open.values().map(|(it, _)| it.clone()).collect();
        open.sort_by_key(|it| std::cmp::Reverse((it.confidence, it.id)));
        open
    }

    pub fn count_open(&self) -> usize {
        self.shared.state.lock().open.len()
    }

    /// It holds every change up to now.
    pub fn table(&self) -> &HistoryTable<Incident> {
        self.save();
        &self.shared.table
    }

    pub fn save(&self) {
        for (incident, is_unsaved) in self.shared.state.lock().open.values_mut() {
            if std::mem::take(is_unsaved) {
                self.shared.table.queue(incident);
            }
        }
    }

    /// They are kept as long as the record is.
    pub fn prune(&self) {
        let open: Vec<_> = self.shared.state.lock().open.keys().copied().map(Some).collect();
        self.shared.table.prune(MAX_KEPT, Period::Day.oldest(clock::now()), open);
    }

    pub fn export(&self) {
        let state = self.shared.state.lock();
        for (check, confidence) in
            FINDING_CHECKS.iter().flat_map(|it| Confidence::ALL.map(|one| (it, one)))
        {
            let alike = state
                .open
                .values()
                .filter(|(it, _)| it.check == *check && it.confidence == confidence);
            self.gauges.with(&[check, confidence.label()]).set(alike.count() as i64);
        }
    }

    /// Takes a finding out of its incident.
    fn remove(
        &self,
        state: &mut State,
        id: u64,
        finding: &str,
        why: &str,
    ) -> Option<(Incident, News)> {
        let (incident, is_unsaved) = state.open.get_mut(&id)?;
        leave(incident, finding, why);
        *is_unsaved = true;
        let remainder = incident.split_off_suspicions();
        let why = match &remainder {
            Some(rest) => format!("{why}. It is still suspected for {}", rest.agents().join(", ")),
            None => why.to_owned(),
        };
        if !self.close_if_over(incident, &why) {
            return Some((incident.clone(), News::None));
        }
        let (incident, _) = state.open.remove(&id)?;
        for agent in incident.agents() {
            state.closes.insert((incident.check.clone(), agent), clock::now_in_millis());
        }
        if let Some(remainder) = remainder {
            self.shared.table.queue(&remainder);
            state.open.insert(remainder.id, (remainder, false));
        }
        // After a fix, the watch takes a round or two to drop its suspicions.
        if incident.is_remainder && incident.is_fresh() {
            self.shared.table.queue_removal(id);
            return Some((incident, News::None));
        }
        Some((incident, News::Closed))
    }

    fn note(&self, seen: Seen) {
        let State { open, recent, .. } = &mut *self.shared.state.lock();
        for (incident, is_unsaved) in open.values_mut() {
            *is_unsaved |= exposure::note(incident, &seen, &*self.site);
        }
        recent.note(seen);
    }

    fn close_if_over(&self, incident: &mut Incident, why: &str) -> bool {
        if incident.open_findings() == 0 {
            (incident.closed, incident.why_closed) = (Some(Time::now()), Some(why.to_owned()));
            let paths = incident.exposed.values_mut().flat_map(BTreeMap::values_mut);
            paths.for_each(|good_after| _ = good_after.get_or_insert_with(clock::now_in_millis));
            self.shared.table.queue(incident);
        }
        incident.closed.is_some()
    }
}

impl Sink for Incidents {
    fn request(&self, request: &AgentRequest, named: &Named) {
        let Named { path, is_listed } = named.clone();
        let is_kept = request.identity != Identity::Failed
            && (is_listed || !request.head.is_personal())
            && self.store.judges();
        let Some(path) = path.filter(|_| is_kept) else { return };
        let is_unread =
            request.answer.served().is_ok_and(|it| matches!(it.gap(), Some(Gap::Unreadable(_))));
        self.note(Seen {
            at: clock::millis(request.at()),
            agent: request.head.claim.agent.clone(),
            is_verified: request.is_verified() && !request.head.has_authorization,
            path,
            outcome: request.answer.outcome(),
            is_admitted: request.answer.is_admitted(),
            body: if matches!(request.via, Via::Proxy) && !is_unread {
                Body::Captured
            } else {
                Body::Unseen
            },
        });
    }

    fn copy(&self, copy: &JudgedCopy) {
        if !self.store.judges() {
            return;
        }
        for (incident, is_unsaved) in self.shared.state.lock().open.values_mut() {
            *is_unsaved |= exposure::note_if_good(incident, copy);
        }
        for check in copy.faults {
            self.note(Seen {
                at: clock::millis(copy.at),
                agent: copy.agent.clone(),
                is_verified: true,
                path: copy.path.into(),
                outcome: Outcome::Served,
                is_admitted: true,
                body: Body::Fails(check),
            });
        }
    }
}

fn open_in(table: &HistoryTable<Incident>) -> BTreeMap<u64, (Incident, bool)> {
    table.newest(Some("open"), MAX_KEPT).into_iter().map(|it| (it.id, (it, false))).collect()
}

/// From now on the finding's pages give good copies.
fn leave(incident: &mut Incident, finding_id: &str, why: &str) {
    let Some(member) = incident.members.get_mut(finding_id) else { return };
    (member.open, member.closed) = (false, Some(Time::now()));
    let good_after = if why == AGENT_PASSED { 0 } else { clock::now_in_millis() };
    for (agent, paths) in &mut incident.exposed {
        let its = paths.iter_mut().filter(|(path, _)| member.covers(agent, path));
        its.for_each(|(_, after)| _ = after.get_or_insert(good_after));
    }
}
