//! A source's key. It has neither `Debug` nor `Display`, and leaves only as a header.

use std::io::Read;
use std::path::Path;

use crawlsight_config::KeyPlace;
use http::HeaderValue;
use serde_json::Value;

use super::redact::{Redactor, SHORTEST_SECRET};

const MAX_BYTES: usize = 8192;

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

    /// Takes the key out of a reply that repeats all or part of it, however that is escaped.
    pub fn scrub(&self, text: &str) -> String {
        if self.0.len() < SHORTEST_SECRET {
            return text.to_owned();
        }
        let echoes = Redactor::of(&self.0);
        match serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}')) {
            Ok(json) => echoes.out_of_json(json).to_string(),
            Err(_) => echoes.out_of(text),
        }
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
            assert!(scrubbed.contains("[key]") && !scrubbed.contains("12345"), "{scrubbed}");
        }
        assert_eq!(Key("none".into()).scrub("I know none."), "I know none.");
        assert_eq!(format!("{:?}", key.header("Bearer ").unwrap()), "Sensitive");
    }

    #[test]
    fn a_part_or_a_mixed_spelling_is_taken_out_too() {
        let key = Key("Zq7/SECRETpart+9XyW0123abcd==".into());
        for (text, left) in [
            ("é?auth=Zq7/SECRETpart%2B9XyW0123abcd%3D%3D&é", "é?auth=[key]&é"),
            ("Zq7%252fSECRETpart%252b9XyW0123abcd%253d%253d", "[key]"),
            (
                r#"["{\"a\":\"Zq7\\/SECRETpart\\u002B9XyW0123abcd==\"}"]"#,
                r#"["{\"a\":\"[key]\"}"]"#,
            ),
            ("<p>Zq7&#x2F;SECRETpart&#43;9XyW0123abcd==</p>", "<p>[key]</p>"),
            ("Bad: Zq7/SECRETpart+9XyW0123...", "Bad: [key]..."),
            ("It ends in 0123abcd.", "It ends in [key]."),
            ("zq7/secretpart 9xyw0123abcd==", "[key]"),
            ("Zq7/SEC 100% &#; \\u12é", "Zq7/SEC 100% &#; \\u12é"),
        ] {
            assert_eq!(key.scrub(text), left);
        }
    }

    #[test]
    fn a_word_or_a_number_that_a_key_happens_to_hold_stays() {
        let reply = r#"["No account is required.",20260101]"#;
        assert_eq!(Key("sk-no-key-required-20260101".into()).scrub(reply), reply);
        assert_eq!(Key("password".into()).scrub("Bad: password"), "Bad: [key]");
    }
}
