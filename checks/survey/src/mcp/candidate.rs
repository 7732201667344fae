//! Addresses that may be MCP servers.

use crawlsight_facts::http::scope::Scope;
use url::Url;

/// An address that something suggests is a server, which is what allows a POST to it.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub url: Url,
    /// Whether the site or its owner says that a server is there, so that finding none is a fault.
    pub is_promised: bool,
    /// The well-known address, or the card listed at one, that leads to it.
    pub found_through: Option<Url>,
    pub(crate) is_legacy: bool,
    pub(crate) is_own: bool,
    /// It was named on another port of the site's host, and is asked for on the graded one.
    pub(crate) is_on_other_port: bool,
}

impl Candidate {
    pub(crate) fn guessed(named: &Url, scope: &Scope) -> Self {
        let url = scope.locate(named);
        let is_on_other_port = named.port().is_some() && named.port() != url.port();
        Self {
            is_own: scope.own(&url).is_some(),
            url,
            is_promised: false,
            found_through: None,
            is_legacy: false,
            is_on_other_port,
        }
    }
}
