//! Which real replies are an incident's.

use crawlsight_catalog::EVERYONE;
use crawlsight_catalog::checks::access::{agent_access, content_parity};
use crawlsight_catalog::checks::listed::PageFault;
use crawlsight_facts::outcome::Outcome;

use super::recent::{Body, RecentRequests, Seen};
use crate::model::finding::{Confidence, Finding, folder_of};
use crate::model::incident::{Incident, Member};
use crate::sinks::JudgedCopy;
use crate::sinks::record::names::SiteMap;
use crate::util::clock;

/// Refusals further apart than this are not taken for one fault.
const LONGEST_GAP_MS: u64 = 3_600_000;

/// Notes a request that has come while the incident is open. Gives whether it was one of its own.
pub fn note(incident: &mut Incident, seen: &Seen, site: &dyn SiteMap) -> bool {
    let token = &seen.agent.token;
    let is_bad = seen.is_verified && {
        let mut open = incident.members.values().filter(|member| member.open);
        match refusal_of(incident) {
            // A rule is seldom for the proved paths alone.
            Some(outcome) => {
                // Assistants invent URLs in every section.
                seen.outcome == outcome
                    && (outcome != Outcome::NotFound || site.has_url(&seen.path))
                    && open.any(|it| {
                        it.covers(token, &seen.path)
                            || (it.agent == *token
                                && outcome != Outcome::NotFound
                                && folder_of(&it.scope) == folder_of(&seen.path))
                    })
            }
            None if seen.outcome != Outcome::Served || !is_in_the_page(incident) => false,
            None => match seen.body {
                Body::Fails(check) => {
                    check == incident.check && open.any(|it| it.covers(token, &seen.path))
                }
                Body::Captured if shows_in_one_copy(incident) => false,
                _ => open.any(|it| it.covers(token, &seen.path) && has_page(it, &seen.path, site)),
            },
        }
    };
    if is_bad {
        incident.expose(token, &seen.path, (!seen.is_admitted).then_some(seen.at));
    }
    is_bad
}

/// A copy without the fault mends its page, though the incident has yet to close.
pub fn note_if_good(incident: &mut Incident, copy: &JudgedCopy) -> bool {
    let is_good = shows_in_one_copy(incident) && !copy.faults.contains(&&*incident.check);
    let paths = incident.exposed.get_mut(&copy.agent.token).filter(|_| is_good);
    let Some(good_after @ None) = paths.and_then(|paths| paths.get_mut(copy.path)) else {
        return false;
    };
    *good_after = Some(clock::millis(copy.at).saturating_sub(1));
    true
}

/// With no copy to go by, a page of a section is taken to have the fault only if all of them do.
fn has_page(member: &Member, path: &str, site: &dyn SiteMap) -> bool {
    member.section.as_ref().is_none_or(|name| {
        let inventory = site.sections();
        inventory.section_of(path).is_some_and(|it| it.name() == *name && member.pages >= it.size())
    })
}

/// The requests that came before a finding was proved.
pub struct Past<'a> {
    pub recent: &'a RecentRequests,
    /// Those up to this millisecond belong to an incident that has closed.
    pub after: u64,
    pub site: &'a dyn SiteMap,
}

impl Past<'_> {
    /// Notes the bad replies among them, and gives the first one's time.
    pub fn look_back(&self, incident: &mut Incident, finding: &Finding) -> Option<u64> {
        if let Some(outcome) = refusal_of(incident) {
            return self.refusals(incident, finding, outcome);
        }
        let is_near = |seen: &&Seen| {
            seen.at > self.after && seen.at + LONGEST_GAP_MS > finding.first_seen * 1000
        };
        if shows_in_one_copy(incident) {
            let faulty = self.recent.faulty().filter(is_near);
            return faulty.filter(|seen| note(incident, seen, self.site)).map(|seen| seen.at).min();
        }
        // Of a page, only the copy that was compared is known to have had the fault.
        let path = finding.path.split('?').next().unwrap_or_default();
        let is_it = |seen: &&Seen| {
            seen.agent.token == finding.key.agent
                && (*seen.path == finding.path || *seen.path == *path)
        };
        let last = self.recent.admitted().rev().filter(is_near).find(is_it).filter(|it| {
            it.is_verified
                && finding.confidence == Confidence::Confirmed
                && is_in_the_page(incident)
        })?;
        incident.expose(&finding.key.agent, &last.path, None);
        Some(last.at)
    }

    fn refusals(
        &self,
        incident: &mut Incident,
        finding: &Finding,
        outcome: Outcome,
    ) -> Option<u64> {
        let is_alike = |seen: &&Seen| {
            let is_its = match &finding.scope {
                Some(scope) if finding.key.agent == EVERYONE => {
                    seen.path.starts_with(scope.pattern.trim_end_matches('*'))
                        && self.site.has_url(&seen.path)
                }
                _ => {
                    seen.agent.token == finding.key.agent
                        && folder_of(&seen.path) == folder_of(&finding.path)
                }
            };
            is_its && seen.outcome == outcome && seen.at > self.after
        };
        let (mut first, mut bad) = (finding.first_seen * 1000, Vec::new());
        for seen in self.recent.others().rev().filter(is_alike) {
            // Where some requests get through all along, being served is no sign of a break.
            let is_over = |later: &Seen| {
                later.at > seen.at
                    && later.path == seen.path
                    && later.agent.token == seen.agent.token
            };
            if first.saturating_sub(seen.at) > LONGEST_GAP_MS
                || (!finding.is_from_traffic() && self.recent.admitted().any(is_over))
            {
                break;
            }
            first = first.min(seen.at);
            bad.push(seen);
        }
        bad.iter().rev().for_each(|seen| _ = note(incident, seen, self.site));
        bad.iter().map(|seen| seen.at).min()
    }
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
    shows_in_one_copy(incident)
        || [agent_access::CHECK.id, content_parity::CHECK.id].contains(&&*incident.check)
}

fn shows_in_one_copy(incident: &Incident) -> bool {
    let faults = [PageFault::Noindex, PageFault::Canonical, PageFault::Shell];
    faults.iter().any(|fault| fault.check() == incident.check)
}
