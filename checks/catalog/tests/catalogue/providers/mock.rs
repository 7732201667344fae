//! A service on loopback.

use std::sync::{Arc, LazyLock, Mutex};

use axum::body::Body;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

use crate::site::{Request, Response};

/// Each grade has a runtime of its own, and a mock outlives it.
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

pub struct Mock {
    /// With no slash at its end.
    pub url: String,
    seen: Arc<Mutex<Vec<Request>>>,
    server: JoinHandle<()>,
}

impl Mock {
    /// A response with status 0 never comes.
    pub fn start(serve: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Arc<Self> {
        let socket = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        socket.set_nonblocking(true).unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        let (seen, serve) = (Arc::new(Mutex::new(Vec::new())), Arc::new(serve));
        let log = seen.clone();
        let router = axum::Router::new().fallback(move |request| async move {
            let request = read(request).await;
            log.lock().unwrap().push(request.clone());
            let Response { status, headers, body, .. } = serve(&request);
            if status == 0 {
                std::future::pending::<()>().await;
            }
            let start = http::Response::builder().status(status);
            let head = headers.iter().fold(start, |head, (name, value)| head.header(name, value));
            head.body(Body::from(body)).unwrap()
        });
        let server = RUNTIME.spawn(async {
            axum::serve(tokio::net::TcpListener::from_std(socket).unwrap(), router).await.unwrap();
        });
        Arc::new(Self { url, seen, server })
    }

    pub fn seen(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn read(request: axum::extract::Request) -> Request {
    let (head, body) = request.into_parts();
    let text = |value: &http::HeaderValue| value.to_str().unwrap().to_owned();
    let header = |name| head.headers.get(name).map(text).unwrap_or_default();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    Request {
        path: head.uri.path_and_query().unwrap().to_string(),
        user_agent: header("user-agent"),
        accept: header("accept"),
        method: if head.method == "POST" { "POST" } else { "GET" },
        headers: head.headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect(),
        body: String::from_utf8(body.into()).unwrap(),
    }
}

pub fn json_reply(status: u16, body: &Value) -> Response {
    Response::new(status, &[("content-type", "application/json")], body.to_string())
}

/// One value of a request's query, decoded. Empty if there is none.
pub fn query(request: &Request, name: &str) -> String {
    let query = request.path.split_once('?').unwrap_or_default().1;
    let mut pairs = url::form_urlencoded::parse(query.as_bytes());
    pairs.find(|(key, _)| key == name).unwrap_or_default().1.into_owned()
}
