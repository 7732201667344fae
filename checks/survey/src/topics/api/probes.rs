//! Chooses the few GETs that are safe to send to an API, and reads what they got.

use crawlsight_facts::formats::openapi::description::{Description, Operation};
use crawlsight_facts::http::scope::under;
use crawlsight_facts::outcome::exchange::Exchange;
use crawlsight_facts::outcome::file::is_page;
use crawlsight_facts::outcome::{self, Outcome};
use crawlsight_facts::text::first_distinct;
use crawlsight_facts::text::words::{has_word, is_version};
use crawlsight_facts::{Gap, Reply};
use serde::de::IgnoredAny;
use url::Url;

use super::controls::{NO_SUCH_PATH, call, is_as_anywhere, json_of};
use crate::crawl::lookup::Lookup;
use crate::crawl::survey::Kin;
use crate::topics::protocols::is_local;
use crate::topics::safe_get::{OperationText, is_safe, sounds_active};

const MAX_OPEN: usize = 4;
const MAX_SECURED: usize = 2;

#[derive(Clone, Debug)]
pub struct Probe {
    pub exchange: Exchange,
    pub response: Response,
    /// Whether the description says that it takes credentials.
    pub is_secured: bool,
}

/// What a request without credentials got from an API.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    Data,
    /// 401, 402, or a 403 of the API's own.
    SignIn,
    /// The endpoint is there, and wants something else: 400, 422, 429 and the like.
    Rejected,
    /// A predicate, such as "answers 404".
    Dead(String),
    Unknown(Gap),
}

impl Probe {
    /// The reply, unless a firewall gave it in the API's place.
    pub fn reply(&self) -> Option<&Reply> {
        self.exchange.answer.reply.as_deref().ok().filter(|reply| wall(reply).is_none())
    }

    /// The body, if it is short and JSON.
    pub fn json(&self) -> Option<serde_json::Value> {
        json_of(self.reply()?)
    }

    /// Whether the body is an HTML page.
    pub fn is_page(&self) -> bool {
        self.reply().is_some_and(is_page)
    }
}

/// The probes, and the one of a missing path.
pub(super) fn probe_described(
    lookup: &Lookup,
    description: &Description,
    at: &Url,
) -> (Vec<Probe>, Option<Probe>) {
    // A description on a file host that names no server does not make that host the API.
    let is_named = |url: &&Url| url.host() != at.host() || lookup.survey.is_kin(at, Kin::Siblings);
    let Some(written) = server(lookup, description).filter(is_named) else {
        return (Vec::new(), None);
    };
    let server = reachable(lookup, written);
    let mut safe: Vec<&Operation> =
        description.operations.iter().filter(|it| is_safe(it)).collect();
    let is_page = |it: &Operation| {
        let url = joined(&server, &it.path);
        let mut pages = lookup.survey.pages.iter().filter(|visit| visit.url == url);
        pages.any(|visit| visit.answer.reply.as_deref().is_ok_and(is_page))
    };
    safe.retain(|it| !is_page(it));
    safe.sort_by_key(|it| it.path.trim_end_matches('/').matches('/').count());
    let of = |is_secured| safe.iter().filter(move |it| it.is_secured == is_secured);
    let chosen: Vec<_> = of(false).take(MAX_OPEN).chain(of(true).take(MAX_SECURED)).collect();
    let probe_at = |base: &Url| {
        let probe = |it: &&&Operation| {
            let own = it.server.as_ref().map(|url| reachable(lookup, url));
            probe(lookup, &joined(own.as_ref().unwrap_or(base), &it.path), it.is_secured)
        };
        chosen.iter().map(probe).collect::<Vec<_>>()
    };
    // A staging copy's description names the production host.
    let copy = lookup.survey.url(server.path());
    let is_copy = is_local(&lookup.survey.scope.root) && copy != server;
    let here = if is_copy { probe_at(&copy) } else { Vec::new() };
    let is_here = here.iter().any(|probe| !matches!(probe.response, Response::Dead(_)));
    let (base, mut probes) =
        if is_here { (copy, here) } else { (server.clone(), probe_at(&server)) };
    let is_moved = written.port().is_some_and(|port| Some(port) != server.port_or_known_default())
        && (is_local(&server) || !is_leftover(written));
    if is_moved
        && !probes.is_empty()
        && probes.iter().all(|it| matches!(it.response, Response::Dead(_)))
    {
        let gap = Gap::NotFetched("the API is on another port of the site's host".into());
        probes.iter_mut().for_each(|probe| probe.response = Response::Unknown(gap.clone()));
        return (probes, None);
    }
    let paths: Vec<&str> = description.operations.iter().map(|it| it.path.as_str()).collect();
    let sample = chosen.first().map(|it| it.path.as_str()).or(paths.first().copied());
    let missing = sample.and_then(|sample| missing_path(lookup, &base, sample, &paths));
    (probes, missing.map(|url| probe(lookup, &url, false)))
}

/// For an API without a description: the addresses that its docs show.
pub(super) fn probe_shown<'u>(
    lookup: &Lookup,
    urls: impl Iterator<Item = &'u Url>,
) -> (Vec<Probe>, Option<Probe>) {
    // An example's ids and keys are made up, or else not ours to use.
    let is_plain = |segment: &str| {
        let is_name = |it: u8| it.is_ascii_lowercase() || b"-_".contains(&it);
        is_version(segment) || segment.bytes().all(is_name) && !segment.contains("your")
    };

    let urls = urls.filter(|url| url.query().is_none() && url.path().split('/').all(is_plain));
    let urls = urls
        .filter(|url| OperationText { path: url.path(), ..OperationText::default() }.only_reads());
    let urls = first_distinct(MAX_OPEN, urls).into_iter();
    let probes: Vec<_> = urls.map(|url| probe(lookup, url, false)).collect();
    let first = probes.first().map(|probe| &probe.exchange.request.url);
    let missing = first.and_then(|url| missing_path(lookup, &under(url, "/"), url.path(), &[]));
    (probes, missing.map(|url| probe(lookup, &url, false)))
}

