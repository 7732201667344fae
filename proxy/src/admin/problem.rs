//! Why a request is refused.

use std::fmt::Display;
use std::time::Duration;

use axum::response::{AppendHeaders, IntoResponse, Response};
use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderName, StatusCode};
use schemars::JsonSchema;
use serde::Serialize;

pub type ApiResult<T = Response> = Result<T, Problem>;

/// It leaves a handler as plain text, which the guard turns into JSON or a page.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    status: StatusCode,
    message: String,
    headers: Vec<(HeaderName, String)>,
}

/// Why a request is refused.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub struct Refusal {
    pub error: String,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string(), headers: Vec::new() }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn forbidden(message: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn not_found(message: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn conflict(message: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    /// A browser then asks for a user name and a password. Chromium reads one challenge in a header.
    pub fn unauthorized(message: impl Display) -> Self {
        let challenges =
            [r#"Basic realm="crawlsight: any name, and a token as the password""#, "Bearer"];
        let headers = challenges.map(|challenge| (WWW_AUTHENTICATE, challenge.into())).into();
        Self { headers, ..Self::new(StatusCode::UNAUTHORIZED, message) }
    }

    pub fn too_many(message: impl Display, wait: Duration) -> Self {
        let headers = vec![(RETRY_AFTER, (wait.as_secs() + 1).to_string())];
        Self { headers, ..Self::new(StatusCode::TOO_MANY_REQUESTS, message) }
    }
}

impl From<askama::Error> for Problem {
    fn from(error: askama::Error) -> Self {
        let message =
            format!("the page could not be written, which is a bug in crawlsight: {error}");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, AppendHeaders(self.headers), self.message).into_response()
    }
}
