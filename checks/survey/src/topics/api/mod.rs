//! A site's API: its description or schema, what it answers, its docs, and how to sign in to it.

mod calls;
mod candidates;
mod controls;
mod docs;
pub mod graphql;
mod locate;
mod probes;
mod rest;
pub mod sign_in;

pub use self::calls::example_call;
use self::docs::docs;
pub use self::docs::{Docs, Guide};
use self::graphql::{Graphql, graphql};
pub use self::locate::Described;
pub use self::probes::{Probe, Response};
pub use self::rest::Rest;
use self::rest::rest;
use self::sign_in::{SignIn, sign_in};
use crate::Survey;
use crate::crawl::lookup::{Lookup, Wanted};
use crate::crawl::survey::FromSurvey;
use crate::topics::protocols::{self, ApiHints};

#[derive(Clone, Debug)]
pub struct Api {
    pub rest: Rest,
    pub graphql: Graphql,
    pub docs: Docs,
    pub sign_in: SignIn,
    pub hints: ApiHints,
}

impl Api {
    /// Whether the site has no API but the one that came with its software.
    pub fn is_built_in(&self) -> bool {
        self.rest.is_built_in && !self.graphql.presence.is_present()
    }
}

/// What to fetch next. Empty once all can be judged.
pub fn wanted(lookup: Lookup) -> Wanted {
    api(&lookup);
    lookup.into_wanted()
}

fn api(lookup: &Lookup) -> Api {
    let first = docs(lookup, false);
    let (rest, graphql) = (rest(lookup, &first), graphql(lookup, &first));
    let is_found = rest.presence.is_present() && !rest.is_built_in || graphql.presence.is_present();
    let is_stated =
        lookup.survey.hints().says(crate::crawl::capability::Capability::Api) == Some(true);
    let docs = if is_found || is_stated { docs(lookup, true) } else { first };
    let (sign_in, mut hints) = sign_in(lookup, &rest, &graphql);
    hints.description = rest.described.as_ref().ok().and_then(|it| it.file.clone().ok());
    let probes = rest.probes.iter().chain(&graphql.probe);
    hints.calls = probes.map(|probe| probe.exchange.request.clone()).collect();
    let aside = Lookup::new(lookup.survey, lookup.resources);
    protocols::missed_paid_operations(aside, &hints).into_iter().for_each(|get| lookup.want(get));
    Api { rest, graphql, docs, sign_in, hints }
}

/// What the grade found of an API, whether or not the site is taken to have one.
impl FromSurvey for Api {
    fn read(survey: &Survey) -> Self {
        api(&Lookup::new(survey, &survey.resources))
    }
}
