//! One event on its way through the rules. Every finding opens in [`Step::report`], and closes in
//! [`Step::close`].

use std::time::SystemTime;

use crawlsight_catalog::Mark;

use super::{Effect, Rules};
use crate::audit::site_state::SiteState;
use crate::model::finding::{
    CloseCondition, Confidence, Finding, FindingChange, Key, SAVE_EVERY_SECONDS,
};
use crate::model::observation::Dropped;
use crate::util::clock;
use crate::util::mask::mask_text;

const GUESSED_HOST: &str =
    ". This was seen under a guessed Host, so set `hosts` to the site's name";

pub struct Step<'a> {
    pub rules: &'a mut Rules,
    pub site: &'a SiteState,
    pub now: SystemTime,
    pub effects: &'a mut Vec<Effect>,
}

impl Step<'_> {
    /// Opens a finding, or renews it. Weaker evidence changes nothing about a confirmed one. No
    /// finding is held, shown or sent before it is masked here.
    pub fn report(&mut self, mut finding: Finding) {
        if is_waived(self.site, &finding.key, finding.target(), self.now) {
            return;
        }
        if matches!(finding.closer, CloseCondition::Watch) && self.site.is_host_in_doubt() {
            finding.confidence = Confidence::Suspected;
            finding.reason.push_str(GUESSED_HOST);
        }
        let (open, now) = (&self.rules.open, self.seconds());
        let earlier = open.get(&finding.key);
        if earlier.is_none_or(|earlier| earlier.confidence < finding.confidence) {
            if open.is_full(finding.confidence) {
                return self.effects.push(Effect::Drop(Dropped::FindingsFull));
            } else if open.has_enough_like(&finding.key, finding.confidence) {
                return;
            }
        }
        let mut finding = finding.masked(self.site);
        (finding.first_seen, finding.last_seen) = (earlier.map_or(now, |it| it.first_seen), now);
        finding.deploy = earlier.map_or(&self.rules.last_deploy, |it| &it.deploy).clone();
        match earlier {
            Some(earlier) if earlier.confidence > finding.confidence => return,
            Some(earlier) if earlier.confidence == finding.confidence => {
                if is_due_for_saving(earlier.last_seen, now) || !earlier.is_masked {
                    self.publish(FindingChange::Updated(finding.clone()));
                }
            }
            _ => self
                .publish(FindingChange::Opened(finding.clone(), earlier.map(|it| it.confidence))),
        }
        self.rules.open.insert(finding);
    }

    /// Notes that an open finding's fault was seen again, on evidence as good as its own.
    pub fn renew(&mut self, key: &Key, confidence: Confidence) {
        self.renew_as_of(key, confidence, self.seconds());
    }

    /// A log's line may be read after the deploy that has mended what it shows.
    pub fn renew_as_of(&mut self, key: &Key, confidence: Confidence, at: u64) {
        let open = self.rules.open.get_mut(key).filter(|it| it.confidence == confidence);
        if let Some(open) = open.filter(|open| open.last_seen < at)
            && is_due_for_saving(std::mem::replace(&mut open.last_seen, at), at)
        {
            self.save(key);
        }
    }

    /// For a finding that a late line has just opened.
    pub fn backdate(&mut self, key: &Key, last_seen: u64) {
        if let Some(open) = self.rules.open.get_mut(key) {
            open.last_seen = open.last_seen.min(last_seen);
        }
    }

    /// The row of an earlier release is needed as it is, until it has been masked.
    pub fn save(&mut self, key: &Key) {
        if let Some(open) = self.rules.open.get(key).filter(|open| open.is_masked) {
            self.publish(FindingChange::Updated(open.clone()));
        }
    }

    pub fn close(&mut self, key: &Key, why: &str) {
        if let Some(finding) = self.rules.open.remove(key) {
            let why = mask_text(why, &|target: &str| target == finding.path);
            self.publish(FindingChange::Closed(finding, why));
        }
    }

    pub fn close_where(&mut self, why: &str, is_over: impl Fn(&Finding) -> bool) {
        let over = keys(self.rules.open.all().filter(|open| is_over(open)));
        over.iter().for_each(|key| self.close(key, why));
    }

    pub fn is_distrusted(&self, check: &str, token: &str) -> bool {
        self.rules.distrusted.contains(check, token, self.seconds())
    }

    pub fn set_distrusted(&mut self, check: &str, token: &str, is_distrusted: bool) {
        let now = self.seconds();
        if self.rules.distrusted.set(check, token, is_distrusted, now) {
            self.effects.push(Effect::SaveDistrusted(self.rules.distrusted.0.clone()));
        }
    }

    pub fn count(&mut self, check: &'static str, result: Mark) {
        self.effects.push(Effect::Count(check, result));
    }

    pub fn publish(&mut self, change: FindingChange) {
        self.effects.push(Effect::Publish(Box::new(change)));
    }

    pub fn seconds(&self) -> u64 {
        clock::seconds(self.now)
    }
}

pub fn keys<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Key> {
    findings.map(|finding| finding.key.clone()).collect()
}

pub fn is_waived(site: &SiteState, key: &Key, path: &str, now: SystemTime) -> bool {
    site.settings().waivers.iter().any(|waiver| waiver.covers(&key.check, &key.agent, path, now))
}

fn is_due_for_saving(before: u64, now: u64) -> bool {
    before / SAVE_EVERY_SECONDS != now / SAVE_EVERY_SECONDS
}
