//! Pieces of wire format that several protocols share.

use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use crawlsight_facts::Reply;
use crawlsight_facts::text::LazyRegex;
use http::header::WWW_AUTHENTICATE;
use serde_json::{Map, Value};

pub(crate) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

const MAX_CHALLENGES: usize = 16;

/// A scheme, or a parameter with its quoted or bare value.
static PART: LazyRegex =
    LazyRegex::new(r#"([^ \t,="]+)(?:[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|([^ \t,]*)))?"#);

/// The parameters of each `WWW-Authenticate` challenge of one scheme (RFC 9110, section 11), as an
/// object with its names in lower case.
pub(crate) fn challenges(reply: &Reply, scheme: &str) -> Vec<Value> {
    let mut found: Vec<Map<String, Value>> = Vec::new();
    for line in reply.headers.get_all(WWW_AUTHENTICATE) {
        let mut is_wanted = false;
        for part in PART.captures_iter(&String::from_utf8_lossy(line.as_bytes())) {
            let name = part[1].to_ascii_lowercase();
            match (part.get(2).or(part.get(3)), found.last_mut()) {
                (Some(value), Some(parameters)) if is_wanted => {
                    parameters.entry(name).or_insert_with(|| unescape(value.as_str()).into());
                }
                (Some(_), _) => {}
                (None, _) => {
                    is_wanted = name.eq_ignore_ascii_case(scheme) && found.len() < MAX_CHALLENGES;
                    found.extend(is_wanted.then(Map::new));
                }
            }
        }
    }
    found.into_iter().map(Value::Object).collect()
}

fn unescape(quoted: &str) -> String {
    let mut characters = quoted.chars();
    std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next(),
        plain => Some(plain),
    })
    .collect()
}

pub(crate) fn asks_for_bearer(reply: &Reply) -> bool {
    !challenges(reply, "bearer").is_empty()
}

pub(crate) fn json_of(reply: &Reply) -> Option<Value> {
    serde_json::from_str(reply.captured_text()).ok()
}

pub(crate) fn is_json_rpc(reply: &Reply) -> bool {
    json_of(reply).is_some_and(|json| json["jsonrpc"] == "2.0")
}
