//! Whether an agent can get credentials for the API, and get started with it.

mod agent_auth;
mod auth_md;
mod hint;
mod oauth;
mod onboarding;
mod prose;
mod sandbox;
mod walkthrough;

use crawlsight_facts::text::words::has_word;
use crawlsight_survey::Survey;
use crawlsight_survey::topics::api::{Api, Response};

use crate::Check;

pub const CHECKS: &[&Check] = &[
    &oauth::SUPPORT,
    &oauth::SCOPES,
    &hint::CHECK,
    &auth_md::PRESENT,
    &auth_md::STRUCTURE,
    &walkthrough::CHECK,
    &agent_auth::METADATA,
    &agent_auth::ENDPOINTS,
    &onboarding::CHECK,
    &sandbox::CHECK,
];

/// Whether the API says or shows that it takes credentials.
fn asks_for_credentials(survey: &Survey) -> bool {
    let api = survey.derived::<Api>();
    let is_key = |name: &str| {
        has_word(name, &["authorization", "apikey", "token"])
            || name.to_lowercase().ends_with("api-key")
    };
    let is_declared = api.rest.description().is_some_and(|description| {
        let mut headers = description.operations.iter().flat_map(|it| &it.parameters);
        !description.schemes.is_empty()
            || headers.any(|it| it.place == "header" && is_key(&it.name))
    });
    let mut probes = api.rest.probes.iter().chain(&api.graphql.probe);
    is_declared || probes.any(|probe| probe.response == Response::SignIn)
}

/// Whether the API is known only to read, and to do so for anyone. It then has no use for sign-in.
fn is_open(survey: &Survey) -> bool {
    use crawlsight_survey::crawl::capability::Capability::{Graphql, Rest};
    let api = survey.derived::<Api>();
    let rest = api.rest.description().map(|it| {
        it.is_whole && it.lost_paths.is_empty() && !it.operations.iter().any(|it| it.is_write())
    });
    let graphql = api.graphql.schema.as_ref().ok().map(|(schema, _)| schema.mutations().is_empty());
    let kinds = [(Rest, rest), (Graphql, graphql)];
    let mut present = kinds.iter().filter(|(kind, _)| kind.on(survey).is_present()).peekable();
    present.peek().is_some()
        && present.all(|(_, reads)| *reads == Some(true))
        && !asks_for_credentials(survey)
}

const OPEN: &str = "the API only reads, and asks for no credentials";
