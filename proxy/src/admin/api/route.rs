//! One route: what answers it, and what the document says of it.

use std::sync::Arc;

use axum::handler::Handler;
use axum::routing::{MethodFilter, MethodRouter, on};
use schemars::JsonSchema;

use super::openapi::{Operation, Signature};
use crate::admin::Admin;

pub struct Method(&'static str, MethodFilter);

pub const GET: Method = Method("get", MethodFilter::GET);
pub const PUT: Method = Method("put", MethodFilter::PUT);
pub const POST: Method = Method("post", MethodFilter::POST);
pub const DELETE: Method = Method("delete", MethodFilter::DELETE);

pub struct Route {
    pub handler: MethodRouter<Arc<Admin>>,
    pub operation: Operation,
}

impl Route {
    /// The handler's types give the parameters, the body and the reply.
    pub fn new<H: Handler<T, Arc<Admin>> + Signature<T>, T: 'static>(
        Method(method, filter): Method,
        path: &'static str,
        handler: H,
        id: &'static str,
        summary: &'static str,
    ) -> Self {
        let operation = Operation {
            method,
            path,
            id,
            summary,
            statuses: &[(200, "OK")],
            parts: vec![Box::new(H::describe)],
            is_open: false,
        };
        Self { handler: on(filter, handler), operation }
    }

    /// It is answered without the guard, and so without a token.
    pub fn open(mut self) -> Self {
        self.operation.is_open = true;
        self
    }

    /// Its successes, where they are not just 200.
    pub fn statuses(mut self, statuses: &'static [(u16, &'static str)]) -> Self {
        self.operation.statuses = statuses;
        self
    }

    /// For a reply that is not JSON.
    pub fn text(mut self, media_type: &'static str) -> Self {
        self.operation.parts.push(Box::new(move |draft| draft.reply::<String>(media_type)));
        self
    }

    /// For a reply that is JSON unless a key asks for another format.
    pub fn json<T: JsonSchema>(mut self) -> Self {
        self.operation.parts.push(Box::new(|draft| draft.reply::<T>("application/json")));
        self
    }

    /// For a key of a `MultiQuery`, which has no fields to tell of it.
    pub fn key<T: JsonSchema>(mut self, name: &'static str, description: &'static str) -> Self {
        self.operation.parts.push(Box::new(move |draft| draft.key::<T>(name, description)));
        self
    }
}
