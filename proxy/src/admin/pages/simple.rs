//! The pages that only show what they are given: the fix prompt, the peers, and a refusal.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use http::StatusCode;

use super::{Frame, written};
use crate::admin::context::{AdminContext, MultiQuery};
use crate::admin::problem::ApiResult;
use crate::admin::ranking::Ranking;

#[derive(Template)]
#[template(path = "admin/prompt.html")]
struct PromptPage {
    frame: Frame,
    prompt: Option<String>,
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
    let (site, prompt) = context.prompt(&query)?;
    written(&PromptPage { frame: Frame::new(&context, site, "", "Fix prompt"), prompt })
}

pub async fn peers(context: AdminContext, Path(site): Path<String>) -> ApiResult {
    let (site, audit) = (context.site(Some(&site))?, context.audit());
    written(&PeersPage {
        frame: Frame::new(&context, site, "Peers", "Peers"),
        ranking: Ranking::of(audit),
        has_peers: !audit.settings.peers.sites.is_empty(),
    })
}

/// It names no site, since its reader may have no token.
pub fn problem(status: StatusCode, message: &str) -> Response {
    let frame =
        Frame { title: status.canonical_reason().unwrap_or("Refused").into(), ..Frame::default() };
    let mut letters = message.chars();
    let message = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    written(&ProblemPage { frame, message }).into_response()
}
