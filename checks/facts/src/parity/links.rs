//! Link targets as items.

use percent_encoding::percent_decode_str;
use url::Url;

use super::Field;
use super::items::{Items, Role};
use super::reflected::Reflections;
use super::standing::{Layout, Standing};
use super::tokens::{hash, is_stamp, mix};
use crate::Page;

/// Query keys that identify the visit and leave the target as it is.
#[rustfmt::skip]
const TRACKING_KEYS: [&str; 32] = [
    "_", "_ga", "_gl", "_hsenc", "_hsmi", "_token", "_wpnonce", "cachebuster", "cfid", "cftoken",
    "csrf", "csrf_token", "dclid", "fbclid", "gbraid", "gclid", "igshid", "jsessionid", "mc_cid",
    "mc_eid", "msclkid", "nonce", "oscsid", "phpsessid", "request_id", "session_id", "sessionid",
    "srsltid", "ttclid", "twclid", "wbraid", "yclid",
];
const TRACKING_PREFIXES: [&str; 4] = ["utm_", "mtm_", "pk_", "_trk"];

pub fn add_all(
    copy: &mut Items,
    page: &Page,
    layout: &Layout,
    own_url: &Url,
    reflections: &Reflections,
) {
    // A link to a fragment takes on the query of whoever asked.
    for link in page.links.iter().chain(&page.form_targets).filter(|link| link.url != *own_url) {
        let letters = link.text.chars().filter(|c| c.is_alphabetic());
        let has_stamp = link.text.split(' ').any(is_stamp);
        let label = hash(&letters.flat_map(char::to_lowercase).collect::<String>());
        copy.push_passage(Field::Link, link.url.to_string(), [label; 2]);
        let standing = layout.of_zone(link.zone);
        let is_own = link.url.host() == own_url.host();
        match layout.browser_notices.lead_to(link, is_own) {
            true => copy.weigh(standing.max(Standing::Margin), true),
            false => copy.weigh(standing, standing > Standing::Content && is_own),
        }
        let target = add_parts(copy, Field::Link, &link.url, reflections);
        if !has_stamp {
            copy.push_item(mix([label, target]), 0, Role::Placement { unless: 0 });
        }
    }
    for contact in &page.contacts {
        copy.push_value(
            Field::Link,
            "",
            &percent_decode_str(contact).decode_utf8_lossy(),
            reflections,
        );
    }
}

pub fn add(copy: &mut Items, field: Field, url: &Url, reflections: &Reflections) {
    copy.push_passage(field, url.to_string(), [field as u64; 2]);
    add_parts(copy, field, url, reflections);
}

/// Adds the URL's outline and each value in it, so that a nonce hides no other part. Returns a
/// hash of the target without its nonces.
fn add_parts(copy: &mut Items, field: Field, url: &Url, reflections: &Reflections) -> u64 {
    // What follows a semicolon is a session id.
    let path = url.path().split(';').next().unwrap_or_default();
    // An upgrade to https is the whole point of some redirects.
    let scheme = if field == Field::Redirect { url.scheme() } else { "" };
    let host = url.host_str().unwrap_or_default();
    let mut outline = mix([field as u64, hash(scheme), hash(host), url.port().unwrap_or(0).into()]);
    let mut values = Vec::new();
    for (index, segment) in path.split('/').enumerate() {
        let segment = percent_decode_str(segment).decode_utf8_lossy();
        let has_digit = segment.bytes().any(|byte| byte.is_ascii_digit());
        outline = mix([outline, if has_digit { 0 } else { hash(&segment) }]);
        if has_digit {
            values.push((index as u64, segment));
        }
    }
    let query = url.query_pairs().filter(|(key, _)| !is_tracking(key));
    // A bare query is a value, not a key.
    values.extend(
        query.map(|(key, value)| if value.is_empty() { (0, key) } else { (hash(&key), value) }),
    );

    copy.push_item(outline, 0, Role::Counted);
    let mut target = outline;
    for (key, value) in values.iter().filter(|(_, value)| reflections.find(value).is_empty()) {
        let slot = mix([outline, *key]);
        let item = mix([slot, hash(value)]);
        if is_stamp(value) && !is_slug(value) {
            copy.push_item(item, 0, Role::Stamp { slot });
        } else {
            copy.push_item(item, 0, Role::Counted);
            target = target.wrapping_add(item);
        }
    }
    target
}

/// `blue-kettle-2` names a page, and a URL inside a URL is a target of its own.
fn is_slug(value: &str) -> bool {
    let is_word =
        |part: &str| part.len() >= 5 && part.bytes().all(|byte| byte.is_ascii_lowercase());
    value.contains("://") || value.split(['-', '_', '.', '/', ' ']).any(is_word)
}

pub fn is_tracking(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    TRACKING_KEYS.contains(&key.as_str())
        || TRACKING_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}
