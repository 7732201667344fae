//! The parts of a page that its own links lead to, as the menu of a one-page site does.

use std::collections::HashSet;

use crate::page::tree::Tree;
use crate::text::excerpt;

const MAX_SECTIONS: usize = 200;
const MAX_NAME_CHARS: usize = 80;
/// What may stand before the `#` of a link on a home page to that page itself.
const OWN_PAGE: [&str; 5] = ["", "/", "./", "index.html", "/index.html"];

#[derive(Clone, Debug)]
pub struct Section {
    pub id: String,
    /// The text of the link to it.
    pub label: String,
}

pub(super) fn linked(tree: &Tree) -> Vec<Section> {
    let ids = tree.nodes.iter().filter_map(|node| node.get("id"));
    let ids: HashSet<&str> = ids.chain(tree.named("a").filter_map(|it| it.get("name"))).collect();
    let sections = tree.named("a").filter_map(|link| {
        let (page, id) = link.get("href")?.split_once('#')?;
        (OWN_PAGE.contains(&page) && ids.contains(id)).then(|| Section {
            id: excerpt(id, MAX_NAME_CHARS),
            label: excerpt(&tree.text_of(link), MAX_NAME_CHARS),
        })
    });
    sections.take(MAX_SECTIONS).collect()
}
