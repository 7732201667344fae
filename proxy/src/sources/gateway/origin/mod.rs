//! Where a site's requests go.

mod addresses;
mod health;
mod link;
mod server;

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use crawlsight_config::{Settings, Site, Upstream};
use crawlsight_gather::read_authorities;
use pingora::{Error, ErrorType, Result};
use rustls_pki_types::CertificateDer;
use tokio::sync::{Notify, watch};
use url::{Host, Position};

pub use link::{Event, Link};
use server::{Dialler, Server};

use crate::util::failure::Failure;

/// Addresses that do not answer at all, for one request. Those that refuse cost no time.
const MAX_TIMEOUTS: usize = 2;
/// How long requests wait for an address to pass, after a start or a change of the origin.
const FIRST_CHECK: Duration = Duration::from_secs(1);

/// What kind of connection a request must have.
#[derive(Clone, Copy, Default)]
pub struct Need {
    pub http1: bool,
    pub fresh: bool,
    /// The request cannot be sent again, so the origin must not be about to close the connection.
    pub recent: bool,
    /// An HTTP/2 origin may retire a connection under any stream but its first.
    pub first_stream: bool,
}

/// All that the settings say of an origin.
#[derive(PartialEq)]
struct Plan {
    site: String,
    upstream: Upstream,
    origin_host: Option<String>,
    authorities: Vec<CertificateDer<'static>>,
    /// The Host for a request that has none.
    authority: String,
    /// The Host of a health check.
    public_host: String,
    /// Whether a visitor who says "localhost" must be asking for the origin by its own name.
    renames_localhost: bool,
    connect: Duration,
}

pub struct Origin {
    plan: Plan,
    dialler: Dialler,
    servers: ArcSwap<Vec<Arc<Server>>>,
    turn: AtomicUsize,
    is_tended: AtomicBool,
    /// Counts the rounds of name lookups. Dropping it ends the origin's tasks.
    lookups: watch::Sender<u64>,
    /// True until an address has passed its `health.path`, or each has been tried.
    awaits_a_check: watch::Sender<bool>,
    /// A connection has failed, so a name may have moved.
    doubt: Arc<Notify>,
}

impl Origin {
    /// One of `earlier` if the settings have not changed it, with its addresses, their health and
    /// their connections.
    pub fn new(
        site: &Site,
        settings: &Settings,
        earlier: &[Arc<Self>],
    ) -> Result<Arc<Self>, Failure> {
        let authority = site.origin[Position::BeforeHost..Position::AfterPort].to_owned();
        let public = site.public_url.as_ref().and_then(url::Url::host_str);
        let public_host = site.origin_host.as_deref().or(site.first_host()).or(public);
        let authorities = site.origin_ca.as_deref().map(read_authorities).transpose()?;
        let plan = Plan {
            site: site.name.clone(),
            upstream: settings.upstream(site),
            origin_host: site.origin_host.clone(),
            authorities: authorities.unwrap_or_default(),
            public_host: public_host.unwrap_or(&authority).to_owned(),
            authority,
            renames_localhost: site.hosts.is_empty()
                && matches!(site.origin.host(), Some(Host::Domain(name)) if name != "localhost"),
            connect: settings.timeouts.connect,
        };
        if let Some(same) = earlier.iter().find(|origin| origin.plan == plan) {
            return Ok(same.clone());
        }
        let origin = Self {
            dialler: Dialler::new(&plan, site)?,
            awaits_a_check: watch::Sender::new(plan.upstream.health_path.is_some()),
            plan,
            servers: ArcSwap::default(),
            turn: AtomicUsize::new(0),
            is_tended: AtomicBool::new(false),
            lookups: watch::Sender::new(0),
            doubt: Arc::default(),
        };
        origin.set_addresses(&[]);
        Ok(Arc::new(origin))
    }

    /// Closes idle connections. The first call starts the lookups and the health checks.
    pub fn tend(self: &Arc<Self>) {
        self.servers.load().iter().for_each(|server| server.close_idle());
        if !self.is_tended.swap(true, Ordering::Relaxed) {
            self.spawn(addresses::follow(Arc::downgrade(self), addresses::look_up));
            self.spawn(health::check_forever(Arc::downgrade(self)));
        }
    }

