//! Whether the site serves developers, and whether it sells something.

use super::{Presence, Surface};
use crate::Survey;
use crate::commerce::Business;

pub(super) fn developers(survey: &Survey) -> Presence {
    match survey.surface(Surface::Api) {
        Presence::Absent(_) => Presence::absent("it has no API"),
        other => other.clone(),
    }
}

pub(super) fn sells(survey: &Survey) -> Presence {
    match Business::of(survey).map(|business| business.trade()) {
        Ok(Some(_)) => Presence::present("its pages offer stock", &survey.scope.root),
        Ok(None) => Presence::absent("its pages offer no stock"),
        Err(gap) => Presence::Unknown(gap),
    }
}
