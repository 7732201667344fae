//! One conversation with a server, in whichever revision it speaks.

use std::collections::VecDeque;

use base64::Engine;
use crawlsight_facts::http::events;
use crawlsight_facts::http::scope::Scope;
use crawlsight_facts::outcome::exchange::{Exchange, Method, Request, Until};
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Gap, Reply};
use serde_json::{Value, json};
use url::Url;

use super::view::MEDIA_TYPE as VIEW_TYPE;
use super::{
    Candidate, Content, Entry, Failure, Handshake, Listing, ResourceRead, Server, Tool, Transport,
    client_rules, rpc, text,
};
use crate::wire::{BASE64, asks_for_bearer, is_json_rpc};

const STATELESS: &str = "2026-07-28";
/// The last revision with `initialize`. A server answers with an older one if it must.
const WITH_INITIALIZE: &str = "2025-11-25";
const OLDER: [&str; 4] = ["2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18"];
const META: &str = "io.modelcontextprotocol";
const MAX_SAMPLED: usize = 3;
const MAX_VIEWS: usize = 5;
const MAX_SAMPLED_BYTES: u64 = 1024 * 1024;
/// Each may take seconds, so a server that leaves this many requests unanswered is left.
const MAX_SILENCES: usize = 2;

/// Send [`Session::request`] and give its exchange to [`Session::hear`], until there is no request.
pub struct Session<'a> {
    scope: &'a Scope,
    candidate: Candidate,
    steps: VecDeque<Step>,
    id: u32,
    silences: usize,
    /// The revision to ask for, and then the one agreed on.
    revision: String,
    session: Option<String>,
    /// Where the HTTP+SSE transport takes messages.
    endpoint: Option<Url>,
    server: Option<Server>,
}

enum Step {
    Discover,
    Initialize,
    Listen,
    Initialized,
    Tools(Option<String>),
    Resources(Option<String>),
    Templates,
    Read(String),
    BadRequest,
}

impl<'a> Session<'a> {
    pub fn new(candidate: Candidate, scope: &'a Scope) -> Self {
        let first = if candidate.is_legacy { Step::Listen } else { Step::Discover };
        Self {
            scope,
            candidate,
            steps: [first].into(),
            id: 1,
            silences: 0,
            revision: WITH_INITIALIZE.into(),
            session: None,
            endpoint: None,
            server: None,
        }
    }

    pub fn request(&self) -> Option<Request> {
        let page =
            |cursor: &Option<String>| cursor.as_ref().map_or(json!({}), |at| json!({"cursor": at}));
        Some(match self.steps.front()? {
            Step::Discover => self.message("server/discover", json!({})),
            Step::Initialize => self.message(
                "initialize",
                json!({"protocolVersion": self.revision, "capabilities": capabilities(), "clientInfo": client()}),
            ),
            Step::Listen => Request::new(Method::Get, &self.candidate.url)
                .header("accept", events::MEDIA_TYPE)
                .until(Until::FirstEvent),
            Step::Initialized => self.message("notifications/initialized", json!({})).until(Until::Closed),
            Step::Tools(cursor) => self.message("tools/list", page(cursor)),
            Step::Resources(cursor) => self.message("resources/list", page(cursor)),
            Step::Templates => self.message("resources/templates/list", json!({})),
            Step::Read(uri) => self.message("resources/read", json!({"uri": uri})),
            Step::BadRequest => self.message("crawlsight/no-such-method", json!({})),
        })
    }

    pub fn hear(&mut self, mut exchange: Exchange) {
        let Some(step) = self.steps.pop_front() else { return };
        // The address for messages holds a session, which differs at each grade.
        exchange.request.url = self.candidate.url.clone();
        let result = rpc::result(&exchange.answer, self.id, self.endpoint.is_some());
        self.id += 1;
        let is_silent = matches!(result, Err(Failure::Unknown(_)));
        match step {
            Step::Discover => self.discovered(exchange, result),
            Step::Initialize => self.initialized(exchange, result),
            Step::Listen => self.listened(exchange, result),
            Step::Initialized => {}
            step => {
                self.learn(step, exchange, result);
                self.silences += usize::from(is_silent);
                if self.silences >= MAX_SILENCES {
                    self.steps.clear();
                }
            }
        }
    }

