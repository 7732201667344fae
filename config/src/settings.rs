//! The settings and their defaults. `load` fills them from a file and the flags.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderName;
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::fingerprint::Fingerprint;
use crate::load::NamedFile;
use crate::proxy::{Limits, Tls, Upstream};
use crate::registry::Registry;
use crate::site::{Site, bare_host};
use crate::sources::Sources;
use crate::{Access, Peers};

/// What the command adds to the file. Its flags win.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overrides {
    pub origin: Option<String>,
    pub listen: Option<String>,
    pub admin: Option<String>,
    #[serde(skip)]
    pub data_dir: Option<PathBuf>,
    pub offline: bool,
    /// The ids that a waiver may name, beside those of the checks that open findings.
    #[serde(skip)]
    pub checks: Vec<&'static str>,
}

/// What settings were read from. Another process gets the same settings from it, whatever has
/// become of the file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Written {
    pub text: String,
    pub file_name: OsString,
    pub flags: Overrides,
}

/// Leaves out the text, so that settings print alike however their file was saved.
impl fmt::Debug for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file_name, flags, .. } = self;
        f.debug_struct("Written").field("file_name", file_name).field("flags", flags).finish()
    }
}

/// Everything that can be set. `docs/settings.md` describes each key.
#[derive(Clone, Debug)]
pub struct Settings {
    /// `None` runs no proxy listener.
    pub listen: Option<SocketAddr>,
    pub admin: SocketAddr,
    pub data_dir: PathBuf,
    pub threads: usize,
    pub offline: bool,
    pub trusted_proxies: Vec<IpNet>,
    pub client_address_header: Option<HeaderName>,
    pub log_format: LogFormat,
    /// Where agents' requests are logged. `-` is standard output.
    pub agent_log: Option<PathBuf>,
    pub pid_file: Option<PathBuf>,
    pub reload_on_change: bool,
    /// This replica's name.
    pub replica: Option<String>,
    /// The name of the one replica that grades. `None` lets each.
    pub grader: Option<String>,
    pub(crate) fingerprint: Fingerprint,
    pub written: Arc<Written>,
    pub sites: Vec<Site>,
    pub audit: Audit,
    pub grade: Grade,
    pub timeouts: Timeouts,
    pub tls: Option<Tls>,
    pub limits: Limits,
    /// By the name of the site.
    pub(crate) upstreams: BTreeMap<String, Upstream>,
    pub identity: Identity,
    pub store: Store,
    pub sources: Sources,
    pub webhooks: Vec<Webhook>,
    pub access: Access,
    pub peers: Peers,
    /// The built-in agents, with those of `[[agent]]`.
    pub registry: Arc<Registry>,
    pub(crate) named_files: Vec<NamedFile>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            listen: Some((Ipv4Addr::LOCALHOST, 8080).into()),
            admin: (Ipv4Addr::LOCALHOST, 9464).into(),
            data_dir: "data".into(),
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            offline: false,
            trusted_proxies: Vec::new(),
            client_address_header: None,
            log_format: LogFormat::default(),
            agent_log: None,
            pid_file: None,
            reload_on_change: true,
            replica: None,
            grader: None,
            fingerprint: Fingerprint::default(),
            written: Arc::default(),
            sites: Vec::new(),
            audit: Audit::default(),
            grade: Grade::default(),
            timeouts: Timeouts::default(),
            tls: None,
            limits: Limits::default(),
            upstreams: BTreeMap::new(),
            identity: Identity::default(),
            store: Store::default(),
            sources: Sources::default(),
            webhooks: Vec::new(),
            access: Access::default(),
            peers: Peers::default(),
            registry: Arc::new(Registry::built_in()),
            named_files: Vec::new(),
        }
    }
}

impl Settings {
    /// Of the file and the flags as they were loaded.
    pub fn fingerprint(&self) -> &Fingerprint {
        &self.fingerprint
    }

    /// Whether `grader` names a replica other than this one. A name with no dot fits any domain.
    pub fn leaves_grades_to_another(&self) -> bool {
        let replica = self.replica.as_deref().unwrap_or_default();
        let names = [replica, replica.split('.').next().unwrap_or_default()];
        let is_other = |grader: &str| !names.iter().any(|name| name.eq_ignore_ascii_case(grader));
        self.grader.as_deref().is_some_and(is_other)
    }

