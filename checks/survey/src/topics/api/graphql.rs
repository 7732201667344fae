//! Whether the site has a GraphQL API, and its schema.

use std::sync::Arc;

use crawlsight_facts::Gap;
use crawlsight_facts::formats::graphql::{Schema, introspection};
use crawlsight_facts::http::scope::under;
use crawlsight_facts::outcome::exchange::{Exchange, Request};
use crawlsight_facts::outcome::file::is_page;
use crawlsight_facts::text::words::{clip, has_word, is_version, url_in};
use crawlsight_facts::text::{excerpt, first_distinct};
use serde_json::{Value, json};
use url::Url;

use super::Docs;
use super::calls::calls;
use super::candidates::Candidates;
use super::controls::{awaits_control, call, is_as_anywhere, is_as_its_siblings, json_of};
use super::probes::{Probe, Response, read, wall};
use crate::crawl::capability::{Capability, Presence};
use crate::crawl::lookup::Lookup;
use crate::crawl::survey::Kin;

const USUAL_PATHS: [&str; 2] = ["/graphql", "/api/graphql"];
const MAX_NAMED: usize = 3;
/// Names in the pages that servers give to browsers, which prose about GraphQL does not have.
#[rustfmt::skip]
const CONSOLES: [&str; 7] = [
    "GraphiQL.createFetcher", "createElement(GraphiQL", "renderYogaGraphiQL", "id=\"graphiql\"",
    "GraphQLPlayground.init", "embeddable-sandbox", "apollo-server-landing-page",
];

#[derive(Clone, Debug)]
pub struct Graphql {
    /// With the request that gave it: an introspection, or a GET of an SDL file.
    pub schema: Result<(Arc<Schema>, Exchange), Gap>,
    /// The introspection.
    pub probe: Option<Probe>,
    /// An introspection that asks for a field which no schema has.
    pub mistake: Option<Probe>,
    pub(crate) presence: Presence,
}

/// Whether a URL is named as endpoints and SDL files are, and not as an article on GraphQL is.
pub(super) fn is_address(url: &Url) -> bool {
    let mut segments = url.path().rsplit('/').filter(|it| !it.is_empty());
    let is_name = |it: &str| matches!(it, "graphql" | "gql" | "graphql.json");
    let is_prefix = |it: &str| matches!(it, "api" | "public" | "storefront") || is_version(it);
    is_sdl(url)
        || segments.clone().any(is_name) && segments.all(|it| is_name(it) || is_prefix(it))
        || url.path() == "/" && url.host_str().is_some_and(|host| host.starts_with("graphql."))
}

fn is_sdl(url: &Url) -> bool {
    [".graphql", ".graphqls", ".gql", ".sdl"].iter().any(|it| url.path().ends_with(it))
}

pub(super) fn graphql(lookup: &Lookup, docs: &Docs) -> Graphql {
    let (hints, scope) = (lookup.survey.hints(), &lookup.survey.scope);
    let mut found = Graphql {
        schema: Err(Gap::NotFetched("no endpoint or SDL file was found. Set `graphql_url`".into())),
        probe: None,
        mistake: None,
        presence: Presence::absent("nothing names an endpoint, and none is at /graphql"),
    };
    if hints.rules_out(Capability::Graphql) {
        return found;
    }
    let told = hints.graphql_url(scope);
    let named = told.clone().map_or_else(|| named_graphql(lookup, docs), |url| vec![url]);
    let (mut files, endpoints): (Vec<_>, Vec<_>) = named.into_iter().partition(is_sdl);
    let usual = USUAL_PATHS.map(|path| scope.url(path));
    let usual = usual.iter().filter(|url| !endpoints.contains(url));
    let usual = usual.filter(|url| told.is_none() || !files.is_empty() && url.path() == "/graphql");
    for (url, is_named) in endpoints.iter().map(|it| (it, true)).chain(usual.map(|it| (it, false)))
    {
        let is_told = told.as_ref() == Some(url);
        match if is_told { Ok(true) } else { is_suggested(lookup, url, is_named) } {
            Ok(true) => introspect(lookup, url, is_named, &mut found),
            Ok(false) => {}
            // A refused guess below /api hides nothing that the site promised.
            Err(gap) if is_named || url.path() == "/graphql" => {
                found.presence = Presence::Unknown(gap);
            }
            Err(_) => {}
        }
        if found.presence.is_present() {
            files.push(under(url, "/schema.graphql"));
            break;
        }
    }
    if hints.says(Capability::Graphql).is_some() && files.is_empty() {
        files.push(scope.url("/schema.graphql"));
    }
    for url in &files {
        if found.schema.is_err() {
            read_sdl(lookup, url, told.as_ref() == Some(url), &mut found);
        }
    }
    found
}

fn named_graphql(lookup: &Lookup, docs: &Docs) -> Vec<Url> {
    let guides = docs.guides.iter().filter(|guide| guide.text.contains("graphql"));
    let told = guides.flat_map(|guide| {
        let called = calls(&guide.text, &guide.reply.url).into_iter().map(|call| call.url);
        let called = called.filter(|_| guide.is_docs);
        guide.text.split_whitespace().filter_map(url_in).chain(called)
    });
    let pages = docs.guides.iter().filter_map(|guide| guide.reply.page().ok());
    let linked = pages.flat_map(|page| &page.links).map(|link| &link.url);
    let sampled = lookup.survey.derived::<Candidates>().graphql.iter();
    let urls = sampled.chain(linked.filter(|url| is_address(url))).cloned().chain(told);
    let urls = urls.filter(|url| is_address(url) && lookup.survey.is_kin(url, Kin::Siblings));
    first_distinct(MAX_NAMED, urls.map(|url| lookup.survey.scope.locate(&under(&url, url.path()))))
}

