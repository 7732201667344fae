//! What every request but those for health and metrics passes through.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::header::{
    CACHE_CONTROL, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERER, REFERRER_POLICY,
    X_CONTENT_TYPE_OPTIONS,
};
use http::{HeaderValue, StatusCode};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::access::Role;
use super::context::AdminContext;
use super::problem::{ApiResult, Problem, Refusal};
use super::{Admin, api, pages};
use crate::store::checking_reads;

const MAX_BODY_BYTES: usize = 16 * 1024;
/// Crawlers read 500 KiB of a robots.txt, and escaping adds to that.
const MAX_TRIAL_BYTES: usize = 1536 * 1024;
const PATIENCE: Duration = Duration::from_secs(10);
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Each request that is being answered holds a thread.
pub struct Turns {
    working: Arc<Semaphore>,
    /// For those that wait for a verdict.
    waiting: Arc<Semaphore>,
    /// A viewer may try a robots.txt, which can take seconds.
    trying: Arc<Semaphore>,
}

impl Turns {
    pub fn new() -> Self {
        let [working, waiting, trying] = [4, 64, 1].map(|turns| Arc::new(Semaphore::new(turns)));
        Self { working, waiting, trying }
    }
}

pub async fn guard(State(admin): State<Arc<Admin>>, request: Request, next: Next) -> Response {
    let is_api = request.uri().path().starts_with("/api/");
    let answered = admit(admin, request, next, is_api).await.into_response();
    let mut response = explain(answered, is_api).await;
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

async fn admit(admin: Arc<Admin>, request: Request, next: Next, is_api: bool) -> ApiResult {
    let ((mut head, body), backend) = (request.into_parts(), admin.current.load_full());
    let role = backend.tokens.role_of(&head, &backend.audit.settings)?;
    // It is a POST only because a robots.txt does not fit a URL.
    let is_a_trial = [api::POLICY_TRIAL, pages::POLICY_TRIAL].contains(&head.uri.path());
    if role != Role::Admin && !head.method.is_safe() && !is_a_trial {
        let message = "this needs the admin token";
        // A browser asks for another password only after a 401.
        let has_token = head.headers.contains_key(http::header::AUTHORIZATION);
        return Err(if is_api && has_token {
            Problem::forbidden(message)
        } else {
            Problem::unauthorized(message)
        });
    }
    let late =
        |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "the body did not come within 10 seconds");
    let most = if is_a_trial { MAX_TRIAL_BYTES } else { MAX_BODY_BYTES };
    let large = |_| {
        Problem::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the body is over {} KiB, or cut", most / 1024),
        )
    };
    let body = timeout(PATIENCE, to_bytes(body, most)).await.map_err(late)?.map_err(large)?;

    // A change may wait for the leading replica.
    let may_wait =
        head.uri.path().starts_with("/api/v1/deploys") || !(head.method.is_safe() || is_a_trial);
    let turns = match (may_wait, is_a_trial && !head.method.is_safe()) {
        (true, _) => &admin.turns.waiting,
        (_, true) => &admin.turns.trying,
        _ => &admin.turns.working,
    };
    let turn = timeout(PATIENCE, turns.clone().acquire_owned()).await.map_err(|_| {
        Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "too many requests are being answered. Try again",
        )
    })?;
    let context = AdminContext { admin, backend, role };
    head.extensions.insert(context.clone());
    // Handlers read the store, which must hold up no scrape.
    let answer = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        let (uri, referrer) = (head.uri.clone(), head.headers.get(REFERER).cloned());
        let is_a_read = head.method.is_safe() || is_a_trial;
        let request = Request::from_parts(head, Body::from(body));
        let (mut response, is_whole) =
            checking_reads(|| Handle::current().block_on(next.run(request)));
        // A page says what it lacks. A program would take an empty list for the truth.
        if !is_whole && ((is_api && is_a_read) || response.status().is_client_error()) {
            let message = "the store cannot be read just now. The log names the cause";
            response = Problem::new(StatusCode::SERVICE_UNAVAILABLE, message).into_response();
        }
        if !is_api && response.status().as_u16() >= 400 {
            let frame = pages::Frame::of_refusal(&context, &uri, referrer.as_ref());
            response.extensions_mut().insert(frame);
        }
        response
    });
    answer.await.map_err(|_| {
        Problem::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "the request crashed, which is a bug in crawlsight",
        )
    })
}

/// Gives a refusal, ours or the router's, the form that its reader expects.
async fn explain(response: Response, is_api: bool) -> Response {
    if response.status().as_u16() < 400 {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let text = to_bytes(body, MAX_BODY_BYTES).await.unwrap_or_default();
    let message = match crawlsight_facts::text::excerpt(&String::from_utf8_lossy(&text), 500) {
        said if said.is_empty() => {
            head.status.canonical_reason().unwrap_or_default().to_lowercase()
        }
        said => said,
    };
    head.headers.remove(CONTENT_LENGTH);
    head.headers.remove(CONTENT_TYPE);
    let body = match is_api {
        true => Json(Refusal { error: message }).into_response(),
        false => pages::problem(head.status, &message, head.extensions.remove()),
    };
    (head, body).into_response()
}