    /// None if what answered is no MCP server, and nothing promised one.
    pub fn into_server(self) -> Option<Server> {
        let mut server = self.server?;
        let reply = server.opening.answer.reply.as_ref();
        match &server.handshake {
            Err(Failure::Unknown(Gap::Unreachable(_))) if !self.candidate.is_promised => {
                return None;
            }
            // The site itself was reached, so the fault lies with the host that it names.
            Err(Failure::Unknown(Gap::Unreachable(why))) if !self.candidate.is_own => {
                server.handshake = Err(Failure::Broken(format!("cannot be reached ({why})")));
            }
            Err(Failure::Broken(_))
                if !self.candidate.is_promised
                    && !reply.is_ok_and(|reply| rpc::is_meant(reply)) =>
            {
                return None;
            }
            // Documentation behind a sign-in is refused too.
            Err(Failure::SignIn)
                if !self.candidate.is_promised
                    && !reply.is_ok_and(|reply| refuses_as_server(reply)) =>
            {
                return None;
            }
            Err(Failure::Broken(_)) if self.candidate.is_on_other_port => {
                let why = "the MCP server is on another port, which a grade does not contact";
                server.handshake = Err(Failure::Unknown(Gap::NotFetched(why.into())));
            }
            _ => {}
        }
        Some(server)
    }

    fn handshake(&self) -> Option<&Handshake> {
        self.server.as_ref()?.handshake.as_ref().ok()
    }

    fn message(&self, method: &str, mut params: Value) -> Request {
        let mut headers = Vec::new();
        let transport = self.handshake().map(|handshake| handshake.transport);
        if method == "server/discover" || transport == Some(Transport::Stateless) {
            params["_meta"] = json!({
                format!("{META}/protocolVersion"): STATELESS,
                format!("{META}/clientInfo"): client(),
                format!("{META}/clientCapabilities"): capabilities(),
            });
            headers.extend([
                ("mcp-protocol-version", STATELESS.into()),
                ("mcp-method", method.into()),
            ]);
            headers.extend(params["uri"].as_str().map(|uri| ("mcp-name", as_header(uri))));
        } else if transport.is_some() {
            headers.push(("mcp-protocol-version", self.revision.clone()));
            headers.extend(self.session.clone().map(|session| ("mcp-session-id", session)));
        }
        let mut message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        if !method.starts_with("notifications/") {
            message["id"] = self.id.into();
        }
        let request =
            Request::post_json(self.endpoint.as_ref().unwrap_or(&self.candidate.url), &message)
                .header("accept", "application/json, text/event-stream")
                .until(Until::JsonRpcReply);
        headers.iter().fold(request, |request, (name, value)| request.header(name, value))
    }

    fn discovered(&mut self, exchange: Exchange, result: Result<Value, Failure>) {
        let offered = match &result {
            Ok(result) => &result["supportedVersions"],
            Err(Failure::Error(error)) => &error.data["supported"],
            Err(_) => &Value::Null,
        };
        let offered: Vec<_> = offered.as_array().into_iter().flatten().filter_map(text).collect();
        if let Some(older) = offered.iter().filter(|revision| revision.as_str() < STATELESS).max() {
            self.revision = older.clone();
        }
        let handshake =
            result.and_then(|result| match offered.iter().any(|revision| revision == STATELESS) {
                true => Ok(handshake(&result, STATELESS, Transport::Stateless)),
                false => Err(Failure::Broken("offers no revision that crawlsight speaks".into())),
            });
        // A gateway may refuse or drop a method that it does not know, and let `initialize` by.
        let is_out_of_reach =
            matches!(exchange.answer.reply, Err(Gap::Unreachable(_) | Gap::NotFetched(_)));
        // The official client, too, goes on to `initialize` from an answer that it drops.
        let handshake = handshake.and_then(|handshake| match &handshake.rejected {
            Some(fault) => Err(Failure::Broken(format!("answers `server/discover` with {fault}"))),
            None => Ok(handshake),
        });
        if handshake.is_err() && !is_out_of_reach {
            self.steps.push_back(Step::Initialize);
        }
        self.open(exchange, handshake);
    }

