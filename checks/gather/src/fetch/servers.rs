//! The servers behind one origin. A fetch goes to one that visitors are sent to, under the TLS name
//! and in the protocol that the proxy uses.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use crawlsight_config::Upstream;
use crawlsight_facts::http::scope::{path_of, under};
use http::HeaderMap;
use http::header::HOST;
use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, ClientBuilder};
use url::{Host, Position, Url};

/// Addresses come and go, and each has a client.
const MAX_CLIENTS: usize = 128;

#[derive(Debug)]
pub(crate) struct Servers {
    urls: Vec<Url>,
    /// Whether the site's `origin_host` is what its certificates name.
    is_named_by_host: bool,
    is_plain_http2: bool,
    preferred: Mutex<Vec<(usize, SocketAddr)>>,
    clients: Mutex<HashMap<Server, Client>>,
}

/// Whatever name is asked for leads here.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Server {
    url: Url,
    /// Without one, any address of the URL's host.
    address: Option<SocketAddr>,
}

impl Servers {
    pub fn new(upstream: &Upstream, has_origin_host: bool) -> Self {
        let is_tls = upstream.origins.iter().any(|url| url.scheme() == "https");
        Self {
            urls: upstream.origins.clone(),
            is_named_by_host: is_tls && has_origin_host,
            is_plain_http2: upstream.uses_http2 && !is_tls,
            preferred: Mutex::default(),
            clients: Mutex::default(),
        }
    }

    pub fn prefer(&self, addresses: Vec<(usize, SocketAddr)>) {
        *self.preferred.lock() = addresses;
    }

    pub fn preferred(&self) -> Vec<(usize, SocketAddr)> {
        self.preferred.lock().clone()
    }

    /// In the order to try them. Always the same one first, so that copies of a page compare alike.
    pub fn in_turn(&self) -> Vec<Server> {
        let preferred = self.preferred.lock();
        let pinned = preferred.iter().filter_map(|(listed, address)| {
            Some(Server { url: self.urls.get(*listed)?.clone(), address: Some(*address) })
        });
        match preferred.is_empty() {
            true => {
                self.urls.iter().map(|url| Server { url: url.clone(), address: None }).collect()
            }
            false => pinned.collect(),
        }
    }

    /// The URL and headers that take a request for `target`, at the first origin, to `server`.
    pub fn address(&self, server: &Server, target: &Url, headers: &HeaderMap) -> (Url, HeaderMap) {
        let (mut url, mut headers) = (under(&server.url, path_of(target)), headers.clone());
        let own = &target[Position::BeforeHost..Position::AfterPort];
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or(own).to_owned();
        // An address in a URL would be connected to, so only a name can stand in.
        if (self.is_named_by_host || self.is_plain_http2)
            && let Some(Ok(Host::Domain(name))) = host.split(':').next().map(Host::parse)
            && url.set_host(Some(&name)).is_ok()
        {
            url.set_port(None).ok();
        }
        headers.remove(HOST);
        if !self.is_plain_http2 && host != url[Position::BeforeHost..Position::AfterPort] {
            crate::fetch::network::set(&mut headers, HOST, Some(&host));
        }
        (url, headers)
    }

    pub fn client(
        &self,
        server: &Server,
        builder: impl FnOnce() -> ClientBuilder,
    ) -> reqwest::Result<Client> {
        let mut clients = self.clients.lock();
        if let Some(client) = clients.get(server) {
            return Ok(client.clone());
        }
        if clients.len() >= MAX_CLIENTS {
            clients.clear();
        }
        let builder = builder().dns_resolver(Arc::new(server.clone()));
        let client = if self.is_plain_http2 { builder.http2_prior_knowledge() } else { builder };
        Ok(clients.entry(server.clone()).or_insert(client.build()?).clone())
    }
}

impl Resolve for Server {
    fn resolve(&self, _: Name) -> Resolving {
        let Self { url, address } = self.clone();
        Box::pin(async move {
            let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default());
            let found: Vec<_> = match address {
                Some(address) => vec![address],
                None => tokio::net::lookup_host(format!("{host}:{}", port.unwrap_or(0)))
                    .await?
                    .collect(),
            };
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}
