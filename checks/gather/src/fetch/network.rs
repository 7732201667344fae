//! One request over the network.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bytes::BytesMut;
use crawlsight_facts::http::{events, head};
use crawlsight_facts::outcome::exchange::{Request, Until};
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Answer, Capture, Gap, Persona, Reply};
use http::header::{ACCEPT, ACCEPT_ENCODING, ACCEPT_LANGUAGE, CONTENT_TYPE, USER_AGENT};
use http::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client, ClientBuilder, Response};
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use url::Url;

use crate::fetch::address_guard::{LEADS_INSIDE, PublicOnly};
use crate::fetch::servers::Servers;

/// An event stream never ends, so it is read for only this long.
const STREAM_WINDOW: Duration = Duration::from_millis(250);
/// How long a stream is given to bring the reply to a request.
const REPLY_WINDOW: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub struct Options {
    pub timeout: Duration,
    pub max_body: usize,
    /// Whether to contact nothing but the site.
    pub offline: bool,
    /// A PEM file of authorities to trust beside the system's.
    pub authorities: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("cannot use the certificates in {0}: {1}. `origin_ca` must name a PEM file")]
    Authorities(PathBuf, String),
}

pub(crate) struct Network {
    options: Options,
    authorities: Vec<Certificate>,
    /// By whether it is for other hosts, then by whether for TLS. Each is built on first use,
    /// because reading the system's authorities is slow, and fails on a machine that has none.
    clients: [[OnceLock<Result<Client, Gap>>; 2]; 2],
}

/// One request, ready to send.
pub(crate) struct Call<'a> {
    /// The URL as the site's visitors know it.
    pub url: &'a Url,
    pub target: Url,
    pub headers: HeaderMap,
    pub is_outside: bool,
    pub max_body: usize,
    /// None for a plain GET.
    pub request: Option<&'a Request>,
    pub stream: Option<&'a HeldStream>,
    /// Where to connect, if not where `target` says.
    pub servers: Option<&'a Servers>,
}

pub(crate) type HeldStream = tokio::sync::Mutex<Option<Response>>;

impl Network {
    pub fn new(options: &Options) -> Result<Self, SetupError> {
        let authorities = options.authorities.as_deref().map(read_authorities).transpose()?;
        let authorities =
            authorities.iter().flatten().filter_map(|der| Certificate::from_der(der).ok());
        Ok(Self {
            options: options.clone(),
            authorities: authorities.collect(),
            clients: Default::default(),
        })
    }

    pub async fn send(&self, call: Call<'_>) -> Answer {
        let (url, max_body, held) = (call.url, call.max_body, call.stream);
        let until = call.request.map(|request| request.until);
        let (mut response, first_byte) = match self.open(call).await {
            Ok(opened) => opened,
            Err(gap) => return Answer::new(Err(gap)),
        };
        let mut held = match held {
            Some(held) => Some(held.lock().await),
            None => None,
        };
        let media_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let may_hold_reply = response.status() == 200
            && media_type.is_some_and(|it| it.contains("json") || it.contains(events::MEDIA_TYPE));
        let is_only_accepted =
            until == Some(Until::JsonRpcReply) && response.status().is_success() && !may_hold_reply;
        let reply = match held.as_mut().and_then(|held| held.as_mut()) {
            Some(stream) if is_only_accepted => read(url, stream, max_body, until).await,
            _ => read(url, &mut response, max_body, until).await,
        };
        if let Some(held) = held.as_mut().filter(|_| until == Some(Until::FirstEvent)) {
            **held = Some(response).filter(|_| reply.media_type() == events::MEDIA_TYPE);
        }
        Answer { first_byte: Some(first_byte), ..Answer::new(Ok(reply)) }
    }

    /// The reply with its body still to come, and how long its headers took.
    async fn open(&self, mut call: Call<'_>) -> Result<(Response, Duration), Gap> {
        if call.request.is_some_and(|request| request.until != Until::Closed) {
            // Events are read as they come, before any content coding is undone.
            call.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        }
        let (is_outside, is_tls) = (call.is_outside, call.target.scheme() == "https");
        let builder = || self.builder(is_outside, is_tls);
        let Some(servers) = call.servers else {
            let client = self.clients[usize::from(is_outside)][usize::from(is_tls)]
                .get_or_init(|| builder().build().map_err(no_client));
            let client = client.as_ref().map_err(Gap::clone)?;
            return ask(client, call.target, call.headers, call.request).await;
        };
        let mut opened = Err(Gap::Unreachable("the origin has no server".into()));
        for server in servers.in_turn() {
            let (target, headers) = servers.address(&server, &call.target, &call.headers);
            let client = servers.client(&server, builder).map_err(no_client)?;
            opened = ask(&client, target, headers, call.request).await;
            if !matches!(opened, Err(Gap::Unreachable(_))) {
                break;
            }
        }
        opened
    }

    fn builder(&self, is_outside: bool, is_tls: bool) -> ClientBuilder {
        let builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .no_proxy()
            .http1_only()
            .http1_title_case_headers()
            .timeout(self.options.timeout)
            // Shorter, so that a site that is down is not taken for one that drops requests.
            .connect_timeout(self.options.timeout / 3)
            // Below the idle limit of common servers: a connection that they closed reads as a drop.
            .pool_idle_timeout(Duration::from_secs(1))
            .pool_max_idle_per_host(8);
        let builder = if is_outside { builder.dns_resolver(Arc::new(PublicOnly)) } else { builder };
        match is_tls {
            true => builder.tls_certs_merge(self.authorities.clone()),
            false => builder.tls_certs_only([]),
        }
    }
}

