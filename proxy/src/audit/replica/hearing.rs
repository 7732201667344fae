//! The leader takes the evidence that other replicas have left, and judges it as it does its own.

use std::time::{Duration, Instant};

use crawlsight_catalog::checks::listed::PageFault;

use crate::audit::SiteAudit;
use crate::audit::handover::{Evidence, PageCopy};
use crate::audit::rules::Event;
use crate::model::observation::{AgentRequest, Heard, Via};
use crate::sinks::record::names::name_of;
use crate::sinks::{JudgedCopy, Sink};
use crate::store::SiteChannel;

/// Then commands and the lease have their turn.
const LONGEST: Duration = Duration::from_millis(900);

pub async fn hear(site: &SiteAudit, channel: &SiteChannel) {
    let began = Instant::now();
    while site.prober.is_ready() && began.elapsed() < LONGEST {
        let messages = channel.take_evidence();
        if messages.is_empty() {
            return;
        }
        let mut requests = Vec::new();
        for message in messages {
            match Evidence::decode(&message) {
                Some(evidence) => take(site, evidence, &mut requests),
                None => tracing::warn!(
                    "another replica's evidence cannot be read. Upgrade every replica"
                ),
            }
        }
        // One agent's requests go through different replicas, and their order matters.
        requests.sort_by_key(AgentRequest::at);
        for request in requests {
            if !matches!(request.via, Via::Log(line) if line.is_repeat) {
                site.incidents.request(&request, &name_of(request.path(), &*site.state));
            }
            match request.heard {
                Heard::Afterwards => site.activity.note(&request),
                _ => site.intake.judge(request).await,
            }
        }
    }
}

/// Takes up all but the requests, which it adds to `requests`.
fn take(site: &SiteAudit, evidence: Evidence, requests: &mut Vec<AgentRequest>) {
    let (registry, mut bodies) = (&site.state.all_settings.registry, evidence.bodies.into_iter());
    requests.extend(evidence.requests.into_iter().filter_map(|witnessed| {
        let body = witnessed.body.and_then(|_| bodies.next());
        witnessed.into_request(body, registry)
    }));
    for (path, outcome, at) in &evidence.browsers {
        site.findings.submit(Event::BrowserLogged { path, outcome: *outcome });
        site.findings.submit(Event::BrowserInTurn { path, outcome: *outcome, at: *at });
    }
    for PageCopy { at, agent, path, faults } in &evidence.copies {
        let Some(agent) = registry.get(agent) else { continue };
        let faults: Vec<_> = faults_named(faults).iter().map(|fault| fault.check()).collect();
        site.incidents.copy(&JudgedCopy { at: *at, agent, path, faults: &faults });
    }
    let good = evidence.good.iter().map(|(page, checks)| (*page, faults_named(checks)));
    site.state.leads.add(evidence.suspects, good);
    for finding in evidence.findings {
        site.findings.submit(Event::Adopted(finding.into()));
    }
}

fn faults_named(checks: &[String]) -> Vec<PageFault> {
    PageFault::ALL.into_iter().filter(|fault| checks.iter().any(|it| it == fault.check())).collect()
}
