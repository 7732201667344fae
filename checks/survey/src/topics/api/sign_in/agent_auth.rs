//! The `agent_auth` block of OAuth metadata, and whether its endpoints are there.

use crawlsight_facts::outcome::exchange::{Exchange, Method, Request};
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Gap, Reply};
use serde_json::Value;
use url::Url;

use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Resource;
use crate::topics::api::controls::{NO_SUCH_PATH, is_alike};
use crate::topics::api::probes::wall;
use crate::topics::protocols::{Document, Liveness, is_local};

/// The names of version 0.1, each after the name that replaced it. Sites publish both.
const REGISTER: [&str; 2] = ["identity_endpoint", "register_uri"];
const CLAIM: [&str; 2] = ["claim_endpoint", "claim_uri"];
const EVENTS: [&str; 2] = ["events_endpoint", "revocation_uri"];

#[derive(Clone, Debug)]
pub struct AgentAuth {
    /// The metadata that holds it.
    pub resource: Resource,
    /// Where it says that auth.md is.
    pub skill: Option<Url>,
    /// Safe to show.
    pub identity_types: Vec<String>,
    /// That for registering comes first, if there is one.
    pub endpoints: Vec<Endpoint>,
    /// The members that should be absolute URLs, and are not.
    pub malformed: Vec<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Endpoint {
    /// The member that names it.
    pub key: &'static str,
    pub url: Url,
    /// An OPTIONS request.
    pub exchange: Exchange,
    pub liveness: Liveness,
}

impl AgentAuth {
    pub fn registration(&self) -> Option<&Endpoint> {
        self.endpoints.iter().find(|endpoint| REGISTER.contains(&endpoint.key))
    }

    pub fn offers_claim(&self) -> bool {
        self.endpoints.iter().any(|endpoint| CLAIM.contains(&endpoint.key))
    }
}

pub(super) fn agent_auth(lookup: &Lookup, metadata: &Document) -> Option<AgentAuth> {
    let block = metadata.json().get("agent_auth").filter(|block| !block.is_null())?;
    let mut malformed = Vec::new();
    let mut address = |key: &'static str| {
        let written = block.get(key).filter(|it| !it.is_null())?.as_str();
        let written = written.filter(|it| !it.trim().is_empty() && !it.contains('{'));
        let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
        if !written.and_then(|it| it.parse().ok()).as_ref().is_some_and(is_web) {
            malformed.push(key);
        }
        metadata.resource.url.join(written?).ok().filter(is_web)
    };
    let skill = address("skill");
    let mut endpoints: Vec<Endpoint> = Vec::new();
    for key in [REGISTER, CLAIM, EVENTS].into_iter().flatten() {
        if let Some(url) = address(key).filter(|url| endpoints.iter().all(|it| it.url != *url)) {
            let exchange = lookup.send(Request::new(Method::Options, &url));
            endpoints.push(Endpoint { key, url, liveness: liveness(lookup, &exchange), exchange });
        }
    }
    let types = block["identity_types_supported"].as_array().into_iter().flatten();
    let identity_types = types.filter_map(Value::as_str).take(10).map(|it| excerpt(it, 60));
    let (resource, identity_types) = (metadata.resource.clone(), identity_types.collect());
    Some(AgentAuth { resource, skill, identity_types, endpoints, malformed })
}

fn liveness(lookup: &Lookup, exchange: &Exchange) -> Liveness {
    let reply = match &exchange.answer.reply {
        Ok(reply) => reply,
        Err(Gap::Unreachable(why)) if !is_local(&lookup.survey.scope.root) => {
            return Liveness::Dead(format!("cannot be reached ({why})"));
        }
        Err(gap) => return Liveness::Unknown(gap.clone()),
    };
    let answers = format!("answers OPTIONS with {}", reply.status);
    let unknown = |more: &str| {
        let path = excerpt(exchange.request.url.path(), 120);
        Liveness::Unknown(Gap::Withheld(format!("{path} {answers}{more}")))
    };
    if let Some(wall) = wall(reply) {
        return unknown(&format!(" and {wall}"));
    }
    let allow = |reply: &Reply| reply.header("allow").map(str::to_ascii_uppercase);
    let is_as_anywhere = || {
        let control = crawlsight_facts::http::scope::under(
            &exchange.request.url,
            &format!("/{NO_SUCH_PATH}"),
        );
        let control = lookup.send(Request::new(Method::Options, &control));
        control.answer.reply.is_ok_and(|any| is_alike(&any, reply) && allow(&any) == allow(reply))
    };
    match reply.status {
        404 if reply.captured_text().contains("Route OPTIONS:") => {
            unknown(", as a route for POST alone may, and a grade sends no POST")
        }
        404 | 410 => Liveness::Dead(answers),
        300..400 | 429 | 501 => unknown(", and a grade sends no POST"),
        500.. => Liveness::Failing(answers),
        _ if is_as_anywhere() => unknown(", as any path there does"),
        _ if allow(reply).is_some_and(|it| !it.contains("POST")) => {
            Liveness::Dead("does not allow POST".into())
        }
        _ => Liveness::Live(answers),
    }
}
