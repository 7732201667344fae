//! One pass of lol_html over a document, which feeds a page's builder, a tree's builder or both.

use std::cell::RefCell;
use std::mem::take;
use std::rc::Rc;

use lol_html::errors::RewritingError;
use lol_html::html_content::{Element, TextChunk};
use lol_html::{
    HandlerResult, HtmlRewriter, MemorySettings, Settings, doc_comments, doc_text, element, end_tag,
};
use url::Url;

use super::builder::{self, Builder};
use super::elements::{Tag, worded_attributes};
use super::tree::TreeBuilder;
use super::{Page, Place, streamed};
use crate::Gap;

/// Deeper elements are read as part of their parent. Browsers stop nesting at 512.
const MAX_OPEN_ELEMENTS: usize = 4095;
/// Each costs lol_html some memory even then.
const MAX_DEPTH: usize = 1 << 17;
/// The room for that many. lol_html doubles its stack, so one more does not fit. It keeps the
/// current tag's attributes in the same room.
const MAX_STACK_BYTES: usize = MAX_DEPTH * 112;

#[derive(Default)]
struct Pass {
    page: Option<Builder>,
    tree: Option<TreeBuilder>,
    /// The elements whose end the page's builder waits for.
    open_elements: usize,
    /// The chunks so far of one text node.
    text: String,
}

/// Fills `tree` in the same pass, if there is one.
pub(super) fn read_page(
    url: &Url,
    html: &str,
    tree: &mut Option<TreeBuilder>,
) -> Result<Page, Gap> {
    let mut page = Some(Builder::default());
    feed(html, &mut page, tree)?;
    // lol_html takes <noscript> as text, as a browser does. A crawler takes it as markup.
    for markup in page.as_mut().map(Builder::start_noscripts).unwrap_or_default() {
        feed(&markup, &mut page, &mut None)?;
    }
    Ok(page.unwrap_or_default().finish(url))
}

pub(super) fn feed(
    html: &str,
    page: &mut Option<Builder>,
    tree: &mut Option<TreeBuilder>,
) -> Result<(), Gap> {
    let html = &*streamed::assembled(html);
    // An end tag's handler cannot borrow.
    let pass =
        Rc::new(RefCell::new(Pass { page: take(page), tree: take(tree), ..Pass::default() }));
    // lol_html also copies a token that never ends, which may be the whole document.
    let memory = MemorySettings::new().with_max_allowed_memory_usage(MAX_STACK_BYTES + html.len());
    let settings = Settings::new()
        .with_strict(false)
        .with_memory_settings(memory)
        .append_element_content_handler(element!("*", |element| open(&pass, element, html)))
        .append_document_content_handler(doc_text!(|chunk| {
            pass.borrow_mut().text(chunk);
            Ok(())
        }))
        .append_document_content_handler(doc_comments!(|comment| {
            if let Some(page) = &mut pass.borrow_mut().page {
                page.note(Place::Comment, &comment.text());
            }
            Ok(())
        }));
    let mut parser = HtmlRewriter::new(settings, |_: &[u8]| {});
    parser.write(html.as_bytes()).and_then(|()| parser.end()).map_err(|error| {
        Gap::Unreadable(match error {
            RewritingError::MemoryLimitExceeded(_) => {
                format!("it is nested over {MAX_DEPTH} deep, or a tag has too many attributes")
            }
            other => format!("the HTML parser gave up: {other}"),
        })
    })?;
    Pass { page: *page, tree: *tree, .. } = pass.take();
    page.iter_mut().for_each(Builder::end_document);
    Ok(())
}

fn open(shared: &Rc<RefCell<Pass>>, element: &mut Element, html: &str) -> HandlerResult {
    let pass = &mut *shared.borrow_mut();
    let nests = element.can_have_content() && pass.open_elements < MAX_OPEN_ELEMENTS;
    let serial = pass.page.as_mut().and_then(|page| {
        let serial = page.open(&Tag::read(element, html, builder::is_read), nests);
        for value in worded_attributes(element, html, builder::is_read) {
            page.note(Place::Attribute, &value);
        }
        nests.then_some(serial)
    });
    let index = pass.tree.as_mut().and_then(|tree| tree.open(element, html));
    if serial.is_none() && index.is_none() {
        return Ok(());
    }
    pass.open_elements += usize::from(serial.is_some());
    let shared = Rc::clone(shared);
    element.on_end_tag(end_tag!(move |_| {
        shared.borrow_mut().close(serial, index);
        Ok(())
    }))
}

impl Pass {
    fn close(&mut self, serial: Option<u32>, index: Option<usize>) {
        if let (Some(page), Some(serial)) = (&mut self.page, serial) {
            self.open_elements -= 1;
            page.close(serial);
        }
        if let (Some(tree), Some(index)) = (&mut self.tree, index) {
            tree.close(index);
        }
    }

    fn text(&mut self, chunk: &TextChunk) {
        self.text.push_str(chunk.as_str());
        if !chunk.last_in_text_node() {
            return;
        }
        if let Some(page) = &mut self.page {
            page.text(&self.text, chunk.text_type().allows_html_entities());
        }
        if let Some(tree) = &mut self.tree {
            tree.text(&self.text, chunk.text_type());
        }
        self.text.clear();
    }
}
