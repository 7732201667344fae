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
    /// It covers something that the request lacks, or covers it twice.
    Invalid,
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

pub fn base(request: &SignedRequest, input: &InnerList) -> Result<Vec<u8>, NoBase> {
    if input.items.len() > MAX_COMPONENTS {
        return Err(NoBase::Unsupported);
    }
    let mut base = Vec::new();
    let mut seen = HashSet::new();
    for component in &input.items {
        let identifier = component.serialize_value();
        base.extend([identifier.as_bytes(), b": ", &value(request, component)?, b"\n"].concat());
        if !seen.insert(identifier) {
            return Err(NoBase::Invalid);
        }
    }
    base.extend(b"\"@signature-params\": ");
    base.extend(serialize(input.clone().into())?);
    Ok(base)
}

fn value(request: &SignedRequest, component: &Item) -> Result<Vec<u8>, NoBase> {
    let name = text(&component.bare_item).ok_or(NoBase::Invalid)?;
    match (name.starts_with('@'), component.params.len(), component.params.get("key")) {
        (true, 0, _) => derived(request, name).map(String::into_bytes).ok_or(NoBase::Unsupported),
        (false, 0, _) => field(&request.headers, name).ok_or(NoBase::Invalid),
        (false, 1, Some(key)) => {
            let member =
                text(key).and_then(|key| dictionary(&request.headers, name)?.swap_remove(key));
            serialize(member.ok_or(NoBase::Invalid)?)
        }
        _ => Err(NoBase::Unsupported),
    }
}

fn derived(request: &SignedRequest, name: &str) -> Option<String> {
    let url = &request.url;
    Some(match name {
        "@method" => request.method.to_string(),
        "@scheme" => url.scheme().into(),
        "@authority" => url[Position::BeforeHost..Position::AfterPort].into(),
        "@target-uri" => url[..Position::AfterQuery].into(),
        "@request-target" => url[Position::BeforePath..Position::AfterQuery].into(),
        "@path" => url.path().into(),
        "@query" => format!("?{}", url.query().unwrap_or_default()),
        _ => return None,
    })
}

fn serialize(member: ListEntry) -> Result<Vec<u8>, NoBase> {
    vec![member].serialize_value().map(String::into_bytes).ok_or(NoBase::Invalid)
}
