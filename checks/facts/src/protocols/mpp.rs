//! The Machine Payments Protocol, which is the `Payment` scheme of HTTP authentication.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::DateTime;
use http::header::CACHE_CONTROL;
use serde_json::Value;

use super::fields::Field;
use super::paid::{demand_402, names_protocol};
use super::{Demand, Finder, Payments, Review, authenticate};
use crate::Reply;
use crate::survey::Visit;

impl<'a> Finder<'a> {
    pub fn mpp(&self, pages: &'a [Visit]) -> Payments<'a> {
        let listed = self.paid_operations(|info| {
            info.get("intent").or(info.get("offers")).is_some() || names_protocol(info, "mpp")
        });
        self.payments(listed, pages, read).unless_hidden(self.openapi().err())
    }
}

pub(super) fn read(reply: &Reply) -> Option<Demand<'_>> {
    let challenges = authenticate::challenges(reply, "payment");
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
        terms.text_that(&challenge.at("request"), "JSON in base64url without padding", |text| {
            URL_SAFE_NO_PAD
                .decode(text)
                .is_ok_and(|bytes| serde_json::from_slice::<Value>(&bytes).is_ok())
        });
        if challenge.at("expires").exists() {
            terms.text_that(&challenge.at("expires"), "an RFC 3339 time", |text| {
                DateTime::parse_from_rfc3339(text).is_ok()
            });
        }
    }
    Some(Demand { reply, envelope, terms })
}
