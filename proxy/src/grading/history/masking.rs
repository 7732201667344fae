//! Masks the unlisted URLs in a report or a comparison. It works on JSON, since any check may quote
//! a link or a redirect, and rubrics and occurrences repeat a check's words.

use std::collections::HashSet;

use serde_json::Value;

use crate::util::mask::{Inventory, mask_curl, mask_target, mask_url, rewrite_urls};

/// The catalogue's own words, and what the site publishes for everyone, which the next grade
/// compares or carries on.
const KEPT: [&str; 7] = ["title", "fix", "spec", "rule", "robots_txt", "published", "endpoints"];
/// A grade adds this to a page's URL itself.
const OWN_QUERY: &str = "?mode=agent";
/// A media type has a slash and parameters too.
const MEDIA_TYPES: [&str; 4] = ["text/", "application/", "image/", "*/"];

/// None if there is nothing to mask.
pub fn masked(json: &str, inventory: &dyn Inventory) -> Option<String> {
    let mut document: Value = serde_json::from_str(json).ok()?;
    // A rule of robots.txt is public, and may look like a query.
    let robots = document["robots_txt"].as_str().unwrap_or_default().to_owned();
    let rules: HashSet<&str> = robots.split_whitespace().collect();
    let public = public_pages(&document);
    let is_public = |target: &str| public.contains(target) || inventory.lists(target);
    let is_listed = |target: &str| match target.strip_suffix(OWN_QUERY) {
        Some(page) => mask_target(page, &is_public) == page,
        None => rules.contains(target) || is_public(target),
    };
    let mut has_changed = false;
    // A deploy's grade fetches its baseline's pages again, which a masked URL does not allow.
    if let Some(Value::Array(pages)) = document.get_mut("pages") {
        let before = pages.len();
        pages.retain(|page| page.as_str().is_none_or(|page| mask_url(page, &is_listed) == page));
        has_changed = pages.len() < before;
    }
    each_text(&mut document, "", &mut |field, text| {
        let masked = masked_text(field, text, &is_listed);
        has_changed |= masked != *text;
        *text = masked;
    });
    has_changed.then(|| document.to_string())
}

/// The pages that a grade found listed, or linked and ordinary. Anyone can reach them, and the next
/// deploy is judged on them.
pub fn public_pages(report: &Value) -> HashSet<String> {
    let mut public = HashSet::new();
    for page in report["resources"].as_array().into_iter().flatten() {
        let path = page["path"].as_str().unwrap_or_default();
        let landed_on = page["landed_on"].as_str().unwrap_or(path);
        // An earlier release's report says only whether agents were tried.
        let is_repeatable = page["repeatable"] == true || page["agents"].is_array();
        // A link that leads elsewhere may have acted, and a longer URL may have gained a session.
        let added = landed_on.strip_prefix(path.trim_end_matches('/'));
        if let Some(added) = added.filter(|_| is_repeatable && !path.contains(';')) {
            public.insert(path.to_owned());
            public.extend(["", "/"].contains(&added).then(|| landed_on.to_owned()));
        }
    }
    public
}

fn masked_text(field: &str, text: &str, inventory: &dyn Inventory) -> String {
    if field == "curl" {
        return mask_curl(text, inventory);
    }
    // In a URL by itself, a final bracket or stop is no punctuation.
    if (text.starts_with('/') || text.starts_with("http")) && !text.contains(char::is_whitespace) {
        return mask_url(text, inventory);
    }
    rewrite_urls(text, |word| {
        let is_pointer = word.starts_with("#/") && !word.contains('=');
        let is_media_type = MEDIA_TYPES.iter().any(|kind| {
            word.strip_prefix(kind).is_some_and(|rest| !rest.contains(['/', '?', '#']))
        });
        if is_pointer || is_media_type { word.to_owned() } else { mask_url(word, inventory) }
    })
}

/// Gives each string with its field. The parser bounds the depth.
fn each_text(value: &mut Value, field: &str, visit: &mut impl FnMut(&str, &mut String)) {
    match value {
        _ if KEPT.contains(&field) => {}
        Value::String(text) => visit(field, text),
        Value::Array(all) => all.iter_mut().for_each(|it| each_text(it, field, visit)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(field, it)| each_text(it, field, visit));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_masked_page_leaves_the_baseline_and_other_words_stay() {
        let report = |page: &str, pages: &[&str]| {
            let words = "Disallow: /*?sort=up, text/html;q=0.5, /?mode=agent and #/paths";
            json!({
                "pages": pages,
                "robots_txt": "Disallow: /*?sort=up",
                "resources": [{"path": page, "links_to": [page, "/p/(B08N5WRWNW)"]}],
                "checks": [{"spec": "https://a.example/#part", "reason": format!("{page} has {words}")}],
            })
            .to_string()
        };
        let (secret, listed) = ("/about;sid=word", "/p/(B08N5WRWNW)");
        let inventory = |target: &str| target == listed;
        let clean = report("/about;sid=…", &["/", listed]);
        assert_eq!(
            masked(&report(secret, &["/", secret, listed]), &inventory),
            Some(clean.clone())
        );
        assert_eq!(masked(&clean, &inventory), None);
    }
}
