//! Addresses that may be MCP servers.

use crawlsight_facts::Answer;
use crawlsight_facts::http::scope::Scope;
use url::Url;

use crate::Survey;

const MAX_MENTIONS: usize = 3;
/// Of the places in one text where "mcp" stands.
const MAX_LOOKS: usize = 200;
const MAX_URL_BYTES: usize = 300;

/// An address that something suggests is a server, which is what allows a POST to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lead {
    pub url: Url,
    /// Whether the site or its owner says that a server is there, so that finding none is a fault.
    pub is_promised: bool,
    /// The well-known address, or the card listed at one, that leads to it.
    pub found_through: Option<Url>,
    pub(crate) is_legacy: bool,
    pub(crate) is_own: bool,
    /// It was named on another port of the site's host, and is asked for on the graded one.
    pub(crate) is_on_other_port: bool,
}

impl Lead {
    pub(crate) fn guessed(named: &Url, scope: &Scope) -> Self {
        let url = scope.locate(named);
        let is_on_other_port = named.port().is_some() && named.port() != url.port();
        Self {
            is_own: scope.own(&url).is_some(),
            url,
            is_promised: false,
            found_through: None,
            is_legacy: false,
            is_on_other_port,
        }
    }
}

/// The addresses on the site or its subdomains that its llms.txt and pages give, in links or in
/// text, and that are named as endpoints are.
pub fn mentions(survey: &Survey, llms_txt: Option<&Answer>) -> Vec<Url> {
    let listed =
        survey.llms_txt.file.iter().flat_map(|file| &file.links).map(|link| link.url.clone());
    let replies = llms_txt.into_iter().chain(survey.pages.iter().map(|page| &page.answer));
    let written = replies
        .filter_map(|answer| answer.served().ok())
        .flat_map(|reply| urls_in(reply.captured_text()));
    let mut found = Vec::new();
    for mut url in
        listed.chain(written).filter(|url| is_named_so(url) && is_kin(url, &survey.scope))
    {
        url.set_fragment(None);
        if found.len() < MAX_MENTIONS && !found.contains(&url) {
            found.push(url);
        }
    }
    found
}

fn urls_in(text: &str) -> impl Iterator<Item = Url> {
    let is_edge = |c: char| c.is_whitespace() || "\"'`<>()[]\\,;&".contains(c);
    memchr::memmem::find_iter(text.as_bytes(), "/mcp").take(MAX_LOOKS).filter_map(move |at| {
        let before = text.get(text.ceil_char_boundary(at.saturating_sub(MAX_URL_BYTES))..at)?;
        let after = text.get(at..text.floor_char_boundary(at + MAX_URL_BYTES))?;
        let word = [before.rsplit(is_edge).next()?, after.split(is_edge).next()?].concat();
        Url::parse(word.get(word.find("http")?..)?.trim_end_matches(['.', ':', '*'])).ok()
    })
}

/// A query may hold someone's key.
fn is_named_so(url: &Url) -> bool {
    let path = url.path().trim_end_matches('/');
    let is_on_own_host = url.host_str().is_some_and(|host| host.starts_with("mcp."));
    url.query().is_none()
        && (path.ends_with("/mcp")
            || path.ends_with("/mcp/sse")
            || is_on_own_host && matches!(path, "" | "/sse"))
}

fn is_kin(url: &Url, scope: &Scope) -> bool {
    let hosts = scope.root.domain().into_iter().chain(scope.aliases.iter().map(String::as_str));
    let mut parents = hosts.map(|host| format!(".{}", host.trim_start_matches("www.")));
    scope.own(url).is_some()
        || url.domain().is_some_and(|host| parents.any(|parent| host.ends_with(&parent)))
}
