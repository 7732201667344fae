//! The challenges of `WWW-Authenticate` (RFC 9110, section 11).

use std::sync::LazyLock;

use crawlsight_facts::Reply;
use http::header::WWW_AUTHENTICATE;
use regex::Regex;
use serde_json::{Map, Value};

const MAX_CHALLENGES: usize = 16;

/// A scheme, or a parameter with its quoted or bare value.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([^ \t,="]+)(?:[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|([^ \t,]*)))?"#)
        .expect("the pattern is valid")
});

/// The parameters of each challenge of one scheme, as an object with its names in lower case.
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
