//! Whether an advertised endpoint is there, as far as a GET can tell.

use crawlsight_facts::outcome::file::{self, is_page};
use crawlsight_facts::outcome::{self, Outcome};
use crawlsight_facts::{Gap, Reply};
use url::Url;

use super::Document;
use super::discovery::{control, resolve};
use super::document::{has_same_keys, is_error};
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::{Resource, Variant};
use crate::wire::{is_json_rpc, json_of};

/// For each document.
const MAX_PINGS: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Endpoint {
    pub reference: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Takes POST, and must answer a GET with a stream or an error.
    Mcp,
    /// Takes POST, and may do anything with a GET.
    Call,
    /// A `Call` that hosted identity providers answer with a plain 404 when it is a GET.
    Token,
    /// A file for programs.
    File,
    /// A page for people.
    Page,
    /// A prefix or an identifier, at which nothing need be served.
    Base,
}

#[derive(Clone, Debug)]
pub struct Ping<'a> {
    pub url: Url,
    pub resource: Option<&'a Resource>,
    pub liveness: Liveness,
}

/// Each text is a predicate, such as "answers 405".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Liveness {
    Live(String),
    /// A server error.
    Failing(String),
    Dead(String),
    Unknown(Gap),
}

impl Liveness {
    /// What is wrong, if something is known to be.
    pub fn trouble(&self) -> Option<&str> {
        match self {
            Self::Failing(how) | Self::Dead(how) => Some(how),
            Self::Live(_) | Self::Unknown(_) => None,
        }
    }
}

/// The first few endpoints that a document advertises.
pub fn pings<'a>(lookup: &Lookup<'a>, document: &Document) -> Vec<Ping<'a>> {
    let endpoints = document.review.endpoints.iter().filter_map(|endpoint| {
        Some((resolve(&document.resource.url, &endpoint.reference)?, endpoint.role))
    });
    endpoints.take(MAX_PINGS).map(|(url, role)| ping(lookup, url, role)).collect()
}

pub(super) fn ping<'a>(lookup: &Lookup<'a>, url: Url, role: Role) -> Ping<'a> {
    match lookup.get(&url, Variant::Glance) {
        Ok(resource) => {
            Ping { url, resource: Some(resource), liveness: liveness(lookup, resource, role) }
        }
        Err(gap) => Ping { url, resource: None, liveness: Liveness::Unknown(gap) },
    }
}

pub(super) fn liveness(lookup: &Lookup, resource: &Resource, role: Role) -> Liveness {
    let reply = match &resource.answer.reply {
        Ok(reply) => reply,
        Err(Gap::Unreachable(why)) => return Liveness::Dead(format!("cannot be reached ({why})")),
        Err(gap) => return Liveness::Unknown(gap.clone()),
    };
    let status = reply.status;
    let answers = format!("answers {status}");
    let unknown = |why: String| Liveness::Unknown(Gap::Withheld(why));
    if is_json_rpc(reply) {
        return Liveness::Live(format!("{answers} in JSON-RPC"));
    }
    let reading = outcome::read(reply);
    let is_wall = reading.sign.is_some() && reading.outcome.is_refusal() && status != 402;
    let takes_post = matches!(role, Role::Mcp | Role::Call | Role::Token);
    let is_hosted = role == Role::Token && lookup.scope.own(&resource.url).is_none();
    match status {
        _ if is_wall && reading.outcome != Outcome::Error || matches!(status, 403 | 429) => {
            unknown(format!("it {answers} with {}", reading.describe()))
        }
        // 501 is how some servers say 405.
        500 | 502..=599 => Liveness::Failing(answers),
        _ if role == Role::Base => Liveness::Live(answers),
        404 if is_hosted || takes_post && blames_the_method(reply) => {
            unknown("it has no route for GET, and a grade sends no POST".into())
        }
        404 | 410 => Liveness::Dead(answers),
        _ if role == Role::Page => Liveness::Live(answers),
        300..=399 => Liveness::Unknown(file::unanswered(reply)),
        200..=299 if outcome::is_login_url(&reply.url) && is_page(reply) => {
            unknown("it leads to a sign-in page".into())
        }
        200..=299 if is_page(reply) && matches!(role, Role::Call | Role::Token) => {
            unknown("it answers a GET with an HTML page, and a grade sends no POST".into())
        }
        200..=299 if is_page(reply) => Liveness::Dead("answers with an HTML page".into()),
        200..=299 if says_not_found(reply) => {
            Liveness::Dead("answers with a not-found message".into())
        }
        200..=299 if is_as_anywhere(lookup, resource) => {
            Liveness::Dead("answers as any path of the site does".into())
        }
        _ => Liveness::Live(answers),
    }
}

/// Whether the site gives the same at a path that it cannot have.
pub(super) fn is_as_anywhere(lookup: &Lookup, resource: &Resource) -> bool {
    let Ok(reply) = &resource.answer.reply else { return false };
    let control = lookup.scope.own(&resource.url).and_then(|_| control(lookup));
    control.and_then(|control| control.answer.reply.as_ref().ok()).is_some_and(|any| {
        let alike = || json_of(any).zip(json_of(reply)).is_some_and(|(a, b)| has_same_keys(&a, &b));
        any.status == reply.status
            && any.media_type() == reply.media_type()
            && (any.digest() == reply.digest() || alike())
    })
}

/// Express and Fastify say this of a route that takes only POST, too.
pub(super) fn blames_the_method(reply: &Reply) -> bool {
    ["Cannot GET /", "Route GET:/"].iter().any(|words| reply.captured_text().contains(words))
}

fn says_not_found(reply: &Reply) -> bool {
    match json_of(reply) {
        Some(json) if is_error(&json) => {
            let mut values = json.as_object().into_iter().flatten().map(|(_, value)| value);
            values.any(|value| value == 404 || value.as_str().is_some_and(file::says_not_found))
        }
        Some(_) => false,
        None => file::says_not_found(reply.captured_text()),
    }
}
