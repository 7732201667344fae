//! Whether the site has an API, and of which kind.

use super::{Presence, Surface};
use crate::Survey;

pub(super) fn any(survey: &Survey) -> Presence {
    match (survey.surface(Surface::Rest), survey.surface(Surface::Graphql)) {
        (found @ Presence::Present(_), _) | (_, found @ Presence::Present(_)) => found.clone(),
        (gap @ Presence::Unknown(_), _) | (_, gap @ Presence::Unknown(_)) => gap.clone(),
        _ => Presence::absent("nothing describes, documents or answers as one"),
    }
}

pub(super) fn rest(survey: &Survey) -> Presence {
    survey.api().rest.presence.clone()
}

pub(super) fn graphql(survey: &Survey) -> Presence {
    survey.api().graphql.presence.clone()
}
