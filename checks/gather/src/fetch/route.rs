//! Which URLs belong to a site, and where requests for them go.

use std::net::SocketAddr;
use std::sync::Arc;

use crawlsight_config::{Site, Upstream};
use crawlsight_facts::http::scope::{Scope, is_same_site, path_of, under};
use parking_lot::RwLock;
use url::{Position, Url};

use crate::fetch::address_guard::{is_private, literal_address};
use crate::fetch::servers::Servers;

#[derive(Clone, Debug)]
pub struct Route {
    /// The site's root as its visitors know it. Clones share it, so that all follow a move.
    root: Arc<RwLock<Url>>,
    /// Where requests go. Without it they go where their URL says.
    origin: Option<Url>,
    /// Sent as `Host` in place of the URL's.
    origin_host: Option<String>,
    /// The settings that name the site's other hosts.
    site: Option<Site>,
    any_host: bool,
    /// Further hosts that stand for this site, such as production's for a staging copy.
    aliases: Vec<String>,
    servers: Option<Arc<Servers>>,
}

impl Route {
    /// Straight to a configured origin, as the proxy would send it.
    pub fn to_origin(site: &Site) -> Self {
        let mut root = root_of(site.public_url.as_ref().unwrap_or(&site.origin));
        // `hosts` has no ports, so a URL that already has the name keeps its own.
        if let Some(host) = site.first_host().filter(|host| root.host_str() != Some(host))
            && let Ok(named) = Url::parse(&format!("{}://{host}", root.scheme()))
        {
            root = named;
        }
        Self {
            root: Arc::new(root.into()),
            origin: Some(site.origin.clone()),
            origin_host: site.origin_host.clone(),
            site: Some(site.clone()),
            any_host: site.hosts.is_empty(),
            servers: None,
            aliases: Vec::new(),
        }
    }

    /// Like [`Route::to_origin`], to whichever of the site's servers takes the connection.
    /// A site with no origin is asked at its public URL, as any visitor would ask it.
    pub fn to_upstream(site: &Site, upstream: &Upstream) -> Self {
        if upstream.is_public {
            let is_private = literal_address(&site.origin).is_some_and(is_private);
            return Self { site: Some(site.clone()), ..Self::direct(&site.origin, is_private) };
        }
        let servers = Servers::new(upstream, site.origin_host.is_some());
        Self { servers: Some(Arc::new(servers)), ..Self::to_origin(site) }
    }

    /// Keeps this route and its clones to these addresses, each with the place of its URL in
    /// [`Upstream::origins`]. An empty list frees them again.
    pub fn prefer(&self, addresses: Vec<(usize, SocketAddr)>) {
        if let Some(servers) = &self.servers {
            servers.prefer(addresses);
        }
    }

    /// What [`Route::prefer`] was last told.
    pub fn preferred(&self) -> Vec<(usize, SocketAddr)> {
        self.servers.as_ref().map(|servers| servers.preferred()).unwrap_or_default()
    }

    pub(crate) fn servers(&self) -> Option<&Servers> {
        self.servers.as_deref()
    }

    /// To wherever `url` leads. A private address is taken for a staging copy, whose sitemap and
    /// llms.txt name the production host.
    pub fn direct(url: &Url, is_private: bool) -> Self {
        let root = root_of(url);
        Self {
            root: Arc::new(root.into()),
            origin: None,
            origin_host: None,
            site: None,
            any_host: is_private,
            servers: None,
            aliases: Vec::new(),
        }
    }

    /// Whether `url`'s host is, or resolves to, a loopback address and a private one.
    pub async fn locate(url: &Url) -> (bool, bool) {
        let addresses: Vec<_> = match (literal_address(url), url.host_str()) {
            (Some(address), _) => vec![address],
            (None, Some(name)) => tokio::net::lookup_host((name, 0))
                .await
                .map(|found| found.map(|socket| socket.ip()).collect())
                .unwrap_or_default(),
            (None, None) => Vec::new(),
        };
        let all =
            |test: fn(_) -> bool| !addresses.is_empty() && addresses.iter().copied().all(test);
        (all(|address| address.to_canonical().is_loopback()), all(is_private))
    }

