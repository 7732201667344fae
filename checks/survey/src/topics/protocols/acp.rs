//! The Agentic Commerce Protocol. Its endpoints create things, so they get only GET and OPTIONS.

use chrono::NaiveDate;
use crawlsight_facts::http::scope::under;

use super::document::{JSON, Kind, find};
use super::endpoint::{Role, ping};
use super::fields::{Field, absolute};
use super::mcp_candidates::is_post_route;
use super::{Document, Found, Liveness, Ping, Review};
use crate::crawl::lookup::Lookup;

const DISCOVERY: Kind =
    Kind { media_types: &[JSON], marks: &["protocol", "api_base_url"], shares_name: true, review };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AcpService {
    Checkout,
    DelegatePayment,
}

impl AcpService {
    /// Its name in `capabilities.services`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Checkout => "checkout",
            Self::DelegatePayment => "delegate_payment",
        }
    }

    fn path(self) -> &'static str {
        match self {
            Self::Checkout => "/checkout_sessions",
            Self::DelegatePayment => "/agentic_commerce/delegate_payment",
        }
    }
}

pub fn acp<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    let document = find(lookup, &DISCOVERY, &["/.well-known/acp.json"])?;
    // The Agent Communication and Agent Client protocols go by the same letters.
    match document.json["protocol"].is_string() && document.json.get("api_base_url").is_none() {
        true => {
            Err(crawlsight_facts::outcome::file::Problem::catch_all("a file of another format"))
        }
        false => Ok(document),
    }
}

/// None unless the document lists the service and a base address.
pub fn acp_endpoint<'a>(
    lookup: &Lookup<'a>,
    discovery: &Document,
    service: AcpService,
) -> Option<Ping<'a>> {
    let mut services = Field::root(&discovery.json).at("capabilities").at("services").items();
    services.find(|listed| listed.text() == Some(service.name()))?;
    let base = absolute(discovery.json["api_base_url"].as_str()?)?;
    let url = under(&base, &format!("{}{}", base.path().trim_end_matches('/'), service.path()));
    let mut ping = ping(lookup, url, Role::Call);
    let status = ping.resource.and_then(|resource| resource.answer.status());
    if !matches!(ping.liveness, Liveness::Live(_))
        && matches!(status, Some(200 | 404))
        && lookup.options(&ping.url).is_ok_and(|reply| is_post_route(lookup, reply))
    {
        ping.liveness = Liveness::Live("allows POST".into());
    }
    Some(ping)
}

fn review(discovery: &Field) -> Review {
    let protocol = discovery.at("protocol");
    let version = protocol.at("version");
    let mut review = Review::of(format!("ACP {}", version.text().unwrap_or("of no version")));
    let is_date = |text: &str| NaiveDate::parse_from_str(text, "%F").is_ok();
    if review.object(&protocol) {
        review.one_of(&protocol.at("name"), &["acp"]);
        review.text_that(&version, "a date", is_date);
        let supported: Vec<_> = review.filled_list(&protocol.at("supported_versions")).collect();
        supported.iter().for_each(|version| review.text_that(version, "a date", is_date));
        if !supported.is_empty()
            && version.exists()
            && supported.iter().all(|one| one.value != version.value)
        {
            review.flaw("`protocol.supported_versions` lacks `protocol.version`");
        }
    }
    review.url(&discovery.at("api_base_url"), Role::Base);
    for transport in review.filled_list(&discovery.at("transports")) {
        review.one_of(&transport, &["rest", "mcp"]);
    }
    for service in review.filled_list(&discovery.at("capabilities").at("services")) {
        review.text_that(&service, "the name of a service", |_| true);
    }
    review
}
