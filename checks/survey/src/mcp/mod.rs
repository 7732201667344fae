//! What a site's MCP servers said when a grade talked to them.
//!
//! A [`Session`] says what to send and reads each answer. It never calls a tool.

mod candidate;
pub(crate) mod client_rules;
mod listing;
pub(crate) mod rpc;
mod session;
mod view;
mod view_code;

use crawlsight_facts::outcome::exchange::Exchange;
use crawlsight_facts::text::{distinct, excerpt};
use serde_json::Value;
use url::Url;

pub use self::candidate::Candidate;
pub use self::client_rules::header_fault;
pub use self::listing::{Content, Entry, Listing, ResourceRead, Tool};
pub use self::rpc::{Failure, RpcError};
pub use self::session::Session;
pub use self::view::{Load, View};

#[derive(Clone, Debug)]
pub struct Server {
    pub candidate: Candidate,
    /// The exchange that `greeting` rests on.
    pub opening: Exchange,
    pub handshake: Result<Handshake, Failure>,
    /// This and the next are None if the server neither declares nor lists any.
    pub tools: Option<Listing<Tool>>,
    pub resources: Option<Listing<Entry>>,
    /// Asked for only when no resource is listed.
    pub templates: Option<Listing<Entry>>,
    /// A few of its resources, and a few of its views.
    pub readings: Vec<ResourceRead>,
    /// What it made of a request for a method that does not exist.
    pub bad_request: Option<(Exchange, Result<(), Failure>)>,
    /// The first answer that asked for sign-in.
    pub refusal: Option<Exchange>,
}

/// What a server says of itself when a client connects.
#[derive(Clone, Debug)]
pub struct Handshake {
    /// Such as `2025-11-25`.
    pub revision: String,
    pub transport: Transport,
    pub name: Option<String>,
    pub version: Option<String>,
    pub instructions: Option<String>,
    pub capabilities: Value,
    /// Why the official client drops this answer, such as "no valid `capabilities`".
    pub rejected: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// Streamable HTTP with no `initialize`.
    Stateless,
    Streamable,
    /// HTTP+SSE, in which replies come on a stream of their own.
    Legacy,
}

impl Server {
    /// Every tool that it listed.
    pub fn tools(&self) -> &[Tool] {
        self.tools.as_ref().map_or(&[], |listing| &listing.items)
    }

    pub fn resources(&self) -> &[Entry] {
        self.resources.as_ref().map_or(&[], |listing| &listing.items)
    }

    /// Whether something showed that it is one, or was meant to be.
    pub fn is_known(&self) -> bool {
        self.candidate.is_promised || !matches!(self.handshake, Err(Failure::Unknown(_)))
    }

    /// Whether it answered as a server does, if only to ask for sign-in.
    pub fn answers(&self) -> bool {
        matches!(self.handshake, Ok(_) | Err(Failure::SignIn))
    }

    pub fn url(&self) -> &Url {
        &self.candidate.url
    }

    /// Its path, or on another host its whole address. Safe to show.
    pub fn name(&self) -> String {
        excerpt(if self.candidate.is_own { self.url().path() } else { self.url().as_str() }, 120)
    }

    /// The addresses of its MCP App views, each once: those that tools name, then those listed.
    pub fn views(&self) -> Vec<&str> {
        let listed = self.resources().iter().filter(|entry| entry.is_view());
        let named = self.tools().iter().filter_map(Tool::view);
        distinct(named.chain(listed.map(|entry| entry.uri.as_str())))
    }

    pub fn reading(&self, uri: &str) -> Option<&ResourceRead> {
        self.readings.iter().find(|reading| reading.uri == uri)
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}
