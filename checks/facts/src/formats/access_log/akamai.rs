//! Akamai DataStream 2, as JSON.

use super::fields::{Field, Fields};
use super::json::Value;
use super::words::{percent_decoded, with_spaces};
use super::{Entry, Flaw, Format};

const NAMES: [(Field, &str); 13] = [
    (Field::Time, "reqTimeSec"),
    (Field::Client, "cliIP"),
    (Field::ForwardedFor, "xForwardedFor"),
    (Field::Host, "reqHost"),
    (Field::Method, "reqMethod"),
    (Field::Target, "reqPath"),
    (Field::Query, "queryStr"),
    (Field::Status, "statusCode"),
    (Field::UserAgent, "UA"),
    (Field::Referer, "referer"),
    (Field::Bytes, "bytes"),
    (Field::ContentType, "rspContentType"),
    (Field::Millis, "turnAroundTimeMSec"),
];

pub(super) fn read<'a>(record: &Value<'a>) -> Result<Entry<'a>, Flaw> {
    let mut fields = Fields::default().with(record, &NAMES);
    record.get("reqPath").ok_or(Flaw::Missing("reqPath"))?;
    fields.offer((Field::Target, 1), "/".into());
    fields.change(Field::Target, |path| {
        if path.starts_with('/') { path } else { format!("/{path}").into() }
    });
    fields.change(Field::UserAgent, |logged| {
        let has_spaces = logged.contains("%20") || logged.contains(' ');
        percent_decoded(if has_spaces { logged } else { with_spaces(&logged).into() })
    });
    fields.change(Field::Referer, percent_decoded);
    let mut entry = fields.into_entry(Format::Akamai)?;
    // The policy, the rules that only matched, and those that denied.
    let rules = record.text("securityRules").unwrap_or_default();
    if let [policy, _, denied, ..] = rules.split('|').collect::<Vec<_>>()[..]
        && !denied.is_empty()
    {
        let place = "in Akamai Control Center, under that security policy";
        entry.blame(("rule", Some(denied)), Some(policy), place);
        entry.refused_by_edge = entry.refuser.is_some();
    }
    Ok(entry)
}
