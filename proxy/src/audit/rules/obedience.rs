//! Agents that fetch what robots.txt closes to them.

use std::sync::Arc;

use crawlsight_catalog::checks::robots::{obeyed, rules_of};
use crawlsight_catalog::{Mark, Verdict, robots_verdict};
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::http::scope::path_of;
use url::Url;

use super::step::Step;
use crate::audit::site_state::SiteState;
use crate::model::finding::{CloseCondition, Confidence, Finding, Key};
use crate::model::observation::Crawl;
use crate::util::mask::MASK;

pub fn crawled(step: &mut Step, Crawl { agent, url, is_verified }: &Crawl) {
    let (site, check, now) = (step.site, obeyed::CHECK.id, step.seconds());
    let (snapshot, none) = (site.snapshot(), Robots::default());
    let of_its_host = of_another_host(site, url, now);
    let in_force = match (&of_its_host, &snapshot.robots.file) {
        (Some(files), _) => files.iter().map(|robots| &**robots).collect(),
        _ if site.is_host_in_doubt() => Vec::new(),
        (_, RobotsFile::Absent { .. }) => vec![&none],
        _ => snapshot.in_force(site.all_settings.audit.robots_grace, now),
    };
    let judged = site.judge(|it| obeyed::judge(agent, url, &in_force, it));
    step.count(check, Mark::of(&judged));
    if let Some(judgement) = judged.ok().filter(|judgement| judgement.verdict == Verdict::Fail) {
        let confidence = if *is_verified { Confidence::Confirmed } else { Confidence::Suspected };
        let (path, closer) = (path_of(url), CloseCondition::Traffic);
        let key = Key::new(check, &agent.token, path);
        step.report(Finding::new(key, path, judgement, confidence, closer));
    }
}

pub fn robots_read(step: &mut Step) {
    let (site, snapshot, now) = (step.site, step.site.snapshot(), step.seconds());
    let watched = rules_of(&snapshot.robots.file);
    step.close_where("robots.txt now allows it", |open| {
        if open.key.check != obeyed::CHECK.id {
            return false;
        }
        let (agent, evidence) =
            (site.all_settings.registry.get(&open.key.agent), open.evidence.first());
        // A rule may be about what a stored finding has lost to the mask.
        let rule = evidence.and_then(|evidence| evidence.rule.as_deref());
        let is_allowed = |rules: &Robots| {
            agent.is_some_and(|agent| robots_verdict(rules, agent, open.target()).allowed)
                && !(open.target().contains(MASK)
                    && rule.is_some_and(|rule| rules.source().contains(rule)))
        };
        let url = evidence.and_then(|evidence| evidence.url.parse().ok());
        let is_elsewhere = url.as_ref().is_some_and(|url| site.is_on_another_host(url));
        match url.and_then(|url| of_another_host(site, &url, now)) {
            Some(files) => files.first().is_some_and(|rules| is_allowed(rules)),
            // Its own host's file proved it, and has not been read since a restart.
            None if is_elsewhere && open.confidence == Confidence::Confirmed => false,
            None => watched.as_ref().is_ok_and(|rules| rules.is_none_or(is_allowed)),
        }
    });
}

/// None where the watched host's file stands for it.
fn of_another_host(site: &SiteState, url: &Url, now: u64) -> Option<Vec<Arc<Robots>>> {
    let (hosts, grace) = (site.visited_hosts.lock(), site.all_settings.audit.robots_grace);
    let host = hosts.get(url).filter(|_| site.is_on_another_host(url))?;
    Some(host.in_force(grace.as_secs(), now))
}