    pub fn with_aliases(mut self, hosts: impl IntoIterator<Item = String>) -> Self {
        self.aliases.extend(hosts);
        self
    }

    /// The site's root and the hosts that are known by name to be its own.
    pub fn scope(&self) -> Scope {
        let site = self.site.iter();
        let urls =
            site.clone().flat_map(|site| [Some(&site.origin), site.public_url.as_ref()]).flatten();
        let named = urls
            .filter_map(Url::host_str)
            .chain(site.flat_map(|site| &site.hosts).chain(&self.aliases).map(String::as_str));
        Scope {
            aliases: named.map(str::to_owned).collect(),
            origin: self.origin.clone(),
            ..Scope::new(&self.root())
        }
    }

    pub fn root(&self) -> Url {
        self.root.read().clone()
    }

    /// Has this route and its clones ask for the site under another host.
    pub fn move_to(&self, root: &Url) {
        *self.root.write() = root_of(root);
    }

    /// To the same origin, under another host.
    pub fn under(&self, root: &Url) -> Self {
        Self { root: Arc::new(root_of(root).into()), ..self.clone() }
    }

    /// The site's URL for a path and query.
    pub fn url(&self, path: &str) -> Url {
        under(&self.root.read(), path)
    }

    /// Whether a link leads to this site, by the name of its host.
    pub fn is_own(&self, url: &Url) -> bool {
        let Some(host) = url.host_str() else { return false };
        let names = |other: &Url| other.host_str().is_some_and(|other| is_same_site(other, host));
        names(&self.root.read())
            || self.aliases.iter().any(|alias| is_same_site(alias, host))
            || self.origin.as_ref().is_some_and(names)
            || self.origin_host.as_deref().is_some_and(|other| is_same_site(other, host))
            || self.site.as_ref().is_some_and(|site| {
                site.public_url.as_ref().is_some_and(names)
                    || (!site.hosts.is_empty() && site.answers_to(host))
            })
    }

    /// The site's own URL for one that its sitemap, robots.txt or llms.txt lists.
    pub fn listed(&self, url: &Url) -> Option<Url> {
        let maps = matches!(url.scheme(), "http" | "https") && (self.any_host || self.is_own(url));
        maps.then(|| self.url(path_of(url)))
    }

    /// Whether the redirect from `from` to `to` can be followed without leaving the site.
    pub fn keeps(&self, from: &Url, to: &Url) -> bool {
        if !matches!(to.scheme(), "http" | "https") {
            return false;
        }
        if self.origin.is_some() {
            // An origin that answers to any host may send us to the one that it prefers.
            return self.is_own(to)
                || to.host() == from.host()
                || (self.any_host && to.path() == from.path());
        }
        let root = self.root.read();
        to.host() == root.host() && (to.port().is_none() || to.port() == root.port())
    }

    pub(crate) fn is_alias(&self, url: &Url) -> bool {
        self.aliases
            .iter()
            .any(|alias| url.host_str().is_some_and(|host| is_same_site(alias, host)))
    }

    /// The root under whose `Host` to ask again for `asked`, which a copy redirects to `target`
    /// because that is not production's.
    pub(crate) fn host_wanted(&self, asked: &Url, target: &Url) -> Option<Url> {
        if self.drops_port(target) {
            let named = |host| Url::parse(&format!("{}://{host}", target.scheme())).ok();
            return self.aliases.first().and_then(named).or_else(|| Some(root_of(target)));
        }
        let is_wanted = self.is_nameless_copy()
            && target.host() != self.root().host()
            && target.path() == asked.path()
            && self.is_alias(target);
        is_wanted.then(|| root_of(target))
    }

    /// Whether a redirect of a copy only puts it on production's port, as WordPress does.
    pub(crate) fn drops_port(&self, target: &Url) -> bool {
        let root = self.root();
        self.is_nameless_copy()
            && (target.scheme(), target.host()) == (root.scheme(), root.host())
            && root.port().is_some()
            && target.port().is_none()
    }

