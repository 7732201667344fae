//! What the owner has told a grade about the site.

use std::path::PathBuf;

use crawlsight_facts::http::scope::Scope;
use serde::{Deserialize, Serialize};
use url::Url;

use super::capability::Capability;

#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// The capabilities that the site is said to have, or to lack.
    pub stated: Vec<(Capability, bool)>,
    /// This and the next two are each a path or a URL.
    pub openapi: Option<String>,
    pub graphql: Option<String>,
    pub mcp: Option<String>,
    /// Whether NLWeb may be asked a question, which can cost the owner money.
    pub ask_nlweb: bool,
    /// The Chromium to read pages with.
    pub browser: Option<PathBuf>,
    /// Of the site's agent endpoints, as the grade before this one left them.
    pub records: Vec<EndpointRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EndpointRecord {
    pub protocol: Protocol,
    /// Its path, or on another host its URL.
    pub endpoint: String,
    /// One for each grade that could tell, oldest first.
    pub answered: Vec<bool>,
    /// What this grade found, which is then the last of `answered`.
    pub now: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    Mcp,
    A2a,
}

impl Hints {
    /// An address says that its capability is there, a part that its whole is, and a lacking whole
    /// that its parts are not.
    pub fn says(&self, capability: Capability) -> Option<bool> {
        let of = |wanted| self.stated.iter().find(|(it, _)| *it == wanted).map(|(_, has)| *has);
        let has_address = match capability {
            Capability::Rest => self.openapi.is_some(),
            Capability::Graphql => self.graphql.is_some(),
            Capability::McpServer => self.mcp.is_some(),
            _ => false,
        };
        let has_part = || {
            let mut parts = Capability::ALL.iter().filter(|part| part.whole() == Some(capability));
            parts.any(|part| self.says(*part) == Some(true))
        };
        of(capability)
            .or_else(|| capability.whole().and_then(of).filter(|has| !has))
            .or_else(|| (has_address || has_part()).then_some(true))
    }

    /// Whether there is no need to look for a capability.
    pub fn rules_out(&self, capability: Capability) -> bool {
        self.says(capability) == Some(false)
    }

    pub fn openapi_url(&self, scope: &Scope) -> Option<Url> {
        locate(self.openapi.as_deref()?, scope)
    }

    pub fn graphql_url(&self, scope: &Scope) -> Option<Url> {
        locate(self.graphql.as_deref()?, scope)
    }

    pub fn mcp_url(&self, scope: &Scope) -> Option<Url> {
        locate(self.mcp.as_deref()?, scope)
    }
}

fn locate(address: &str, scope: &Scope) -> Option<Url> {
    match address.starts_with('/') {
        true => Some(scope.url(address)),
        false => Some(scope.locate(&address.parse().ok()?)),
    }
}
