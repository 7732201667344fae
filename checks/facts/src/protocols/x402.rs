//! x402: payment terms on a 402, and the list of paid resources.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::Value;

use super::document::{JSON, Kind, json_of};
use super::fields::Field;
use super::finder::resolve;
use super::paid::{Listed, demand_402, names_protocol};
use super::{Demand, Document, Finder, Found, Payments, Review};
use crate::Reply;
use crate::survey::Visit;

pub(crate) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

const LIST: Kind = Kind {
    media_types: &[JSON],
    marks: &["resources", "x402Version"],
    shares_name: false,
    review: review_list,
};

impl<'a> Finder<'a> {
    pub fn x402_list(&self) -> Found<'a> {
        self.find(&LIST, &["/.well-known/x402", "/.well-known/x402.json"])
    }

    pub(super) fn x402_listed(&self) -> Vec<Listed> {
        self.x402_list().as_ref().map(listed_in).unwrap_or_default()
    }

    pub fn x402(&self, pages: &'a [Visit]) -> Payments<'a> {
        let list = self.x402_list();
        let mut listed = list.as_ref().map(listed_in).unwrap_or_default();
        listed.extend(self.paid_operations(|info| names_protocol(info, "x402")));
        self.payments(listed, pages, read).unless_hidden(list.err())
    }
}

/// An entry is a URL, a method and a URL, or an object that holds them.
fn address<'a>(entry: &Field<'a>) -> Option<(Option<&'a str>, &'a str)> {
    let member =
        || ["url", "resource", "path", "endpoint"].iter().find_map(|key| entry.at(key).text());
    let text = entry.text().or_else(member)?;
    Some(match text.split_once(' ') {
        Some((method, url)) => (Some(method), url),
        None => (entry.at("method").text(), text),
    })
}

fn listed_in(list: &Document) -> Vec<Listed> {
    let entries = Field::root(&list.json).at("resources").items();
    let listed = entries.filter_map(|entry| {
        let (method, reference) = address(&entry)?;
        let url = resolve(&list.resource.url, reference);
        let takes_get = url.is_some() && method.is_none_or(|name| name.eq_ignore_ascii_case("GET"));
        Some(Listed { url: url.unwrap_or_else(|| list.resource.url.clone()), takes_get })
    });
    listed.collect()
}

fn review_list(list: &Field) -> Review {
    let mut review = Review::of("a list of resources");
    for entry in review.filled_list(&list.at("resources")) {
        review.demand(&entry, address(&entry).is_some(), "a URL or an object with one");
    }
    review
}

pub(super) fn read(reply: &Reply) -> Option<Demand<'_>> {
    let header = reply.header("payment-required");
    let decoded = header.map(|header| {
        let bytes = BASE64.decode(header.replace('-', "+").replace('_', "/")).ok()?;
        serde_json::from_slice::<Value>(&bytes).ok().filter(Value::is_object)
    });
    let json = match decoded {
        Some(json) => json,
        None if reply.status == 402 => Some(
            json_of(reply)
                .filter(|json| json.get("x402Version").or(json.get("accepts")).is_some())?,
        ),
        None => return None,
    };
    let version = json.as_ref().and_then(|json| json["x402Version"].as_u64());
    let is_v2 = version.map_or(header.is_some(), |version| version >= 2);
    let mut envelope = Review::of(if is_v2 { "x402 v2" } else { "x402 v1" });
    let mut terms = envelope.clone();
    demand_402(reply, &mut envelope);
    let Some(json) = json else {
        for review in [&mut envelope, &mut terms] {
            review.fault("the PAYMENT-REQUIRED header is not a JSON object in base64");
        }
        return Some(Demand { reply, envelope, terms });
    };
    let offer = Field::root(&json);
    envelope.demand(&offer.at("x402Version"), matches!(version, Some(1 | 2)), "1 or 2");
    envelope.array(&offer.at("accepts"));
    if is_v2 {
        envelope.texts(&offer.at("resource"), &["url"]);
        if header.is_none() {
            envelope
                .flaw("the terms are in the body, and v2 clients read the PAYMENT-REQUIRED header");
        }
    }
    for way in terms.filled_list(&offer.at("accepts")) {
        review_way(&way, is_v2, &mut terms);
    }
    Some(Demand { reply, envelope, terms })
}

fn review_way(way: &Field, is_v2: bool, terms: &mut Review) {
    terms.texts(way, &["scheme", "asset", "payTo"]);
    let amount = way.at(if is_v2 { "amount" } else { "maxAmountRequired" });
    terms.text_that(&amount, "a string of atomic units", |text| {
        text.bytes().all(|byte| byte.is_ascii_digit())
    });
    let timeout = way.at("maxTimeoutSeconds");
    terms.demand(&timeout, timeout.value.is_number(), "a number");
    if is_v2 {
        terms.text_that(&way.at("network"), "a CAIP-2 id such as eip155:8453", |text| {
            text.split_once(':')
                .is_some_and(|(family, chain)| !family.is_empty() && !chain.is_empty())
        });
    } else {
        terms.texts(way, &["network", "resource"]);
        // The reference middleware sends an empty one by default.
        terms.demand(&way.at("description"), way.at("description").value.is_string(), "a string");
    }
}
