//! Masks the URLs that visitors' requests and the site's redirects bring into a report or a
//! comparison. It works on JSON, since rubrics and occurrences repeat a check's words.

use std::collections::HashMap;

use crawlsight_catalog::checks::protocols::DEMAND_CHECKS;
use serde_json::Value;

use crate::findings::{Inventory, mask_url, rewrite_urls};

/// With the payment checks, those whose words may come from a request or a redirect.
const CHECKS: [&str; 7] = [
    "agent-access",
    "content-parity",
    "content-without-js",
    "edge-parity",
    "robots-obeyed",
    "page-redirects",
    "redirect-hygiene",
];
/// The fields of a result and of its evidence that may hold such a URL.
const QUOTING: [&str; 5] = ["reason", "url", "text", "agent", "browser"];
/// The grade's own pages, by which two grades are compared, and the public robots.txt.
const KEPT: [&str; 4] = ["path", "pages", "rule", "robots_txt"];

/// None if there is nothing to mask.
pub fn masked(json: &str, inventory: &dyn Inventory) -> Option<String> {
    let mut document: Value = serde_json::from_str(json).ok()?;
    let pages = document["pages"].as_array().cloned().unwrap_or_default();
    let is_listed = |target: &str| pages.iter().any(|it| it == target) || inventory.lists(target);
    let mut masks = HashMap::new();
    each_text(&mut document, "", false, &mut |field, is_from_traffic, text| {
        let is_quoted = |word: &&str| match field {
            "curl" => word.starts_with("'http"),
            _ => QUOTING.contains(&field),
        };
        for word in text.split(' ').filter(|_| is_from_traffic).filter(is_quoted) {
            rewrite_urls(word, |url| {
                masks.entry(url.to_owned()).or_insert_with(|| mask_url(url, &is_listed)).clone()
            });
        }
    });
    masks.retain(|url, masked| url != masked);
    if masks.is_empty() {
        return None;
    }
    each_text(&mut document, "", false, &mut |field, _, text| {
        if !KEPT.contains(&field) {
            *text = rewrite_urls(text, |url| masks.get(url).map_or(url, String::as_str).to_owned());
        }
    });
    Some(document.to_string())
}

/// Gives each string with its field, and whether it is within a result of one of those checks.
/// The parser bounds the depth.
fn each_text(
    value: &mut Value,
    field: &str,
    is_within: bool,
    visit: &mut impl FnMut(&str, bool, &mut String),
) {
    match value {
        Value::String(text) => visit(field, is_within, text),
        Value::Array(all) => all.iter_mut().for_each(|it| each_text(it, field, is_within, visit)),
        Value::Object(fields) => {
            let check = fields.get("check").or(fields.get("id")).and_then(Value::as_str);
            let is_within = is_within || check.is_some_and(quotes_traffic);
            fields.iter_mut().for_each(|(field, it)| each_text(it, field, is_within, visit));
        }
        _ => {}
    }
}

fn quotes_traffic(check: &str) -> bool {
    CHECKS.contains(&check) || DEMAND_CHECKS.iter().any(|demand| demand.id == check)
}
