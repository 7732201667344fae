//! Traefik's log, as JSON or as a longer combined line.

use std::time::Duration;

use super::entry::{is_given, millis};
use super::fields::{Field, Fields};
use super::json::Value;
use super::words::{Words, is_number};
use super::{Entry, Flaw, Format};

const NAMES: [(Field, &str); 13] = [
    (Field::Time, "StartUTC"),
    (Field::Time, "StartLocal"),
    (Field::Time, "time"),
    (Field::Client, "ClientHost"),
    (Field::Client, "ClientAddr"),
    (Field::Host, "RequestHost"),
    (Field::Method, "RequestMethod"),
    (Field::Target, "RequestPath"),
    (Field::Status, "DownstreamStatus"),
    (Field::UserAgent, "request_User-Agent"),
    (Field::Referer, "request_Referer"),
    (Field::Bytes, "DownstreamContentSize"),
    (Field::ContentType, "downstream_Content-Type"),
];

pub(super) fn read<'a>(record: &Value<'a>) -> Result<Entry<'a>, Flaw> {
    let mut fields = Fields::default().with(record, &NAMES);
    for (name, value) in record.fields() {
        if let Some(header) = name.strip_prefix("request_") {
            fields.offer_header(header.to_owned(), value.joined().unwrap_or_default());
        }
    }
    let mut entry = fields.into_entry(Format::Traefik)?;
    entry.took = record.text("Duration").and_then(|it| it.parse().ok()).map(Duration::from_nanos);
    if record.text("OriginStatus").as_deref() == Some("0") {
        blame(record.text("RouterName").as_deref(), &mut entry);
    }
    Ok(entry)
}

/// What follows the combined fields: `count "router" "server" 12ms`. `None` if it is not that.
pub(super) fn read_more(more: &str, entry: &mut Entry) -> Option<()> {
    let [count, router, server, took] = Words(more).several()?;
    let took = took.strip_suffix("ms").filter(|took| is_number(count) && is_number(took))?;
    (entry.format, entry.took) = (Format::Traefik, millis(took));
    if !is_given(server) {
        blame(Some(router), entry);
    }
    Some(())
}

/// For a request that reached no server.
fn blame(router: Option<&str>, entry: &mut Entry) {
    entry.blame(("the router", router), None, "in that router's rule and middlewares, in Traefik");
}
