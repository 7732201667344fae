//! A site's name, as the rest of the internet knows it.

use serde::{Deserialize, Serialize};
use url::{Host, Url};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Domain {
    /// In ASCII, without `www.`.
    pub host: String,
    /// The part that its owner holds, by the Public Suffix List: `shop.co.uk` of `docs.shop.co.uk`.
    pub name: String,
    /// Whether a platform hands it out, as `github.io` does, and no registry.
    pub is_hosted: bool,
}

impl Domain {
    /// None for an address, or a name that is not public.
    pub fn of(host: &str) -> Option<Self> {
        let Host::Domain(host) = Host::parse(host.trim_end_matches('.')).ok()? else { return None };
        let found = psl::domain(host.as_bytes())?;
        let ending = host.rsplit('.').next()?;
        // The reserved names stand for public ones in examples.
        let is_known = found.suffix().is_known() || ["example", "test"].contains(&ending);
        if !is_known || ending == "arpa" {
            return None;
        }
        let name = std::str::from_utf8(found.as_bytes()).ok()?.to_owned();
        let is_hosted = found.suffix().typ() == Some(psl::Type::Private);
        let bare = host.strip_prefix("www.").filter(|bare| bare.len() >= name.len());
        Some(Self { host: bare.unwrap_or(&host).to_owned(), name, is_hosted })
    }

    /// Whether a URL is on this domain or under it.
    pub fn holds(&self, url: &Url) -> bool {
        url.host_str().and_then(Self::of).is_some_and(|other| other.name == self.name)
    }

    /// `shop` of `shop.co.uk`.
    pub fn label(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_gives_the_name_that_its_owner_holds() {
        for (host, bare, name, is_hosted) in [
            ("WWW.Shop.example.", "shop.example", "shop.example", false),
            ("docs.shop.co.uk", "docs.shop.co.uk", "shop.co.uk", false),
            ("lamps.github.io", "lamps.github.io", "lamps.github.io", true),
            ("www.com", "www.com", "www.com", false),
            ("bücher.de", "xn--bcher-kva.de", "xn--bcher-kva.de", false),
        ] {
            assert_eq!(
                Domain::of(host),
                Some(Domain { host: bare.into(), name: name.into(), is_hosted })
            );
        }
        for host in [
            "127.0.0.1",
            "[::1]",
            "localhost",
            "shop.internal",
            "web.staging",
            "a.home.arpa",
            "co.uk",
            "",
        ] {
            assert_eq!(Domain::of(host), None, "{host}");
        }
    }

    #[test]
    fn a_domain_holds_its_own_hosts_and_no_look_alike() {
        let holds = |url: &str| Domain::of("shop.example").unwrap().holds(&url.parse().unwrap());
        assert!(holds("https://docs.shop.example/a"));
        for url in [
            "https://myshop.example/",
            "https://shop.example.com/",
            "https://a.example/shop.example",
        ] {
            assert!(!holds(url), "{url}");
        }
    }
}
