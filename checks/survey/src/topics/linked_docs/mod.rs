//! What a site's pages and files point agents to: its docs, trust pages, catalogs and feeds.

mod conventions;
mod developers;
mod guidance;
mod leads;
mod nlweb;
mod redirects;
mod tokens;
mod trust;

use std::cell::OnceCell;

use url::Url;

pub use self::conventions::{
    AgentView, AreaGuide, MissingPage, SchemaMap, agent_view, ai_catalog, any_catalog, area_guides,
    header_links, missing_page, pricing_md, schema_map,
};
pub(crate) use self::developers::developer_docs;
pub use self::developers::{Portal, PortalPart, docs, docs_on_home, portal, sampled_docs};
pub use self::guidance::{Guidance, command_line_tool, guidance, open_fence};
pub(crate) use self::leads::sees_home_links;
pub use self::leads::{Lead, State};
pub use self::nlweb::{Question, Said, nlweb_endpoint};
pub use self::redirects::Detour;
pub use self::tokens::estimated_tokens;
pub use self::trust::{TrustPage, endpoint_page, trust_page, wanted_for_endpoints};
use crate::capabilities::Surface;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Variant;
use crate::topics::protocols;

/// What one [`Lookup`] has worked out of a site's links.
#[derive(Default)]
pub(crate) struct Links<'a> {
    pointers: OnceCell<Vec<leads::Pointer<'a>>>,
    docs: OnceCell<Vec<Lead<'a>>>,
}

/// What to fetch next. Empty once all can be judged.
pub fn wanted(lookup: Lookup) -> Vec<(Url, Variant)> {
    if !lookup.survey.hints().rules_out(Surface::Developers) {
        portal(&lookup);
    }
    let _ = (docs(&lookup), header_links(&lookup), area_guides(&lookup), schema_map(&lookup));
    let _ = (missing_page(&lookup), agent_view(&lookup));
    if !lookup.survey.hints().rules_out(Surface::Sells) {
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
    lookup.into_wanted().gets
}