    /// The index in `sites` for a Host header, whatever its case, port or trailing dot.
    ///
    /// An exact name beats the longest wildcard, which beats the site with no hosts. Allocates nothing.
    pub fn site_for_host(&self, host_header: &str) -> Option<usize> {
        let host = bare_host(host_header);
        let fits = self
            .sites
            .iter()
            .enumerate()
            .filter_map(|(index, site)| Some((site.fit(host)?, index)));
        fits.max().map(|(_, index)| index)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Audit {
    pub fetches_per_second: f64,
    pub watch_every: Duration,
    /// Whether a replay may carry the crawler's forwarded address.
    pub replay_address: bool,
    /// In bytes.
    pub max_body: usize,
    pub queue: usize,
    pub robots_grace: Duration,
    pub findings_expire: Duration,
}

impl Default for Audit {
    fn default() -> Self {
        Self {
            fetches_per_second: 2.0,
            watch_every: Duration::from_mins(1),
            replay_address: true,
            max_body: 4 << 20,
            queue: 16384,
            robots_grace: days(1),
            findings_expire: days(7),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Grade {
    /// `None` runs no scheduled grades.
    pub every: Option<Duration>,
    pub pages: usize,
    pub time_budget: Duration,
    pub fetches_per_second: f64,
    pub in_flight: usize,
    /// A file of the hosts that sell to agents.
    pub census_hosts: Option<PathBuf>,
    /// The Chromium that reads WebMCP tools: a path, or a name to look for in `PATH`.
    pub browser: Option<PathBuf>,
}

impl Default for Grade {
    fn default() -> Self {
        Self {
            every: Some(Duration::from_hours(1)),
            pages: 25,
            time_budget: Duration::from_secs(120),
            fetches_per_second: 20.0,
            in_flight: 4,
            census_hosts: None,
            browser: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timeouts {
    pub connect: Duration,
    /// Silence from the origin.
    pub origin: Duration,
    /// Silence from the client.
    pub client: Duration,
    /// Silence on a WebSocket or an event stream.
    pub stream: Duration,
    pub keep_alive: Duration,
    /// One of crawlsight's own fetches, from start to end.
    pub fetch: Duration,
    pub shutdown: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            connect: Duration::from_secs(5),
            origin: Duration::from_secs(60),
            client: Duration::from_secs(60),
            stream: Duration::from_hours(1),
            keep_alive: Duration::from_secs(75),
            fetch: Duration::from_secs(15),
            shutdown: Duration::from_secs(10),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// Replacements for an agent's feeds, by the registry's spelling of its token.
    pub ranges: BTreeMap<String, Vec<Source>>,
    pub refresh_every: Duration,
    /// A fetched feed older than this is stale.
    pub max_age: Duration,
    /// The resolver for reverse DNS. `None` is the system's.
    pub dns: Option<SocketAddr>,
    pub signers: Vec<Signer>,
}

impl Default for Identity {
    fn default() -> Self {
        Self {
            ranges: BTreeMap::new(),
            refresh_every: Duration::from_hours(6),
            max_age: days(7),
            dns: None,
            signers: Vec::new(),
        }
    }
}

/// Where a list of addresses or keys is read from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    File(PathBuf),
    Url(Url),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Url(url) => url.fmt(f),
        }
    }
}

/// A Web Bot Auth signer whose keys may be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signer {
    /// The origin named in Signature-Agent.
    pub url: Url,
    /// The registry's spelling of the token that its requests count under.
    pub agent: Option<String>,
    /// Read in place of its well-known directory.
    pub keys: Option<Source>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store {
    pub keep: Duration,
    /// For each site.
    pub keep_grades: usize,
}

impl Default for Store {
    fn default() -> Self {
        Self { keep: days(90), keep_grades: 2500 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Webhook {
    pub url: Url,
    pub format: WebhookFormat,
    /// Whether suspected findings are sent too.
    pub suspected: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WebhookFormat {
    #[default]
    Json,
    Slack,
}

pub(crate) const fn days(count: u64) -> Duration {
    Duration::from_hours(24 * count)
}