/// The site's own before any other, and production before a sandbox.
fn server<'d>(lookup: &Lookup, description: &'d Description) -> Option<&'d Url> {
    let best = description.servers.iter().min_by_key(|server| {
        let is_own = lookup.survey.own(&server.url).is_some();
        let name = format!("{} {}", server.url.host_str().unwrap_or_default(), server.label);
        let is_test = has_word(&name, &["sandbox", "staging", "test", "mock"]);
        (
            is_test,
            !is_own,
            !lookup.survey.is_kin(&server.url, Kin::Siblings),
            is_leftover(&server.url),
        )
    });
    best.map(|server| &server.url)
}

/// A description that was generated on a developer's machine may still name it.
fn reachable(lookup: &Lookup, server: &Url) -> Url {
    match is_leftover(server) {
        true => lookup.survey.url(server.path()),
        false => lookup.survey.scope.locate(server),
    }
}

/// A path within the API that matches none of its `paths`.
fn missing_path(lookup: &Lookup, base: &Url, sample: &str, paths: &[&str]) -> Option<Url> {
    let segments = || sample.split('/').filter(|it| !it.is_empty());
    let mut parts: Vec<_> = segments().take_while(|it| *it == "api" || is_version(it)).collect();
    // At the root of the site, a missing path is the site's and not the API's.
    if parts.is_empty() && base.path() == "/" && lookup.survey.own(base).is_some() {
        parts.extend(segments().next().filter(|it| !it.contains('{') && !sounds_active(it)));
    }
    let start = parts.len();
    for depth in 1..=4 {
        parts.resize(start + depth, NO_SUCH_PATH);
        let is_match = |path: &&str| {
            let template: Vec<_> = path.split('/').filter(|it| !it.is_empty()).collect();
            template.len() == parts.len()
                && template.iter().zip(&parts).all(|(it, part)| it.contains('{') || it == part)
        };
        if !paths.iter().any(is_match) {
            return Some(joined(base, &parts.join("/")));
        }
    }
    None
}

fn probe(lookup: &Lookup, url: &Url, is_secured: bool) -> Probe {
    read(lookup, call(lookup, url), is_secured)
}

pub(super) fn read(lookup: &Lookup, exchange: Exchange, is_secured: bool) -> Probe {
    let url = &exchange.request.url;
    let response = match &exchange.answer.reply {
        // Where a staging copy is graded there may be no way out to the internet.
        Err(Gap::Unreachable(why)) if !is_local(&lookup.survey.scope.root) => {
            Response::Dead(format!("cannot be reached ({why})"))
        }
        Err(gap) => Response::Unknown(gap.clone()),
        Ok(reply) => response(lookup, url, reply),
    };
    Probe { exchange, response, is_secured }
}

fn response(lookup: &Lookup, asked: &Url, reply: &Reply) -> Response {
    let status = reply.status;
    let unknown = |what: &str| {
        let path = crawlsight_facts::text::excerpt(asked.path(), 120);
        Response::Unknown(Gap::Withheld(format!("{path} answers {status} with {what}")))
    };
    let is_json = || serde_json::from_str::<IgnoredAny>(reply.captured_text()).is_ok();
    if let Some(wall) = wall(reply) {
        return unknown(&wall);
    }
    match status {
        401 | 402 => Response::SignIn,
        403 if is_json() || reply.headers.contains_key("www-authenticate") => Response::SignIn,
        403 => unknown("a refusal that may be a firewall's"),
        404 | 405 | 410 | 500.. => Response::Dead(format!("answers {status}")),
        400.. => Response::Rejected,
        _ if outcome::read(reply).login || outcome::is_login_url(&reply.url) => Response::SignIn,
        300.. => unknown("a redirect that was not followed"),
        _ if is_page(reply) && is_as_anywhere(lookup, asked, reply) => {
            Response::Dead("answers with the page that any path gives".into())
        }
        _ if is_page(reply) => Response::Dead("answers with an HTML page".into()),
        _ if json_of(reply).is_some_and(|json| crate::topics::protocols::is_error(&json))
            && is_as_anywhere(lookup, asked, reply) =>
        {
            Response::Dead("answers as any path does".into())
        }
        _ => Response::Data,
    }
}

fn joined(base: &Url, path: &str) -> Url {
    under(base, &format!("{}/{}", base.path().trim_end_matches('/'), path.trim_start_matches('/')))
}

fn is_leftover(server: &Url) -> bool {
    matches!(server.host_str(), Some("localhost" | "127.0.0.1" | "0.0.0.0" | "[::1]"))
}

/// What a firewall gave in the API's place, as a noun phrase.
pub(super) fn wall(reply: &Reply) -> Option<String> {
    let reading = outcome::read(reply);
    let is_refusal = matches!(reading.outcome, Outcome::Blocked | Outcome::Challenged);
    let is_own = reading.vendor.is_none() && (reply.status == 401 || !is_page(reply));
    (is_refusal && reading.sign.is_some() && !is_own).then(|| reading.describe())
}
