//! YAML, read into JSON's model. The parser's own budget bounds aliases, depth and size.

use serde_json::Value;
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use crate::Gap;
use crate::outcome::file::Problem;
use crate::text::excerpt;

const MAX_SCALAR_BYTES: usize = 16 << 20;
/// A shorter text can outgrow the budget only through its aliases or its nesting.
const HONESTLY_LONG: usize = 1 << 20;

/// The error is safe to show.
pub fn parse(text: &str) -> Result<Value, String> {
    serde_saphyr::from_str(text).map_err(|error| first_line(&error))
}

/// For a long document kept by hand, which may repeat a key and use one anchor many times.
pub(crate) fn parse_long(text: &str) -> Result<Value, Problem> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            enforce_alias_anchor_ratio: false,
            max_total_scalar_bytes: MAX_SCALAR_BYTES,
        },
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        match error.budget_breach().is_some() {
            true if text.len() >= HONESTLY_LONG => {
                Gap::Unreadable("the YAML has more parts than are read".into()).into()
            }
            true => Problem::Malformed(
                "its YAML aliases or nesting expand past what a parser will take".into(),
            ),
            false => Problem::Malformed(format!("it is not valid YAML: {}", first_line(&error))),
        }
    })
}

fn first_line(error: &serde_saphyr::Error) -> String {
    let message = error.to_string();
    excerpt(message.lines().next().unwrap_or_default().trim_start_matches("error: "), 200)
}
