//! A page as an agent that drives a browser meets it: landmarks, controls and their names.
//!
//! Only grades read this. No script is run and no external style sheet is read.

mod controls;
mod hidden_text;
mod menus;
mod names;
mod sections;
mod structure;
pub(super) mod traps;
pub(super) mod visibility;

pub use self::controls::{Control, Naming, Nature};
pub use self::sections::Section;
pub use self::structure::Structure;
pub(super) use self::visibility::{Visibilities, unseen_passages};
use crate::Gap;
use crate::page::prompt_injection::Injection;
use crate::page::tree::{Node, Tree};

#[derive(Debug)]
pub struct Accessibility {
    pub structure: Structure,
    /// The name of an element that is left empty for a script to put the menu in.
    pub empty_menu: Option<String>,
    /// The parts of the page that it links to itself.
    pub sections: Vec<Section>,
    /// Those that are not hidden, in document order.
    pub controls: Vec<Control>,
    /// The first text that gives a model orders where no person sees it.
    pub hidden_injection: Option<Injection>,
}

impl Accessibility {
    pub(super) fn new(tree: &Tree) -> Result<Self, Gap> {
        if tree.is_capped() {
            return Err(Gap::Unreadable("the page has too many elements or too much text".into()));
        }
        let visibilities = Visibilities::of(tree);
        Ok(Self {
            structure: structure::read(tree, &visibilities),
            empty_menu: menus::empty(tree, &visibilities),
            sections: sections::linked(tree),
            controls: controls::read(tree, &visibilities),
            hidden_injection: hidden_text::read(tree, &visibilities),
        })
    }
}

/// The first of an element's roles, in lower case.
fn role(node: &Node) -> Option<String> {
    Some(node.get("role")?.split_whitespace().next()?.to_ascii_lowercase())
}

/// The attributes that these facts rest on.
#[rustfmt::skip]
pub(super) fn is_read(attribute: &str) -> bool {
    attribute.starts_with("aria-") || controls::is_click_handler(attribute) || matches!(attribute,
        "alt" | "class" | "contenteditable" | "for" | "hidden" | "href" | "id" | "inert" | "name"
        | "open" | "placeholder" | "role" | "shadowrootmode" | "style" | "tabindex" | "title"
        | "type" | "value")
}
