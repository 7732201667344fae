//! What a site offers beyond its pages, which decides the checks that apply to it.

mod api;
mod audience;
mod hints;
mod mcp;

use std::sync::OnceLock;

use crawlsight_facts::Gap;
use url::Url;

pub use self::hints::Hints;
use crate::Survey;
use crate::crawl::survey::FromSurvey;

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
#[derive(Default)]
struct Answers([OnceLock<Presence>; Surface::ALL.len()]);

impl FromSurvey for Answers {
    fn read(_: &Survey) -> Self {
        Self::default()
    }
}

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

    /// Whether the site has it: as its owner says, or else as the grade found.
    pub fn on(self, survey: &Survey) -> &Presence {
        let found = || match self {
            Self::Api => api::any(survey),
            Self::Rest => api::rest(survey),
            Self::Graphql => api::graphql(survey),
            Self::McpServer => mcp::server(survey),
            Self::McpApp => mcp::app(survey),
            Self::Developers => audience::developers(survey),
            Self::Sells => audience::sells(survey),
        };
        survey.derived::<Answers>().0[self as usize].get_or_init(|| {
            survey
                .outage()
                .map(Presence::Unknown)
                .or_else(|| self.stated(survey))
                .unwrap_or_else(found)
        })
    }

    fn stated(self, survey: &Survey) -> Option<Presence> {
        let sign = Sign { why: "the settings say so".into(), url: None };
        Some(match survey.hints().says(self)? {
            true => Presence::Present(sign),
            false => Presence::Absent(sign),
        })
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
