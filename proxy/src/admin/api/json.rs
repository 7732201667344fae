//! JSON in requests and replies, where axum's `Json` does not fit.

use std::marker::PhantomData;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::response::{IntoResponse, Response};
use http::header::CONTENT_TYPE;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::admin::problem::{ApiResult, Problem};

/// Whatever its Content-Type says, since curl's default is wrong. No body is an empty object.
pub struct JsonBody<T>(pub T);

/// A `T` that is written already.
pub struct JsonText<T>(String, PhantomData<T>);

// An object whose fields the document does not list.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Object(#[schemars(with = "Map<String, Value>")] pub Value);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> ApiResult<Self> {
        let body = Bytes::from_request(request, state).await.map_err(Problem::bad_request)?;
        let json = if body.trim_ascii().is_empty() { b"{}" } else { &body[..] };
        serde_json::from_slice(json).map(Self).map_err(|error| {
            Problem::bad_request(format!("the body is not the JSON that is expected: {error}"))
        })
    }
}

impl<T> JsonText<T> {
    pub fn new(json: String) -> Self {
        Self(json, PhantomData)
    }
}

impl<T> IntoResponse for JsonText<T> {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, "application/json")], self.0).into_response()
    }
}
