//! What a site tells the agents of buyers and developers: who it is, what it costs, how to start.

mod cli_tool;
mod docs_linked;
mod docs_public;
mod organization_details;
mod portal;
mod pricing_md;
mod trust_pages;

use crawlsight_survey::topics::linked_docs::FollowedLink;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence};

pub const CHECKS: &[&Check] = &[
    &trust_pages::CHECK,
    &organization_details::CHECK,
    &pricing_md::CHECK,
    &docs_linked::CHECK,
    &docs_public::CHECK,
    &portal::CHECK,
    &cli_tool::CHECK,
];

pub(super) const MANUAL: &str =
    "the site is a manual, and its publisher's own site is the place to say who that is";

pub(super) fn evidence(followed: &FollowedLink, context: &Context) -> Evidence {
    let at = Evidence::at(&followed.url, context);
    followed.answer.into_iter().fold(at, Evidence::answered)
}

/// Its path, and its host too if that is not the site's.
pub(super) fn place(followed: &FollowedLink, survey: &crawlsight_survey::Survey) -> String {
    let host = followed.url.host_str().filter(|_| survey.own(&followed.url).is_none());
    shown(&format!("{}{}", host.unwrap_or_default(), followed.url.path()))
}
