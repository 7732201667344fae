//! Where a site's requests go.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use crawlsight_config::{Site, Timeouts};
use crawlsight_gather::SetupError;
use pingora::protocols::tls::CaType;
use pingora::upstreams::peer::{HttpPeer, Peer};
use pingora::utils::tls::{WrappedX509, parse_x509};
use pingora::{Error, ErrorType};
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use url::{Host, Position};

use crate::failure::Failure;

const DNS_REFRESH: Duration = Duration::from_secs(30);
/// Under the five seconds of Apache and Node, so that we close an idle connection first.
const IDLE: Duration = Duration::from_secs(4);

pub struct Origin {
    host: Host,
    port: u16,
    is_tls: bool,
    tls_name: String,
    authorities: Option<Arc<CaType>>,
    /// The one that worked last comes first.
    addresses: ArcSwap<Vec<SocketAddr>>,
    authority: String,
    origin_host: Option<String>,
    /// Whether a visitor who says "localhost" must be asking for the origin by its own name.
    renames_localhost: bool,
}

impl Origin {
    pub fn new(site: &Site) -> Result<Self, Failure> {
        let url = &site.origin;
        let (Some(host), Some(port)) = (url.host(), url.port_or_known_default()) else {
            return Err(Failure::usage(format!(
                "the origin {url} names no host. Write it as http://127.0.0.1:3000"
            )));
        };
        let literal: Option<IpAddr> = match host {
            Host::Ipv4(address) => Some(address.into()),
            Host::Ipv6(address) => Some(address.into()),
            Host::Domain(_) => None,
        };
        let own_name = literal.map_or_else(|| host.to_string(), |address| address.to_string());
        Ok(Self {
            port,
            is_tls: url.scheme() == "https",
            tls_name: site
                .origin_host
                .as_deref()
                .map_or(own_name, |name| without_port(name).to_owned()),
            authorities: site.origin_ca.as_deref().map(read_authorities).transpose()?,
            addresses: ArcSwap::from_pointee(
                literal.map(|address| (address, port).into()).into_iter().collect(),
            ),
            authority: url[Position::BeforeHost..Position::AfterPort].to_owned(),
            origin_host: site.origin_host.clone(),
            renames_localhost: site.hosts.is_empty()
                && matches!(host, Host::Domain(name) if name != "localhost"),
            host: host.to_owned(),
        })
    }

    pub async fn peer(
        &self,
        timeouts: &Timeouts,
        silence: Duration,
    ) -> pingora::Result<Box<HttpPeer>> {
        if self.addresses.load().is_empty() {
            tokio::time::timeout(timeouts.connect, self.resolve()).await.ok();
        }
        let Some(address) = self.addresses.load().first().copied() else {
            return Err(
                Error::explain(ErrorType::ConnectNoRoute, "its name does not resolve").into_up()
            );
        };
        let tls_name = if self.is_tls { self.tls_name.clone() } else { String::new() };
        let mut peer = Box::new(HttpPeer::new(address, self.is_tls, tls_name));
        peer.options.connection_timeout = Some(timeouts.connect);
        peer.options.total_connection_timeout = Some(timeouts.connect * 2);
        peer.options.read_timeout = Some(silence);
        peer.options.write_timeout = Some(timeouts.origin);
        peer.options.idle_timeout = Some(IDLE);
        peer.options.ca = self.authorities.clone();
        Ok(peer)
    }

    /// Puts an address that failed last in line. Gives how many there are.
    pub fn pass_over(&self, failed: &HttpPeer) -> usize {
        let addresses = self.addresses.rcu(|addresses| {
            let mut addresses = Vec::clone(addresses);
            addresses.sort_by_key(|address| Some(address) == failed.address().as_inet());
            addresses
        });
        addresses.len()
    }

    /// The `Host` to send in place of the client's, if another.
    pub fn host_for(&self, clients: &str) -> Option<&str> {
        let is_local = || {
            let name = without_port(clients);
            name.eq_ignore_ascii_case("localhost")
                || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        };
        let needs_name = clients.is_empty() || (self.renames_localhost && is_local());
        self.origin_host.as_deref().or(needs_name.then_some(&self.authority))
    }

    pub async fn follow_dns(self: Arc<Self>) {
        let Host::Domain(_) = self.host else { return };
        loop {
            self.resolve().await;
            tokio::time::sleep(DNS_REFRESH).await;
        }
    }

    /// A failed lookup leaves the last addresses in use.
    async fn resolve(&self) {
        let Ok(found) = tokio::net::lookup_host((self.host.to_string(), self.port)).await else {
            return;
        };
        let mut found: Vec<SocketAddr> = found.collect();
        let working = self.addresses.load().first().copied();
        found.sort_by_key(|address| Some(*address) != working);
        self.addresses.store(Arc::new(found));
    }
}

fn without_port(host: &str) -> &str {
    match host.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => host.split(':').next(),
    }
    .unwrap_or(host)
}

fn read_authorities(path: &Path) -> Result<Arc<CaType>, SetupError> {
    let fail =
        |why: &dyn std::fmt::Display| SetupError::Authorities(path.to_owned(), why.to_string());
    let mut authorities = Vec::new();
    for certificate in CertificateDer::pem_file_iter(path).map_err(|error| fail(&error))? {
        let certificate = certificate.map_err(|error| fail(&error))?;
        // Pingora's own parser panics on what this one refuses.
        pingora::tls::RootCertStore::empty()
            .add(certificate.clone())
            .map_err(|error| fail(&error))?;
        authorities.push(WrappedX509::new(certificate.to_vec(), parse_x509));
    }
    Ok(authorities.into())
}
