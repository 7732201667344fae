//! Once a second, renews this replica's leases, takes those that are free, and reads the rest.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::backend::{Result, StoreError};
use super::fleet::{Fleet, Member};
use super::lease::{LEASE, Standing, Term};
use super::postgres::members::{LeaseRow, Replica};
use crate::model::history::interleave_ids;

const EVERY: Duration = Duration::from_secs(1);
/// One failure may be a connection that had gone stale.
const FAILURES_TO_CUT_OFF: u32 = 2;

#[derive(Default)]
pub struct Heartbeat {
    failures: u32,
    last_success: Option<Instant>,
    /// After an outage the leader gets a whole lease to come back, since it has changes to write.
    takes_none_before: Option<Instant>,
    replicas: BTreeSet<i64>,
}

impl Heartbeat {
    pub fn run(mut self, fleet: &Fleet) {
        while let Some(member) = fleet.member() {
            let began = Instant::now();
            let is_urgent = self.beat(fleet, &member, began).unwrap_or_else(|error| {
                self.failed(fleet, &member, &error);
                false
            });
            if !is_urgent {
                fleet.rest_until(began + EVERY);
            }
        }
    }

    /// Gives whether it has asked for a lease, and so has to look again.
    fn beat(&mut self, fleet: &Fleet, member: &Member, began: Instant) -> Result<bool> {
        let sites: Vec<&str> = member.leases.keys().map(|site| &**site).collect();
        let (replicas, rows) = fleet.members.beat(&member.announcement, &sites)?;
        let ids: BTreeSet<_> = replicas.iter().map(|replica| replica.id).collect();
        if ids != self.replicas {
            fleet.set_mark_keys(fleet.members.mark_keys()?);
            interleave_ids(ids.range(..fleet.members.id).count() as u64, ids.len() as u64);
            self.replicas = ids;
        }
        let was_away = self.last_success.is_some_and(|last| last.elapsed() > LEASE / 2);
        if self.failures > 0 || was_away {
            self.takes_none_before = Some(Instant::now() + LEASE);
        }
        if std::mem::take(&mut self.failures) >= FAILURES_TO_CUT_OFF {
            tracing::info!("the database answers again");
        }
        self.last_success = Some(Instant::now());
        fleet.set_in_touch(true);

        let mut wanted = Vec::new();
        for (site, lease) in &member.leases {
            let none = LeaseRow::default();
            let row = rows.iter().find(|row| *row.site == **site).unwrap_or(&none);
            let is_other = |it: &&Replica| {
                it.id != fleet.members.id && it.sites.iter().any(|it| **it == **site)
            };
            let others: Vec<_> = replicas.iter().filter(is_other).collect();
            let is_asked_for =
                !member.announcement.is_grader && others.iter().any(|it| it.is_grader);
            let is_lapsed = row.has_lapsed && self.takes_none_before.is_none_or(|at| at <= began);
            if (row.holder.is_none() || is_lapsed) && member.may_lead && !is_asked_for {
                wanted.push((&**site, row.term));
            }
            lease.standing.send_modify(|standing| {
                let is_ours = row.holder == Some(fleet.members.id);
                let is_taken = is_asked_for || (row.holder.is_some() && row.leader.is_some());
                *standing = Standing {
                    term: next_term(
                        standing.term.take(),
                        site,
                        is_ours.then_some(row.term),
                        is_taken,
                    ),
                    leader: row.leader.clone(),
                    is_cut_off: false,
                    is_stalled: fleet.is_stalled(),
                    is_asked_for,
                    has_messages: row.has_messages,
                    others: others.len(),
                    revisions: row.revisions.clone(),
                };
                standing.term.iter().for_each(|term| term.checked(began));
            });
        }
        if rows.iter().any(|row| !member.leases.contains_key(&*row.site)) {
            fleet.members.give_up_all_but(&sites)?;
        }
        if wanted.is_empty() { Ok(false) } else { fleet.members.take(&wanted) }
    }

    fn failed(&mut self, fleet: &Fleet, member: &Member, error: &StoreError) {
        self.failures = self.failures.saturating_add(1);
        if self.failures < FAILURES_TO_CUT_OFF {
            return;
        }
        if self.failures == FAILURES_TO_CUT_OFF {
            tracing::error!("{error}. Until then this replica judges its own traffic");
        }
        fleet.set_in_touch(false);
        for (site, lease) in &member.leases {
            lease.standing.send_modify(|standing| {
                if self.last_success.is_none() && member.may_lead {
                    standing.term.get_or_insert_with(|| Term::new(site.clone(), None));
                }
                (standing.is_cut_off, standing.has_messages) = (true, false);
                standing.term.iter().for_each(|term| term.checked(Instant::now()));
            });
        }
    }
}

/// `ours` is the term's number if this replica has the lease. `is_taken` says that another leads.
fn next_term(
    last: Option<Arc<Term>>,
    site: &Arc<str>,
    ours: Option<i64>,
    is_taken: bool,
) -> Option<Arc<Term>> {
    if let Some(last) = last {
        let goes_on = match last.is_presumed {
            true => ours.is_none() && !is_taken,
            false => last.number.get() == Some(&ours),
        };
        if goes_on {
            return Some(last);
        }
        // What was found under a presumed term is written under the real one.
        last.number.get_or_init(|| ours);
        last.end();
    }
    ours.map(|number| Term::new(site.clone(), Some(number)))
}
