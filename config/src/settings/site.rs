//! `[[site]]`: one site behind the proxy, and how a Host header finds it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use url::Url;

use super::edge::read_edge;
use super::log_file::read_logs;
use super::upstream::read_origins;
use super::{Brand, Category, Edge, Ingest, LogFile, LogLayout, Surfaces, Upstream};
use crate::policy::{MAX_RULES, PathPattern, Policy, Waiver, read_pattern, read_policy};
use crate::reader::values::{self, bare_host, ipv6};
use crate::reader::{
    Context, Loaded, Node, Section, SettingsError, Table, defaults, hide_query, table, words,
};

const MAX_SITES: usize = 256;
const MAX_HOSTS: usize = 200;
const MAX_KEY_PATHS: usize = 50;

table! {
    #[derive(Clone, Debug)]
    pub struct Site in "[[site]]", then check_origin_ca {
        /// The `site` label. Unique, and up to 64 letters, digits, `.`, `-` and `_`.
        #[key(unset = r#"`"default"` for a lone site"#, example = "shop")]
        pub name: String = "default" => site_name,
        /// Read it through [`Settings::upstream`](super::Settings::upstream).
        pub upstream: Upstream,
        /// The Host header and TLS name sent to the origin.
        #[key(unset = "the client's Host", example = "shop.internal")]
        pub origin_host: Option<String> => |it| it.parsed(values::authority),
        /// A PEM file of the authorities to trust for an https origin.
        #[key(unset = "the system's authorities", example = "ca.pem")]
        pub origin_ca: Option<PathBuf> => |it| it.file(),
        // In lower-case ASCII with no port: `shop.example`, `*.shop.example` or `[::1]`.
        /// Up to 200 names, addresses or wildcards such as `"*.shop.example"`.
        #[key(unset = "any host", example = ["shop.example", "*.shop.example"])]
        pub hosts: Vec<String> => |it| it.each(MAX_HOSTS, |it| it.parsed(values::host_pattern)),
        /// The site as the world reaches it, with no path.
        #[key(example = "https://shop.example")]
        pub public_url: Option<Url> => |it| it.parsed(values::origin),
        // Percent-encoded.
        /// 1 to 50 pages for the watch. Each starts with `/` and may have a query.
        #[key(example = ["/", "/pricing"])]
        pub key_paths: Vec<String> = ["/"] => key_paths,
        /// Up to 20 paths or URLs, such as docs or an app, that every grade visits beside its
        /// sample.
        #[key(example = ["/docs/start", "https://docs.shop.example/"], show = hide_query)]
        pub extra_pages: Vec<String> => |it| it.each(Site::MAX_EXTRA_PAGES, page),
        /// `"dealer"`, `"shop"` or `"other"`: which commerce checks apply.
        #[key(unset = "detected", example = "shop")]
        pub site_type as "type": Option<SiteType> => |it| it.word(&SiteType::WORDS),
        /// Which [peers](reference/scoring.md#peers) it is ranked among.
        #[key(unset = "guessed from the host", example = "retail")]
        pub category: Option<Category> => |it| it.word(&Category::WORDS),
        /// [What the site offers](#sitesurfaces) beyond its pages.
        #[key(unset = "detected")]
        pub surfaces: Surfaces => |it| it.section::<Surfaces>(),
        /// [What outside sources are asked about](#sitebrand).
        #[key(unset = "read from the site")]
        pub brand: Brand => |it| it.section::<Brand>(),
        /// Up to 200 [patterns](reference/policy.md#path-patterns) of further URLs that are safe to fetch
        /// again.
        #[key(example = ["/blog/*"])]
        pub public_paths: Vec<PathPattern> => |it| it.each(200, read_pattern),
        /// What you intend for each agent.
        #[key(
            unset = "see [Policy](reference/policy.md#defaults)",
            example = { training = "deny", search = "allow", user = "allow" }
        )]
        pub policy: Policy => read_policy,
        /// [Waivers](#sitewaiver), at most 200.
        pub waivers as "waiver": Vec<Waiver> => |it| it.each(MAX_RULES, Node::section::<Waiver>),
        /// [Probes of the public URL](#siteedge).
        pub edge: Edge => |it| read_edge(it, public_url.is_some()),
        /// [Access logs to follow](#sitelog), at most 16.
        pub logs as "log": Vec<LogFile> => read_logs,
        /// [Logs that are pushed to it](#siteingest).
        pub ingest: Option<Ingest> => |it| it.section::<Ingest>(),
    } derived {
        /// Scheme, host and port only.
        pub origin: Url = upstream.origins[0].clone(),
    }
}

/// Which commerce checks apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteType {
    /// A shop that sells vehicles.
    Dealer,
    Shop,
    Other,
}

words!(SiteType { "dealer" => Dealer, "shop" => Shop, "other" => Other });

/// How closely a site's hosts fit a request's. The greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    AnyHost,
    Wildcard { suffix_length: usize },
    Exact,
}

impl Site {
    pub const MAX_EXTRA_PAGES: usize = 20;

