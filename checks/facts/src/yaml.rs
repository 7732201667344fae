//! YAML, read into JSON's model. The parser's own budget bounds aliases, depth and size.

use serde_json::Value;

use crate::text::excerpt;

/// The error is safe to show.
pub(crate) fn parse(text: &str) -> Result<Value, String> {
    serde_saphyr::from_str(text).map_err(|error| {
        let message = error.to_string();
        excerpt(message.lines().next().unwrap_or_default().trim_start_matches("error: "), 200)
    })
}