fn no_client(error: reqwest::Error) -> Gap {
    Gap::Unreachable(format!("no HTTP client could be set up: {}", root_cause(&error)))
}

async fn ask(
    client: &Client,
    target: Url,
    headers: HeaderMap,
    asked: Option<&Request>,
) -> Result<(Response, Duration), Gap> {
    let method = asked.and_then(|request| request.method.as_str().parse().ok());
    let mut request = client.request(method.unwrap_or_default(), target).headers(headers);
    if let Some(body) = asked.and_then(|request| request.body.clone()) {
        request = request.body(body);
    }
    let started = Instant::now();
    let response = request.send().await.map_err(|error| explain(&error))?;
    Ok((response, started.elapsed()))
}

/// The certificates in a PEM file, of which there is at least one.
pub fn read_authorities(path: &Path) -> Result<Vec<CertificateDer<'static>>, SetupError> {
    let fail = |why: String| SetupError::Authorities(path.to_owned(), why);
    let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let authorities: Vec<_> = read.map_err(|error| fail(error.to_string()))?;
    if authorities.is_empty() { Err(fail("it holds none".into())) } else { Ok(authorities) }
}

async fn read(url: &Url, response: &mut Response, max_body: usize, end: Option<Until>) -> Reply {
    let headers = head::detached(response.headers());
    let length = response.content_length().unwrap_or(0).min(max_body as u64);
    let mut body = BytesMut::with_capacity(length as usize);
    let is_stream = headers.get(CONTENT_TYPE).is_some_and(|value| {
        value.as_bytes().to_ascii_lowercase().starts_with(events::MEDIA_TYPE.as_bytes())
    });
    let window = if end.is_some() { REPLY_WINDOW } else { STREAM_WINDOW };
    let until = is_stream.then(|| tokio::time::Instant::now() + window);
    let end = end.filter(|end| is_stream && *end != Until::Closed);
    let mut events = events::Reader::default();
    let gap = loop {
        let next = match until {
            Some(until) => tokio::time::timeout_at(until, response.chunk()).await,
            None => Ok(response.chunk().await),
        };
        let Ok(next) = next else { break Some(Gap::Cut) };
        match next {
            Ok(Some(chunk)) if body.len() + chunk.len() > max_body => {
                body.extend_from_slice(&chunk[..max_body - body.len()]);
                break Some(Gap::Oversized(max_body));
            }
            Ok(Some(chunk)) => {
                body.extend_from_slice(&chunk);
                if end
                    .is_some_and(|end| events.feed(&chunk).iter().any(|event| end.is_met_by(event)))
                {
                    break None;
                }
            }
            Ok(None) => break None,
            Err(_) => break Some(Gap::Cut),
        }
    };
    let (status, wire) = (response.status().as_u16(), Capture { bytes: body.freeze(), gap });
    Reply::within(max_body, url.clone(), status, headers, wire)
}

pub(crate) fn headers_of(persona: &Persona) -> HeaderMap {
    let mut headers = HeaderMap::new();
    set(
        &mut headers,
        USER_AGENT,
        Some(persona.user_agent.as_str()).filter(|text| !text.is_empty()),
    );
    set(&mut headers, ACCEPT, persona.accept.as_deref());
    set(&mut headers, ACCEPT_LANGUAGE, persona.language.as_deref());
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip, br, zstd"));
    headers
}

pub(crate) fn set(headers: &mut HeaderMap, name: HeaderName, value: Option<&str>) {
    if let Some(value) = value.and_then(|text| HeaderValue::from_bytes(text.as_bytes()).ok()) {
        headers.insert(name, value);
    }
}

fn explain(error: &reqwest::Error) -> Gap {
    let cause = if error.is_timeout() { Gap::TIMED_OUT.to_owned() } else { root_cause(error) };
    if cause == LEADS_INSIDE {
        Gap::NotFetched(cause)
    } else if error.is_connect() || error.is_builder() {
        Gap::Unreachable(cause)
    } else {
        Gap::Dropped(cause)
    }
}

/// The outer errors repeat the URL, whose query is not for logs.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    let root = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    excerpt(&root.to_string(), 200)
}

#[cfg(test)]
mod tests {
    use futures::{StreamExt, stream};

    use super::*;

    #[tokio::test]
    async fn an_event_stream_that_stays_open_is_left_with_what_it_sent() {
        let events =
            stream::iter([Ok::<_, std::io::Error>("data: 1\n\n")]).chain(stream::pending());
        let response = http::Response::builder().header(CONTENT_TYPE, "text/event-stream");
        let response = response.body(reqwest::Body::wrap_stream(events)).unwrap();
        let reply =
            read(&"https://shop.example/mcp".parse().unwrap(), &mut response.into(), 1024, None)
                .await;
        assert_eq!(reply.captured(), &Capture::partial("data: 1\n\n", Gap::Cut));
    }

    #[tokio::test]
    async fn an_endless_stream_is_left_at_its_reply_or_at_the_cap() {
        const NOTICE: &str = "data: {\"method\": \"notifications/message\"}\n\n";
        for (second, gap) in
            [("data: {\"result\": {}}\n\n", None), (NOTICE, Some(Gap::Oversized(1024)))]
        {
            let events = stream::iter([NOTICE, second]).chain(stream::repeat(NOTICE));
            let body = reqwest::Body::wrap_stream(events.map(Ok::<_, std::io::Error>));
            let response = http::Response::builder().header(CONTENT_TYPE, "text/event-stream");
            let (url, response) =
                ("https://shop.example/mcp".parse().unwrap(), response.body(body).unwrap());
            let reply = read(&url, &mut response.into(), 1024, Some(Until::JsonRpcReply)).await;
            assert_eq!(reply.captured().gap, gap);
        }
    }
}
