//! x402: payment terms on a 402, and the list of paid resources.

use base64::Engine;
use crawlsight_facts::Reply;
use crawlsight_facts::text::words::has_word;
use serde_json::Value;
use url::Url;

use super::discovery::resolve;
use super::document::{JSON, Kind, find};
use super::fields::Field;
use super::paid::{Listed, demand_402, operations, payments};
use super::{ApiHints, Demand, Document, Found, Payments, Review};
use crate::crawl::lookup::Lookup;
use crate::crawl::survey::Visit;
use crate::topics::safe_get::OperationText;
use crate::wire::{BASE64, json_of};

const MAX_ENTRIES: usize = 100;
/// v1's names for chains with Ethereum's addresses. A testnet adds to the name, as `base-sepolia` does.
const EVM_CHAINS: [&str; 9] = [
    "eip155",
    "abstract",
    "arbitrum",
    "avalanche",
    "base",
    "ethereum",
    "optimism",
    "polygon",
    "sei",
];

const LIST: Kind = Kind {
    media_types: &[JSON],
    marks: &["resources", "x402Version"],
    shares_name: false,
    review: review_list,
};

pub fn x402_list<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    find(lookup, &LIST, &["/.well-known/x402", "/.well-known/x402.json"])
}

pub(super) fn x402_listed(lookup: &Lookup, hints: &ApiHints) -> Vec<Listed> {
    let mut listed = x402_list(lookup).as_ref().map(listed_in).unwrap_or_default();
    // The description knows more of a resource than its address tells.
    for entry in listed.iter_mut().filter(|entry| entry.is_safe) {
        let path = entry.url.path().trim_end_matches('/');
        let mut described =
            operations(lookup, hints, |it| path.ends_with(it.path.trim_end_matches('/')));
        described.retain(|it| it.url.path().trim_end_matches('/') == path);
        entry.is_safe &= described.is_empty() || described.iter().any(|it| it.is_safe);
    }
    listed
}

pub fn x402(lookup: &Lookup, hints: &ApiHints, pages: &[Visit]) -> Payments {
    let mut listed = x402_listed(lookup, hints);
    listed.extend(operations(lookup, hints, |operation| operation.takes.x402));
    payments(lookup, hints, listed, pages, x402_demand).unless_hidden(x402_list(lookup).err())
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
        let told = |key| entry.at(key).text().unwrap_or_default();
        let (summary, description) = (told("summary"), told("description"));
        let only_reads = |url: &Url| {
            let told =
                OperationText { path: url.path(), id: "", summary, description, is_sold: true };
            url.query().is_none() && told.only_reads()
        };
        let is_safe = url.as_ref().is_some_and(only_reads)
            && method.is_none_or(|name| name.eq_ignore_ascii_case("GET"));
        let url = url.unwrap_or_else(|| list.resource.url.clone());
        Some(Listed { url, is_safe, names_method: method.is_some() })
    });
    listed.take(MAX_ENTRIES).collect()
}

fn review_list(list: &Field) -> Review {
    let mut review = Review::of("a list of resources");
    for entry in review.filled_list(&list.at("resources")) {
        review.demand(&entry, address(&entry).is_some(), "a URL or an object with one");
    }
    review
}

pub(crate) fn x402_demand(reply: &Reply) -> Option<Demand> {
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
        return Some(Demand { url: reply.url.clone(), status: reply.status, envelope, terms });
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
    Some(Demand { url: reply.url.clone(), status: reply.status, envelope, terms })
}

fn review_way(way: &Field, is_v2: bool, terms: &mut Review) {
    terms.texts(way, &["scheme", "asset", "payTo"]);
    let amount = way.at(if is_v2 { "amount" } else { "maxAmountRequired" });
    terms.text_that(&amount, "a string of atomic units", |text| {
        text.bytes().all(|byte| byte.is_ascii_digit())
    });
    let timeout = way.at("maxTimeoutSeconds");
    terms.demand(&timeout, timeout.value.as_f64().is_some_and(|it| it > 0.0), "a number above 0");
    review_addresses(way, terms);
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

/// Other schemes and networks may name a currency or a role, so there only a placeholder is a fault.
fn review_addresses(way: &Field, terms: &mut Review) {
    let is_on_chain = matches!(way.at("scheme").text(), Some("exact" | "upto"));
    let network = way.at("network").text().filter(|_| is_on_chain).unwrap_or_default();
    let family = network.split([':', '-']).next().unwrap_or_default();
    for key in ["asset", "payTo"] {
        let field = way.at(key);
        let Some(text) = field.text() else { continue };
        if EVM_CHAINS.contains(&family) {
            let digits = text.strip_prefix("0x").unwrap_or_default();
            let is_address = digits.len() == 40 && digits.bytes().all(|it| it.is_ascii_hexdigit());
            // As an asset, the zero address may stand for the chain's own coin.
            let is_nobody = key == "payTo" && digits.bytes().all(|it| it == b'0');
            terms.demand(
                &field,
                is_address && !is_nobody,
                "a usable address: 0x and 40 hex digits",
            );
        } else if family == "solana" {
            let is_base58 =
                text.chars().all(|it| it.is_ascii_alphanumeric() && !"0OIl".contains(it));
            terms.demand(&field, is_base58 && (32..=44).contains(&text.len()), "a Solana address");
        } else {
            let is_blank = text.contains(['<', '{', '…'])
                || text.ends_with("...")
                || has_word(text, &["your", "undefined", "todo", "changeme"]) && !is_opaque(text);
            terms.demand(&field, !is_blank, "filled in");
        }
    }
}

/// A real address may spell a word by chance.
fn is_opaque(text: &str) -> bool {
    text.len() >= 26 && text.contains(|it: char| it.is_ascii_digit())
}
