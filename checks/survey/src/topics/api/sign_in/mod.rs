//! How an agent learns to sign in: refusals, OAuth metadata and auth.md.

mod agent_auth;
mod auth_md;

use crawlsight_facts::Gap;
use crawlsight_facts::outcome::exchange::Exchange;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::excerpt;
use serde_json::Value;
use url::Url;

pub use self::agent_auth::{AgentAuth, Endpoint};
pub use self::auth_md::AuthMd;
use super::Rest;
use super::controls::{NO_SUCH_PATH, call, json_of};
use super::graphql::Graphql;
use super::sign_in::agent_auth::agent_auth;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::{Resource, Variant};
use crate::crawl::survey::Kin;
use crate::topics::protocol_requests;
use crate::topics::protocols::{self, ApiHints, Document};
use crate::wire::challenges;

const MAX_REFUSALS: usize = 6;
const MAX_LISTED: usize = 500;

#[derive(Clone, Debug)]
pub struct SignIn {
    /// The 401s that requests without credentials got from the API and the MCP server.
    pub refusals: Vec<Refusal>,
    /// RFC 9728. The problem is never `Malformed`, here or in the next.
    pub resource: Result<Metadata, Problem>,
    /// RFC 8414, or OpenID Connect discovery.
    pub server: Result<Metadata, Problem>,
    pub agent_auth: Option<AgentAuth>,
    /// The problem is never `Unknown`.
    pub auth_md: Result<(Resource, Result<AuthMd, Problem>), Gap>,
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub exchange: Exchange,
    /// Where its challenge says that the resource metadata is, and what is wrong there.
    pub hint: Option<(Url, Result<(), Problem>)>,
}

/// Its texts are safe to show.
#[derive(Clone, Debug)]
pub struct Metadata {
    pub resource: Resource,
    /// What keeps a client from using it.
    pub fault: Option<String>,
    pub scopes: Vec<String>,
    /// Whether it lists an authorization server.
    pub names_server: bool,
    /// Whether a client can register itself (RFC 7591), or go by a URL of its own.
    pub takes_registrations: bool,
}

impl SignIn {
    pub fn guide(&self) -> Option<(&Resource, &AuthMd)> {
        let (resource, file) = self.auth_md.as_ref().ok()?;
        Some((resource, file.as_ref().ok()?))
    }
}

impl Metadata {
    fn of(document: &Document) -> Self {
        let json = document.json();
        let scopes = json["scopes_supported"].as_array().into_iter().flatten().take(MAX_LISTED);
        Self {
            resource: document.resource.clone(),
            fault: document.review.faults.first().cloned(),
            scopes: scopes.filter_map(Value::as_str).map(|it| excerpt(it, 100)).collect(),
            names_server: json["authorization_servers"][0].is_string(),
            takes_registrations: protocols::registration(json).is_some(),
        }
    }
}

