//! Whether the site has an API, and of which kind.

use super::{Presence, Surface};
use crate::file::Problem;
use crate::text::excerpt;
use crate::{Gap, Survey, places};

pub(super) fn any(survey: &Survey) -> Presence {
    match (survey.surface(Surface::Rest), survey.surface(Surface::Graphql)) {
        (found @ Presence::Present(_), _) | (_, found @ Presence::Present(_)) => found.clone(),
        (gap @ Presence::Unknown(_), _) | (_, gap @ Presence::Unknown(_)) => gap.clone(),
        _ => Presence::absent("nothing describes one"),
    }
}

pub(super) fn rest(survey: &Survey) -> Presence {
    match places::openapi(&survey.scope, &survey.pages).find(&survey.resources) {
        Err(gap) => Presence::Unknown(gap),
        Ok(places::Found { file: Err(Problem::Absent(_)), .. }) => {
            Presence::absent("nothing describes one")
        }
        Ok(places::Found { resource, .. }) => {
            let path = excerpt(resource.asked.path(), 120);
            Presence::present(format!("{path} describes one"), &resource.url)
        }
    }
}

pub(super) fn graphql(survey: &Survey) -> Presence {
    let pages = survey.pages.iter().filter_map(|visit| visit.answer.served().ok()?.page().ok());
    match pages.flat_map(|page| &page.links).any(|link| link.url.path().ends_with("/graphql")) {
        true => Presence::Unknown(Gap::NotFetched("the linked endpoint was not asked".into())),
        false => Presence::absent("no page links to one"),
    }
}
