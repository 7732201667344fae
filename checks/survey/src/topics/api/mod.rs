//! A site's API: its description or schema, what it answers, its docs, and how to sign in to it.
//!
//! A [`Search`] reads all that from what was fetched, and notes each request that it misses. The
//! gatherer sends those until none is left, so it and the checks cannot disagree on where to look.

mod calls;
mod docs;
pub mod graphql;
mod locate;
mod probes;
mod rest;
pub(crate) mod safe_get;
mod scout;
pub mod sign_in;

use crawlsight_facts::exchange::Request;
use url::Url;

pub use self::calls::example_call;
pub use self::docs::{Docs, Guide};
use self::graphql::Graphql;
pub use self::locate::Described;
pub use self::probes::{Probe, Response};
pub use self::rest::Rest;
use self::scout::{Scout, Trail};
use self::sign_in::SignIn;
use crate::Survey;
use crate::crawl::resource::{Resources, Variant};
use crate::crawl::survey::FromSurvey;
use crate::topics::protocols::{Finder, Leads};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Api {
    pub rest: Rest,
    pub graphql: Graphql,
    pub docs: Docs,
    pub sign_in: SignIn,
    pub(crate) leads: Leads,
}

/// Looks for a site's API.
pub struct Search<'a> {
    survey: &'a Survey,
    trail: Trail,
}

/// What to fetch next.
#[derive(Default)]
#[non_exhaustive]
pub struct Wanted {
    pub gets: Vec<(Url, Variant)>,
    pub requests: Vec<Request>,
}

impl<'a> Search<'a> {
    pub fn new(survey: &'a Survey) -> Self {
        Self { survey, trail: Trail::of(survey) }
    }

    /// None once all can be judged.
    pub fn wanted(&self, resources: &Resources) -> Option<Wanted> {
        let scout = Scout::new(self.survey, &self.trail, resources);
        scout.api();
        Some(scout.into_wanted()).filter(|it| !it.gets.is_empty() || !it.requests.is_empty())
    }
}

impl Scout<'_> {
    fn api(&self) -> Api {
        let first = self.docs(false);
        let (rest, graphql) = (self.rest(&first), self.graphql(&first));
        let is_found = rest.presence.is_present() || graphql.presence.is_present();
        let is_stated = self.survey.hints().says(crate::capabilities::Surface::Api) == Some(true);
        let docs = if is_found || is_stated { self.docs(true) } else { first };
        let (sign_in, mut leads) = self.sign_in(&rest, &graphql);
        leads.description = rest.described.as_ref().ok().and_then(|it| it.file.clone().ok());
        let probes = rest.probes.iter().chain(&graphql.probe);
        leads.calls = probes.map(|probe| probe.exchange.request.clone()).collect();
        let finder = Finder::new(&self.survey.scope, self.resources).led_by(leads.clone());
        finder.missed_paid_operations().into_iter().for_each(|get| self.want(get));
        Api { rest, graphql, docs, sign_in, leads }
    }
}

/// What the grade found of an API, whether or not the site is taken to have one.
impl FromSurvey for Api {
    fn read(survey: &Survey) -> Self {
        Scout::new(survey, &Trail::of(survey), &survey.resources).api()
    }
}
