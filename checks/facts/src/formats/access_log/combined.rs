//! The combined format of nginx and Apache:
//! `[host] client - user [time] "request" status bytes "referer" "user-agent" [more]`.

use std::borrow::Cow;

use super::entry::{address, encoded, is_given, status};
use super::{Entry, Flaw, Format, time};

/// The most words that may stand before the client, as syslog and `docker compose logs` add them.
const MAX_LEADING_WORDS: usize = 16;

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
    let (bytes, rest) = rest.split_once(' ').ok_or(Flaw::Missing("User-Agent"))?;
    if !rest.starts_with('"') {
        return Err(Flaw::Missing("User-Agent"));
    }
    let (referer, rest) = quoted(rest).ok_or(Flaw::Cut)?;
    let (user_agent, rest) = quoted(rest).ok_or(Flaw::Cut)?;
    if is_given(user_agent) {
        entry.user_agent = match unescaped(user_agent) {
            Some(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
            None => user_agent.into(),
        };
    }
    entry.bytes = bytes.parse().ok();
    entry.referer = is_given(referer).then(|| referer.into());
    entry.forwarded_for = forwarded_for(rest).map(Cow::from);
    read_client(who, &mut entry);
    read_request(request, &mut entry);
    Ok(entry)
}

/// The quoted field that `text` starts with, and what follows it.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('"')?;
    let bytes = inner.as_bytes();
    let mut at = 0;
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        match (bytes[at], bytes.get(at + 1)) {
            (b'\\', _) => at += 2,
            (_, None | Some(b' ' | b'\t')) => {
                return Some((&inner[..at], inner[at + 1..].trim_ascii_start()));
            }
            // A log with escaping turned off.
            _ => at += 1,
        }
    }
}

/// Undoes Apache's `\"` and nginx's `\x22`. `None` when there is nothing to undo.
fn unescaped(text: &str) -> Option<Vec<u8>> {
    memchr::memchr(b'\\', text.as_bytes())?;
    let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or_default() as u8;
    let mut plain = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, after) = match rest {
            [b'\\', b'x', high, low, after @ ..]
                if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() =>
            {
                (digit(high) << 4 | digit(low), after)
            }
            [b'\\', b'n', after @ ..] => (b'\n', after),
            [b'\\', b'r', after @ ..] => (b'\r', after),
            [b'\\', b't', after @ ..] => (b'\t', after),
            [b'\\', byte @ (b'"' | b'\\'), after @ ..] | [byte, after @ ..] => (*byte, after),
            [] => return Some(plain),
        };
        plain.push(byte);
        rest = after;
    }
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

fn read_request<'a>(request: &'a str, entry: &mut Entry<'a>) {
    let Some((method, rest)) = request.split_once(' ') else { return };
    if method.is_empty() || !method.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'-') {
        return;
    }
    let target = match rest.rsplit_once(' ') {
        Some((target, version)) if version.starts_with("HTTP/") => target.trim_ascii(),
        _ => rest,
    };
    entry.method = method.into();
    entry.aim_at(unescaped(target).map_or(target.into(), |bytes| encoded(&bytes).into()));
}

/// The first further quoted field that ends in an address, as in nginx's stock `main` format.
/// One with a port is the upstream's.
fn forwarded_for(more: &str) -> Option<&str> {
    more.split('"').skip(1).step_by(2).find(|field| {
        field.rsplit(',').next().is_some_and(|last| last.trim().parse::<std::net::IpAddr>().is_ok())
    })
}
