//! What a site may offer beyond its pages. Settings and reports call each a surface.

use crawlsight_facts::Gap;
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    /// REST or GraphQL.
    Api,
    Rest,
    Graphql,
    McpServer,
    McpApp,
    Developers,
    Sells,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Presence {
    Present(Sign),
    Absent(Sign),
    Unknown(Gap),
}

/// How a capability is known to be there, or not to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sign {
    /// A clause that is safe to show, such as "/openapi.json describes 12 operations".
    pub why: String,
    /// Where to see it.
    pub url: Option<Url>,
}

impl Capability {
    pub const ALL: &[Self] = &[
        Self::Api,
        Self::Rest,
        Self::Graphql,
        Self::McpServer,
        Self::McpApp,
        Self::Developers,
        Self::Sells,
    ];

    /// Its name in settings and reports.
    pub fn key(self) -> &'static str {
        match self {
            Self::Api => "api",
            Self::Rest => "rest",
            Self::Graphql => "graphql",
            Self::McpServer => "mcp_server",
            Self::McpApp => "mcp_app",
            Self::Developers => "developers",
            Self::Sells => "sells",
        }
    }

    /// The capability that it is one kind of, or a part of.
    pub(super) fn whole(self) -> Option<Self> {
        match self {
            Self::Rest | Self::Graphql => Some(Self::Api),
            Self::McpApp => Some(Self::McpServer),
            _ => None,
        }
    }
}

impl Presence {
    pub(crate) fn present(why: impl Into<String>, url: &Url) -> Self {
        Self::Present(Sign { why: why.into(), url: Some(url.clone()) })
    }

    pub(crate) fn absent(why: impl Into<String>) -> Self {
        Self::Absent(Sign { why: why.into(), url: None })
    }

    pub fn is_present(&self) -> bool {
        matches!(self, Self::Present(_))
    }
}
