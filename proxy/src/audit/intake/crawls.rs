//! Notes the host of each request, and has the request judged by that host's robots.txt.

use crawlsight_catalog::Mark;
use crawlsight_catalog::checks::robots::obeyed;
use crawlsight_config::{Obeys, Purpose};
use crawlsight_facts::outcome::Outcome;

use super::Intake;
use crate::audit::rules::Event;
use crate::audit::site_state::SiteState;
use crate::audit::site_state::visited_hosts::name_of;
use crate::model::observation::{AgentRequest, Via};
use crate::util::clock;

pub fn judge(Intake { state, findings, outputs, .. }: &Intake, request: &AgentRequest) {
    // A log may hold other sites' lines, and its Host need not be the one that the origin expects.
    if matches!(request.via, Via::Proxy) || !state.settings().hosts.is_empty() {
        note_host(state, request);
    }
    if request.head.claim.on_users_machine {
        return;
    }
    let crawl = request.crawl();
    if crawl.agent.obeys == Obeys::Yes
        && state.is_on_another_host(&crawl.url)
        && let Some(host) = state.visited_hosts.lock().get_mut(&crawl.url)
        && host.must_wait(&crawl, clock::now())
    {
        if !host.hold(crawl) {
            outputs.checks.count(obeyed::CHECK.id, Mark::Unmeasured);
        }
        return;
    }
    findings.submit(Event::Crawled(&crawl));
}

/// Anyone can send any Host, and can have an assistant send it. A crawler finds its own URLs.
fn note_host(state: &SiteState, request: &AgentRequest) {
    let (url, agent) = (&request.head.url, &request.head.claim.agent);
    let is_crawler = request.is_verified() && agent.purpose != Purpose::User;
    let is_served = is_crawler && request.answer.outcome() == Outcome::Served;
    let is_another = state.is_on_another_host(url);
    if is_served && !is_another && request.path() != "/robots.txt" {
        state.host.change(|host| host.is_crawled = true);
    }
    let mut hosts = state.visited_hosts.lock();
    let is_configured = || state.settings().hosts.iter().any(|host| host == name_of(url));
    let is_new = (is_crawler || (is_another && is_configured())) && hosts.add(url);
    let is_first = is_served && hosts.count_served(url);
    if is_another && (is_new || is_first) {
        state.wake_prober.notify_one();
    }
}
