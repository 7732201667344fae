//! The settings of the data path: TLS, limits, and the way to each origin.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use url::Url;

use crate::{Settings, Site};

/// The TLS listener.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tls {
    pub listen: SocketAddr,
    /// Never empty. The first is for clients that ask for no name that any has.
    pub certificates: Vec<Certificate>,
}

/// Two PEM files, which may be the same.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Certificate {
    pub chain: PathBuf,
    pub key: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Client connections at once, and requests at once.
    pub connections: usize,
    /// The bytes of a request's line and headers.
    pub request_head: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { connections: 10_000, request_head: 64 << 10 }
    }
}

/// The servers behind one site.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Upstream {
    /// The site's `origin` comes first, and all have its scheme.
    pub origins: Vec<Url>,
    pub uses_http2: bool,
    /// Without one, a health check only connects.
    pub health_path: Option<String>,
    pub health_every: Duration,
}

impl Upstream {
    pub(crate) fn of(site: &Site) -> Self {
        Self {
            origins: vec![site.origin.clone()],
            uses_http2: false,
            health_path: None,
            health_every: Duration::from_secs(5),
        }
    }
}

impl Settings {
    /// For a site that these settings do not have, its `origin` alone.
    pub fn upstream(&self, site: &Site) -> Upstream {
        let loaded = self.upstreams.get(&site.name);
        let loaded = loaded.filter(|upstream| upstream.origins.first() == Some(&site.origin));
        loaded.cloned().unwrap_or_else(|| Upstream::of(site))
    }
}