    /// The addresses that are up, each with the place of its URL in the settings, and how many there are in all.
    pub fn health(&self) -> (Vec<(usize, SocketAddr)>, usize) {
        let servers = self.servers.load();
        let up = servers.iter().filter(|server| server.is_up());
        (up.map(|server| (server.listed, server.address)).collect(), servers.len())
    }

    /// A connection to the next address in turn that takes one.
    pub async fn link(self: &Arc<Self>, need: Need) -> Result<Link> {
        if *self.awaits_a_check.borrow() {
            Box::pin(self.await_first_check()).await;
        }
        let chosen = self.choose(&[]);
        match chosen.as_ref().filter(|_| !need.fresh).and_then(|server| server.kept(need)) {
            Some(link) => Ok(link),
            None => Box::pin(self.connect(chosen, need)).await,
        }
    }

    /// The `Host` to send in place of the client's, if another.
    pub fn host_for(&self, clients: &str) -> Option<&str> {
        let is_local = || {
            let name = without_port(clients);
            name.eq_ignore_ascii_case("localhost")
                || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        };
        let plan = &self.plan;
        let needs_name = clients.is_empty() || (plan.renames_localhost && is_local());
        plan.origin_host.as_deref().or(needs_name.then_some(&plan.authority))
    }

    async fn await_first_check(self: &Arc<Self>) {
        self.tend();
        let mut awaits = self.awaits_a_check.subscribe();
        tokio::time::timeout(FIRST_CHECK, awaits.wait_for(|awaits| !awaits)).await.ok();
        self.awaits_a_check.send_replace(false);
    }

    async fn connect(
        self: &Arc<Self>,
        mut chosen: Option<Arc<Server>>,
        need: Need,
    ) -> Result<Link> {
        if chosen.is_none() {
            self.tend();
            let mut lookups = self.lookups.subscribe();
            tokio::time::timeout(self.plan.connect, lookups.wait_for(|done| *done > 0)).await.ok();
            chosen = self.choose(&[]);
        }
        let mut failure = Error::explain(ErrorType::ConnectError, "its name does not resolve");
        let (mut tried, mut timeouts) = (Vec::new(), 0);
        while let Some(server) = chosen.filter(|_| timeouts < MAX_TIMEOUTS) {
            match server.connect(need).await {
                Ok(link) => return Ok(link),
                Err(error) => failure = error,
            }
            timeouts += usize::from(failure.etype() == &ErrorType::ConnectTimedout);
            tried.push(server.address);
            self.doubt.notify_one();
            chosen = self.choose(&tried);
        }
        self.doubt.notify_one();
        Err(failure.into_up())
    }

    /// When none is up, any: a wrong health check must not take the site down.
    fn choose(&self, tried: &[SocketAddr]) -> Option<Arc<Server>> {
        let servers = self.servers.load();
        if let ([only], []) = (&servers[..], tried) {
            return Some(only.clone());
        }
        let turn = self.turn.fetch_add(1, Ordering::Relaxed);
        let must_pass = self.plan.upstream.health_path.is_some();
        let doubt = |server: &Server| match server.is_up() {
            true => u8::from(must_pass && !server.has_passed_a_check()),
            false => 2,
        };
        (0..=2).find_map(|least| {
            let mut fit = servers
                .iter()
                .filter(|server| doubt(server) == least && !tried.contains(&server.address));
            let first = fit.clone().next()?;
            Some(fit.nth(turn % fit.clone().count().max(1)).unwrap_or(first).clone())
        })
    }

    /// Runs `work` for as long as the origin exists.
    fn spawn(&self, work: impl Future<Output = Option<()>> + Send + 'static) {
        let mut lookups = self.lookups.subscribe();
        tokio::spawn(async move {
            tokio::select! {
                _ = work => {}
                _ = lookups.wait_for(|_| false) => {}
            }
        });
    }
}

fn without_port(host: &str) -> &str {
    match host.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => host.split(':').next(),
    }
    .unwrap_or(host)
}
