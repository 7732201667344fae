//! Where a site may ask for payment. Each place gets one GET, and nothing is ever paid.

use serde_json::Value;
use url::Url;

use super::document::{file_of, json_of};
use super::endpoint::Role;
use super::fields::Field;
use super::finder::resolve;
use super::{Finder, Pulse, Review};
use crate::file::Problem;
use crate::resource::{Resource, Variant};
use crate::survey::Visit;
use crate::text::excerpt;
use crate::{Gap, Reply};

/// For each protocol.
const MAX_LISTED: usize = 5;
const USUAL_PATHS: [&str; 2] = ["/api", "/api/v1"];

/// A reply that asks for payment in some protocol.
#[derive(Clone, Debug)]
pub struct Demand<'a> {
    pub reply: &'a Reply,
    /// Of the status and of how the terms are carried.
    pub envelope: Review,
    pub terms: Review,
}

#[derive(Clone, Debug)]
pub enum Payments<'a> {
    /// The least sound of the demands that were seen.
    Demanded(Box<Demand<'a>>),
    /// No demand was seen, not even at a resource listed as paid, which does as the predicate says.
    Unkept(&'a Resource, String),
    Unseen(Problem),
}

/// A resource that a site lists as paid.
pub(super) struct Listed {
    pub url: Url,
    pub takes_get: bool,
}

impl Payments<'_> {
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

impl<'a> Finder<'a> {
    pub(super) fn payments(
        &self,
        listed: Vec<Listed>,
        pages: &'a [Visit],
        read: fn(&'a Reply) -> Option<Demand<'a>>,
    ) -> Payments<'a> {
        let gettable = listed.iter().filter(|listed| listed.takes_get).take(MAX_LISTED);
        let asked: Vec<_> = gettable.map(|listed| self.get(&listed.url, Variant::Json)).collect();
        let usual = USUAL_PATHS.map(|path| self.get(&self.scope.url(path), Variant::Json));
        let servers = self.mcp_servers().into_iter().filter_map(|ping| ping.resource);
        // A resource that is listed for x402 may take another protocol as well.
        let shared =
            self.x402_listed().into_iter().filter(|listed| listed.takes_get).take(MAX_LISTED);
        let shared: Vec<_> = shared.map(|listed| self.get(&listed.url, Variant::Json)).collect();
        let resources = asked.iter().chain(&shared).chain(&usual).flatten().copied().chain(servers);
        let visits = pages.iter().flat_map(|page| {
            std::iter::once(&page.answer).chain(page.trials.iter().map(|trial| &trial.agent))
        });
        let answers = resources.map(|resource| &resource.answer).chain(visits);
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
                "the paid resources take no plain GET, and a grade sends nothing else".into(),
            )
        });
        for resource in asked {
            match resource.and_then(|resource| Ok((resource, self.without_demand(resource)?))) {
                Ok((resource, how)) => return Payments::Unkept(resource, how),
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

    fn without_demand(&self, resource: &Resource) -> Result<String, Gap> {
        match (self.pulse(resource, Role::Call), resource.answer.status()) {
            (Pulse::Unknown(gap), _) => Err(gap),
            (Pulse::Dead(how) | Pulse::Failing(how), _) => Ok(how),
            (Pulse::Live(how), Some(200..=299 | 402)) => Ok(format!("{how} with no terms")),
            (Pulse::Live(how), _) => {
                let path = excerpt(resource.asked.path(), 120);
                Err(Gap::Withheld(format!(
                    "{path} {how} to a plain GET, and a grade sends nothing else"
                )))
            }
        }
    }

    pub(super) fn openapi(&self) -> Result<&'a Reply, Problem> {
        file_of(self.get(&self.scope.url("/openapi.json"), Variant::Json)?)
    }

    /// The operations of `/openapi.json` whose `x-payment-info` passes a test.
    pub(super) fn paid_operations(&self, is_wanted: fn(&Value) -> bool) -> Vec<Listed> {
        let reply =
            self.openapi().ok().filter(|reply| reply.captured_text().contains("x-payment-info"));
        let api = reply.and_then(json_of).unwrap_or_default();
        let server = Field::root(&api["servers"][0]).at("url").text();
        let base = server.and_then(|url| resolve(&self.scope.root, url));
        let base = base.unwrap_or_else(|| self.scope.root.clone());
        let mut listed = Vec::new();
        for (path, item) in api["paths"].as_object().into_iter().flatten() {
            for (method, operation) in item.as_object().into_iter().flatten() {
                if operation.get("x-payment-info").is_some_and(is_wanted) {
                    let whole = format!("{}{path}", base.path().trim_end_matches('/'));
                    let takes_get = method == "get" && !path.contains('{');
                    listed.push(Listed { url: crate::scope::under(&base, &whole), takes_get });
                }
            }
        }
        listed
    }
}

/// Whether the `protocols` of an `x-payment-info` names one, as a string or as a key.
pub(super) fn names_protocol(info: &Value, protocol: &str) -> bool {
    let mut named = info["protocols"].as_array().into_iter().flatten();
    named.any(|entry| entry == protocol || entry.get(protocol).is_some())
}

pub(super) fn demand_402(reply: &Reply, envelope: &mut Review) {
    if reply.status != 402 {
        envelope.fault(format!("the status is {}, not 402", reply.status));
    }
}
