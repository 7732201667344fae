//! Entries of Cloud Logging with an `httpRequest`, as Google Cloud's load balancer writes them.

use super::fields::{Field, Fields};
use super::json::Value;
use super::{Entry, Flaw, Format};

const NAMES: [(Field, &str); 9] = [
    (Field::Time, "timestamp"),
    (Field::Client, "httpRequest.remoteIp"),
    (Field::Method, "httpRequest.requestMethod"),
    (Field::Target, "httpRequest.requestUrl"),
    (Field::Status, "httpRequest.status"),
    (Field::UserAgent, "httpRequest.userAgent"),
    (Field::Referer, "httpRequest.referer"),
    (Field::Bytes, "httpRequest.responseSize"),
    (Field::Seconds, "httpRequest.latency"),
];

pub(super) fn read<'a>(record: &Value<'a>) -> Result<Entry<'a>, Flaw> {
    let mut fields = Fields::default().with(record, &NAMES);
    // A field whose value is zero is left out.
    fields.offer((Field::Status, 1), "0".into());
    let mut entry = fields.into_entry(Format::GoogleCloud)?;
    let policy = record.at("jsonPayload.enforcedSecurityPolicy");
    if let Some(policy) = policy.filter(|it| it.text("outcome").as_deref() == Some("DENY")) {
        entry.block();
        let place = "in the Google Cloud console, under that Cloud Armor policy";
        let (priority, name) = (policy.text("priority"), policy.text("name"));
        entry.blame(("the rule of priority", priority.as_deref()), name.as_deref(), place);
    }
    Ok(entry)
}
