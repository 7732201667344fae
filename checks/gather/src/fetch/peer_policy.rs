//! How a grade behaves on somebody else's site.

use crawlsight_facts::formats::robots::Robots;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::{Gap, Persona};
use url::Url;

use crate::fetch::personas::is_browser;
use crawlsight_survey::crawl::survey::OWN_TOKEN;

pub(crate) const USER_AGENT: &str =
    concat!("Mozilla/5.0 (compatible; crawlsight/", env!("CARGO_PKG_VERSION"), ")");

/// Who to ask as, if the fetch may be made at all.
pub(crate) fn admit(
    rules: &Robots,
    url: &Url,
    persona: &Persona,
    is_outside: bool,
    is_more_than_a_get: bool,
) -> Result<Persona, Gap> {
    let path = path_of(url);
    let refusal = if is_outside {
        "it is not on the peer's own host"
    } else if is_more_than_a_get {
        "a peer is sent only plain GETs"
    } else if !is_browser(persona) {
        "a peer is never asked under an agent's name"
    } else if path != "/robots.txt" && !rules.verdict(OWN_TOKEN, path).allowed {
        "robots.txt disallows it for crawlsight"
    } else {
        return Ok(Persona { user_agent: USER_AGENT.to_owned(), ..persona.clone() });
    };
    Err(Gap::NotFetched(refusal.into()))
}
