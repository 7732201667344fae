//! An agent's request as one replica tells another of it. It has no cookie, no secret of a URL, and
//! no address but a verified crawler's.

use std::collections::HashSet;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use crawlsight_config::{Claim, ClaimedBy, Registry};
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::outcome::answer::Refuser;
use crawlsight_facts::{Answer, Capture, Gap, Persona, Refusal, Reply, Treatment};
use http::header::{CONTENT_ENCODING, SET_COOKIE};
use http::{HeaderMap, HeaderName, HeaderValue};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::model::identity::{Credentials, Identity};
use crate::model::observation::{AgentRequest, Cost, Heard, LogLine, RequestHead, Via};
use crate::util::address::network_of;
use crate::util::mask::{Inventory, mask_url};

/// The headers of a reply that the rules and the comparison read.
const HEADERS: [&str; 10] = [
    "cache-control",
    "content-disposition",
    "content-encoding",
    "content-language",
    "content-type",
    "expires",
    "refresh",
    "retry-after",
    "vary",
    "x-robots-tag",
];
/// These may hold a session, unless the page is one that anyone gets.
const HEADERS_WITH_URLS: [&str; 2] = ["link", "location"];
const MAX_NAMES: usize = 1000;

/// Releases that run side by side read each other's, so a field may be added only with a default.
#[derive(Serialize, Deserialize)]
pub struct Witnessed {
    agent: String,
    by: ClaimedBy,
    on_users_machine: bool,
    is_verified: bool,
    at: SystemTime,
    method: String,
    url: String,
    persona: Persona,
    accept_encoding: Option<String>,
    is_relayed: bool,
    has_cookie: bool,
    has_authorization: bool,
    /// For a log's line: whether it is the edge's, was refused there, and was counted before.
    line: Option<[bool; 3]>,
    reply: Result<(u16, Vec<(String, String)>), Gap>,
    refusal: Option<Refused>,
    outcome: Outcome,
    first_byte: Option<Duration>,
    waited: Option<Duration>,
    /// The length of the body that follows, if one does.
    pub body: Option<usize>,
    heard: Heard,
}

#[derive(Serialize, Deserialize)]
struct Refused {
    status: Option<u16>,
    vendor: Option<String>,
    sign: Option<String>,
    /// The rule, and where to change it.
    refuser: Option<(Option<String>, String)>,
}

impl Witnessed {
    pub fn of(
        request: &AgentRequest,
        heard: Heard,
        body: Option<usize>,
        inventory: &dyn Inventory,
    ) -> Self {
        let AgentRequest { head, via, answer, cost, .. } = request;
        let address =
            head.persona.address.map(|it| if request.is_verified() { it } else { network_of(it) });
        let headers_of = |reply: &Reply| {
            let named = reply.headers.iter().filter_map(|(name, value)| {
                let (name, value) = (name.as_str(), value.to_str().ok()?);
                let value = match name {
                    _ if HEADERS.contains(&name) => value.to_owned(),
                    _ if HEADERS_WITH_URLS.contains(&name) && body.is_some() => value.to_owned(),
                    "location" => mask_url(reply.url.join(value).ok()?.as_str(), inventory),
                    _ if name == SET_COOKIE => format!("{}=", value.split('=').next()?),
                    _ => return None,
                };
                Some((name.to_owned(), value))
            });
            (reply.status, named.collect())
        };
        Self {
            agent: request.token().to_owned(),
            by: head.claim.by,
            on_users_machine: head.claim.on_users_machine,
            is_verified: request.is_verified(),
            at: request.at(),
            method: head.method.to_string(),
            url: mask_url(head.url.as_str(), inventory),
            persona: Persona { address, ..head.persona.clone() },
            accept_encoding: head.accept_encoding.clone(),
            is_relayed: head.is_relayed,
            has_cookie: head.has_cookie,
            has_authorization: head.has_authorization,
            line: match via {
                Via::Proxy => None,
                Via::Log(line) => Some([line.is_from_edge, line.refused_by_edge, line.is_repeat]),
            },
            reply: answer.reply.as_deref().map(headers_of).map_err(Gap::clone),
            refusal: answer.refusal().map(|it| Refused {
                status: it.status,
                vendor: it.vendor.map(str::to_owned),
                sign: it.sign.clone(),
                refuser: it.refuser.as_ref().map(|it| (it.rule.clone(), it.place.to_owned())),
            }),
            outcome: answer.outcome(),
            first_byte: answer.first_byte,
            waited: cost.waited,
            body,
            heard,
        }
    }

    /// None for an agent that only the sender's settings know.
    pub fn into_request(self, body: Option<Bytes>, registry: &Registry) -> Option<AgentRequest> {
        let (url, outcome): (Url, _) = (self.url.parse().ok()?, self.outcome);
        let reply =
            self.reply.map(|(status, headers)| reply_of(&url, status, headers, body).into());
        let treatment = match (self.refusal, &reply) {
            (Some(Refused { status, vendor, sign, refuser }), _) => {
                let refuser = refuser.and_then(|(rule, place)| {
                    Some(Refuser { rule, place: interned(place)? }.into())
                });
                Treatment::Refused(Refusal {
                    outcome,
                    status,
                    vendor: vendor.and_then(interned),
                    sign,
                    refuser,
                })
            }
            (None, Ok(_)) => Treatment::Admitted(outcome),
            (None, Err(gap)) => Treatment::Unknown(Gap::clone(gap)),
        };
        let agent = registry.get(&self.agent)?.clone();
        let head = RequestHead {
            claim: Claim { agent, by: self.by, on_users_machine: self.on_users_machine },
            credentials: Credentials { address: self.persona.address, at: self.at, signed: None },
            method: self.method.parse().ok()?,
            url,
            persona: self.persona,
            accept_encoding: self.accept_encoding,
            is_relayed: self.is_relayed,
            has_cookie: self.has_cookie,
            has_authorization: self.has_authorization,
        };
        Some(AgentRequest {
            head,
            via: self.line.map_or(Via::Proxy, |[is_from_edge, refused_by_edge, is_repeat]| {
                Via::Log(LogLine { is_from_edge, refused_by_edge, is_repeat, kind: None })
            }),
            identity: if self.is_verified { Identity::Verified } else { Identity::Unverifiable },
            answer: Answer { reply, treatment, first_byte: self.first_byte },
            cost: Cost { bytes: 0, waited: self.waited },
            heard: self.heard,
        })
    }
}

fn reply_of(url: &Url, status: u16, headers: Vec<(String, String)>, body: Option<Bytes>) -> Reply {
    let parsed = |(name, value): (String, String)| {
        Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))
    };
    let (codings, headers): (Vec<_>, Vec<_>) =
        headers.into_iter().filter_map(parsed).partition(|(name, _)| name == CONTENT_ENCODING);
    let gap = body.is_none().then_some(Gap::NoBody);
    let mut reply = Reply::new(
        url.clone(),
        status,
        HeaderMap::from_iter(headers),
        Capture { bytes: body.unwrap_or_default(), gap },
    );
    // Afterwards, since the body's coding has been undone already.
    reply.headers.extend(codings);
    reply
}

/// Vendors and their settings pages are few, and are named by constants.
fn interned(name: String) -> Option<&'static str> {
    static NAMES: LazyLock<Mutex<HashSet<&'static str>>> = LazyLock::new(Mutex::default);
    let mut names = NAMES.lock();
    if names.len() < MAX_NAMES && !names.contains(&*name) {
        names.insert(name.clone().leak());
    }
    names.get(&*name).copied()
}
