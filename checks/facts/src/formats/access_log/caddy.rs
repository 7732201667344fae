//! Caddy's JSON log, which may hold its other messages too.

use std::time::Duration;

use super::entry::{address, seconds, status};
use super::json::Value;
use super::{Ending, Entry, Flaw, Format, time};

/// Status 0 is logged for `abort` and for a client that left. No client leaves this soon.
const AT_ONCE: Duration = Duration::from_millis(1);

pub(super) fn read<'a>(record: &Value<'a>) -> Result<Option<Entry<'a>>, Flaw> {
    let logger = record.text("logger");
    // An error message repeats the request and the status of its access line.
    let is_access = logger.as_ref().is_none_or(|logger| logger.starts_with("http.log.access"));
    let Some(request) = record.get("request").filter(|_| is_access) else { return Ok(None) };
    let when = ["ts", "time", "timestamp"].iter().find_map(|name| record.text(name));
    let time = time::parse(&when.ok_or(Flaw::Missing("ts"))?)?;
    let status = status(&record.text("status").ok_or(Flaw::Missing("status"))?)?;
    // A request that no handler takes gets an empty 200.
    let is_unhandled = status == 0 && record.text("msg").is_some_and(|it| it == "NOP");
    let status = if is_unhandled { 200 } else { status };
    request.get("headers").ok_or(Flaw::NoUserAgent(Format::Caddy))?;

    let mut entry = Entry::new(Format::Caddy, time, status);
    let names = ["client_ip", "remote_ip", "remote_addr"];
    entry.client = names.iter().find_map(|name| address(&request.text(name)?));
    entry.host = request.text("host").filter(|host| !host.is_empty());
    entry.method = request.text("method").unwrap_or_default();
    entry.took = record.text("duration").and_then(|text| seconds(&text));
    if status == 0 && entry.took.is_some_and(|took| took < AT_ONCE) {
        entry.ending = Ending::Dropped;
        entry.blame(("the directive", Some("abort")), None, "in the Caddyfile");
    }
    entry.bytes = record.text("size").and_then(|text| text.parse().ok());
    entry.content_type = record.get("resp_headers").and_then(|all| all.text("Content-Type"));
    entry.headers = request.headers("headers");
    let header = |name: &str| {
        let found = entry.headers.iter().find(|(logged, _)| logged.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.clone())
    };
    entry.user_agent = header("user-agent").unwrap_or_default();
    entry.referer = header("referer");
    entry.forwarded_for = header("x-forwarded-for");
    entry.aim_at(request.text("uri").unwrap_or_default());
    Ok(Some(entry))
}
