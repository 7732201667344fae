//! Envoy's default line, Istio's longer one, and their JSON.

use super::entry::{is_given, millis, status};
use super::fields::{Field, Fields};
use super::json::Value;
use super::words::{Words, is_number, quoted};
use super::{Ending, Entry, Flaw, Format, time};
use crate::outcome::Outcome;

const BETWEEN: &str = "\" \"";

pub(super) fn fits(line: &str) -> bool {
    matches!(line.as_bytes(), [b'[', _, _, _, _, b'-', _, _, b'-', _, _, b'T', ..])
}

/// `[time] "request" status flags received sent total upstream "XFF" "User-Agent" "id" "host" "upstream"`
pub(super) fn parse(line: &str) -> Result<Entry<'_>, Flaw> {
    let (when, rest) = line[1..].split_once("] ").ok_or(Flaw::Cut)?;
    let (request, rest) = quoted(rest).ok_or(Flaw::Unrecognised)?;
    let mut words = Words(rest);
    let [code, flags, next] = words.several().ok_or(Flaw::Cut)?;
    if !is_number(next) {
        // Istio has three more fields here.
        words.nth(2);
    }
    let [sent, took, _] = words.several().ok_or(Flaw::Cut)?;
    let mut entry = Entry::new(Format::Envoy, time::parse(when)?, status(code)?);
    (entry.bytes, entry.took) = (sent.parse().ok(), millis(took));

    // Quotes in these are not escaped, so they are read from both ends.
    let inner = words.0.strip_prefix('"').and_then(|rest| Some(rest.rsplit_once('"')?.0));
    let (forwarded, rest) = inner.and_then(|it| it.split_once(BETWEEN)).ok_or(Flaw::Cut)?;
    let last: Vec<_> = rest.rsplitn(4, BETWEEN).collect();
    let [_, host, _, user_agent] = last[..] else { return Err(Flaw::Cut) };
    // A client may have written a false end to its X-Forwarded-For.
    if !user_agent.contains(BETWEEN) {
        entry.read_clients(forwarded);
    }
    entry.host = is_given(host).then(|| host.into());
    if is_given(user_agent) {
        entry.user_agent = user_agent.into();
    }
    entry.read_request(request);
    read_flags(flags, &mut entry);
    Ok(entry)
}

pub(super) fn read<'a>(record: &Value<'a>) -> Result<Entry<'a>, Flaw> {
    let fields = Fields::usual(record).with(record, &[(Field::Millis, "duration")]);
    let mut entry = fields.into_entry(Format::Envoy)?;
    read_flags(&record.text("response_flags").unwrap_or_default(), &mut entry);
    Ok(entry)
}

/// Status 0 is any request that got no reply, and `DC` says that the client left.
fn read_flags(flags: &str, entry: &mut Entry) {
    let has_left = flags.split(',').any(|flag| matches!(flag, "DC" | "DR" | "-" | ""));
    if entry.status == 0 && !has_left {
        entry.ending = Ending::Answered(Outcome::Error);
    }
}
