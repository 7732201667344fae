//! Where a site may ask for payment. Each place that only reads gets one GET, and nothing is paid.

use std::sync::Arc;

use crawlsight_facts::formats::openapi::description::{Description, Operation};
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Gap, Reply};
use url::Url;

use super::document::file_of;
use super::endpoint::{Role, liveness};
use super::mcp::mcp_servers;
use super::x402::x402_listed;
use super::{ApiHints, Liveness, Review};
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::{Resource, Variant};
use crate::crawl::survey::Visit;
use crate::topics::safe_get::is_plain_read;

/// For each protocol.
const MAX_LISTED: usize = 5;
const USUAL_PATHS: [&str; 2] = ["/api", "/api/v1"];

/// A reply that asks for payment in some protocol.
#[derive(Clone, Debug)]
pub struct Demand {
    pub url: Url,
    pub status: u16,
    /// Of the status and of how the terms are carried.
    pub envelope: Review,
    pub terms: Review,
}

#[derive(Clone, Debug)]
pub enum Payments {
    /// The least sound of the demands that were seen.
    Demanded(Box<Demand>),
    /// No demand was seen, not even at a resource listed as paid, which does as the predicate says.
    Unkept(Box<Resource>, String),
    Unseen(Problem),
}

/// A resource that a site lists as paid.
pub(super) struct Listed {
    pub url: Url,
    /// Whether it may take a GET, and would do no harm if its paywall let one by.
    pub is_safe: bool,
    /// Whether the site says which method it takes.
    pub names_method: bool,
}

impl Payments {
    /// Seeing no demand says little if the list of paid resources could not be seen.
    pub(super) fn unless_hidden(self, list: Option<Problem>) -> Self {
        match (self, list) {
            (Self::Unseen(Problem::Absent(_)), Some(gap @ Problem::Unknown(_))) => {
                Self::Unseen(gap)
            }
            (payments, _) => payments,
        }
    }
}

pub(super) fn payments(
    lookup: &Lookup,
    hints: &ApiHints,
    listed: Vec<Listed>,
    pages: &[Visit],
    read: fn(&Reply) -> Option<Demand>,
) -> Payments {
    let asked = ask(lookup, &listed);
    let usual = USUAL_PATHS.map(|path| lookup.get(&lookup.scope.url(path), Variant::Json));
    let servers = mcp_servers(lookup).into_iter().filter_map(|ping| ping.resource);
    // A resource that is listed for x402 may take another protocol as well.
    let shared = x402_listed(lookup, hints);
    let shared = ask(lookup, &shared);
    let resources = asked.iter().chain(&shared).map(|(_, resource)| resource).chain(&usual);
    let resources = resources.flatten().copied().chain(servers);
    let calls = hints.calls.iter().filter_map(|call| lookup.resources.exchange(call).ok());
    let calls = calls.chain(lookup.resources.mcp_servers().iter().map(|server| &server.opening));
    let visits = pages.iter().flat_map(|page| {
        std::iter::once(&page.answer).chain(page.trials.iter().map(|trial| &trial.agent))
    });
    let answers = resources
        .map(|resource| &resource.answer)
        .chain(visits)
        .chain(calls.map(|call| &call.answer));
    let demands = answers.filter_map(|answer| read(answer.reply.as_ref().ok()?));
    let soundness = |demand: &Demand| {
        let Demand { envelope, terms, .. } = demand;
        [&envelope.faults, &terms.faults, &envelope.flaws, &terms.flaws].map(Vec::is_empty)
    };
    if let Some(demand) = demands.min_by_key(soundness) {
        return Payments::Demanded(Box::new(demand));
    }
    let mut gap = (!listed.is_empty()).then(|| {
        Gap::Withheld(
            "no paid resource takes a plain GET that is sure only to read, and a grade sends nothing else".into(),
        )
    });
    for (listed, resource) in asked {
        match resource.and_then(|it| Ok((it, without_demand(lookup, it, listed.names_method)?))) {
            Ok((resource, how)) => return Payments::Unkept(Box::new(resource.clone()), how),
            Err(why) => gap = Some(why),
        }
    }
    // A refusal at a path that was only guessed hides nothing that the site promised.
    let unfetched = usual.into_iter().find_map(Result::err);
    Payments::Unseen(gap.or(unfetched).map_or_else(
        || Problem::Absent("no page or listed resource asks for it".into()),
        Problem::Unknown,
    ))
}

