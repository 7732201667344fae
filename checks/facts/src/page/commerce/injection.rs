//! Where in a page's text, tags and structured data a language model is given orders.

use crate::Page;
use crate::page::accessibility::{Visibilities, unseen_passages};
use crate::page::entities::Entities;
use crate::page::orders::{HIDDEN_TEXT, Orders, order_in};
use crate::page::prompt_injection::{Injection, instruction_in, is_about_injection, smuggled};
use crate::page::tree::Tree;
use crate::page::{Layer, Place};

const SPOKEN: [&str; 6] =
    ["content", "alt", "title", "aria-label", "tooldescription", "toolparamdescription"];

pub(super) fn read(page: &Page, tree: &Tree, entities: &Entities) -> Orders {
    let (visibilities, language) = (Visibilities::of(tree), page.lang.as_deref());
    let notes = |place| page.notes.iter().filter(move |it| it.place == place).map(|it| &*it.text);
    let mut orders = Orders::default();
    for passage in unseen_passages(tree, &visibilities) {
        let read = if passage.is_folded { Orders::read_folded } else { Orders::read };
        read(&mut orders, HIDDEN_TEXT, &passage.text, language);
    }
    for block in page.blocks.iter().filter(|block| block.zone.layer == Layer::Noscript) {
        orders.read("a noscript element", &block.text, language);
    }
    notes(Place::Comment).for_each(|text| orders.read("a comment", text, language));
    orders.read("invisible characters", &smuggled(&tree.text), language);
    if orders.found.is_some() {
        return orders;
    }

    // These mostly repeat what the page shows, so their language leaves nothing in doubt.
    let spoken = tree.nodes.iter().flat_map(|node| SPOKEN.map(|name| node.get(name))).flatten();
    let in_attribute =
        spoken.chain(notes(Place::Attribute)).find_map(|it| order_in("a tag's attribute", it));
    let mut texts = entities.iter().flat_map(|it| it.all_texts());
    let open = in_attribute.or_else(|| texts.find_map(|it| order_in("structured data", it)));
    let shown =
        tree.text_where(|node| !visibilities.at(node).unseen && !visibilities.at(node).quoted);
    let in_text = || Some(Injection { place: "the text", text: instruction_in(&shown)? });
    // An article on the subject gives examples, and its metadata repeats them.
    Orders { found: open.or_else(in_text).filter(|_| !is_about_injection(&shown)), ..orders }
}
