//! The admin listener: health, metrics, the JSON API and the web page.

mod access;
mod actions;
mod agents;
mod api;
mod badge;
mod context;
mod fix_prompt;
mod guard;
mod log_sources;
mod pages;
mod problem;
mod ranking;
mod rate_limiter;
mod reality;
mod replicas;
pub mod traffic;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arc_swap::ArcSwap;
use axum::Router;
use axum::extract::State;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::CONTENT_TYPE;

pub use access::Tokens;
pub use replicas::share_counts;

use crate::audit::Audit;
use crate::sources::log_file::input::LogInput;
use guard::Turns;
pub use problem::Problem;
use rate_limiter::RateLimiter;

/// What the pages and the API read under one version of the settings. A reload replaces it.
pub struct Backend {
    pub audit: Arc<Audit>,
    /// Gives the metrics as text.
    pub scrape: Box<dyn Fn() -> prometheus::Result<String> + Send + Sync>,
    pub tokens: Tokens,
    pub log_inputs: Vec<Arc<LogInput>>,
    /// A reload or an upgrade must not take a replica out of its balancer.
    pub is_reloaded: bool,
    /// Newer settings than these have been refused.
    pub is_outdated: AtomicBool,
}

/// What outlasts a reload.
struct Admin {
    current: Arc<ArcSwap<Backend>>,
    rate_limiter: RateLimiter,
    turns: Turns,
}

pub fn router(current: Arc<ArcSwap<Backend>>) -> Router {
    let admin =
        Arc::new(Admin { current, rate_limiter: RateLimiter::default(), turns: Turns::new() });
    let [guarded, open] = api::routers();
    guarded
        .merge(pages::routes())
        .fallback(async || Problem::not_found("there is nothing at this address"))
        .layer(from_fn_with_state(admin.clone(), guard::guard))
        .merge(open)
        .with_state(admin)
}

async fn ready(State(admin): State<Arc<Admin>>) -> (StatusCode, &'static str) {
    let backend = admin.current.load();
    match backend.is_reloaded || backend.audit.is_ready() {
        true => (StatusCode::OK, "ready\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the first watch round is running\n"),
    }
}

async fn metrics(State(admin): State<Arc<Admin>>) -> Response {
    match (admin.current.load().scrape)() {
        Ok(text) => {
            ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response()
        }
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
