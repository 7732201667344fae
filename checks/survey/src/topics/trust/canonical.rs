//! The bytes that an agent card's signature covers (A2A 1.0, section 8.4.1, and RFC 8785).

use crawlsight_facts::text::distinct;
use serde_json::{Map, Value};

/// The messages of A2A's card. A field is `name`, `name:message`, or `*:message` in a map. One
/// that stays when it has its default value ends in `!`.
#[rustfmt::skip]
const MESSAGES: &[(&str, &str)] = &[
    ("card", "name! description! supportedInterfaces:interface! provider:provider! version! documentationUrl! capabilities:capabilities! securitySchemes:schemes securityRequirements:requirement defaultInputModes! defaultOutputModes! skills:skill! iconUrl!"),
    ("interface", "url! protocolBinding! tenant protocolVersion!"),
    ("provider", "url! organization!"),
    ("capabilities", "streaming! pushNotifications! extensions:extension extendedAgentCard!"),
    ("extension", "uri description required params!"),
    ("skill", "id! name! description! tags! examples inputModes outputModes securityRequirements:requirement"),
    ("requirement", "schemes:lists"),
    ("lists", "*:list!"),
    ("list", "list"),
    ("schemes", "*:scheme!"),
    ("scheme", "apiKeySecurityScheme:kind! httpAuthSecurityScheme:kind! oauth2SecurityScheme:kind! openIdConnectSecurityScheme:kind! mtlsSecurityScheme:kind!"),
    ("kind", "description location! name! scheme! bearerFormat flows:flows! oauth2MetadataUrl openIdConnectUrl!"),
    ("flows", "*:flow!"),
    ("flow", "authorizationUrl deviceAuthorizationUrl tokenUrl refreshUrl scopes! pkceRequired"),
];

/// The specification's payload first. The official SDKs each sign something a little different,
/// and a card that one of them verifies has not been tampered with.
pub(super) fn payloads(card: &Value) -> Vec<String> {
    let mut served = card.clone();
    served.as_object_mut().and_then(|card| card.remove("signatures"));
    let known = match card["supportedInterfaces"].is_array() {
        true => by_schema(&served, "card"),
        false => without_0_3_defaults(served.clone()),
    };
    distinct([known, served].into_iter().flat_map(|form| {
        let pruned = jcs(&without_empties(&form).unwrap_or_default());
        [jcs(&form), in_ascii(&pruned), pruned]
    }))
}

fn by_schema(value: &Value, message: &str) -> Value {
    let Some((_, fields)) = MESSAGES.iter().find(|(name, _)| *name == message) else {
        return value.clone();
    };
    let member = |(key, value): (&String, &Value)| {
        let (inner, stays) = fields.split(' ').find_map(|field| {
            let bare = field.trim_end_matches('!');
            let (name, inner) = bare.split_once(':').unwrap_or((bare, ""));
            (name == key || name == "*").then_some((inner, bare != field))
        })?;
        let is_default = is_empty(value) || *value == false;
        (!value.is_null() && (stays || !is_default)).then(|| (key.clone(), by_schema(value, inner)))
    };
    match value {
        Value::Array(items) => items.iter().map(|item| by_schema(item, message)).collect(),
        Value::Object(members) => Value::Object(members.iter().filter_map(member).collect()),
        other => other.clone(),
    }
}

/// As the Python SDK for 0.3 signs.
fn without_0_3_defaults(mut card: Value) -> Value {
    let Some(members) = card.as_object_mut() else { return card };
    for (key, default) in [("protocolVersion", "0.3.0"), ("preferredTransport", "JSONRPC")] {
        if members.get(key).is_some_and(|value| value == default) {
            members.remove(key);
        }
    }
    let schemes = members.get_mut("securitySchemes").and_then(Value::as_object_mut);
    for scheme in schemes.into_iter().flat_map(Map::values_mut).filter_map(Value::as_object_mut) {
        scheme.remove("type");
    }
    card
}

fn without_empties(value: &Value) -> Option<Value> {
    let pruned = match value {
        Value::Array(items) => items.iter().filter_map(without_empties).collect(),
        Value::Object(members) => {
            members.iter().filter_map(|(key, it)| Some((key, without_empties(it)?))).collect()
        }
        other => other.clone(),
    };
    (!is_empty(&pruned)).then_some(pruned)
}

fn is_empty(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty)
}

/// As Python writes JSON.
fn in_ascii(json: &str) -> String {
    let escaped = json.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte < 0x7f => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    escaped.collect()
}

pub(super) fn jcs(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(jcs).collect::<Vec<_>>().join(",")),
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by(|(one, _), (next, _)| one.encode_utf16().cmp(next.encode_utf16()));
            let written = members
                .iter()
                .map(|(key, it)| format!("{}:{}", Value::from(key.as_str()), jcs(it)));
            format!("{{{}}}", written.collect::<Vec<_>>().join(","))
        }
        Value::Number(number) => as_javascript(number.as_f64().unwrap_or_default()),
        other => other.to_string(),
    }
}

fn as_javascript(number: f64) -> String {
    match number.abs() {
        0.0 => "0".into(),
        1e-6..1e21 => number.to_string(),
        1e21.. => format!("{number:e}").replace('e', "e+"),
        _ => format!("{number:e}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn defaults_go_unless_their_field_is_required_or_optional() {
        let card = json!({"name": "A", "description": "", "skills": [], "signatures": [{}],
            "supportedInterfaces": [{"url": "u", "tenant": ""}], "securitySchemes": {},
            "capabilities": {"streaming": false, "extensions": []}});
        assert_eq!(
            payloads(&card)[0],
            r#"{"capabilities":{"streaming":false},"description":"","name":"A","skills":[],"supportedInterfaces":[{"url":"u"}]}"#
        );
    }

    #[test]
    fn keys_sort_by_utf_16_and_numbers_read_as_in_javascript() {
        let value = json!({"\u{fb33}": [1.0, -0.0, 1e21, 1e-7, 0.000001, 4.5], "😀": "\u{f}\n€"});
        assert_eq!(
            jcs(&value),
            "{\"😀\":\"\\u000f\\n€\",\"\u{fb33}\":[1,0,1e+21,1e-7,0.000001,4.5]}"
        );
    }
}
