//! What an agent with no open finding gets, by the newest evidence.

use std::collections::HashMap;

use crawlsight_facts::outcome::Outcome;

use crate::audit::SiteAudit;
use crate::audit::rules::{ACCESS, EDGE, PARITY};
use crate::model::agent_status::AgentStatus;

/// Of the closed incidents, the newest.
const INCIDENTS_READ: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Witness {
    Finding,
    Request,
    /// A finding has closed since the agent's last request.
    Fix,
    Grade,
    Probe,
    Robots,
}

pub struct Evidence<'a> {
    site: &'a SiteAudit,
    /// When the last finished grade was asked for. Times are in milliseconds.
    graded_at: u64,
    /// By agent and fault: when a finding about it last closed.
    fixed_at: HashMap<(String, &'static str), u64>,
}

impl<'a> Evidence<'a> {
    pub fn of(site: &'a SiteAudit) -> Self {
        let closed = site.incidents.table().newest(Some("closed"), INCIDENTS_READ);
        let mut fixed_at = HashMap::<_, u64>::new();
        for incident in closed.into_iter().chain(site.incidents.open()) {
            let fault = match &*incident.check {
                ACCESS | EDGE => ACCESS,
                PARITY => PARITY,
                _ => continue,
            };
            for member in incident.members.into_values() {
                let Some(closed) = member.closed else { continue };
                let latest = fixed_at.entry((member.agent, fault)).or_default();
                *latest = (*latest).max(closed.0 * 1000 + 999);
            }
        }
        let graded_at = site.grades.history.finished(1).pop().map_or(0, |grade| grade.id);
        Self { site, graded_at, fixed_at }
    }

    /// A fetch of ours that is served does not outweigh the agent's own refusal, since it comes
    /// from another address. Nor does it make a visitor of an agent that never came.
    pub fn about(&self, token: &str, is_disallowed: bool) -> (AgentStatus, Option<Witness>) {
        let fixed_at = |fault| self.fixed_at.get(&(token.to_owned(), fault)).copied();
        let (answer, probe) =
            (self.site.activity.last_answer(token), self.site.prober.last_probe(token));
        let graded = self.site.grades.trials.lock().get(token).copied();
        let graded_fault = graded.filter(|status| {
            let fault = if *status == AgentStatus::OtherContent { PARITY } else { ACCESS };
            let newer = answer.map(|it| it.at_millis).max(fixed_at(fault));
            *status != AgentStatus::Served && newer < Some(self.graded_at)
        });
        let has_come = self.site.activity.of(token).is_some();
        let (status, witness) = match (answer, probe) {
            _ if let Some(fault) = graded_fault => (fault, Witness::Grade),
            _ if is_disallowed => (AgentStatus::Disallowed, Witness::Robots),
            (Some(last), _) if !last.is_refusal => (AgentStatus::Served, Witness::Request),
            (Some(last), _) if fixed_at(ACCESS) >= Some(last.at_millis) => {
                (AgentStatus::Served, Witness::Fix)
            }
            (Some(_), _) => (AgentStatus::Refused, Witness::Request),
            (None, Some(Outcome::Blocked | Outcome::Challenged)) => {
                (AgentStatus::Refused, Witness::Probe)
            }
            (None, Some(Outcome::Served)) if has_come => (AgentStatus::Served, Witness::Probe),
            (None, _) => return (AgentStatus::Unseen, None),
        };
        (status, Some(witness))
    }
}
