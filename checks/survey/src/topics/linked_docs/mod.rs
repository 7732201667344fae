//! What a site's pages and files point agents to: its docs, trust pages, catalogs and feeds.

mod conventions;
mod developers;
mod guidance;
mod links;
mod nlweb;
mod redirects;
mod tokens;
mod trust;

pub use self::conventions::{
    AgentView, AreaGuide, MISSING_PATH, MissingPage, SchemaMap, agent_view, ai_catalog,
    any_catalog, area_guides, header_links, missing_page, pricing_md, schema_map,
};
pub(crate) use self::developers::developer_docs;
pub use self::developers::{
    Portal, PortalPart, description_on_home, docs, docs_on_home, is_manual, portal, sampled_docs,
};
pub use self::guidance::{Guidance, command_line_tool, guidance, open_fence, require_english};
pub use self::links::{FollowedLink, State};
pub(crate) use self::links::{follow, sees_home_links};
pub use self::nlweb::{AskResult, Question, nlweb_endpoint};
pub use self::redirects::HiddenRedirect;
pub use self::tokens::estimated_tokens;
pub use self::trust::{TrustPage, is_legal_page, is_linked, trust_page, trust_section};
use crate::crawl::capability::Capability;
use crate::crawl::lookup::{Lookup, Wanted};
use crate::topics::protocols;

/// What to fetch next. Empty once all can be judged.
pub fn wanted(lookup: Lookup) -> Wanted {
    if lookup.survey.hints().rules_out(Capability::Developers) {
        docs(&lookup);
    } else {
        portal(&lookup);
        description_on_home(&lookup);
    }
    let _ = (header_links(&lookup), area_guides(&lookup), schema_map(&lookup));
    let _ = (missing_page(&lookup), agent_view(&lookup));
    if !lookup.survey.hints().rules_out(Capability::Sells) {
        let _ = pricing_md(&lookup);
    }
    if lookup.survey.hints().ask_nlweb {
        let _ = nlweb_endpoint(&lookup);
    }
    let _ = TrustPage::ALL.map(|kind| trust_page(&lookup, kind));
    if let Ok(catalog) = any_catalog(&lookup) {
        protocols::entries_of(&lookup, &catalog);
    }
    let _ = ai_catalog(&lookup);
    lookup.into_wanted()
}
