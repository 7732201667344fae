//! The MCP addresses that a site's pages mention.

use crawlsight_facts::Answer;
use crawlsight_facts::http::scope::without_fragment;
use crawlsight_facts::text::first_distinct;
use url::Url;

use crate::crawl::survey::{Kin, Survey};

const MAX_MENTIONS: usize = 3;
/// Of the places in one text where "mcp" stands.
const MAX_LOOKS: usize = 200;
const MAX_URL_BYTES: usize = 300;

/// The addresses on the site or its subdomains that its llms.txt and pages give, in links or in
/// text, and that are named as endpoints are.
pub fn mcp_mentions(survey: &Survey, llms_txt: Option<&Answer>) -> Vec<Url> {
    let listed =
        survey.llms_txt.file.iter().flat_map(|file| &file.links).map(|link| link.url.clone());
    let replies = llms_txt.into_iter().chain(survey.pages.iter().map(|page| &page.answer));
    let written = replies
        .filter_map(|answer| answer.served().ok())
        .flat_map(|reply| urls_in(reply.captured_text()));
    let named =
        listed.chain(written).filter(|url| is_named_so(url) && survey.is_kin(url, Kin::Subdomains));
    first_distinct(MAX_MENTIONS, named.map(without_fragment))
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
