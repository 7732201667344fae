//! The documents that advertise endpoints, and the addresses that the protocols share.

use crawlsight_facts::http::scope::is_same_site;
use url::Url;

use super::a2a::a2a_card;
use super::api_catalog::api_catalog;
use super::mcp::mcp_card;
use super::oauth::{oauth_resource, oauth_server};
use super::skills::agent_skills;
use super::ucp::ucp_profile;
use super::{ApiHints, Found};
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::{Resource, Variant};

/// The documents whose endpoints are pinged, each under a name for its protocol.
pub fn advertisers<'a>(lookup: &Lookup<'a>, hints: &ApiHints) -> [(&'static str, Found<'a>); 7] {
    [
        ("mcp", mcp_card(lookup)),
        ("oauth_server", oauth_server(lookup, hints)),
        ("oauth_resource", oauth_resource(lookup, hints)),
        ("api_catalog", api_catalog(lookup)),
        ("a2a", a2a_card(lookup)),
        ("agent_skills", agent_skills(lookup)),
        ("ucp", ucp_profile(lookup)),
    ]
}

pub(super) fn control_url(lookup: &Lookup) -> Url {
    lookup.scope.url("/.well-known/crawlsight-no-such-file.json")
}

/// What the site answers at a path that it cannot have, which shows up a catch-all.
pub(super) fn control<'a>(lookup: &Lookup<'a>) -> Option<&'a Resource> {
    lookup.get(&control_url(lookup), Variant::Json).ok()
}

/// Whether a document served at `served` may call itself `named`. A site that is graded by
/// address or as localhost stands in for a host that we cannot know.
pub(super) fn may_name(lookup: &Lookup, served: &Url, named: &Url) -> bool {
    let same_host =
        served.host_str().zip(named.host_str()).is_some_and(|(a, b)| is_same_site(a, b));
    same_host
        || lookup.scope.own(served).is_some()
            && (lookup.scope.own(named).is_some() || is_local(&lookup.scope.root))
}

/// Whether a URL names an address or localhost, and so no public host.
pub fn is_local(url: &Url) -> bool {
    url.domain().is_none_or(|name| name == "localhost" || name.ends_with(".localhost"))
}

/// A reference as an HTTP URL. None for a template, which names no one address.
pub(crate) fn resolve(base: &Url, reference: &str) -> Option<Url> {
    let is_plain = !reference.trim().is_empty() && !reference.contains('{');
    base.join(reference).ok().filter(|url| is_plain && matches!(url.scheme(), "http" | "https"))
}
