//! HAProxy's `option httplog`, plain or with `clf`.

use std::borrow::Cow;

use super::entry::{address, is_given, millis, status};
use super::words::{Words, is_number, percent_decoded};
use super::{Ending, Entry, Flaw, Format, time};
use crate::outcome::Outcome;

/// `client:port [time] frontend backend/server TR/Tw/Tc/Tr/Ta status bytes - - state connections
/// queues {captures} "request"`
pub(super) fn parse(line: &str) -> Result<Entry<'_>, Flaw> {
    let is_time = |at: &usize| line.as_bytes().get(at + 4) == Some(&b'/');
    let at = line.match_indices(" [").map(|(at, _)| at).find(is_time).ok_or(Flaw::Unrecognised)?;
    let (when, rest) = line[at + 2..].split_once("] ").ok_or(Flaw::Unrecognised)?;
    let mut words = Words(rest);
    let [frontend, _, timers] = words.several().ok_or(Flaw::Unrecognised)?;
    let timers: Vec<_> = timers.split('/').collect();
    let [_, queued, connecting, answering, whole] = timers[..] else {
        return Err(Flaw::Unrecognised);
    };
    let [code, bytes, _, _, state, _, _] = words.several().ok_or(Flaw::Cut)?;
    let mut entry = Entry::new(Format::HaProxy, time::parse(when)?, status(code)?);
    let client = line[..at].rsplit(' ').next().and_then(|word| word.rsplit_once(':'));
    entry.client = client.and_then(|(client, _port)| address(client));
    entry.bytes = bytes.parse().ok();
    read_times([queued, connecting, answering], whole, &mut entry);

    // A quote in a capture is escaped. The closing one is lost when a long line is cut.
    let (captures, request) = words.0.split_once('"').ok_or(Flaw::Cut)?;
    let captures = captures.strip_prefix('{').and_then(|rest| Some(rest.split_once('}')?.0));
    read_captures(captures.unwrap_or_default().split('|'), &mut entry);
    entry.read_request(request.split_once('"').ok_or(Flaw::Cut)?.0);
    read_state(state, frontend, &mut entry);
    Ok(entry)
}

/// What follows the combined fields with `clf`. `None` if it is not that.
pub(super) fn read_more<'a>(more: &'a str, entry: &mut Entry<'a>) -> Option<()> {
    let mut words = Words(more);
    words
        .several::<2>()
        .filter(|port_and_millis| port_and_millis.iter().all(|it| is_number(it)))?;
    let [frontend, _, _, _, queued, connecting, answering, whole, state] = words.several()?;
    // Counts of connections and queues, and two cookies.
    words.several::<9>().filter(|_| state.len() == 4 && !is_number(state))?;
    entry.format = Format::HaProxy;
    read_times([queued, connecting, answering], whole, entry);
    read_captures(words, entry);
    read_state(state, frontend, entry);
    Some(())
}

/// A step that was not reached took -1.
fn read_times(steps: [&str; 3], whole: &str, entry: &mut Entry) {
    entry.first_byte = steps.into_iter().map(millis).sum();
    entry.took = millis(whole);
}

/// Captures have no names, so each is known by its shape. None is taken for X-Forwarded-For, since a
/// client could give any of them that shape.
fn read_captures<'a>(captures: impl Iterator<Item = &'a str>, entry: &mut Entry<'a>) {
    let is_in_host = |byte: u8| byte.is_ascii_alphanumeric() || b".-:[]".contains(&byte);
    let mut others = Vec::new();
    for value in captures.filter(|value| is_given(value)) {
        let is_bare_address = value.parse::<std::net::IpAddr>().is_ok();
        if value.split_once("://").is_some_and(|(scheme, _)| !scheme.contains([' ', '/', '('])) {
            entry.referer.get_or_insert_with(|| unescaped(value));
        } else if value.bytes().all(is_in_host) && value.contains(['.', ':']) {
            entry.host = entry.host.take().or((!is_bare_address).then(|| value.into()));
        } else if !value.contains("*/*") && !value.starts_with("text/") {
            others.push(value);
        }
    }
    let likeliest = others.into_iter().max_by_key(|value| (value.contains('/'), value.len()));
    if let Some(user_agent) = likeliest {
        entry.user_agent = unescaped(user_agent);
    }
}

/// `#22` stands for a quote.
fn unescaped(value: &str) -> Cow<'_, str> {
    match value.contains('#') {
        true => percent_decoded(value.replace('%', "%25").replace('#', "%").into()),
        false => value.into(),
    }
}

/// Its first letter says who ended the request, and its second at which step.
fn read_state(state: &str, frontend: &str, entry: &mut Entry) {
    entry.ending = match (state.as_bytes(), entry.status) {
        ([b'C', b'R' | b'Q' | b'C' | b'H', ..], _) => Ending::Abandoned,
        ([b'P', b'R', ..], 0) => Ending::Dropped,
        // A tarpit.
        ([b'P', b'T', ..], 0 | 500) => Ending::Answered(Outcome::Blocked),
        ([b'C' | b'c', ..], _) => entry.ending,
        (_, 0) => Ending::Answered(Outcome::Error),
        _ => entry.ending,
    };
    if state.starts_with("PR") || state.starts_with("PT") {
        let place =
            "in haproxy.cfg, in the `http-request` rules of that frontend or of its backend";
        entry.blame(("the frontend", Some(frontend.trim_end_matches('~'))), None, place);
    }
}
