//! A reply read as a page.
//!
//! One pass over the HTML gives the facts that are asked for and those that they rest on. So a
//! caller that needs several asks for the last first: the page, its commerce, its accessibility.
//! The element tree is dropped as soon as the facts have been taken from it.

use crate::http::derived::Derived;
use crate::http::web_link::WebLink;
use crate::page::accessibility::{self, Accessibility};
use crate::page::commerce::{self, CommerceFacts};
use crate::page::tree::{Tree, TreeBuilder};
use crate::page::{Format, from_markdown, html, sniff};
use crate::{Gap, Page, Reply, text};

impl Reply {
    /// The body as an HTML, Markdown or plain-text page.
    pub fn page(&self) -> Result<&Page, Gap> {
        self.derived()
    }

    /// An HTML page's structured data, prices, forms and tools. The same pass reads the page.
    pub fn commerce(&self) -> Result<&CommerceFacts, Gap> {
        self.derived()
    }

    /// An HTML page's landmarks, controls and their names. The same pass reads all other facts.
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

impl Derived for Page {
    type Error = Gap;

    fn read(reply: &Reply) -> Result<Self, Gap> {
        read_page(reply, &mut None)
    }
}

impl Derived for CommerceFacts {
    type Error = Gap;

    fn read(reply: &Reply) -> Result<Self, Gap> {
        let (page, tree) = page_and_tree(reply)?;
        Ok(Self::new(&reply.url, page, &tree))
    }
}

impl Derived for Accessibility {
    type Error = Gap;

    fn read(reply: &Reply) -> Result<Self, Gap> {
        let (page, tree) = page_and_tree(reply)?;
        reply.derived_by(|| Ok(CommerceFacts::new(&reply.url, page, &tree))).ok();
        Self::new(&tree)
    }
}

fn read_page(reply: &Reply, tree: &mut Option<TreeBuilder>) -> Result<Page, Gap> {
    let declared = sniff::declared(reply)?;
    // Not `captured_text`, which would keep a copy of the whole body.
    let text = &*text::decode(reply.body()?, reply.charset());
    let format = sniff::format(reply, declared, text)?;
    let mut page = match format {
        Format::Html => html::read_page(&reply.url, text, tree)?,
        Format::Markdown | Format::Text => from_markdown::read(&reply.url, text, format),
    };
    page.canonical = page.canonical.or_else(|| reply.canonical_header());
    Ok(page)
}

fn page_and_tree(reply: &Reply) -> Result<(&Page, Tree), Gap> {
    let is_read = |name: &str| commerce::is_read(name) || accessibility::is_read(name);
    let mut filled = None;
    let page = reply.derived_by(|| {
        filled = Some(TreeBuilder::new(is_read));
        read_page(reply, &mut filled)
    })?;
    match filled {
        _ if page.format != Format::Html => Err(Gap::NotAPage("it is not HTML".into())),
        Some(tree) => Ok((page, tree.finish())),
        None => Ok((page, Tree::read(reply.captured_text(), is_read)?)),
    }
}
