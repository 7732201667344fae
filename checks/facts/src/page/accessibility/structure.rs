//! Landmarks and headings.

use super::role;
use super::visibility::Visibilities;
use crate::page::tree::{Node, Tree};
use crate::text::excerpt;

#[derive(Clone, Debug, Default)]
pub struct Structure {
    pub mains: usize,
    /// Banners, navigation, footers, side bars and search.
    pub other_landmarks: usize,
    pub has_top_heading: bool,
    /// The first heading that is more than one level below the one before: both levels, and its text.
    pub skip: Option<(u8, u8, String)>,
}

pub(super) fn read(tree: &Tree, visibilities: &Visibilities) -> Structure {
    let is_section = |node: &Node| {
        matches!(node.tag.name.as_str(), "article" | "aside" | "main" | "nav" | "section")
    };
    let in_section = tree.inherit(|above: bool, _, node| above || is_section(node));
    let (mut structure, mut previous) = (Structure::default(), None);
    for (index, node) in
        tree.nodes.iter().enumerate().filter(|(index, _)| !visibilities.at(*index).gone)
    {
        let explicit = role(node);
        let role = explicit.as_deref().unwrap_or(match node.tag.name.as_str() {
            "main" => "main",
            "nav" => "navigation",
            "aside" => "complementary",
            "search" => "search",
            // Those of an article are no landmarks.
            "header" if !in_section[index] => "banner",
            "footer" if !in_section[index] => "contentinfo",
            _ if node.tag.is_heading() => "heading",
            _ => "",
        });
        let is_there = visibilities.at(index).is_there();
        match role {
            "main" if is_there || structure.mains == 0 => structure.mains += 1,
            "navigation" | "complementary" | "search" | "banner" | "contentinfo" => {
                structure.other_landmarks += 1;
            }
            // With no text it may still hold an image that names it.
            "heading" if !tree.text_of(node).is_empty() || node.end > index + 1 => {
                let level = level(node);
                structure.has_top_heading |= level == 1;
                if let Some(before) = previous.filter(|before| is_there && level > before + 1) {
                    let text = || excerpt(&tree.text_of(node), 80);
                    structure.skip.get_or_insert_with(|| (before, level, text()));
                }
                previous = Some(level);
            }
            _ => {}
        }
    }
    structure
}

fn level(heading: &Node) -> u8 {
    let stated = heading.get("aria-level").and_then(|level| level.parse().ok());
    let of_tag = || heading.tag.name.strip_prefix('h')?.parse().ok();
    stated.or_else(of_tag).unwrap_or(2).clamp(1, 9)
}
