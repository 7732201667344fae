//! Talks to a running crawlsight's admin listener.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use crawlsight_facts::text::excerpt;
use http::StatusCode;
use serde_json::Value;
use url::Url;

use super::target;
use crate::util::failure::Failure;
use crate::util::tokens::{ADMIN_TOKEN_VARIABLE, VIEWER_TOKEN_VARIABLE, read_token};

const MAX_REPLY_BYTES: usize = 64 << 20;
/// Longer than any wait that is asked of the server.
const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, clap::Args)]
#[group(id = "client")]
pub struct Args {
    /// The admin listener of the running crawlsight [default: 127.0.0.1:9464]
    #[arg(long, value_name = "URL")]
    admin: Option<String>,
    /// A file with its token [default: $CRAWLSIGHT_ADMIN_TOKEN, else $CRAWLSIGHT_VIEWER_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Which site, if there are several
    #[arg(long, value_name = "NAME")]
    pub site: Option<String>,
}

impl Args {
    /// `listener` stands in if `--admin` was not given.
    pub fn or_at(self, listener: Option<SocketAddr>) -> Self {
        let reach = |it: SocketAddr| match it.ip().is_unspecified() {
            true => format!("127.0.0.1:{}", it.port()),
            false => format!("http://{it}"),
        };
        Self { admin: self.admin.or(listener.map(reach)), ..self }
    }
}

pub struct Client {
    pub root: Url,
    token: Option<String>,
    http: reqwest::Client,
}

impl Client {
    pub fn new(args: &Args) -> Result<Self, Failure> {
        let root = target::parse(args.admin.as_deref().unwrap_or("127.0.0.1:9464"))?;
        let token = match read_token(args.token_file.as_deref(), ADMIN_TOKEN_VARIABLE)? {
            None => read_token(None, VIEWER_TOKEN_VARIABLE)?,
            token => token,
        };
        let mut builder =
            reqwest::Client::builder().timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none());
        if root.scheme() == "http" {
            // A proxy would see the token, and a machine may have no authorities to read.
            builder = builder.no_proxy().tls_certs_only([]);
        }
        let http = builder.build().map_err(|error| {
            Failure::unmeasured(format!("cannot set up an HTTP client: {error}"))
        })?;
        Ok(Self { root, token, http })
    }

    /// A POST if there is a body. What may go away by itself is `unmeasured`.
    pub async fn ask(&self, path: &str, body: Option<&Value>) -> Result<Value, Failure> {
        let url = format!("{}/api/v1/{path}", self.root.as_str().trim_end_matches('/'));
        let mut request = match body {
            Some(body) => self
                .http
                .post(url)
                .header("content-type", "application/json")
                .body(body.to_string()),
            None => self.http.get(url),
        };
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let unreachable = |error: reqwest::Error| {
            let causes =
                std::iter::successors(Some(&error as &dyn std::error::Error), |it| (*it).source());
            let cause = causes.last().map(ToString::to_string).unwrap_or_default();
            Failure::unmeasured(format!(
                "cannot reach crawlsight at {}: {cause}. Check that `crawlsight serve` is running, and that --admin gives its admin address",
                self.root
            ))
        };
        let mut reply = request.send().await.map_err(unreachable)?;
        let mut bytes = Vec::new();
        while let Some(chunk) =
            reply.chunk().await.map_err(unreachable)?.filter(|_| bytes.len() < MAX_REPLY_BYTES)
        {
            bytes.extend_from_slice(&chunk);
        }
        let (status, json) =
            (reply.status(), serde_json::from_slice::<Value>(&bytes).unwrap_or_default());
        let message = match json["error"].as_str() {
            None if status.is_success() && json.is_object() => return Ok(json),
            Some(error) => format!("crawlsight answers {status}: {}", excerpt(error, 500)),
            None => format!(
                "{} answers {status}, and not as crawlsight's admin listener does. Check --admin",
                self.root
            ),
        };
        let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        Err(if may_pass { Failure::unmeasured(message) } else { Failure::usage(message) })
    }
}
