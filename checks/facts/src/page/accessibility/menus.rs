//! Menus that are not in the HTML.

use super::visibility::Visibilities;
use crate::page::tree::{Node, Tree};
use crate::text::{LazyRegex, excerpt};

static NAMED: LazyRegex = LazyRegex::new(
    "(?i)^(?:(?:site|main|top|app)[-_]?)?(nav|navbar|navigation|menu|header|footer)(?:[-_]?(?:placeholder|container|include|root))?$",
);

/// An empty element that is named as the menu, on a page where nothing so named holds a link.
/// An empty header may only show a picture, so it counts only with an empty footer.
pub(super) fn empty(tree: &Tree, visibilities: &Visibilities) -> Option<String> {
    let mut links_before = vec![0_usize];
    for node in &tree.nodes {
        let is_link = node.tag.name == "a" && node.has("href");
        links_before.push(links_before[links_before.len() - 1] + usize::from(is_link));
    }
    let (mut menu, mut header, mut has_footer) = (None, None, false);
    for (index, node) in tree.nodes.iter().enumerate() {
        let Some((name, part)) = part_of(node) else { continue };
        if links_before[node.end] > links_before[index] && part != "footer" {
            return None;
        }
        let is_empty = node.end == index + 1 && tree.text_of(node).is_empty();
        let is_holder = node.tag.is_block() || node.tag.name.contains('-');
        match part.as_str() {
            _ if !is_empty || !is_holder || !visibilities.at(index).is_there() => {}
            "footer" => has_footer = true,
            "header" => header = header.or(Some(name)),
            _ => menu = menu.or(Some(name)),
        }
    }
    menu.or(header.filter(|_| has_footer)).map(|name| excerpt(name, 40))
}

/// Its name, and the part of a page that the name stands for.
fn part_of(node: &Node) -> Option<(&str, String)> {
    let mut names = [node.tag.name.as_str()].into_iter().chain(node.labels());
    names.find_map(|name| Some((name, NAMED.captures(name)?[1].to_ascii_lowercase())))
}
