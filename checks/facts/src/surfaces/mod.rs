//! What a site offers beyond its pages, which decides the checks that apply to it.

mod api;
mod audience;
mod hints;
mod mcp;

use std::sync::OnceLock;

use url::Url;

pub use self::hints::Hints;
use crate::{Gap, Survey};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Surface {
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

/// How a surface is known to be there, or not to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sign {
    /// A clause that is safe to show, such as "/openapi.json describes 12 operations".
    pub why: String,
    /// Where to see it.
    pub url: Option<Url>,
}

/// Each surface's answer, worked out once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Answers([OnceLock<Presence>; Surface::ALL.len()]);

impl Surface {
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

    /// The surface that it is one kind of, or a part of.
    fn whole(self) -> Option<Self> {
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

impl Survey {
    /// Whether the site has a surface: as its owner says, or else as the grade found.
    pub fn surface(&self, surface: Surface) -> &Presence {
        self.resources.surfaces.0[surface as usize].get_or_init(|| {
            self.outage().map(Presence::Unknown).or_else(|| self.stated(surface)).unwrap_or_else(
                || match surface {
                    Surface::Api => api::any(self),
                    Surface::Rest => api::rest(self),
                    Surface::Graphql => api::graphql(self),
                    Surface::McpServer => mcp::server(self),
                    Surface::McpApp => mcp::app(self),
                    Surface::Developers => audience::developers(self),
                    Surface::Sells => audience::sells(self),
                },
            )
        })
    }

    /// What the owner's settings say of the site.
    pub fn hints(&self) -> &Hints {
        self.resources.hints()
    }

    fn stated(&self, surface: Surface) -> Option<Presence> {
        let sign = Sign { why: "the settings say so".into(), url: None };
        Some(match self.hints().says(surface)? {
            true => Presence::Present(sign),
            false => Presence::Absent(sign),
        })
    }
}
