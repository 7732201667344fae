//! Whether the site has a REST API, and what its endpoints answer.

use crawlsight_facts::formats::openapi::description::Description;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::text::words::has_word;
use crawlsight_facts::{Gap, Reply};
use url::Url;

use super::calls::{Call, calls};
use super::controls::{NO_SUCH_PATH, call, is_as_anywhere, json_of};
use super::locate::description;
use super::probes::{Probe, Response, probe_described, probe_shown, read};
use super::{Described, Docs};
use crate::crawl::capability::{Capability, Presence};
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Variant;
use crate::crawl::survey::Kin;
use crate::topics::protocols::{self, is_error};

/// A grade asks for these anyway, in case they demand payment.
const USUAL_ROOTS: [&str; 2] = ["/api", "/api/v1"];
/// The relation by which WordPress names the root of its API.
const WORDPRESS_API: &str = "https://api.w.org/";

#[derive(Clone, Debug)]
pub struct Rest {
    pub described: Result<Described, Gap>,
    /// GETs that take no parameter, sent without credentials.
    pub probes: Vec<Probe>,
    /// A GET of a path that the API cannot have.
    pub missing: Option<Probe>,
    /// Its only API came with the site's software, whose makers document it.
    pub is_built_in: bool,
    pub(crate) presence: Presence,
}

impl Rest {
    pub fn description(&self) -> Option<&Description> {
        self.described.as_ref().ok()?.file.as_deref().ok()
    }
}

pub(super) fn rest(lookup: &Lookup, docs: &Docs) -> Rest {
    let stated = lookup.survey.hints().says(Capability::Rest);
    let mut rest = Rest {
        described: Err(Gap::NotFetched("the settings say that there is no REST API".into())),
        probes: Vec::new(),
        missing: None,
        is_built_in: false,
        presence: Presence::absent("nothing describes, documents or answers as one"),
    };
    if stated == Some(false) {
        return rest;
    }
    let shown = shown_calls(lookup, docs);
    let root = USUAL_ROOTS.iter().find_map(|path| answering_root(lookup, lookup.survey.url(path)));
    let catalog = protocols::api_catalog(&Lookup::new(lookup.survey, lookup.resources)).ok();
    let catalog = catalog.filter(|it| it.review.faults.is_empty()).map(|it| &it.resource.url);
    let is_on_api = |guide: &&super::Guide| {
        guide.is_docs && has_word(guide.reply.url.path(), &["api", "swagger", "redoc"])
    };
    let api_page = docs.guides.iter().find(is_on_api);
    let is_suggested = stated.is_some()
        || lookup.survey.hints().says(Capability::Api).is_some()
        || root.is_some() | catalog.is_some() | api_page.is_some() | !shown.is_empty();
    let bases: Vec<Url> = shown.iter().map(|(call, _)| call.url.clone()).collect();
    rest.described = description(lookup, docs, is_suggested.then_some(&bases));
    if let Ok(Described { resource, file: Ok(description) }) = &rest.described {
        (rest.probes, rest.missing) = probe_described(lookup, description, &resource.url);
    } else if !lookup.is_waiting() {
        let gets = shown.iter().filter(|(call, _)| call.is_get).map(|(call, _)| &call.url);
        (rest.probes, rest.missing) = probe_shown(lookup, root.iter().chain(gets));
    }

    let path = |url: &Url| excerpt(url.path(), 120);
    let is_live = |it: &&Probe| matches!(it.response, Response::Data | Response::SignIn);
    let live = rest.probes.iter().find(is_live).map(|probe| &probe.exchange.request.url);
    let hosted = shown.iter().find(|(call, _)| call.names_host);
    if let Some(found) = rest.described.as_ref().ok().filter(|found| found.is_there()) {
        let url = &found.resource.asked;
        rest.presence = Presence::present(format!("{} describes a REST API", path(url)), url);
    } else if let Some((call, page)) = hosted {
        let why = format!("{} shows calls to {}", path(page), excerpt(call.url.as_str(), 120));
        rest.presence = Presence::present(why, page);
    } else if let Some(url) = root.as_ref().or(live) {
        rest.presence = Presence::present(format!("{} answers as an API", path(url)), url);
    } else if let Some(url) = catalog {
        rest.presence = Presence::present("the site publishes an API catalog", url);
    } else if let Some((url, probe)) = advertised(lookup) {
        rest.presence =
            Presence::present(format!("the home page names {} as its API", path(&url)), &url);
        let missing = url.query().is_none().then(|| url.join(NO_SUCH_PATH).ok()).flatten();
        rest.missing = missing.map(|url| read(lookup, call(lookup, &url), false));
        (rest.probes, rest.is_built_in) = (vec![probe], stated.is_none());
    } else if let Err(gap) = &rest.described {
        rest.presence = Presence::Unknown(gap.clone());
    } else if let Some((_, page)) = shown.first() {
        rest.presence = Presence::Unknown(Gap::Withheld(format!(
            "{} shows calls without a host, and the site does not answer them. Set `rest` or `openapi_url`",
            path(page)
        )));
    } else if let Some(gap) = &docs.api_gap {
        rest.presence = Presence::Unknown(gap.clone());
    } else if let Some(page) = api_page.filter(|guide| is_shell(&guide.reply)) {
        let why = format!("{} shows nothing without scripts", path(&page.reply.url));
        rest.presence = Presence::Unknown(Gap::Withheld(why));
    }
    rest
}

/// The calls to the site's own API that its docs show, each with its page.
fn shown_calls<'d>(lookup: &Lookup, docs: &'d Docs) -> Vec<(Call, &'d Url)> {
    let mut shown = Vec::new();
    for guide in &docs.guides {
        let is_own = |call: &Call| {
            let is_api = call.looks_like_api() && !super::graphql::is_address(&call.url);
            is_api
                && lookup.survey.is_kin(&call.url, Kin::Siblings)
                && (call.names_host || guide.is_docs)
        };
        let page = &guide.reply.url;
        shown.extend(calls(&guide.text, page).into_iter().filter(is_own).map(|it| (it, page)));
    }
    shown
}

/// A usual root that gives data or asks for a token, unlike the site's other paths.
fn answering_root(lookup: &Lookup, url: Url) -> Option<Url> {
    let reply = lookup.get(&url, Variant::Json).ok()?.answer.reply.as_ref().ok()?;
    let is_data = || json_of(reply).is_some_and(|json| json.is_object() && !is_error(&json));
    let wants_token = || crate::wire::asks_for_bearer(reply);
    let is_api = reply.status == 200 && is_data() || reply.status == 401 && wants_token();
    (is_api && !is_as_anywhere(lookup, &url, reply)).then_some(url)
}

/// The root that the home page names, if it gives data.
fn advertised(lookup: &Lookup) -> Option<(Url, Probe)> {
    let links = lookup.survey.home().ok()?.answer.served().ok()?.web_links();
    let url = lookup.survey.own(&links.iter().find(|link| link.is(WORDPRESS_API))?.url)?;
    let is_root = url.path().ends_with('/') && url.query().is_none()
        || url.query_pairs().eq([("rest_route".into(), "/".into())]);
    let probe = is_root.then(|| read(lookup, call(lookup, &url), false))?;
    (probe.response == Response::Data).then_some((url, probe))
}

fn is_shell(reply: &Reply) -> bool {
    reply.page().is_ok_and(|page| page.is_empty_shell())
}