    /// Whether it is graded by a private address or a bare name. A server with a name of its own
    /// may answer as production when it is asked under that `Host`.
    fn is_nameless_copy(&self) -> bool {
        let is_nameless = self.root().domain().is_none_or(|name| !name.contains('.'));
        self.origin.is_none() && self.any_host && is_nameless
    }

    /// Whether the site may be a copy of one that goes by a host that nobody has named.
    pub(crate) fn takes_any_host(&self) -> bool {
        self.any_host
    }

    pub(crate) fn is_to_origin(&self) -> bool {
        self.origin.is_some()
    }

    /// The URL to connect to, and the `Host` to send if it is another.
    pub fn destination(&self, url: &Url) -> (Url, Option<String>) {
        let Some(origin) = &self.origin else { return (url.clone(), None) };
        let host =
            self.origin_host.as_deref().unwrap_or(&url[Position::BeforeHost..Position::AfterPort]);
        let is_another = host != &origin[Position::BeforeHost..Position::AfterPort];
        (under(origin, path_of(url)), is_another.then(|| host.to_owned()))
    }
}

fn root_of(url: &Url) -> Url {
    under(url, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(text: &str) -> Url {
        text.parse().unwrap()
    }

    fn shop(hosts: &[&str]) -> Route {
        let mut site = Site::for_origin("shop", url("http://127.0.0.1:3000"));
        site.hosts = hosts.iter().map(|host| host.to_string()).collect();
        Route::to_origin(&site)
    }

    #[test]
    fn requests_go_to_the_origin_under_the_first_host() {
        let route = shop(&["shop.example"]);
        let (target, host) = route.destination(&route.url("/a?b=1"));
        assert_eq!(target.as_str(), "http://127.0.0.1:3000/a?b=1");
        assert_eq!(host.as_deref(), Some("shop.example"));
    }

    #[test]
    fn the_origins_own_name_keeps_its_port() {
        assert_eq!(shop(&["127.0.0.1"]).root().as_str(), "http://127.0.0.1:3000/");
    }

    #[test]
    fn no_path_names_another_host() {
        let route = shop(&[]);
        for path in
            ["//other.example/x", "/\\other.example", "@other.example", "http://other.example"]
        {
            assert_eq!(route.destination(&route.url(path)).0.host_str(), Some("127.0.0.1"));
        }
    }

    #[test]
    fn listed_urls_map_whatever_their_scheme_and_port() {
        let listed = url("https://www.shop.example:8443/p?id=1");
        assert_eq!(path_of(&shop(&["shop.example"]).listed(&listed).unwrap()), "/p?id=1");
        assert!(shop(&["other.example"]).listed(&listed).is_none());
        assert!(shop(&[]).listed(&listed).is_some());
    }

    #[test]
    fn only_a_copy_with_no_name_is_asked_under_that_of_production() {
        for (copy, is_private, target, is_asked) in [
            ("http://127.0.0.1:3000/a", true, "https://shop.example/a", true),
            ("http://127.0.0.1:3000/a", true, "http://127.0.0.1/a/", true),
            ("http://127.0.0.1:3000/a", true, "https://127.0.0.1/a", false),
            ("http://wordpress/a", true, "https://www.shop.example/a", true),
            ("http://127.0.0.1:3000/a", true, "https://shop.example/b", false),
            ("http://127.0.0.1:3000/a", true, "https://other.example/a", false),
            ("https://staging.shop.example/a", true, "https://shop.example/a", false),
            ("http://192.0.2.1/a", false, "https://shop.example/a", false),
        ] {
            let route = Route::direct(&url(copy), is_private).with_aliases(["shop.example".into()]);
            assert_eq!(route.host_wanted(&url(copy), &url(target)).is_some(), is_asked, "{copy}");
        }
    }

    #[test]
    fn a_direct_route_keeps_off_the_other_ports_of_its_host() {
        let start = url("http://127.0.0.1:3000/");
        let route = Route::direct(&start, true);
        assert!(route.keeps(&start, &url("http://127.0.0.1:3000/en/")));
        assert!(!route.keeps(&start, &url("http://127.0.0.1:3001/")));
        assert!(!route.keeps(&start, &url("http://127.0.0.2:3000/")));
    }
}
