//! Web Bot Auth: whether a listed signer signed a request, for this site and this moment.

use std::time::{SystemTime, UNIX_EPOCH};

use http::HeaderMap;
use sfv::{InnerList, Item, ListEntry, Parser};
use url::{Origin, Url};

use super::feed::Feed;
use super::keys::Key;
use super::message::{self, NoBase, text};
use super::sources::Signer;
use super::{Says, SignedRequest};

const SIGNATURE_AGENT: &str = "signature-agent";
const MAX_SIGNATURES: usize = 4;
/// How many seconds a signer's clock may run ahead.
const CLOCK_SKEW: i64 = 60;

pub struct Checked<'a> {
    pub says: Says,
    /// The keys of the agent's own signer, when they lack the one that the request names.
    pub lacking: Option<&'a Feed>,
}

pub fn check<'a>(
    signers: &'a [Signer],
    token: &str,
    request: &SignedRequest,
    at: SystemTime,
) -> Checked<'a> {
    let mut checked = Checked { says: Says::Nothing, lacking: None };
    let inputs = message::dictionary(&request.headers, "signature-input").unwrap_or_default();
    let tagged = inputs.iter().filter_map(|(label, member)| match member {
        ListEntry::InnerList(input) if parameter(input, "tag") == Some("web-bot-auth") => {
            Some((label.as_str(), input, parameter(input, "keyid")?))
        }
        _ => None,
    });
    let names_signer = request.headers.contains_key(SIGNATURE_AGENT);
    for (label, input, key_id) in tagged.take(MAX_SIGNATURES) {
        let named = named_signer(&request.headers, input);
        // With no Signature-Agent, the key itself says whose it is.
        let candidates =
            signers.iter().filter(|signer| !names_signer || named.as_ref() == Some(&signer.origin));
        for signer in candidates {
            let is_own = signer.vouches_for(token);
            match signer.keys.key(key_id, at).map(|key| verify(request, label, input, &key, at)) {
                Some(Says::Yes) if is_own => return Checked { says: Says::Yes, lacking: None },
                Some(Says::No) => checked.says = Says::No,
                None if is_own => checked.lacking = Some(&signer.keys),
                _ => {}
            }
        }
    }
    checked
}

fn verify(
    request: &SignedRequest,
    label: &str,
    input: &InnerList,
    key: &Key,
    at: SystemTime,
) -> Says {
    if parameter(input, "alg").is_some_and(|named| named != key.algorithm()) {
        return Says::Nothing;
    }
    let signatures = message::dictionary(&request.headers, "signature").unwrap_or_default();
    let signature = signatures.get(label).and_then(item);
    let lacking = if request.is_from_log { Says::Nothing } else { Says::No };
    let Some(signature) = signature.and_then(|item| item.bare_item.as_byte_sequence()) else {
        return lacking;
    };
    let covers = |name| covered(input, name).is_some();
    let covers_enough = (covers("@authority") || covers("@target-uri"))
        && (covers(SIGNATURE_AGENT) || !request.headers.contains_key(SIGNATURE_AGENT));
    if !covers_enough || is_in_force(input, at) != Some(true) {
        return Says::No;
    }
    let under = |scheme| match message::base(request, scheme, input) {
        Ok(base) if key.signed(&base, signature) => Says::Yes,
        Err(NoBase::Unsupported) => Says::Nothing,
        Err(NoBase::Lacking) => lacking,
        _ => Says::No,
    };
    match under(request.url.scheme()) {
        Says::No if request.is_from_log => under("http"),
        says => says,
    }
}

fn is_in_force(input: &InnerList, at: SystemTime) -> Option<bool> {
    let now = i64::try_from(at.duration_since(UNIX_EPOCH).ok()?.as_secs()).ok()?;
    let time = |name: &str| input.params.get(name)?.as_integer().map(i64::from);
    let (created, expires) = (time("created")?, time("expires")?);
    Some(created <= expires && (created - CLOCK_SKEW..=expires).contains(&now))
}

/// Signature-Agent is a string, or a dictionary of which the signature may cover one member.
fn named_signer(headers: &HeaderMap, input: &InnerList) -> Option<Origin> {
    let origin = |item: &Item| Some(Url::parse(text(&item.bare_item)?).ok()?.origin());
    let field = message::field(headers, SIGNATURE_AGENT)?;
    let Ok(members) = Parser::new(&field).parse_dictionary() else {
        return origin(&Parser::new(&field).parse_item().ok()?);
    };
    let member = match covered(input, SIGNATURE_AGENT).and_then(|one| one.params.get("key")) {
        Some(key) => members.get(text(key)?),
        None => members.values().next(),
    };
    origin(item(member?)?)
}

fn covered<'a>(input: &'a InnerList, name: &str) -> Option<&'a Item> {
    input.items.iter().find(|component| text(&component.bare_item) == Some(name))
}

fn parameter<'a>(input: &'a InnerList, name: &str) -> Option<&'a str> {
    text(input.params.get(name)?)
}

fn item(member: &ListEntry) -> Option<&Item> {
    match member {
        ListEntry::Item(item) => Some(item),
        ListEntry::InnerList(_) => None,
    }
}
