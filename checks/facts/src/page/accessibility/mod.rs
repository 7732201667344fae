//! A page as an agent that drives a browser meets it: landmarks, controls and their names.
//!
//! This is a pass of its own over the HTML, which only grades make. No script is run and no
//! external style sheet is read.

mod controls;
mod hidden_text;
mod names;
mod sight;
mod structure;

pub use self::controls::{Control, Naming, Nature};
use self::sight::Sights;
pub use self::structure::Structure;
use crate::http::derived::Derived;
use crate::page::Format;
use crate::page::commerce::Steering;
use crate::page::tree::{Node, Tree};
use crate::{Gap, Reply};

#[derive(Debug)]
#[non_exhaustive]
pub struct Accessibility {
    pub structure: Structure,
    /// Those that are not hidden, in document order.
    pub controls: Vec<Control>,
    /// The first text that gives a model orders where no person sees it.
    pub hidden_orders: Option<Steering>,
}

impl Derived for Accessibility {
    type Error = Gap;

    fn read(reply: &Reply) -> Result<Self, Gap> {
        if reply.page()?.format != Format::Html {
            return Err(Gap::NotAPage("it is not HTML".into()));
        }
        let tree = Tree::with_code(reply.captured_text(), is_read)?;
        if tree.is_capped() {
            return Err(Gap::Unreadable("the page has too many elements or too much text".into()));
        }
        let sights = Sights::of(&tree);
        Ok(Self {
            structure: structure::read(&tree, &sights),
            controls: controls::read(&tree, &sights),
            hidden_orders: hidden_text::read(&tree, &sights),
        })
    }
}

/// The first of an element's roles, in lower case.
fn role(node: &Node) -> Option<String> {
    Some(node.get("role")?.split_whitespace().next()?.to_ascii_lowercase())
}

#[rustfmt::skip]
fn is_read(attribute: &str) -> bool {
    attribute.starts_with("aria-") || controls::is_click_handler(attribute) || matches!(attribute,
        "alt" | "class" | "contenteditable" | "for" | "hidden" | "href" | "id" | "inert" | "name"
        | "open" | "placeholder" | "role" | "shadowrootmode" | "style" | "tabindex" | "title"
        | "type" | "value")
}
