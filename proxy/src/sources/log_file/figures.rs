//! What a line adds to the record of traffic.

use crawlsight_facts::formats::access_log::{Ending, Entry};
use crawlsight_facts::http::kind::BodyKind;

use super::visitor::is_browsing;
use crate::model::observation::Cost;
use crate::model::referral::{Assistant, is_a_visit};

/// The whole request's time stands in where that of the first byte is not logged.
pub fn cost_of(entry: &Entry) -> Cost {
    let first_byte = entry.first_byte.filter(|_| entry.ending != Ending::Abandoned);
    Cost { bytes: entry.bytes.unwrap_or(0), waited: first_byte.or(entry.took) }
}

pub fn kind_of(entry: &Entry) -> Option<BodyKind> {
    Some(BodyKind::of(&entry.content_type.as_ref()?.to_ascii_lowercase()))
}

/// The assistant that sent a person here. Call it for a line that is no agent's.
pub fn referrer_of(entry: &Entry) -> Option<&'static Assistant> {
    let target = entry.target.as_deref()?;
    let query = target.split_once('?').map(|(_, query)| query);
    Assistant::that_sent(entry.referer.as_deref(), query).filter(|_| {
        is_browsing(entry) && is_a_visit(entry.status, target, entry.header("sec-fetch-dest"))
    })
}
