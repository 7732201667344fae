//! ai.txt, which gives permissions for training in the syntax of robots.txt.

use crate::formats::llms_txt::LlmsTxt;
use crate::outcome::file::Problem;
use crate::{Reply, text};

pub const PATH: &str = "/ai.txt";

/// How many `Allow` and `Disallow` lines the file has.
pub fn count_rules(reply: &Reply) -> Result<usize, Problem> {
    // What is no text file, or stands in for a missing one, is the same for both.
    LlmsTxt::read(reply)?;
    let keys = text::lines(reply.captured_text()).filter_map(|line| line.split_once(':'));
    let is_rule =
        |key: &str| ["allow", "disallow"].iter().any(|rule| key.eq_ignore_ascii_case(rule));
    Ok(keys.filter(|(key, _)| is_rule(key.trim())).count())
}
