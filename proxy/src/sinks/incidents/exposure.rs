//! Which real replies are an incident's.

use crawlsight_catalog::checks::access::{agent_access, content_parity, content_without_js};
use crawlsight_catalog::checks::listed::PageFault;
use crawlsight_facts::outcome::Outcome;

use super::recent::{RecentRequests, Seen};
use crate::model::finding::{Confidence, Finding, folder_of};
use crate::model::incident::Incident;

/// Refusals further apart than this are not taken for one fault.
const LONGEST_GAP_MS: u64 = 3_600_000;

/// Notes a request that has come while the incident is open. Gives whether it was one of its own.
pub fn note(incident: &mut Incident, seen: &Seen) -> bool {
    let token = &seen.agent.token;
    let is_bad = seen.is_verified && {
        let mut open = incident.members.values().filter(|member| member.open);
        match refusal_of(incident) {
            // A rule is seldom for the proved paths alone.
            Some(outcome) => {
                seen.outcome == outcome
                    && open.any(|it| {
                        it.covers(token, &seen.path)
                            || (it.agent == *token
                                && outcome != Outcome::NotFound
                                && folder_of(&it.scope) == folder_of(&seen.path))
                    })
            }
            None => {
                seen.outcome == Outcome::Served
                    && is_in_the_page(incident)
                    && open.any(|it| it.covers(token, &seen.path))
            }
        }
    };
    if is_bad {
        incident.expose(token, &seen.path, (!seen.is_admitted).then_some(seen.at));
    }
    is_bad
}

/// Looks for the bad replies that came before a finding was proved. Gives the first one's time.
pub fn look_back(
    incident: &mut Incident,
    finding: &Finding,
    recent: &RecentRequests,
) -> Option<u64> {
    let is_its = |seen: &&Seen| seen.agent.token == finding.key.agent;
    let Some(outcome) = refusal_of(incident) else {
        // Of a page, only the copy that was compared is known to have had the fault.
        let path = finding.path.split('?').next().unwrap_or_default();
        let is_here = |seen: &&Seen| *seen.path == finding.path || *seen.path == *path;
        let last = recent.admitted().rev().filter(is_its).find(is_here);
        let last = last.filter(|it| {
            it.is_verified
                && finding.confidence == Confidence::Confirmed
                && is_in_the_page(incident)
        })?;
        incident.expose(&finding.key.agent, &last.path, None);
        return Some(last.at);
    };
    let is_near = |seen: &&Seen| folder_of(&seen.path) == folder_of(&finding.path);
    let (mut first, mut bad) = (finding.first_seen * 1000, Vec::new());
    for seen in
        recent.others().rev().filter(is_its).filter(is_near).filter(|it| it.outcome == outcome)
    {
        // Where some requests get through all along, being served is no sign of a break.
        let is_over = |later: &Seen| {
            later.at > seen.at && later.path == seen.path && later.agent.token == seen.agent.token
        };
        if first.saturating_sub(seen.at) > LONGEST_GAP_MS
            || (!finding.is_from_traffic() && recent.admitted().any(is_over))
        {
            break;
        }
        first = first.min(seen.at);
        bad.push(seen);
    }
    bad.iter().rev().for_each(|seen| _ = note(incident, seen));
    bad.iter().map(|seen| seen.at).min()
}

/// The outcome of a bad reply, if it is no page.
fn refusal_of(incident: &Incident) -> Option<Outcome> {
    let evidence = incident.evidence.first()?;
    let outcome = match &*incident.check {
        check if check == agent_access::CHECK.id => {
            Outcome::from_label(evidence.outcome.as_deref()?)?
        }
        check if check == PageFault::Status.check() => Outcome::of_status(evidence.browser_status?),
        _ => return None,
    };
    (outcome != Outcome::Served).then_some(outcome)
}

fn is_in_the_page(incident: &Incident) -> bool {
    let (noindex, canonical) = (PageFault::Noindex.check(), PageFault::Canonical.check());
    [
        agent_access::CHECK.id,
        content_parity::CHECK.id,
        content_without_js::CHECK.id,
        noindex,
        canonical,
    ]
    .contains(&&*incident.check)
}