    fn initialized(&mut self, exchange: Exchange, result: Result<Value, Failure>) {
        let transport =
            if self.endpoint.is_some() { Transport::Legacy } else { Transport::Streamable };
        let handshake = result.and_then(|result| match text(&result["protocolVersion"]) {
            Some(revision) if is_revision(&revision) => {
                Ok(handshake(&result, &revision, transport))
            }
            Some(other) => Err(Failure::Broken(format!(
                "gives the `protocolVersion` \"{}\", which is no revision of MCP",
                excerpt(&other, 40)
            ))),
            None => Err(Failure::Broken("answers `initialize` with no `protocolVersion`".into())),
        });
        let reply = exchange.answer.reply.as_ref().ok();
        if let Ok(handshake) = &handshake {
            self.revision = handshake.revision.clone();
            self.session =
                reply.and_then(|reply| reply.header("mcp-session-id")).map(str::to_owned);
            self.steps.push_back(Step::Initialized);
        } else if matches!(exchange.answer.status(), Some(400 | 404 | 405))
            && !self.candidate.is_legacy
            && self.endpoint.is_none()
        {
            self.steps.push_back(Step::Listen);
        }
        self.open(exchange, handshake);
    }

    fn listened(&mut self, exchange: Exchange, result: Result<Value, Failure>) {
        let named = exchange.answer.reply.as_ref().ok().and_then(|reply| {
            Some(self.scope.locate(&reply.url.join(&rpc::legacy_endpoint(reply)?).ok()?))
        });
        // Clients send messages to the stream's own origin, and nowhere else.
        self.endpoint = named.filter(|url| url.origin() == self.candidate.url.origin());
        if self.endpoint.is_some() {
            self.steps.push_back(Step::Initialize);
        } else if self.candidate.is_legacy {
            // Cards say `sse` of a streamable server that replies in events, too.
            self.steps.push_back(Step::Discover);
            self.open(
                exchange,
                Err(result.err().unwrap_or(Failure::Broken("opens no event stream".into()))),
            );
        }
    }

    fn open(&mut self, opening: Exchange, handshake: Result<Handshake, Failure>) {
        let was_refused = self.server.as_ref().is_some_and(|server| server.refusal.is_some());
        if was_refused && handshake.is_err() {
            return;
        }
        if handshake.is_ok() {
            self.steps.extend([Step::Tools(None), Step::Resources(None), Step::BadRequest]);
        }
        let refusal = matches!(handshake, Err(Failure::SignIn)).then(|| opening.clone());
        self.server = Some(Server {
            candidate: self.candidate.clone(),
            opening,
            handshake,
            tools: None,
            resources: None,
            templates: None,
            readings: Vec::new(),
            bad_request: None,
            refusal,
        });
    }