pub(super) fn sign_in(lookup: &Lookup, rest: &Rest, graphql: &Graphql) -> (SignIn, ApiHints) {
    let mut auth_md = find_auth_md(lookup, &lookup.survey.url("/auth.md"));
    let probes = || rest.probes.iter().chain(&graphql.probe);
    let own = probes().chain(&rest.missing).filter(|probe| probe.reply().is_some());
    let posts = lookup.resources.refused_post().into_iter();
    let posts =
        posts.filter(|it| graphql.probe.iter().all(|own| own.exchange.request != it.request));
    let refused = own.map(|probe| &probe.exchange).chain(posts);
    let mut refusals: Vec<_> =
        refused.filter_map(|it| refusal(lookup, it)).take(MAX_REFUSALS).collect();

    let hinted = refusals.iter().filter_map(|it| Some(it.hint.as_ref()?.0.clone()));
    let told = auth_md.iter().filter_map(|(_, file)| file.as_ref().ok()).flat_map(AuthMd::urls);
    let told = told.filter(|url| {
        url.path().starts_with(protocols::RESOURCE_PATH) && lookup.survey.is_kin(url, Kin::Siblings)
    });
    let elsewhere = probes().filter(|probe| probe.reply().is_some());
    let elsewhere = elsewhere.map(|probe| &probe.exchange.request.url).take(1);
    let elsewhere = elsewhere.filter(|url| lookup.survey.own(url).is_none());
    let beside =
        elsewhere.map(|url| crawlsight_facts::http::scope::under(url, protocols::RESOURCE_PATH));
    let schemes = rest.description().into_iter().flat_map(|it| &it.schemes);
    let hints = ApiHints {
        resources: hinted.take(1).chain(told.take(1)).chain(beside).collect(),
        issuer: schemes.filter_map(|scheme| scheme.issuer.clone()).next(),
        ..ApiHints::default()
    };
    let aside = Lookup::new(lookup.survey, lookup.resources);
    let (resource, server) =
        (protocols::oauth_resource(&aside, &hints), protocols::oauth_server(&aside, &hints));
    let agent_auth = server.iter().chain(&resource).find_map(|it| agent_auth(lookup, it));
    if let Some(skill) = agent_auth.as_ref().and_then(|block| block.skill.as_ref())
        && !matches!(auth_md, Ok((_, Ok(_))))
        && let named @ (Ok((_, Ok(_))) | Err(_)) = find_auth_md(lookup, skill)
    {
        auth_md = named;
    }
    // With no other refusal to go by, the protected resource itself may give one.
    let protected = resource.iter().filter_map(|it| it.json()["resource"].as_str()?.parse().ok());
    let mut protected = protected.filter(|url: &Url| {
        lookup.survey.is_kin(url, Kin::Siblings)
            && url.query().is_none()
            && !crate::topics::safe_get::sounds_active(url.path())
    });
    if let Some(url) = protected.next().filter(|_| refusals.is_empty()) {
        refusals.extend(refusal(lookup, &call(lookup, &url)));
    }
    let [resource, server] = [resource, server].map(|found| found.map(|it| Metadata::of(&it)));
    if !hints.resources.is_empty() || hints.issuer.is_some() {
        protocol_requests::wanted(aside, &hints).gets.into_iter().for_each(|get| lookup.want(get));
    }
    (SignIn { refusals, resource, server, agent_auth, auth_md }, hints)
}

fn refusal(lookup: &Lookup, exchange: &Exchange) -> Option<Refusal> {
    let reply = exchange.answer.reply.as_ref().ok().filter(|reply| reply.status == 401)?;
    let all = ["bearer", "dpop"].into_iter().flat_map(|scheme| challenges(reply, scheme));
    let mut named = all.filter_map(|it| reply.url.join(it["resource_metadata"].as_str()?).ok());
    let hint = named.next().map(|url| {
        let found = resource_metadata(lookup, &url);
        (url, found)
    });
    Some(Refusal { exchange: exchange.clone(), hint })
}

fn resource_metadata(lookup: &Lookup, url: &Url) -> Result<(), Problem> {
    let reply = lookup.get(url, Variant::Json)?.file()?;
    reply.body()?;
    match json_of(reply).is_some_and(|json| json["resource"].is_string()) {
        true => Ok(()),
        false => Err(Problem::Malformed("it is not JSON with a `resource`".into())),
    }
}

fn find_auth_md(lookup: &Lookup, url: &Url) -> Result<(Resource, Result<AuthMd, Problem>), Gap> {
    let resource = lookup.get(url, Variant::Browser)?;
    let reply = resource.answer.reply.as_ref().map_err(Gap::clone)?;
    // Some docs hosts make up Markdown for any path that ends in `.md`.
    let is_catch_all = |file: &AuthMd| {
        let control = crawlsight_facts::http::scope::under(url, &format!("/{NO_SUCH_PATH}.md"));
        let any = lookup.get(&control, Variant::Browser).ok().and_then(|it| it.file().ok());
        any.and_then(|any| AuthMd::read(any).ok()).is_some_and(|any| {
            let rest = |it: &AuthMd| it.sections.iter().skip(1).cloned().collect::<Vec<_>>();
            rest(&any) == rest(file) && any.text.len().abs_diff(file.text.len()) < 100
        })
    };
    let file = match AuthMd::read(reply) {
        Err(Problem::Unknown(gap)) => return Err(gap),
        Ok(file) if is_catch_all(&file) => Err(Problem::catch_all("what it gives at any path")),
        file => file,
    };
    Ok((resource.clone(), file))
}
