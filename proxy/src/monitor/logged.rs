//! What follows from a request in an access log, which has a status but no body to compare.

use std::time::{Duration, SystemTime};

use crawlsight_catalog::Mark;
use crawlsight_catalog::checks::access::agent_access;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::{Answer, Refusal};
use http::Method;

use super::refusals::LoggedControl;
use super::verified::unreplayed;
use super::{SiteMonitor, catch_panic};
use crate::clock;
use crate::findings::{CloseCondition, Finding, PathId};
use crate::identity::Identity;
use crate::observation::{Observation, Skipped};

const ACCESS: &str = agent_access::CHECK.id;
/// CloudFront may deliver a line a day late. An older one is counted and not judged.
const OLDEST_NEWS: Duration = Duration::from_hours(25);
const LATELY_SECONDS: u64 = 120;

pub struct Logged {
    /// Its `response` is not read.
    pub seen: Observation,
    pub answer: Answer,
    pub is_from_edge: bool,
    pub refused_by_edge: bool,
}

impl SiteMonitor {
    /// Done at the follower's pace, so that a backlog never takes the proxy's room in the queue.
    /// `is_new` is false for a request that was counted by a log that could not verify it.
    pub async fn observe_logged(&self, logged: &Logged, identity: Identity, is_new: bool) {
        let Logged { seen, answer, .. } = logged;
        if is_new {
            self.count_request(seen, answer, identity);
        }
        catch_panic(&self.metrics, self.weigh_logged(logged, identity)).await;
    }

    pub fn note_browser(&self, path: &str, outcome: Outcome) {
        let is_refused_to_all = {
            let mut browsers = self.browsers.lock();
            browsers.note(path, outcome);
            outcome.is_refusal() && browsers.are_served(path, true) == Some(false)
        };
        // The crawler's lines may have come first.
        if is_refused_to_all {
            let (id, lately) = (PathId::of(path), clock::now().saturating_sub(LATELY_SECONDS));
            let is_hasty = |open: &Finding| {
                let is_counted =
                    matches!(open.closer, CloseCondition::Traffic | CloseCondition::AnyTraffic);
                is_counted
                    && open.key.check == ACCESS
                    && open.key.path_id == id
                    && open.first_seen >= lately
            };
            if self.findings.any(ACCESS, is_hasty) {
                self.findings.close_where("browsers are refused there too", is_hasty);
            }
        }
    }

    /// To be called in the log's order, among the agents' lines.
    pub fn browser_was_served(&self, path: &str, at: SystemTime) {
        self.refusals.lock().browser_logged(path, at);
    }

    async fn weigh_logged(&self, logged: &Logged, identity: Identity) {
        let Logged { seen, answer, .. } = logged;
        if seen.credentials.at.elapsed().is_ok_and(|age| age > OLDEST_NEWS) {
            return self.skip(Skipped::Superseded);
        }
        let trigger = match self.screen(seen, answer, identity) {
            Ok(trigger) => trigger,
            Err(reason) => return self.skip(reason),
        };
        let (token, path) = (&seen.claim.agent.token, path_of(&seen.url));
        if self.refusals.lock().is_overtaken(token, path, answer.is_admitted(), seen.credentials.at)
        {
            return self.skip(Skipped::Superseded);
        }
        let is_public = self.is_public(path);
        let request = self.request_for(seen, answer, identity);
        let Some(refusal) = answer.refusal() else {
            if identity == Identity::Verified && !self.hides_behind_a_good_status(token) {
                self.heard_from_verified(seen, &request, is_public);
                self.count(ACCESS, Mark::Pass);
            }
            return self.skip(Skipped::NothingToCompare);
        };
        if identity == Identity::Verified {
            // As replayable, so that no pattern is reported before the control is in.
            self.heard_from_verified(seen, &request, true);
        }
        let tried = self
            .may_try_at_origin(logged, refusal, is_public)
            .and_then(|()| self.worth_a_trial(&request, answer, &trigger));
        if identity == Identity::Verified {
            let is_served = self.browsers.lock().are_served(path, is_public);
            let control = LoggedControl { is_served, is_public, by_edge: logged.refused_by_edge };
            self.refusals.lock().logged(token, path, control);
            if tried.is_err() || is_served == Some(true) {
                self.report_pattern(
                    &unreplayed(&seen.url, token, &request.persona, answer),
                    is_public,
                );
            }
        }
        match tried {
            Ok(()) => self.enqueue(request, trigger).await,
            Err(reason) => {
                let is_open = matches!(reason, Skipped::AlreadyOpen);
                self.count(ACCESS, if is_open { Mark::Fail } else { Mark::Unmeasured });
                self.skip(reason);
            }
        }
    }

    fn may_try_at_origin(
        &self,
        logged: &Logged,
        refusal: &Refusal,
        is_public: bool,
    ) -> Result<(), Skipped> {
        if logged.seen.method != Method::GET {
            Err(Skipped::Method)
        } else if logged.seen.has_cookie || logged.seen.has_authorization {
            Err(Skipped::Credentials)
        } else if !is_public {
            Err(Skipped::NotPublic)
        } else if logged.is_from_edge
            && (refusal.may_be_passing() || refusal.outcome == Outcome::NotFound)
        {
            // A browser that is served at the origin does not show that the edge is well.
            Err(Skipped::NothingToCompare)
        } else {
            Ok(())
        }
    }

    /// Whether the agent is known to get a challenge or a login that a log shows as success.
    pub(super) fn hides_behind_a_good_status(&self, token: &str) -> bool {
        let is_hidden = |open: &Finding| {
            open.evidence
                .iter()
                .any(|evidence| evidence.agent_status.is_some_and(|status| status < 400))
        };
        self.findings.find(ACCESS, token, is_hidden).is_some()
    }
}
