//! The keys above the first table, and the tables under them.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use http::HeaderName;
use ipnet::IpNet;
use serde_json::Value;

use super::peers::read_peers;
use super::site::read_sites;
use super::{
    Access, Audit, Fingerprint, Grade, Identity, Limits, Peer, Peers, Site, Sources, Store,
    Timeouts, Tls, Upstream, Webhook, Written,
};
use crate::agents::{Registry, with_agents};
use crate::reader::values::{self, bare_host};
use crate::reader::{Loaded, Mistake, NamedFile, Node, Setting, Table, table, words};

table! {
    /// Everything that can be set.
    #[derive(Clone, Debug)]
    pub struct Settings: Default
    in "" or "at the top of the file, above the first table", then join_tables {
        /// The proxy's listener. `"none"` runs the watch, the grades and the log readers with no
        /// proxy.
        #[key(show = show_listener)]
        pub listen: Option<SocketAddr> = "127.0.0.1:8080" => |it| it.parsed(values::listener),
        /// The listener for metrics, health, [the API](admin.md) and the web page. It cannot share
        /// the proxy's address.
        pub admin: SocketAddr = "127.0.0.1:9464" => |it| it.parsed(values::socket),
        /// The listener for [pushed logs](reference/logs.md#pushed-logs).
        #[key(example = "127.0.0.1:9465")]
        pub ingest: Option<SocketAddr> => |it| it.parsed(values::listener),
        /// Where state is kept.
        #[key(unset = "`data` in the working directory", example = "data")]
        pub data_dir: PathBuf = ("data".into()) => |it| it.path(),
        /// Proxy threads, 1 to 1024.
        #[key(unset = "one a core", example = 2)]
        pub threads: usize = (cores()) => |it| it.count(1..=1024),
        /// Contact nothing but the origins and public URLs.
        #[key(example = true)]
        pub offline: bool = false => |it| it.boolean(),
        /// Addresses or CIDR ranges whose forwarded headers are believed. A bare address is a /32
        /// or /128.
        #[key(example = ["10.0.0.0/8"])]
        pub trusted_proxies: Vec<IpNet> => |it| it.each(4096, |it| it.parsed(values::network)),
        /// The header in which a trusted proxy gives the client's address, such as
        /// `"CF-Connecting-IP"`.
        #[key(unset = "`X-Forwarded-For`", example = "CF-Connecting-IP")]
        pub client_address_header: Option<HeaderName> => header_name,
        /// Whether the proxy's listeners require a [PROXY header](reference/proxy.md#the-proxy-protocol), which
        /// they take from `trusted_proxies` only.
        #[key(example = true)]
        pub proxy_protocol: bool = false => |it| it.boolean(),
        /// `"text"` or `"json"`, for crawlsight's own log.
        #[key(example = "json")]
        pub log_format: LogFormat = "text" => |it| it.word(&LogFormat::WORDS),
        /// A file for the [agent log](reference/operation.md#the-agent-log), or `"-"` for standard output.
        #[key(example = "agents.log")]
        pub agent_log: Option<PathBuf> => file_or_stdout,
        /// A file that holds the id of the process that serves, also after an
        /// [upgrade](reference/operation.md#upgrades).
        #[key(example = "crawlsight.pid")]
        pub pid_file: Option<PathBuf> => |it| it.output_file(),
        /// Whether a saved change is [reloaded](reference/operation.md#reloads) without a signal.
        #[key(example = false)]
        pub reload_on_change: bool = true => |it| it.boolean(),
        /// This [replica's](reference/replicas.md) name.
        #[key(unset = "the host name", example = "web-2")]
        pub replica: Option<String> => replica_name,
        /// The name of the one replica that runs scheduled grades.
        #[key(unset = "none: each replica grades", example = "web-1")]
        pub grader: Option<String> => replica_name,
        // This stands above the tables that name agents, and holds the built-in ones too.
        /// [Added or changed agents](#agent), at most 256.
        pub registry as "agent": Arc<Registry> => with_agents,
        /// [Sites](#site), at most 256. `serve` needs one.
        pub sites as "site": Vec<Site> => read_sites,
        /// [The live audit](#audit).
        pub audit: Audit => |it| it.section::<Audit>(),
        /// [Scheduled grades](#grade).
        pub grade: Grade => |it| it.section::<Grade>(),
        /// [Timeouts](#timeouts).
        pub timeouts: Timeouts => |it| it.section::<Timeouts>(),
        /// [The TLS listener](#tls).
        pub tls: Option<Tls> => |it| it.section::<Tls>(),
        /// [Limits on clients](#limits).
        pub limits: Limits => |it| it.section::<Limits>(),
        /// [Verifying agents](#identity).
        pub identity: Identity => |it| it.section::<Identity>(),
        /// [The store](#store).
        pub store: Store => |it| it.section::<Store>(),
        /// [Outside sources](#sources).
        #[key(unset = "all off")]
        pub sources: Sources => |it| it.section::<Sources>(),
        /// [Who may use the admin listener](#access).
        pub access: Access => |it| it.section::<Access>(),
        /// [How peers are graded](#peers).
        pub peers: Peers => |it| it.section::<Peers>(),
        /// [Other sites to rank against](#peer), at most 100.
        peer: Vec<Peer> => read_peers,
        /// [Webhooks](#webhook), at most 16.
        pub webhooks as "webhook": Vec<Webhook> => |it| it.each(16, Node::section::<Webhook>),
    } derived {
        pub written: Arc<Written> = Arc::default(),
        pub(super) fingerprint: Fingerprint = Fingerprint::default(),
        pub(super) named_files: Vec<NamedFile> = Vec::new(),
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

words!(LogFormat { "text" => Text, "json" => Json });

impl Settings {
    /// As JSON under the file's own keys, with their defaults and with no secret.
    pub fn in_force(&self) -> Value {
        self.show()
    }

    /// For a site whose `origin` was replaced after loading, that origin alone.
    pub fn upstream(&self, site: &Site) -> Upstream {
        match site.upstream.origins.first() == Some(&site.origin) {
            true => site.upstream.clone(),
            false => Site::unnamed(site.origin.clone()).upstream,
        }
    }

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

/// Hands each table what another one says about it.
fn join_tables(settings: &mut Settings, top: &Table) -> Loaded<()> {
    settings.peers.sites.clone_from(&settings.peer);
    for signer in &settings.identity.signers {
        if let Some(token) = &signer.agent {
            Arc::make_mut(&mut settings.registry).add_signer(&signer.url, token);
        }
    }
    if settings.sites.is_empty() {
        settings.sites.extend(top.node.context().origin.clone().map(Site::unnamed));
    }
    let has_nothing_to_proxy =
        !settings.sites.is_empty() && !settings.sites.iter().any(Site::has_origin);
    if has_nothing_to_proxy && top.get("listen").is_none() {
        settings.listen = None;
    }
    if settings.proxy_protocol && settings.trusted_proxies.is_empty() {
        let suggestion = "list the balancer, for example: trusted_proxies = [\"10.0.0.0/8\"]";
        return Err(top.blame("proxy_protocol").error("no connection would be taken", suggestion));
    }
    Ok(())
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn show_listener(listen: &Option<SocketAddr>) -> Value {
    listen.map_or("none".into(), |address| address.show())
}

fn header_name(node: &Node) -> Loaded<HeaderName> {
    node.parsed(|text| text.parse().map_err(|_| Mistake::new("is not a header name")))
}

fn file_or_stdout(node: &Node) -> Loaded<PathBuf> {
    if node.text()? == "-" { Ok("-".into()) } else { node.output_file() }
}

fn replica_name(node: &Node) -> Loaded<String> {
    let name = node.text()?;
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
    match (1..=253).contains(&name.len()) && name.bytes().all(is_plain) {
        true => Ok(name.to_owned()),
        false => Err(node.refuse("is not one name of letters, digits, `.`, `-` and `_`")),
    }
}