/// Whether a GET gives reason to send a POST.
fn is_suggested(lookup: &Lookup, url: &Url, is_named: bool) -> Result<bool, Gap> {
    let probe = call(lookup, url);
    let reply = probe.answer.reply.as_ref().map_err(Gap::clone)?;
    let (status, text) = (reply.status, clip(reply.captured_text(), 100_000));
    let is_distinct =
        || !is_as_anywhere(lookup, url, reply) && !is_as_its_siblings(lookup, url, reply);
    let withheld = |what: &str| {
        let path = excerpt(url.path(), 120);
        Err(Gap::Withheld(format!("{path} answers with {what} (status {status})")))
    };
    if let Some(wall) = wall(reply) {
        return withheld(&wall);
    }
    let json = json_of(reply).unwrap_or_default();
    Ok(match status {
        404 | 410 => is_named,
        200..300 if is_page(reply) => {
            CONSOLES.iter().any(|it| text.contains(it)) || is_named && !is_distinct()
        }
        _ if is_named => true,
        403 | 429 | 500.. if !has_errors(&json) => return withheld("a refusal or an error"),
        401 | 405 => is_distinct(),
        400 | 406 | 415 | 422 if !is_page(reply) && has_word(text, &["query", "graphql"]) => {
            is_distinct()
        }
        _ => has_errors(&json) && is_distinct(),
    })
}

fn introspect(lookup: &Lookup, url: &Url, is_named: bool, found: &mut Graphql) {
    let ask = |query: &str| {
        read(lookup, lookup.send(Request::post_json(url, &json!({"query": query}))), false)
    };
    // Whether the GET stands out may still turn on a control that has not been fetched.
    let mut probe = match awaits_control(lookup, url) {
        true => return,
        false => ask(introspection::QUERY),
    };
    let path = excerpt(url.path(), 120);
    let schema = probe.reply().map(|reply| reply.derived::<Arc<Schema>>().cloned());
    let refusal = probe.json().filter(has_errors);
    let refusal =
        refusal.map(|json| excerpt(json["errors"][0]["message"].as_str().unwrap_or_default(), 120));
    let is_vast = probe.reply().is_some_and(introspection::starts_as_one);
    found.presence = match (schema, refusal, &probe.response) {
        (Some(Ok(schema)), ..) => {
            let mut fields = schema.types().flat_map(|of| &of.fields);
            let may_hide = schema.may_deprecate_inputs && fields.all(|it| it.deprecated.is_none());
            let fuller = may_hide.then(|| ask(&introspection::with_deprecated_inputs()));
            let fuller = fuller.and_then(|it| {
                Some((it.reply()?.derived::<Arc<Schema>>().cloned().ok()?, it.exchange))
            });
            found.schema = Ok(fuller.unwrap_or_else(|| (schema.clone(), probe.exchange.clone())));
            Presence::present(format!("{path} answers an introspection"), url)
        }
        (Some(Err(gap)), ..) if is_vast => {
            found.schema = Err(gap);
            Presence::present(format!("{path} answers an introspection"), url)
        }
        (_, _, Response::SignIn) => {
            let why = format!("{path} asks for credentials, and no SDL file was found");
            found.schema = Err(Gap::Withheld(why));
            Presence::present(format!("{path} asks for credentials"), url)
        }
        (_, Some(message), _) if probe.exchange.answer.status() != Some(404) => {
            let why =
                format!("{path} refuses introspection (\"{message}\"), and no SDL file was found");
            found.schema = Err(Gap::Withheld(why));
            // It answers without credentials, which is all that the probe is for.
            probe.response = Response::Data;
            Presence::present(format!("{path} answers in GraphQL"), url)
        }
        (_, _, Response::Unknown(gap)) => {
            found.schema = Err(gap.clone());
            Presence::Unknown(gap.clone())
        }
        (_, _, Response::Dead(how)) if is_named => {
            let gap = Gap::Withheld(format!("the endpoint {path} {how}"));
            found.schema = Err(gap.clone());
            match probe.exchange.answer.status() {
                Some(..500) => found.presence.clone(),
                _ => Presence::Unknown(gap),
            }
        }
        _ => return,
    };
    if found.presence.is_present() && probe.response == Response::Data {
        found.mistake = Some(ask(introspection::MISTAKE));
    }
    found.probe = Some(probe);
}

fn read_sdl(lookup: &Lookup, url: &Url, is_told: bool, found: &mut Graphql) {
    let exchange = lookup.send(Request::new(crawlsight_facts::outcome::exchange::Method::Get, url));
    let path = excerpt(url.path(), 120);
    match exchange.answer.served().and_then(|reply| reply.derived::<Arc<Schema>>().cloned()) {
        Ok(schema) => {
            found.schema = Ok((schema, exchange));
            if !found.presence.is_present() {
                found.presence = Presence::present(format!("{path} is a GraphQL schema"), url);
            }
        }
        Err(gap) if is_told || matches!(gap, Gap::Oversized(_)) => found.schema = Err(gap),
        Err(_) => {}
    }
}

fn has_errors(json: &Value) -> bool {
    json["errors"][0]["message"].is_string()
}