    /// A site with every other setting at its default.
    pub fn for_origin(name: impl Into<String>, origin: Url) -> Self {
        Self { name: name.into(), ..Self::unnamed(origin) }
    }

    pub(super) fn unnamed(origin: Url) -> Self {
        let context = Context { origin: Some(origin), ..Context::default() };
        defaults(context).expect("a site needs only its origin")
    }

    /// False for a site that is reached only at its public URL, which `origin` then holds.
    pub fn has_origin(&self) -> bool {
        !self.upstream.is_public
    }

    pub fn log_layouts(&self) -> impl Iterator<Item = &LogLayout> {
        let followed = self.logs.iter().map(|log| &log.layout);
        followed.chain(self.ingest.iter().map(|ingest| &ingest.layout))
    }

    /// Whether `hosts` admits this host, whatever its case, port or trailing dot. True when there are none.
    pub fn answers_to(&self, host: &str) -> bool {
        self.fit(bare_host(host)).is_some()
    }

    /// The first of `hosts` that is not a wildcard, and so can be sent as a Host header.
    pub fn first_host(&self) -> Option<&str> {
        self.hosts.iter().map(String::as_str).find(|host| !host.starts_with('*'))
    }

    pub(super) fn fit(&self, bare_host: &str) -> Option<Fit> {
        if self.hosts.is_empty() {
            return Some(Fit::AnyHost);
        }
        self.hosts.iter().filter_map(|listed| fit(listed, bare_host)).max()
    }
}

fn fit(listed: &str, host: &str) -> Option<Fit> {
    if let Some(suffix) = listed.strip_prefix('*') {
        let start = host.len().checked_sub(suffix.len()).filter(|&start| start > 0)?;
        let wildcard = Fit::Wildcard { suffix_length: suffix.len() };
        return host.get(start..)?.eq_ignore_ascii_case(suffix).then_some(wildcard);
    }
    let same = listed.eq_ignore_ascii_case(host)
        || (listed.starts_with('[') && ipv6(listed)? == ipv6(host)?);
    same.then_some(Fit::Exact)
}

pub(super) fn read_sites(node: &Node) -> Loaded<Vec<Site>> {
    let tables = node.tables(Site::schema(), MAX_SITES)?;
    if node.context().origin.is_some() && tables.len() > 1 {
        let (file, count) = (node.document.file.display(), tables.len());
        let problem = format!("{file} has {count} sites, so it is unclear which is meant");
        let suggestion = "drop the flag, and set `origin` under each [[site]]";
        return Err(SettingsError::in_flag("--origin", problem, suggestion));
    }
    let mut sites: Vec<Site> = Vec::new();
    let mut host_owners = HashMap::new();
    for table in &tables {
        if tables.len() > 1 {
            let node = table.require("name")?;
            let name = site_name(node)?;
            if sites.iter().any(|earlier| earlier.name.eq_ignore_ascii_case(&name)) {
                return Err(
                    node.error(format!("two sites are named \"{name}\""), "give each its own name")
                );
            }
        }
        let site = Site::read(table, None)?;
        let items = table.get("hosts").map_or(Ok(Vec::new()), |node| node.list(MAX_HOSTS))?;
        for (host, item) in site.hosts.iter().zip(items) {
            if let Some(owner) = host_owners.insert(host.clone(), site.name.clone()) {
                let problem = format!("{host} is already a host of \"{owner}\"");
                return Err(item.error(problem, "list each host once"));
            }
        }
        if let Some(other) = sites.iter().find(|it| it.hosts.is_empty() && site.hosts.is_empty()) {
            let (other, name) = (&other.name, &site.name);
            let problem =
                format!("\"{other}\" and \"{name}\" both have no hosts, so both take any host");
            let error =
                table.blame("hosts").error(problem, "give one of them hosts = [\"shop.example\"]");
            return Err(SettingsError { key: "site.hosts".to_owned(), ..error });
        }
        sites.push(site);
    }
    Ok(sites)
}

fn site_name(node: &Node) -> Loaded<String> {
    node.parsed(values::label).map(str::to_owned)
}

/// The origin as written counts too, so that `--origin` can stand a plain server in for it.
fn check_origin_ca(site: &mut Site, table: &Table) -> Loaded<()> {
    let Some(node) = table.get("origin_ca") else { return Ok(()) };
    let written = table.get("origin").map_or(Ok(Vec::new()), read_origins)?;
    if written.iter().chain([&site.origin]).all(|url| url.scheme() == "http") {
        let suggestion = "start the origin with https://, or remove origin_ca";
        return Err(
            node.error("the origin is plain http, so no certificate is checked", suggestion)
        );
    }
    Ok(())
}

fn key_paths(node: &Node) -> Loaded<Vec<String>> {
    let mut paths = node.each(MAX_KEY_PATHS, |item| item.parsed(values::key_path))?;
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    if paths.is_empty() {
        Err(node.refuse("is empty, so nothing would be watched"))
    } else {
        Ok(paths)
    }
}

fn page(node: &Node) -> Loaded<String> {
    match node.text()?.contains("://") {
        true => node.parsed(values::http_url).map(String::from),
        false => node.parsed(values::key_path),
    }
}