fn ask<'a, 'l>(
    lookup: &Lookup<'a>,
    listed: &'l [Listed],
) -> Vec<(&'l Listed, Result<&'a Resource, Gap>)> {
    let safe = listed.iter().filter(|listed| listed.is_safe).take(MAX_LISTED);
    safe.map(|listed| (listed, lookup.get(&listed.url, Variant::Json))).collect()
}

fn without_demand(lookup: &Lookup, resource: &Resource, names_method: bool) -> Result<String, Gap> {
    let unasked = |how: String| {
        let path = excerpt(resource.asked.path(), 120);
        Err(Gap::Withheld(format!("{path} {how} to a plain GET, and a grade sends nothing else")))
    };
    match (liveness(lookup, resource, Role::Call), resource.answer.status()) {
        (Liveness::Unknown(gap), _) => Err(gap),
        // A route that takes only POST leaves a GET to the site's 404 or its catch-all.
        (Liveness::Dead(how), Some(200..=299 | 404)) if !names_method => unasked(how),
        (Liveness::Dead(how) | Liveness::Failing(how), _) => Ok(how),
        (Liveness::Live(how), Some(200..=299 | 402)) => Ok(format!("{how} with no terms")),
        (Liveness::Live(how), _) => unasked(how),
    }
}

/// The description that the search for an API found, or before that one at a usual place.
pub(super) fn description(lookup: &Lookup, hints: &ApiHints) -> Result<Arc<Description>, Problem> {
    if let Some(found) = &hints.description {
        return Ok(found.clone());
    }
    let read = |url: &Url| {
        file_of(lookup.get(url, Variant::Json)?)?.derived::<Arc<Description>>().cloned()
    };
    if let Some(url) = lookup.resources.hints().openapi_url(lookup.scope) {
        return read(&url);
    }
    let [json, yaml] = ["/openapi.json", "/openapi.yaml"].map(|it| read(&lookup.scope.url(it)));
    json.or_else(|problem| yaml.map_err(|_| problem))
}

/// The operations of the API's description that pass a test.
pub(super) fn operations(
    lookup: &Lookup,
    hints: &ApiHints,
    is_wanted: impl Fn(&Operation) -> bool,
) -> Vec<Listed> {
    let Ok(api) = description(lookup, hints) else { return Vec::new() };
    let usual = api.servers.first().map_or(&lookup.scope.root, |server| &server.url);
    let list = |operation: &Operation| {
        let base = operation.server.as_ref().unwrap_or(usual);
        let path = format!("{}{}", base.path().trim_end_matches('/'), operation.path);
        let url = crawlsight_facts::http::scope::under(base, &path);
        Listed { url, is_safe: is_plain_read(operation, true), names_method: true }
    };
    api.operations.iter().filter(|it| is_wanted(it)).map(list).collect()
}

/// What is still to be fetched of a description that was found late.
pub(crate) fn missed_paid_operations(lookup: Lookup, hints: &ApiHints) -> Vec<(Url, Variant)> {
    if hints.description.is_some() {
        ask(&lookup, &operations(&lookup, hints, |it| it.takes.x402));
        ask(&lookup, &operations(&lookup, hints, |it| it.takes.mpp));
    }
    lookup.into_wanted().gets
}

pub(super) fn demand_402(reply: &Reply, envelope: &mut Review) {
    if reply.status != 402 {
        envelope.fault(format!("the status is {}, not 402", reply.status));
    }
}
