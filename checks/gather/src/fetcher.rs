//! The only code that sends requests to a site.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Answer, Capture, Gap, Persona, Reply};
use http::header::{ACCEPT, ACCEPT_ENCODING, ACCEPT_LANGUAGE, HOST, USER_AGENT};
use http::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client, ClientBuilder, Response};
use url::Url;

use crate::guard::{self, PublicOnly};
use crate::{Pace, Route, browsers};

/// Marks every fetch of crawlsight's own.
pub const MARKER: HeaderName = HeaderName::from_static("x-crawlsight");
const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");
/// The query key that keeps a probe out of the cache entries that people are served from.
const CACHE_KEY: &str = "csight";
/// RFC 9309 asks for five.
const MAX_REDIRECTS: usize = 5;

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
    #[error("cannot set up an HTTP client: {0}")]
    Client(String),
}

/// Cheap to clone: clones share their connections.
#[derive(Clone)]
pub struct Fetcher {
    route: Arc<Route>,
    site: Client,
    /// For other hosts, such as a sitemap's. None when offline.
    outside: Option<Client>,
    pace: Arc<dyn Pace>,
    max_body: usize,
    bypasses_caches: bool,
}

impl Fetcher {
    /// A rustls crypto provider must be installed first.
    pub fn new(route: Route, options: &Options, pace: Arc<dyn Pace>) -> Result<Self, SetupError> {
        let outside = builder(options).dns_resolver(Arc::new(PublicOnly));
        Ok(Self {
            route: Arc::new(route),
            site: build(builder(options), options.authorities.as_ref())?,
            outside: (!options.offline).then(|| build(outside, None)).transpose()?,
            pace,
            max_body: options.max_body,
            bypasses_caches: false,
        })
    }

    pub fn route(&self) -> &Route {
        &self.route
    }

    pub fn paced(&self, pace: Arc<dyn Pace>) -> Self {
        Self { pace, ..self.clone() }
    }

    pub fn routed(&self, route: Route) -> Self {
        Self { route: Arc::new(route), ..self.clone() }
    }

    pub fn capped(&self, max_body: usize) -> Self {
        Self { max_body, ..self.clone() }
    }

    /// Gives each fetch a query key of its own.
    pub fn bypassing_caches(&self) -> Self {
        Self { bypasses_caches: true, ..self.clone() }
    }

    /// Asks the site for one of its URLs, once.
    pub async fn get(&self, url: &Url, persona: &Persona) -> Answer {
        let (mut target, host) = self.route.destination(url);
        if self.bypasses_caches {
            let key = format!("{:016x}", rand::random::<u64>());
            target.query_pairs_mut().append_pair(CACHE_KEY, &key);
        }
        let mut headers = headers_of(persona);
        set(&mut headers, HOST, host.as_deref());
        if self.route.is_to_origin() {
            let address = persona.address.unwrap_or_else(|| browsers::neutral_address(0));
            set(&mut headers, FORWARDED_FOR, Some(&address.to_string()));
            set(&mut headers, FORWARDED_PROTO, Some(url.scheme()));
        }
        self.send(&self.site, url, target, headers, persona).await
    }

    /// Follows redirects within the site. Gives the last URL asked for, and its answer.
    pub async fn follow(&self, url: &Url, persona: &Persona) -> (Url, Answer) {
        self.chase(url, persona, Reach::Site, true).await
    }

    /// Like [`Fetcher::follow`], and on to other hosts that are public.
    pub async fn follow_anywhere(&self, url: &Url, persona: &Persona) -> (Url, Answer) {
        let on_site = self.route.keeps(self.route.root(), url);
        self.chase(url, persona, Reach::Anywhere, on_site).await
    }

