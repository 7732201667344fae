//! Vercel's drains. A record is a line of output, so one request may have several, or none.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_64;

use super::fields::{Field, Fields};
use super::json::Value;
use super::{Ending, Entry, Flaw, Format};
use crate::outcome::Outcome;

const NAMES: [(Field, &str); 11] = [
    (Field::Time, "proxy.timestamp"),
    (Field::Time, "timestamp"),
    (Field::Client, "proxy.clientIp"),
    (Field::Host, "proxy.host"),
    (Field::Method, "proxy.method"),
    (Field::Target, "proxy.path"),
    (Field::Status, "proxy.statusCode"),
    (Field::Status, "statusCode"),
    (Field::UserAgent, "proxy.userAgent"),
    (Field::Referer, "proxy.referer"),
    (Field::Bytes, "proxy.responseByteSize"),
];
/// In each of two generations.
const MAX_REQUESTS: usize = 50_000;

/// The latest requests that have had a record.
#[derive(Debug, Default)]
pub(super) struct Requests {
    newer: HashSet<u64>,
    older: HashSet<u64>,
}

impl Requests {
    fn is_new(&mut self, id: &str) -> bool {
        if self.newer.len() >= MAX_REQUESTS {
            self.older = std::mem::take(&mut self.newer);
        }
        let id = xxh3_64(id.as_bytes());
        !self.older.contains(&id) && self.newer.insert(id)
    }
}

pub(super) fn fits(record: &Value) -> bool {
    record.at("proxy.path").is_some()
        || ["deploymentId", "source"].iter().all(|it| record.get(it).is_some())
}

pub(super) fn read<'a>(record: &Value<'a>, seen: &mut Requests) -> Result<Option<Entry<'a>>, Flaw> {
    let Some(proxy) = record.get("proxy") else { return Ok(None) };
    let mut fields = Fields::default().with(record, &NAMES);
    let is_revalidation = proxy.text("statusCode").as_deref() == Some("-1");
    if is_revalidation || !fields.has(Field::Status) {
        return Ok(None);
    }
    // A function that crashed.
    fields.change(Field::Status, |status| if status == "-1" { "500".into() } else { status });
    let mut entry = fields.into_entry(Format::Vercel)?;
    let action = proxy.text("wafAction").filter(|_| entry.ending.outcome().is_refusal());
    if let Some(action @ ("challenge" | "deny" | "rate_limit")) = action.as_deref() {
        if action == "challenge" {
            entry.ending = Ending::Answered(Outcome::Challenged);
        }
        let place = "in the Vercel dashboard, under the project's Firewall";
        entry.blame(("rule", proxy.text("wafRuleId").as_deref()), None, place);
        entry.refused_by_edge = entry.refuser.is_some();
    }
    let id =
        record.text("requestId").or_else(|| proxy.text("vercelId")).filter(|it| !it.is_empty());
    Ok(id.is_none_or(|id| seen.is_new(&id)).then_some(entry))
}
