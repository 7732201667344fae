//! Which of a page's text a person sees, and what it is there for.

use crate::page::tree::{Node, Tree};
use crate::text::LazyRegex;

/// An element with more text holds a whole offer, not just its price.
const MAX_PRICE_BYTES: usize = 80;

static PRICE: LazyRegex = LazyRegex::new("(?i)price|preis|prix|precio|prezzo|preco|prijs|fiyat");
static OLD_PRICE: LazyRegex =
    LazyRegex::new(r"(?i)^(?:(?:old|was)[-_]*price|price[-_]*(?:old|was)|line-through)$");
static OTHER_GOODS: LazyRegex =
    LazyRegex::new(r"(?i)^(?:related|similar|recommendations|up-?sells?|cross-?sells?)(?:$|[-_])");

#[derive(Clone, Copy, Default)]
pub struct Zone {
    /// Not rendered until a script says so.
    pub hidden: bool,
    /// In a small element that is named as a price.
    pub price: bool,
    /// Struck out, or among suggestions of other goods.
    pub other_price: bool,
    /// Code, or somebody else's words.
    pub quoted: bool,
    pub chrome: bool,
}

pub struct Zones<'a> {
    pub tree: &'a Tree,
    zones: Vec<Zone>,
}

impl<'a> Zones<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        Self { tree, zones: tree.inherit(|zone, _, node| enter(zone, node)) }
    }

    pub fn at(&self, node: Option<usize>) -> Zone {
        node.and_then(|node| self.zones.get(node).copied()).unwrap_or_default()
    }

    pub fn text(&self, keeps: impl Fn(Zone) -> bool) -> String {
        self.tree.text_where(|node| keeps(self.at(node)))
    }
}

fn enter(mut zone: Zone, node: &Node) -> Zone {
    let (name, style) = (node.tag.name.as_str(), node.get("style").unwrap_or_default());
    zone.hidden |= node.tag.is_hidden() || name == "template" && !node.has("shadowrootmode");
    zone.other_price |= matches!(name, "del" | "s" | "strike")
        || style.contains("line-through")
        || node.labels().any(|label| OLD_PRICE.is_match(label) || OTHER_GOODS.is_match(label));
    zone.price |= node.text.len() <= MAX_PRICE_BYTES
        && node.labels().chain(node.get("itemprop")).any(|label| PRICE.is_match(label));
    zone.quoted |= matches!(name, "code" | "pre" | "samp" | "kbd" | "q" | "blockquote");
    zone.chrome = name != "main" && (zone.chrome || matches!(name, "nav" | "header" | "footer"));
    zone
}
