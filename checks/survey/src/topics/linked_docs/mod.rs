//! What a site's pages and files point agents to: its docs, trust pages, catalogs and feeds.
//!
//! As with [`Finder`], [`Signposts`] notes each URL that it misses, and the gatherer fetches those
//! until none is left.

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

pub use self::conventions::{AgentView, AreaGuide, MissingPage, SchemaMap};
pub use self::developers::{Portal, PortalPart};
pub use self::guidance::{Guidance, open_fence};
pub use self::leads::{Lead, State};
pub use self::nlweb::{Question, Said};
pub use self::redirects::Detour;
pub use self::tokens::estimated_tokens;
pub use self::trust::TrustPage;
use crate::Survey;
use crate::capabilities::Surface;
use crate::crawl::resource::{Resources, Variant};
use crate::topics::protocols::Finder;

pub struct Signposts<'a> {
    survey: &'a Survey,
    finder: Finder<'a>,
    pointers: OnceCell<Vec<leads::Pointer<'a>>>,
    docs: OnceCell<Vec<Lead<'a>>>,
}

impl<'a> Signposts<'a> {
    /// For a survey whose resources are still being gathered.
    pub fn new(survey: &'a Survey, resources: &'a Resources) -> Self {
        let finder = Finder::new(&survey.scope, resources);
        Self { survey, finder, pointers: OnceCell::new(), docs: OnceCell::new() }
    }

    pub fn of(survey: &'a Survey) -> Self {
        Self::new(survey, &survey.resources)
    }

    /// What to fetch next. Empty once all can be judged.
    pub fn wanted(self) -> Vec<(Url, Variant)> {
        if !self.survey.hints().rules_out(Surface::Developers) {
            self.portal();
        }
        let _ = (self.docs(), self.header_links(), self.area_guides(), self.schema_map());
        let _ = (self.missing_page(), self.agent_view());
        if !self.survey.hints().rules_out(Surface::Sells) {
            let _ = self.pricing_md();
        }
        if self.survey.hints().ask_nlweb {
            let _ = self.nlweb_endpoint();
        }
        let _ = TrustPage::ALL.map(|kind| self.trust_page(kind));
        if let Ok(catalog) = self.any_catalog() {
            self.finder.entries_of(&catalog);
        }
        let _ = self.ai_catalog();
        self.finder.into_missed()
    }
}
