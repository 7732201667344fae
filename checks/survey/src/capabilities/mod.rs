//! Detects what a site offers beyond its pages, which decides the checks that apply to it.

mod api;
mod audience;
mod mcp;

use std::sync::OnceLock;

use crate::Survey;
use crate::crawl::capability::{Capability, Presence, Sign};
use crate::crawl::survey::FromSurvey;
use crate::topics::api::Api;

/// Each capability's answer, worked out once.
#[derive(Default)]
struct Answers([OnceLock<Presence>; Capability::ALL.len()]);

impl FromSurvey for Answers {
    fn read(_: &Survey) -> Self {
        Self::default()
    }
}

impl Capability {
    /// Whether the site has it: as its owner says, or else as the grade found.
    pub fn on(self, survey: &Survey) -> &Presence {
        let found = || match self {
            Self::Api => api::any(survey),
            Self::Rest => survey.derived::<Api>().rest.presence.clone(),
            Self::Graphql => survey.derived::<Api>().graphql.presence.clone(),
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
}
