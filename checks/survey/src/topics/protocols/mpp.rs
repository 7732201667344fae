//! The Machine Payments Protocol, which is the `Payment` scheme of HTTP authentication.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::DateTime;
use crawlsight_facts::Reply;
use http::header::{CACHE_CONTROL, DATE};
use serde_json::{Value, json};

use super::fields::Field;
use super::paid::{demand_402, description, operations, payments};
use super::{ApiHints, Demand, Payments, Review};
use crate::crawl::lookup::Lookup;
use crate::crawl::survey::Visit;
use crate::wire;

pub fn mpp(lookup: &Lookup, hints: &ApiHints, pages: &[Visit]) -> Payments {
    let listed = operations(lookup, hints, |operation| operation.takes.mpp);
    payments(lookup, hints, listed, pages, mpp_demand)
        .unless_hidden(description(lookup, hints).err())
}

pub(crate) fn mpp_demand(reply: &Reply) -> Option<Demand> {
    let challenges = wire::challenges(reply, "payment");
    challenges.first()?;
    let mut envelope = Review::of("the Payment scheme");
    let mut terms = envelope.clone();
    demand_402(reply, &mut envelope);
    let mut caching =
        reply.headers.get_all(CACHE_CONTROL).iter().filter_map(|line| line.to_str().ok());
    if !caching.any(|line| line.to_ascii_lowercase().contains("no-store")) {
        envelope.flaw("it lacks Cache-Control: no-store");
    }
    for challenge in challenges.iter().map(Field::root) {
        terms.texts(&challenge, &["id", "realm", "intent"]);
        terms.text_that(&challenge.at("method"), "in lower case", |text| {
            !text.contains(char::is_uppercase)
        });
        review_request(&challenge, &mut terms);
        let expires = challenge.at("expires");
        let time = expires.text().and_then(|text| DateTime::parse_from_rfc3339(text).ok());
        if expires.exists() {
            terms.demand(&expires, time.is_some(), "an RFC 3339 time");
        }
        if time.is_some_and(|time| time.timestamp() < sent_no_earlier_than(reply)) {
            terms.fault("`expires` had passed when the challenge was sent");
        }
    }
    Some(Demand { url: reply.url.clone(), status: reply.status, envelope, terms })
}

fn review_request(challenge: &Field, terms: &mut Review) {
    let field = challenge.at("request");
    let bytes = field.text().and_then(|text| URL_SAFE_NO_PAD.decode(text).ok());
    let request: Value = bytes.and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default();
    if terms.demand(&field, request.is_object(), "a JSON object in base64url without padding")
        && challenge.at("intent").text() == Some("charge")
    {
        let decoded = json!({"request": request});
        let request = Field::root(&decoded).at("request");
        terms.text_that(&request.at("amount"), "a string of base units", |text| {
            text.bytes().all(|byte| byte.is_ascii_digit())
        });
        terms.texts(&request, &["currency"]);
    }
}

/// In seconds since 1970, by the server's own clock.
fn sent_no_earlier_than(reply: &Reply) -> i64 {
    /// The start of 2025, which is before the scheme's first draft.
    const EARLIEST: i64 = 1_735_689_600;
    let date = reply.header(DATE).and_then(|date| DateTime::parse_from_rfc2822(date).ok());
    date.map_or(EARLIEST, |date| date.timestamp())
}
