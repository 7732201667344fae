//! A source's key. It has neither `Debug` nor `Display`, and leaves only as a header.

use std::io::Read;
use std::path::Path;

use crawlsight_config::KeyPlace;
use http::HeaderValue;
use serde_json::Value;

const MAX_BYTES: usize = 8192;
/// Local servers take a word such as "ollama", which is no secret and may be part of an answer.
const SHORTEST_SECRET: usize = 8;
const IN_ITS_PLACE: &str = "[key]";

pub(super) struct Key(String);

impl Key {
    /// An error names the setting and not its value, which may be the key put in the wrong place.
    pub fn read(place: &KeyPlace, source: &str) -> Result<Self, String> {
        let (holder, text) = match place {
            KeyPlace::Variable(name) => (
                format!("the variable that `sources.{source}.key_env` names"),
                std::env::var(name).map_err(|_| "is not set".to_owned()),
            ),
            KeyPlace::File(path) => (
                format!("the file that `sources.{source}.key_file` names"),
                read(path).map_err(|cause| format!("cannot be read: {cause}")),
            ),
            _ => return Err("its key is in an unknown place".into()),
        };
        let text = text.map_err(|why| format!("{holder} {why}"))?;
        let key = text.trim_start_matches('\u{feff}').trim();
        match (1..=MAX_BYTES).contains(&key.len()) && key.bytes().all(|it| it.is_ascii_graphic()) {
            true => Ok(Self(key.to_owned())),
            false => Err(format!("{holder} must hold the key alone, on one line")),
        }
    }

    pub fn header(&self, prefix: &str) -> Option<HeaderValue> {
        let mut value = HeaderValue::try_from(format!("{prefix}{}", self.0)).ok()?;
        value.set_sensitive(true);
        Some(value)
    }

    /// Takes the key out of a reply that repeats it, however JSON or a URL spells it.
    pub fn scrub(&self, text: &str) -> String {
        if self.0.len() < SHORTEST_SECRET {
            return text.to_owned();
        }
        // Writing it out again undoes the escapes that JSON leaves to the writer.
        let json = serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'));
        let text = json.map_or_else(|_| text.to_owned(), |json| json.to_string());
        let in_json = self.0.replace('\\', r"\\").replace('"', "\\\"");
        let in_url: String = url::form_urlencoded::byte_serialize(self.0.as_bytes()).collect();
        [&in_json, &self.0, &in_url].iter().fold(text, |text, key| text.replace(*key, IN_ITS_PLACE))
    }
}

fn read(path: &Path) -> std::io::Result<String> {
    // Opening a pipe would wait for its writer.
    if !std::fs::metadata(path)?.is_file() {
        return Err(std::io::Error::other("it is not a file"));
    }
    let mut text = String::new();
    std::fs::File::open(path)?.take(2 * MAX_BYTES as u64).read_to_string(&mut text)?;
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_taken_out_in_every_spelling() {
        let key = Key("ab/cd+12345".into());
        for text in ["ab/cd+12345", r#""ab\/cd\u002b12345""#, "/?key=ab%2Fcd%2B12345"] {
            let scrubbed = key.scrub(text);
            assert!(scrubbed.contains(IN_ITS_PLACE) && !scrubbed.contains("12345"), "{scrubbed}");
        }
        assert_eq!(Key("none".into()).scrub("I know none."), "I know none.");
        assert_eq!(format!("{:?}", key.header("Bearer ").unwrap()), "Sensitive");
    }
}
