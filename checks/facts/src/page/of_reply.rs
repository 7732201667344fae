//! A reply read as a page.

use crate::http::web_link::WebLink;
use crate::page::accessibility::Accessibility;
use crate::page::commerce::Storefront;
use crate::{Gap, Page, Reply};

impl Reply {
    /// The body as an HTML, Markdown or plain-text page.
    pub fn page(&self) -> Result<&Page, Gap> {
        self.derived()
    }

    /// An HTML page's structured data, prices, forms and tools.
    pub fn storefront(&self) -> Result<&Storefront, Gap> {
        self.derived()
    }

    /// An HTML page's landmarks, controls and their names.
    pub fn accessibility(&self) -> Result<&Accessibility, Gap> {
        self.derived()
    }

    /// The page's `<link>` elements, then the links in the `Link` headers.
    pub fn web_links(&self) -> Vec<WebLink> {
        let elements = self.page().into_iter().flat_map(|page| page.web_links.iter().cloned());
        elements.chain(self.header_links()).collect()
    }

    /// Whether both are pages with the same title and words, whatever their scripts and tokens.
    pub fn says_the_same(&self, other: &Self) -> bool {
        let (Ok(page), Some(others)) = (self.page(), other.cached::<Page>()) else {
            return false;
        };
        (self.status, &page.title, &page.blocks) == (other.status, &others.title, &others.blocks)
    }
}
