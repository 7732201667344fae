//! Where in a page's text, tags and structured data a language model is given orders.

use super::visibility::Zones;
use crate::page::entities::Entities;
use crate::page::prompt_injection::{Injection, instruction_in, is_about_injection, smuggled};
use crate::page::words;

pub(super) fn read(zones: &Zones, entities: &Entities) -> Option<Injection> {
    let tree = zones.tree;
    let found = |place, text: &str| Some(Injection { place, text: instruction_in(text)? });
    let hidden = zones.text(|zone| (zone.hidden || zone.out_of_sight) && !zone.quoted);
    let covert = found("hidden text", &hidden)
        .or_else(|| tree.comments.iter().find_map(|it| found("a comment", &words::squeeze(it))))
        .or_else(|| found("invisible characters", &smuggled(&tree.text)));
    let attributes = || {
        let names =
            ["content", "alt", "title", "aria-label", "tooldescription", "toolparamdescription"];
        let mut values =
            tree.nodes.iter().flat_map(|node| names.map(|name| node.get(name))).flatten();
        values.find_map(|value| found("a tag's attribute", value))
    };
    let marked = || {
        entities.iter().flat_map(|it| it.all_texts()).find_map(|it| found("structured data", it))
    };
    // An article on the subject gives examples, and its metadata repeats them.
    covert.or_else(|| {
        let shown = zones.text(|zone| !zone.hidden && !zone.out_of_sight && !zone.quoted);
        let open = attributes().or_else(marked).or_else(|| found("the text", &shown));
        open.filter(|_| !is_about_injection(&shown))
    })
}
