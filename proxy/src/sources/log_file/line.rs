//! What one line means for a site.

use std::time::SystemTime;

use crawlsight_config::{Claim, LogSource, Settings, Site};
use crawlsight_facts::formats::access_log::{Ending, Entry};
use crawlsight_facts::http::scope::{is_same_site, path_of};
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Answer, Capture, Gap, Persona, Refusal, Reply, Treatment};
use crawlsight_gather::fetch::personas::is_browser;
use crawlsight_gather::{Route, is_private};
use http::{HeaderMap, Method};
use url::Url;

use crate::model::identity::Credentials;
use crate::model::observation::{LogLine, Observation, Observed, RequestHead, Via};
use crate::model::referral::Assistant;
use crate::sources::dedup::RequestKey;
use crate::sources::log_file::figures::{cost_of, kind_of, referrer_of};
use crate::sources::log_file::input::LogInput;
use crate::sources::log_file::visitor::{Visitor, client_address, credentials, is_browsing};

/// Of a header that is replayed. No real agent comes near it.
const MAX_HEADER_CHARS: usize = 1024;

pub enum Record {
    Agent(RequestKey, Box<Observation>),
    /// An agent's request with no path.
    Unjudged,
    Browser {
        path: String,
        outcome: Outcome,
        at: SystemTime,
        referrer: Option<(&'static Assistant, RequestKey)>,
    },
    Other,
}

impl Record {
    /// Its time, if the record of traffic counts it.
    pub fn counted_at(&self) -> Option<SystemTime> {
        match self {
            Self::Agent(_, seen) => Some(seen.head.credentials.at),
            Self::Browser { at, referrer: Some(_), .. } => Some(*at),
            _ => None,
        }
    }
}

/// `None` for a request that is crawlsight's own, or another site's.
pub fn record(
    entry: &Entry,
    log: &LogInput,
    site: usize,
    route: &Route,
    settings: &Settings,
) -> Option<Record> {
    if !entry.host.as_ref().is_none_or(|host| is_sites(host, site, log, settings)) {
        return None;
    }
    // A time in the future would outrank all that follows it.
    let at = entry.time.min(SystemTime::now());
    let request = entry.target.as_deref().map(|target| (target, entry.ending.outcome()));
    Some(match (Visitor::of(entry, settings, &log.marks), request) {
        (Visitor::Crawlsight, _) => {
            client_address(entry, settings).inspect(|address| log.note_own_address(*address));
            return None;
        }
        (Visitor::Other, _) if is_own_browser(entry, log, &settings.sites[site], settings) => {
            return None;
        }
        (Visitor::Other, Some((target, outcome))) if is_browsing(entry) => {
            let path = path_of(&route.url(target)).to_owned();
            let referrer =
                referrer_of(entry).map(|it| (it, RequestKey::new(it.name, target, entry.time)));
            Record::Browser { path, outcome, at, referrer }
        }
        (Visitor::Other, _) => Record::Other,
        (Visitor::Agent(_), None) => Record::Unjudged,
        (Visitor::Agent(claim), Some((target, outcome))) => {
            let request_key = RequestKey::new(&claim.agent.token, target, entry.time);
            let credentials = Credentials { at, ..credentials(entry, settings) };
            let head = request_head(entry, claim, credentials, route.url(target));
            let is_from_edge = log.written_by == LogSource::Edge;
            let via = Via::Log(LogLine {
                is_from_edge,
                refused_by_edge: entry.refused_by_edge || (is_from_edge && entry.refuser.is_some()),
                is_repeat: false,
                kind: kind_of(entry),
            });
            let cost = cost_of(entry);
            let response = Observed::Status(Box::new(answer(entry, outcome, &head.url, log)));
            Record::Agent(request_key, Box::new(Observation { site, head, via, response, cost }))
        }
    })
}

/// An origin may log the name that the proxy or the CDN calls it by.
fn is_sites(host: &str, index: usize, log: &LogInput, settings: &Settings) -> bool {
    let site = &settings.sites[index];
    let bare = |host: &str| Some(Url::parse(&format!("http://{host}")).ok()?.host()?.to_owned());
    let mut names = [
        site.origin.host_str(),
        site.origin_host.as_deref(),
        site.public_url.as_ref().and_then(Url::host_str),
    ]
    .into_iter()
    .flatten();
    let public = site.public_url.as_ref().and_then(Url::domain);
    match settings.site_for_host(host) {
        // A CDN logs a whole zone, with its staging hosts and their rules.
        _ if public.is_some() && site.hosts.is_empty() && log.written_by == LogSource::Edge => {
            let own = |name| Some(is_same_site(&bare(name)?.to_string(), &bare(host)?.to_string()));
            names.any(|name| own(name) == Some(true))
        }
        Some(owner) => owner == index,
        None => names.any(|name| bare(name) == bare(host)),
    }
}

/// crawlsight's fetches as a browser bear no mark. At the origin they come from a private address,
/// and at the edge they ask for robots.txt or get round the cache. With no origin, the watch
/// asks the edge for any page, from where the probes come.
fn is_own_browser(entry: &Entry, log: &LogInput, site: &Site, settings: &Settings) -> bool {
    let is_likely =
        entry.target.as_deref().is_some_and(|it| it == "/robots.txt" || it.contains("csight="))
            || client_address(entry, settings).is_none_or(|address| {
                let is_direct = || entry.referer.is_none() && referrer_of(entry).is_none();
                is_private(address)
                    || (!site.has_origin() && is_direct() && log.may_be_own(address))
            });
    is_likely
        && is_browser(&Persona { user_agent: entry.user_agent.to_string(), ..Persona::default() })
}

fn request_head(entry: &Entry, claim: Claim, credentials: Credentials, url: Url) -> RequestHead {
    let header = |name| entry.header(name).map(|value| excerpt(value, MAX_HEADER_CHARS));
    RequestHead {
        claim,
        // A Logpush job may leave the method out.
        method: entry.method.parse().unwrap_or(Method::GET),
        url,
        persona: Persona {
            user_agent: excerpt(&entry.user_agent, MAX_HEADER_CHARS),
            accept: header("accept").or_else(|| Some("*/*".to_owned())),
            language: header("accept-language"),
            address: credentials.address,
        },
        credentials,
        accept_encoding: None,
        is_relayed: false,
        has_cookie: entry.header("cookie").is_some(),
        has_authorization: entry.header("authorization").is_some(),
    }
}

fn answer(entry: &Entry, outcome: Outcome, url: &Url, log: &LogInput) -> Answer {
    if outcome == Outcome::Abandoned {
        return Answer::abandoned(entry.took);
    }
    let body = Capture { bytes: Default::default(), gap: Some(Gap::NoBody) };
    let reply = Ok(Reply::new(url.clone(), entry.status, HeaderMap::new(), body).into());
    if matches!(outcome, Outcome::Served | Outcome::Redirected) {
        return Answer { reply, treatment: Treatment::Admitted(outcome), first_byte: None };
    }
    let rule = entry.refuser.as_ref().and_then(|refuser| refuser.rule.as_ref());
    let rule = rule.map(|rule| format!("{rule}, ")).unwrap_or_default();
    let refusal = Refusal {
        outcome,
        status: (entry.ending != Ending::Dropped).then_some(entry.status),
        vendor: entry.refused_by_edge.then(|| entry.format.label()),
        sign: Some(format!("{rule}seen in {}", log.describe())),
        refuser: entry.refuser.clone(),
    };
    Answer { reply, treatment: Treatment::Refused(refusal), first_byte: None }
}
