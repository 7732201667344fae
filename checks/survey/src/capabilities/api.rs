//! Whether the site has an API, and of which kind.

use crate::Survey;
use crate::crawl::capability::{Capability, Presence};

pub(super) fn any(survey: &Survey) -> Presence {
    match (Capability::Rest.on(survey), Capability::Graphql.on(survey)) {
        (found @ Presence::Present(_), _) | (_, found @ Presence::Present(_)) => found.clone(),
        (gap @ Presence::Unknown(_), _) | (_, gap @ Presence::Unknown(_)) => gap.clone(),
        _ => Presence::absent("nothing describes, documents or answers as one"),
    }
}