    fn learn(&mut self, step: Step, exchange: Exchange, result: Result<Value, Failure>) {
        let declares =
            |key| self.handshake().is_some_and(|handshake| !handshake.capabilities[key].is_null());
        let (has_tools, has_resources) = (declares("tools"), declares("resources"));
        let is_stateless = self.handshake().is_some_and(|it| it.transport == Transport::Stateless);
        let Some(server) = &mut self.server else { return };
        if matches!(result, Err(Failure::SignIn)) {
            server.refusal.get_or_insert_with(|| exchange.clone());
        }
        let next = match step {
            Step::Tools(_) => {
                let listing = server
                    .tools
                    .get_or_insert_with(|| Listing::new(&exchange, has_tools, is_stateless));
                let cursor = listing.add(&exchange, result, ("tools", Tool::read));
                server.tools.take_if(|listing| cursor.is_none() && is_not_offered(listing));
                cursor.map(|cursor| Step::Tools(Some(cursor))).into_iter().collect()
            }
            Step::Resources(_) => {
                let listing = server
                    .resources
                    .get_or_insert_with(|| Listing::new(&exchange, has_resources, is_stateless));
                let cursor = listing.add(&exchange, result, ("resources", Entry::read));
                server.resources.take_if(|listing| cursor.is_none() && is_not_offered(listing));
                cursor
                    .map_or_else(|| readings(server), |cursor| vec![Step::Resources(Some(cursor))])
            }
            Step::Templates => {
                let listing =
                    server.templates.insert(Listing::new(&exchange, has_resources, is_stateless));
                listing.add(&exchange, result, ("resourceTemplates", Entry::read));
                Vec::new()
            }
            Step::Read(uri) => {
                server.readings.push(ResourceRead {
                    uri,
                    exchange,
                    content: result.and_then(|result| Content::read(result, is_stateless)),
                });
                Vec::new()
            }
            _ => {
                server.bad_request = Some((exchange, result.map(drop)));
                Vec::new()
            }
        };
        // The bad request stays last, in case it ends the session.
        next.into_iter().rev().for_each(|step| self.steps.push_front(step));
    }
}

/// One that is newer than any we know gets the benefit of the doubt.
fn is_revision(text: &str) -> bool {
    let is_date = chrono::NaiveDate::parse_from_str(text, "%F").is_ok();
    OLDER.contains(&text) || text == WITH_INITIALIZE || is_date && text >= STATELESS
}

fn refuses_as_server(reply: &Reply) -> bool {
    let is_at_usual_path = reply.url.path().trim_end_matches('/') == "/mcp";
    asks_for_bearer(reply)
        || is_json_rpc(reply)
        || is_at_usual_path && reply.status == 401 && reply.media_type() != "text/html"
}

fn is_not_offered<T>(listing: &Listing<T>) -> bool {
    !listing.is_declared && listing.items.is_empty()
}

/// The views, a layout of A2UI, and a sample that does not depend on the order of the list.
fn readings(server: &Server) -> Vec<Step> {
    let is_plain = |entry: &&Entry| {
        !entry.uri.is_empty()
            && !entry.is_view()
            && entry.size.is_none_or(|size| size <= MAX_SAMPLED_BYTES)
    };
    let mut plain: Vec<_> = server.resources().iter().filter(is_plain).collect();
    plain.sort_by_key(|entry| (!entry.is_a2ui(), &entry.uri));
    let sample = plain.iter().step_by(plain.len().div_ceil(MAX_SAMPLED).max(1));
    let views = server.views().into_iter().filter(|uri| uri.starts_with("ui://")).take(MAX_VIEWS);
    let uris = views.chain(sample.map(|entry| entry.uri.as_str()));
    let lists_none = server.resources.as_ref().is_some_and(|listing| listing.items.is_empty());
    lists_none
        .then_some(Step::Templates)
        .into_iter()
        .chain(uris.map(|uri| Step::Read(uri.into())))
        .collect()
}

fn handshake(result: &Value, revision: &str, transport: Transport) -> Handshake {
    let identity =
        result["_meta"].get(format!("{META}/serverInfo")).unwrap_or(&result["serverInfo"]);
    Handshake {
        rejected: client_rules::greeting(result, transport == Transport::Stateless),
        revision: excerpt(revision, 40),
        transport,
        name: text(&identity["name"]),
        version: text(&identity["version"]),
        instructions: text(&result["instructions"]),
        capabilities: result["capabilities"].clone(),
    }
}

fn client() -> Value {
    json!({"name": "crawlsight", "version": "1"})
}

/// Servers may keep their views from a client that does not say it can show them.
fn capabilities() -> Value {
    json!({"extensions": {format!("{META}/ui"): {"mimeTypes": [VIEW_TYPE]}}})
}

fn as_header(value: &str) -> String {
    match value.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => value.to_owned(),
        false => format!("=?base64?{}?=", BASE64.encode(value)),
    }
}
