//! One address of an origin: whether it is up, and the connections that are kept to it.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use crawlsight_config::Site;
use crawlsight_facts::text::excerpt;
use crawlsight_gather::SetupError;
use parking_lot::Mutex;
use pingora::connectors::http::v2::Connector;
use pingora::protocols::ALPN;
use pingora::protocols::http::client::HttpSession;
use pingora::protocols::http::v2::client::Http2Session;
use pingora::protocols::tls::CaType;
use pingora::tls::{RootCertStore, load_platform_certs_incl_env_into_store};
use pingora::upstreams::peer::HttpPeer;
use pingora::utils::tls::{WrappedX509, parse_x509};
use pingora::{Error, ErrorType, OrErr, Result};
use tokio::net::TcpStream;
use url::Url;

use super::{Link, Need, Plan, without_port};
use crate::sources::gateway::wire::{BufferedConn, Pace};
use crate::util::failure::Failure;

/// Under the five seconds of Apache and Node, so that we close an idle connection first.
const IDLE: Duration = Duration::from_secs(4);
/// Gunicorn closes an idle connection after two seconds, and others are set to one.
const RECENT: Duration = Duration::from_millis(750);
const MAX_IDLE: usize = 1024;
const MAX_STREAMS: u32 = 100;
/// What an HTTP/2 origin may send ahead of one slow client.
const STREAM_WINDOW: u32 = 256 * 1024;

/// For TLS and HTTP/2. It reads the system's authorities, and would panic on bad ones.
static CONNECTOR: LazyLock<Result<Connector, String>> = LazyLock::new(|| {
    let readable = load_platform_certs_incl_env_into_store(&mut RootCertStore::empty());
    readable.map(|()| Connector::new(None)).map_err(|error| error.root_cause().to_string())
});

/// What all addresses of an origin share.
#[derive(Clone)]
pub struct Dialler {
    site: Arc<str>,
    is_tls: bool,
    uses_http2: bool,
    tls_name: Option<String>,
    authorities: Option<Arc<CaType>>,
    /// Keeps its HTTP/2 connections apart from those made under other settings.
    pool: u64,
    connector: Option<&'static Connector>,
    timeout: Duration,
}

pub struct Server {
    /// The place of its URL in the settings.
    pub listed: usize,
    pub address: SocketAddr,
    dialler: Dialler,
    peer: HttpPeer,
    is_up: AtomicBool,
    /// Then only a check brings it back up, and not a connection.
    is_checked: AtomicBool,
    has_passed_a_check: AtomicBool,
    /// HTTP/1 connections, the longest idle first.
    idle: Mutex<VecDeque<(BufferedConn, Instant)>>,
}

impl Dialler {
    pub(super) fn new(plan: &Plan, site: &Site) -> Result<Self, Failure> {
        let (is_tls, uses_http2) = (site.origin.scheme() == "https", plan.upstream.uses_http2);
        let connector = (is_tls || uses_http2).then(|| CONNECTOR.as_ref()).transpose().map_err(|why| {
            Failure::usage(format!(
                "cannot read the system's certificate authorities: {why}. Install ca-certificates, or set SSL_CERT_FILE"
            ))
        })?;
        let mut authorities = Vec::new();
        for certificate in &plan.authorities {
            // Pingora's own parsing panics on a bad one.
            x509_parser::parse_x509_certificate(certificate).map_err(|error| {
                SetupError::Authorities(
                    site.origin_ca.clone().unwrap_or_default(),
                    error.to_string(),
                )
            })?;
            authorities.push(WrappedX509::new(certificate.to_vec(), parse_x509));
        }
        Ok(Self {
            site: plan.site.as_str().into(),
            is_tls,
            uses_http2,
            tls_name: plan.origin_host.as_deref().map(|host| without_port(host).to_owned()),
            authorities: (!authorities.is_empty()).then(|| authorities.into()),
            pool: rand::random(),
            connector,
            timeout: plan.connect * if is_tls { 2 } else { 1 },
        })
    }

    pub fn server(&self, listed: usize, url: &Url, address: SocketAddr) -> Arc<Server> {
        // Never empty, which would turn the check of the certificate off.
        let own_name = || url.domain().map_or_else(|| address.ip().to_string(), str::to_owned);
        let mut peer =
            HttpPeer::new(address, self.is_tls, self.tls_name.clone().unwrap_or_else(own_name));
        peer.group_key = self.pool;
        peer.options.ca = self.authorities.clone();
        peer.options.alpn = if self.is_tls { ALPN::H2H1 } else { ALPN::H2 };
        peer.options.max_h2_streams = MAX_STREAMS as usize;
        peer.options.h2_stream_window_size = Some(STREAM_WINDOW);
        // Room for every stream, so that slow clients cannot stall the others.
        peer.options.h2_connection_window_size = Some(MAX_STREAMS * STREAM_WINDOW);
        Arc::new(Server {
            listed,
            address,
            dialler: self.clone(),
            peer,
            is_up: AtomicBool::new(true),
            is_checked: AtomicBool::new(false),
            has_passed_a_check: AtomicBool::new(false),
            idle: Mutex::default(),
        })
    }
}

impl Server {
    pub fn is_tls(&self) -> bool {
        self.dialler.is_tls
    }

    pub fn is_up(&self) -> bool {
        self.is_up.load(Ordering::Relaxed)
    }

