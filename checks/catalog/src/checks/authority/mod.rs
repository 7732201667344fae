//! The domain's standing on the rest of the web.

pub mod domain_age;
pub mod open_pagerank;
pub mod tranco_rank;
pub mod wayback_first_seen;
pub mod wikipedia_presence;

use crawlsight_survey::providers::authority::Age;

use crate::Judgement;

pub const CHECKS: &[&crate::Check] = &[
    &open_pagerank::CHECK,
    &wikipedia_presence::CHECK,
    &tranco_rank::CHECK,
    &wayback_first_seen::CHECK,
    &domain_age::CHECK,
];

fn by_age(age: &Age, reason: String) -> Judgement {
    let judgement = match age.years {
        0 => Judgement::fail(format!("{reason}, less than a year ago")),
        1..5 => Judgement::partial(format!("{reason}, less than five years ago")),
        _ => Judgement::pass(reason),
    };
    judgement.measuring("years", age.years)
}
