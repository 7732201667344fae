//! The combined format of nginx and Apache, and those that add fields to it:
//! `[host] client - user [time] "request" status bytes "referer" "user-agent" [more]`.

use std::borrow::Cow;

use super::entry::{address, is_given, seconds, status};
use super::words::{Words, is_number, plain, quoted};
use super::{Entry, Flaw, Format, haproxy, time, traefik};

/// The most words that may stand before the client, as syslog and `docker compose logs` add them.
const MAX_LEADING_WORDS: usize = 16;
const NO_USER_AGENT: Flaw = Flaw::NoUserAgent(Format::Combined);

pub(super) fn parse(line: &str) -> Result<Entry<'_>, Flaw> {
    // The client chooses the user's name, which may hold brackets but never a bare quote.
    let opening = memchr::memchr_iter(b'"', line.as_bytes())
        .find(|&at| line[..at].ends_with("] "))
        .ok_or(Flaw::Unrecognised)?;
    let (who, when) = line[..opening - 2].rsplit_once('[').ok_or(Flaw::Unrecognised)?;
    let time = time::parse(when)?;
    let (request, rest) = quoted(&line[opening..]).ok_or(Flaw::Cut)?;
    let (code, rest) = rest.split_once(' ').ok_or(Flaw::Cut)?;
    let mut entry = Entry::new(Format::Combined, time, status(code)?);
    let (bytes, rest) = rest.split_once(' ').ok_or(NO_USER_AGENT)?;
    if !rest.starts_with('"') {
        return Err(NO_USER_AGENT);
    }
    let (referer, rest) = quoted(rest).ok_or(Flaw::Cut)?;
    let (user_agent, more) = quoted(rest).ok_or(Flaw::Cut)?;
    if is_given(user_agent) {
        entry.user_agent = plain(user_agent);
    }
    entry.bytes = bytes.parse().ok();
    entry.referer = is_given(referer).then(|| referer.into());
    read_client(who, &mut entry);
    entry.read_request(request);
    if !more.is_empty() {
        read_more(more, &mut entry);
    }
    Ok(entry)
}

fn read_more<'a>(more: &'a str, entry: &mut Entry<'a>) {
    if traefik::read_more(more, entry).or_else(|| haproxy::read_more(more, entry)).is_some() {
        return;
    }
    entry.forwarded_for = forwarded_for(more).map(Cow::from);
    if let Some([length, took, upstream]) = Words(more).several()
        && is_number(length)
        && upstream.starts_with('[')
    {
        (entry.format, entry.took) = (Format::IngressNginx, seconds(took));
        return;
    }
    let named = |word: &'a str| word.strip_prefix("rt=").or(word.strip_prefix("request_time="));
    entry.took = Words(more).find_map(named).and_then(seconds);
}

/// The client stands before the `-` of the ident field, and a virtual host before the client.
fn read_client<'a>(who: &'a str, entry: &mut Entry<'a>) {
    let words = || who.split_ascii_whitespace();
    let mut with_user = words().zip(words().skip(1)).take(MAX_LEADING_WORDS).skip(1);
    let at = with_user.position(|(word, _user)| word == "-").unwrap_or(0);
    entry.client = words().nth(at).and_then(address);
    // nginx calls its catch-all server `_`.
    let is_host = |word: &&str| at == 1 && is_given(word) && *word != "_" && !word.ends_with(',');
    entry.host = words().next().filter(is_host).map(Cow::from);
}

/// The first further quoted field that ends in an address, as in nginx's stock `main` format.
/// One with a port is the upstream's.
fn forwarded_for(more: &str) -> Option<&str> {
    more.split('"').skip(1).step_by(2).find(|field| {
        field.rsplit(',').next().is_some_and(|last| last.trim().parse::<std::net::IpAddr>().is_ok())
    })
}
