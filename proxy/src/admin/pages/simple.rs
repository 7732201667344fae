//! The pages that only show what they are given: the fix prompt, the peers, and a refusal.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use http::StatusCode;

use super::figures::Figure;
use super::frame::{Frame, Tab};
use super::written;
use crate::admin::context::{AdminContext, MultiQuery};
use crate::admin::fix_prompt::{FixPrompt, Subject};
use crate::admin::problem::ApiResult;
use crate::admin::ranking::Ranking;

#[derive(Template)]
#[template(path = "admin/prompt.html")]
struct PromptPage {
    frame: Frame,
    prompt: Option<String>,
    subject: Subject,
    takes_listed: bool,
}

#[derive(Template)]
#[template(path = "admin/peers.html")]
struct PeersPage {
    frame: Frame,
    ranking: Ranking,
    has_peers: bool,
}

#[derive(Template)]
#[template(path = "admin/problem.html")]
struct ProblemPage {
    frame: Frame,
    message: String,
}

pub async fn prompt(context: AdminContext, query: MultiQuery) -> ApiResult {
    let FixPrompt { site, text, subject, takes_listed } = FixPrompt::of(&context, &query)?;
    let frame = Frame::new(&context, site, None, "Fix prompt");
    written(&PromptPage { frame, prompt: text, subject, takes_listed })
}

pub async fn peers(context: AdminContext, Path(site): Path<String>) -> ApiResult {
    let (site, audit) = (context.site(Some(&site))?, context.audit());
    written(&PeersPage {
        frame: Frame::new(&context, site, Tab::Peers, "Peers").live(),
        ranking: Ranking::of(audit),
        has_peers: !audit.settings.peers.sites.is_empty(),
    })
}

/// A reader who was not let in has no frame, and is told of no site.
pub fn problem(status: StatusCode, message: &str, frame: Option<Frame>) -> Response {
    let frame = Frame {
        title: status.canonical_reason().unwrap_or("Refused").into(),
        ..frame.unwrap_or_default()
    };
    let mut letters = message.chars();
    let message = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    written(&ProblemPage { frame, message }).into_response()
}
