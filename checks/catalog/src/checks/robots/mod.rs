//! What the site tells crawlers that they may do.

mod ai_crawlers;
pub mod closed_pages;
mod content_signal;
pub mod health;
pub mod indexable;
pub mod obeyed;
pub mod pages;
pub mod policy;
mod present;

use std::sync::Arc;

use crawlsight_config::Agent;
use crawlsight_facts::Gap;
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::Variant;

use crate::Intent;

pub const CHECKS: &[&crate::Check] = &[
    &policy::CHECK,
    &pages::CHECK,
    &health::CHECK,
    &present::CHECK,
    &ai_crawlers::CHECK,
    &obeyed::CHECK,
    &indexable::CHECK,
    &content_signal::CHECK,
];

/// The rules in a file. None where a crawler finds none, and so may fetch everything.
pub fn rules_of(file: &RobotsFile) -> Result<Option<&Robots>, Gap> {
    match file {
        RobotsFile::Rules(rules) => Ok(Some(rules)),
        RobotsFile::Absent { .. } => Ok(None),
        RobotsFile::NotRobots { what, .. } => Err(Gap::Withheld(format!("robots.txt is {what}"))),
        RobotsFile::ServerError { status } => {
            Err(Gap::Withheld(format!("robots.txt answers {status}")))
        }
        RobotsFile::Unknown(gap) => Err(gap.clone()),
    }
}

/// The rules that crawlers follow. None where the file is missing or a catch-all stands in its
/// place, and a gap where a refusal or an error may hide it.
pub(super) fn rules_in_force(survey: &Survey) -> Result<Option<&Robots>, Gap> {
    match &survey.robots.file {
        RobotsFile::Rules(rules) => Ok(Some(rules)),
        RobotsFile::Unknown(gap) => Err(gap.clone()),
        _ => match survey.resources.get(&survey.robots.url, Variant::Browser)?.file() {
            Err(Problem::Unknown(gap)) => Err(gap),
            _ => Ok(None),
        },
    }
}

/// The agents whose every verdict is judged: the major ones, and those that the policy names.
/// Sites copy long lists of minor agents into robots.txt, and mean it.
pub fn judged_agents<'a>(intent: &Intent<'a>) -> impl Iterator<Item = &'a Arc<Agent>> + use<'a> {
    let policy = intent.policy;
    let agents = intent.registry.agents().iter();
    agents
        .filter(move |agent| agent.major || policy.named_agents().any(|named| named == agent.token))
}