    pub fn has_passed_a_check(&self) -> bool {
        self.has_passed_a_check.load(Ordering::Relaxed)
    }

    pub fn mark_down(&self, why: &str) {
        if self.is_up.swap(false, Ordering::Relaxed) {
            let why = excerpt(why, 200);
            tracing::warn!(site = %self.dialler.site, "the origin's address {} is down: {why}", self.address);
        }
    }

    fn mark_up(&self) {
        if !self.is_up.swap(true, Ordering::Relaxed) {
            tracing::info!(site = %self.dialler.site, "the origin's address {} is up", self.address);
        }
    }

    pub fn set_checked(&self, is_checked: bool) {
        self.is_checked.store(is_checked, Ordering::Relaxed);
    }

    /// An address gets no second chance before it has passed once.
    pub fn note_check(&self, checked: &Result<()>) {
        match checked {
            Ok(()) => {
                self.has_passed_a_check.store(true, Ordering::Relaxed);
                self.mark_up();
            }
            Err(_) if self.has_passed_a_check() => {}
            Err(error) => self.mark_down(why(error)),
        }
    }

    /// The HTTP/1 connection that was used last, unless the origin has closed it.
    pub fn kept(self: &Arc<Self>, need: Need) -> Option<Link> {
        // An https origin may have declined HTTP/2, and then these are all there is.
        let takes_http1 = need.http1 || !self.dialler.uses_http2 || self.dialler.is_tls;
        let is_fit =
            |(_, since): &mut (BufferedConn, Instant)| !need.recent || since.elapsed() < RECENT;
        let mut newest_first =
            std::iter::from_fn(|| self.idle.lock().pop_back_if(is_fit).map(|(wire, _)| wire));
        let wire = takes_http1.then(|| newest_first.find(BufferedConn::is_quiet))??;
        Some(Link::http1(self.clone(), wire, true))
    }

    pub fn keep(&self, wire: BufferedConn) {
        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE {
            idle.push_back((wire, Instant::now()));
        }
    }

    pub fn keep_http2(&self, session: Http2Session) {
        if let Some(connector) = self.dialler.connector {
            connector.release_http_session(session, &self.peer, Some(IDLE));
        }
    }

    pub fn close_idle(&self) {
        let mut idle = self.idle.lock();
        while idle.pop_front_if(|(_, since)| since.elapsed() >= IDLE).is_some() {}
    }

    pub async fn connect(self: &Arc<Self>, need: Need) -> Result<Link> {
        let error = match tokio::time::timeout(self.dialler.timeout, self.dial(need)).await {
            Ok(Ok(link)) => {
                if !self.is_checked.load(Ordering::Relaxed) {
                    self.mark_up();
                }
                return Ok(link);
            }
            Ok(Err(error)) => Error::explain(ErrorType::ConnectError, cause_of(&error)),
            Err(_) => {
                Error::explain(ErrorType::ConnectTimedout, "it did not take the connection in time")
            }
        };
        self.mark_down(why(&error));
        Err(error)
    }

    async fn dial(self: &Arc<Self>, need: Need) -> Result<Link> {
        let uses_http2 = self.dialler.uses_http2 && !need.http1;
        let wire = match self.dialler.connector {
            Some(connector) if uses_http2 => {
                if !need.fresh
                    && !need.first_stream
                    && let Ok(Some(shared)) = connector.reused_http_session(&self.peer).await
                {
                    return Ok(Link::http2(self.clone(), shared, true));
                }
                match connector.new_http_session::<_, ()>(&self.peer).await? {
                    HttpSession::H2(session) => {
                        return Ok(Link::http2(self.clone(), session, false));
                    }
                    HttpSession::H1(session) => BufferedConn::new(session.into_inner(), Pace::Held),
                    HttpSession::Custom(()) => return Err(Error::new(ErrorType::InternalError)),
                }
            }
            Some(connector) if self.dialler.is_tls => {
                let mut peer = self.peer.clone();
                peer.options.alpn = ALPN::H1;
                BufferedConn::new(connector.transport().new_stream(&peer).await?, Pace::Held)
            }
            _ => {
                let stream = TcpStream::connect(self.address).await;
                let stream = stream.or_err(ErrorType::ConnectError, "connecting")?;
                stream.set_nodelay(true).ok();
                BufferedConn::new(stream, Pace::Held)
            }
        };
        Ok(Link::http1(self.clone(), wire, false))
    }
}

/// Pingora puts a TLS failure in a context, and only the local address beneath it.
fn cause_of(error: &Error) -> String {
    let root = error.root_cause().to_string();
    let chain = std::iter::successors(Some(error), |error| {
        Some(error.cause.as_ref()?.downcast_ref::<Box<Error>>()?.as_ref())
    });
    match chain.filter_map(|error| error.context.as_ref()).last() {
        Some(context) if root.starts_with("local address") => {
            context.as_str().rsplit("cause: ").next().unwrap_or_default().to_owned()
        }
        _ => root,
    }
}

fn why(error: &Error) -> &str {
    match (error.etype(), &error.context) {
        // This one's text holds the reply's headers.
        (ErrorType::InvalidHTTPHeader, _) | (_, None) => error.etype().as_str(),
        (_, Some(context)) => context.as_str(),
    }
}
