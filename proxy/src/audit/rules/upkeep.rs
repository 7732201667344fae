//! What time, settings, restarts and deploys do to findings.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, UNIX_EPOCH};

use crawlsight_catalog::checks::robots::obeyed;
use crawlsight_config::Site;
use crawlsight_facts::http::scope::path_of;
use url::Url;

use super::step::{Step, is_waived, keys};
use super::{ACCESS, EDGE, Rules, traffic};
use crate::model::finding::{CloseCondition, Finding, FindingChange, PathId};
use crate::model::history::Marker;

/// The open findings stay, until what closes each has been seen.
pub fn new_origin(step: &mut Step, last_served: Vec<(String, u64)>) {
    let now = step.seconds();
    let Rules { open, refusals, browsers, prerendered, shares, redirects, .. } = step.rules;
    (*refusals, *browsers, *prerendered, *shares, *redirects) = Default::default();
    for (token, at) in last_served {
        refusals.restore(&token, UNIX_EPOCH + Duration::from_secs(at.min(now)));
    }
    for (finding, outcome) in open.all().filter_map(|it| Some((it, traffic::block_of(it)?))) {
        refusals.restore_refused(finding, outcome);
    }
}

pub fn settings_loaded(step: &mut Step, stored: Vec<Finding>) {
    let site = step.site.settings();
    for mut finding in stored {
        if !finding.is_masked {
            finding = finding.masked(site);
            finding.is_masked = false;
        }
        step.publish(FindingChange::Restored(finding.clone()));
        step.rules.open.insert(finding);
    }
    step.rules.tested.clear();
    let named = named_paths(site);
    recall_urls(step, |id| named.get(&id).cloned());
    if site.public_url.is_none() {
        step.close_where("the site has no `public_url`", |open| open.key.check == EDGE);
    }
    if !site.edge.probe {
        step.close_where("edge probes are off", |it| {
            matches!(it.closer, CloseCondition::EdgeProbe)
        });
    }
}

pub fn mirrored(step: &mut Step, stored: Vec<Finding>, distrusted: BTreeMap<String, u64>) {
    step.rules.distrusted.0 = distrusted;
    let before = step.rules.open.take_all();
    settings_loaded(step, stored);
    // Last, so that no scrape sees a finding that stays open as closed.
    before.for_each(|old| step.publish(FindingChange::Forgotten(old)));
}

pub fn adopted(step: &mut Step, finding: Finding) {
    let (key, last_seen) = (finding.key.clone(), finding.last_seen);
    let at = UNIX_EPOCH + Duration::from_secs(last_seen);
    let is_over = key.check == ACCESS
        && step.rules.refusals.is_overtaken(&key.agent, &finding.path, false, at);
    if !is_over && step.rules.open.get(&key).is_none_or(|open| open.confidence < finding.confidence)
    {
        step.report(finding);
        step.backdate(&key, last_seen);
    }
}

/// Gives stored findings back their URLs, for waivers and the policy to be matched with.
pub fn recall_urls(step: &mut Step, known: impl Fn(PathId) -> Option<String>) {
    let (site, now) = (step.site, step.now);
    step.rules.open.all_mut().for_each(|finding| finding.recall(&known));
    step.close_where("it is waived", |open| is_waived(site, &open.key, open.target(), now));
}

/// Masks by the whole inventory what an earlier release stored.
pub fn mask_stored(step: &mut Step, stored: Vec<Finding>) {
    for stored in stored {
        let key = stored.key.clone();
        if let Some(open) = step.rules.open.get_mut(&key).filter(|open| !open.is_masked) {
            open.reword(stored.masked(step.site));
            step.save(&key);
        }
    }
}

pub fn expire(step: &mut Step) {
    let (site, settings) = (step.site, &step.site.all_settings);
    let oldest = step.seconds().saturating_sub(settings.audit.findings_expire.as_secs());
    step.close_where("it has not been seen again, and has expired", |it| it.last_seen < oldest);
    step.close_where("the policy no longer allows the agent", |open| {
        let rests_on_policy =
            open.key.check != obeyed::CHECK.id && !matches!(open.closer, CloseCondition::Watch);
        let agent = settings.registry.get(&open.key.agent);
        // Until robots.txt has been read, the policy for training may only be unknown.
        rests_on_policy
            && site.snapshot().pin.is_some()
            && agent.is_none_or(|agent| !site.wants(agent, open.target()))
    });
}

pub fn deployed(step: &mut Step, marker: &Marker) {
    step.rules.last_deploy = Some(marker.clone());
    step.rules.tested.clear();
}

pub fn blame(step: &mut Step, marker: &Marker, checks: &[&str], since: u64) {
    let is_its = |open: &&Finding| open.first_seen >= since && checks.contains(&&*open.key.check);
    for key in keys(step.rules.open.all().filter(is_its)) {
        step.rules
            .open
            .get_mut(&key)
            .into_iter()
            .for_each(|open| open.deploy = Some(marker.clone()));
        step.save(&key);
    }
}

/// The paths that the settings spell out, as they are written and as a client would encode them.
fn named_paths(site: &Site) -> HashMap<PathId, String> {
    let waived = site.waivers.iter().filter_map(|waiver| waiver.path.as_ref());
    let patterns = waived.chain(site.policy.paths.iter().map(|rule| &rule.path));
    let literals = patterns.map(|it| it.to_string().trim_end_matches(['$', '*']).to_owned());
    let spellings = literals.chain(site.key_paths.iter().cloned()).flat_map(|path| {
        let url = Url::parse(&format!("http://localhost{path}"));
        [url.ok().map(|url| path_of(&url).to_owned()), Some(path)]
    });
    spellings.flatten().map(|path| (PathId::of(&path), path)).collect()
}