    async fn chase(
        &self,
        url: &Url,
        persona: &Persona,
        reach: Reach,
        mut on_site: bool,
    ) -> (Url, Answer) {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let answer = match on_site {
                true => self.get(&url, persona).await,
                false => self.get_outside(&url, persona).await,
            };
            let Some(mut next) = answer.admitted().ok().and_then(|reply| reply.redirect_target())
            else {
                return (url, answer);
            };
            next.set_fragment(None);
            on_site = self.route.keeps(if on_site { &url } else { self.route.root() }, &next);
            if !on_site && reach == Reach::Site {
                return (url, answer);
            }
            url = next;
        }
        let endless = format!("the redirects did not end within {MAX_REDIRECTS} steps");
        (url, Answer::new(Err(Gap::Withheld(endless))))
    }

    async fn get_outside(&self, url: &Url, persona: &Persona) -> Answer {
        let refuse = |why: &str| {
            let host = excerpt(url.host_str().unwrap_or(url.scheme()), 100);
            Answer::new(Err(Gap::NotFetched(format!("{host} {why}"))))
        };
        match &self.outside {
            None => refuse("is another host, and crawlsight is offline"),
            Some(_) if !matches!(url.scheme(), "http" | "https") => refuse("is not a web address"),
            Some(_) if guard::literal_address(url).is_some_and(guard::is_private) => {
                refuse("is a private address")
            }
            Some(client) => self.send(client, url, url.clone(), headers_of(persona), persona).await,
        }
    }

    async fn send(
        &self,
        client: &Client,
        url: &Url,
        target: Url,
        headers: HeaderMap,
        persona: &Persona,
    ) -> Answer {
        if let Err(gap) = self.pace.admit(persona).await {
            return Answer::new(Err(gap));
        }
        let answer = Answer::new(match client.get(target).headers(headers).send().await {
            Ok(response) => Ok(self.read(url, response).await),
            Err(error) => Err(explain(&error)),
        });
        self.pace.observe(persona, &answer);
        answer
    }

    async fn read(&self, url: &Url, mut response: Response) -> Reply {
        let headers = std::mem::take(response.headers_mut());
        let mut body = BytesMut::new();
        let gap = loop {
            match response.chunk().await {
                Ok(Some(chunk)) if body.len() + chunk.len() > self.max_body => {
                    body.extend_from_slice(&chunk[..self.max_body - body.len()]);
                    break Some(Gap::Oversized(self.max_body));
                }
                Ok(Some(chunk)) => body.extend_from_slice(&chunk),
                Ok(None) => break None,
                Err(_) => break Some(Gap::Cut),
            }
        };
        let wire = Capture { bytes: body.freeze(), gap };
        Reply::new(url.clone(), response.status().as_u16(), headers, wire)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Site,
    Anywhere,
}

fn builder(options: &Options) -> ClientBuilder {
    Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .no_proxy()
        .http1_only()
        .http1_title_case_headers()
        .timeout(options.timeout)
        // Shorter, so that a site that is down is not taken for one that drops requests.
        .connect_timeout(options.timeout / 3)
        // Below the idle limit of common servers: a connection that they closed reads as a drop.
        .pool_idle_timeout(Duration::from_secs(1))
        .pool_max_idle_per_host(8)
}

fn build(builder: ClientBuilder, authorities: Option<&PathBuf>) -> Result<Client, SetupError> {
    let mut own = Vec::new();
    if let Some(path) = authorities {
        let fail = |why: String| SetupError::Authorities(path.clone(), why);
        let pem = std::fs::read(path).map_err(|error| fail(error.to_string()))?;
        own = Certificate::from_pem_bundle(&pem).map_err(|error| fail(root_cause(&error)))?;
        if own.is_empty() {
            return Err(fail("it holds none".into()));
        }
    }
    builder.tls_certs_merge(own).build().map_err(|error| SetupError::Client(root_cause(&error)))
}

fn headers_of(persona: &Persona) -> HeaderMap {
    let mut headers = HeaderMap::new();
    set(
        &mut headers,
        USER_AGENT,
        Some(persona.user_agent.as_str()).filter(|text| !text.is_empty()),
    );
    set(&mut headers, ACCEPT, persona.accept.as_deref());
    set(&mut headers, ACCEPT_LANGUAGE, persona.language.as_deref());
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip, br, zstd"));
    headers.insert(MARKER, HeaderValue::from_static(env!("CARGO_PKG_VERSION")));
    headers
}

fn set(headers: &mut HeaderMap, name: HeaderName, value: Option<&str>) {
    if let Some(value) = value.and_then(|text| HeaderValue::from_bytes(text.as_bytes()).ok()) {
        headers.insert(name, value);
    }
}

fn explain(error: &reqwest::Error) -> Gap {
    let cause = if error.is_timeout() { "timed out".to_owned() } else { root_cause(error) };
    if error.is_connect() || error.is_builder() {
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
