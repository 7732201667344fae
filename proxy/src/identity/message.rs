//! The text that an HTTP message signature signs, by RFC 9421.

use std::collections::HashSet;

use http::HeaderMap;
use sfv::{Dictionary, InnerList, Item, ListEntry, Parser, SerializeValue};
use url::Position;

use super::SignedRequest;

const MAX_FIELD_BYTES: usize = 8 * 1024;
const MAX_COMPONENTS: usize = 32;

/// Why there is no text to check a signature against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoBase {
    /// It is malformed, or covers something twice.
    Invalid,
    /// It covers a header that is not there.
    Lacking,
    /// It may be sound, but uses a part of the RFC that is not implemented.
    Unsupported,
}

/// A header's lines, joined. `None` when there is none, or too much to be honest.
pub fn field(headers: &HeaderMap, name: &str) -> Option<Vec<u8>> {
    let lines: Vec<_> =
        headers.get_all(name).iter().map(|line| line.as_bytes().trim_ascii()).collect();
    let length: usize = lines.iter().map(|line| line.len() + 2).sum();
    (1..=MAX_FIELD_BYTES).contains(&length).then(|| lines.join(b", ".as_slice()))
}

pub fn dictionary(headers: &HeaderMap, name: &str) -> Option<Dictionary> {
    Parser::new(&field(headers, name)?).parse_dictionary().ok()
}

pub fn text(value: &sfv::BareItem) -> Option<&str> {
    value.as_string().map(sfv::StringRef::as_str)
}

pub fn base(request: &SignedRequest, scheme: &str, input: &InnerList) -> Result<Vec<u8>, NoBase> {
    if input.items.len() > MAX_COMPONENTS {
        return Err(NoBase::Unsupported);
    }
    let mut base = Vec::new();
    let mut seen = HashSet::new();
    for component in &input.items {
        let identifier = component.serialize_value();
        base.extend(
            [identifier.as_bytes(), b": ", &value(request, scheme, component)?, b"\n"].concat(),
        );
        if !seen.insert(identifier) {
            return Err(NoBase::Invalid);
        }
    }
    base.extend(b"\"@signature-params\": ");
    base.extend(serialize(input.clone().into())?);
    Ok(base)
}

fn value(request: &SignedRequest, scheme: &str, component: &Item) -> Result<Vec<u8>, NoBase> {
    let name = text(&component.bare_item).ok_or(NoBase::Invalid)?;
    match (name.starts_with('@'), component.params.len(), component.params.get("key")) {
        (true, 0, _) => {
            derived(request, scheme, name).map(String::into_bytes).ok_or(NoBase::Unsupported)
        }
        (false, 0, _) => field(&request.headers, name).ok_or(NoBase::Lacking),
        (false, 1, Some(key)) => {
            let member =
                text(key).and_then(|key| dictionary(&request.headers, name)?.swap_remove(key));
            serialize(member.ok_or(NoBase::Lacking)?)
        }
        _ => Err(NoBase::Unsupported),
    }
}

fn derived(request: &SignedRequest, scheme: &str, name: &str) -> Option<String> {
    let (authority, target) =
        (&request.url[Position::BeforeHost..Position::AfterPort], &request.target);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    Some(match name {
        "@method" => request.method.to_string(),
        "@scheme" => scheme.into(),
        "@authority" => authority.into(),
        "@target-uri" => format!("{scheme}://{authority}{target}"),
        "@request-target" => target.clone(),
        "@path" => path.into(),
        "@query" => format!("?{query}"),
        _ => return None,
    })
}

fn serialize(member: ListEntry) -> Result<Vec<u8>, NoBase> {
    vec![member].serialize_value().map(String::into_bytes).ok_or(NoBase::Invalid)
}
