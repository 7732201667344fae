//! Cookie notices, and whether one stands in the place of the content.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;
use super::zones::Zones;
use crate::page::{Page, words};
use crate::text::excerpt;
use crate::tree::Node;

/// With fewer words than this beside a notice, the notice is all that there is.
const MIN_CONTENT_WORDS: usize = 5;
/// A page that only demands consent is short.
const MAX_WALL_WORDS: usize = 80;

static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)cookie|consent|gdpr|onetrust|didomi|usercentrics|^(?:qc-)?cmp|^cc-(?:window|banner)",
    )
});
static TOPIC: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)cookie|consent|einwillig|tracking|ciastecz|sütik"));
static ASSENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)acc?ept|agree|allow|got it|^ok|a[ck]ze?pt|akcept|zustimm|einverstanden|accett|aceit|akkoord|souhlas|zgadzam|de acord|godkänn|同意",
    )
});
static DEMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (?:accept|agree\ to|allow|consent\ to) [^.\n]{0,30} cookies [^.\n]{0,20} \ (?:to|before)\ (?:you\ )?(?:continu|view|see|access|enter|read|proceed)
        | (?:to|before\ you)\ (?:continue|proceed) [^.\n]{0,40} (?:accept|agree|consent) [^.\n]{0,30} cookies
        | cookies [^.\n]{0,30} um\ fortzufahren | cookies [^.\n]{0,30} (?:pour\ continuer|para\ continuar|per\ continuare)",
    )
});

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Consent {
    #[default]
    NotAsked,
    /// A notice beside the content.
    Banner,
    /// A notice, with these words, in place of the content.
    Wall(String),
}

pub(super) fn read(zones: &Zones, page: &Page) -> Consent {
    let tree = zones.tree;
    // The number of controls that give assent, before each element.
    let mut assents = vec![0_u32];
    for node in &tree.nodes {
        let says = || {
            node.get("value")
                .into_iter()
                .chain([tree.raw_text(node).trim_start_matches(|c: char| !c.is_alphanumeric())])
        };
        let is_control = matches!(node.tag.name.as_str(), "button" | "a" | "input");
        let gives = is_control && says().any(|text| text.len() < 80 && ASSENT.is_match(text));
        assents.push(assents.last().copied().unwrap_or_default() + u32::from(gives));
    }
    let mut notice = None;
    let in_notice = tree.inherit(|above: bool, index, node| {
        let is_notice = !above
            && assents[node.end] > assents[index]
            && is_named(node)
            && TOPIC.is_match(tree.raw_text(node))
            && !holds_content(&tree.nodes[index..node.end]);
        notice = notice.or(is_notice.then_some(index));
        above || is_notice
    });
    if notice.is_none() && assents.last() == Some(&0) {
        return Consent::NotAsked;
    }
    let content = tree.text_where(|node| {
        let zone = zones.at(node);
        !zone.chrome && !zone.hidden && !node.is_some_and(|node| in_notice[node])
    });
    let length: usize = content.lines().map(words::count).sum();
    let demand = DEMAND.find(&content).filter(|_| length <= MAX_WALL_WORDS);
    // A gallery has few words, and an app shell has none whatever the visitor answers.
    let is_bare =
        || length < MIN_CONTENT_WORDS && page.signs.media == 0 && page.signs.empty_mounts == 0;
    match (notice, demand) {
        (_, Some(demand))
            if content.lines().filter(|line| words::count(line) >= 8).count() <= 2
                && (notice.is_some()
                    || tree
                        .named("h1")
                        .all(|title| TOPIC.is_match(tree.raw_text(title)) || length < 25)) =>
        {
            Consent::Wall(excerpt(&words::squeeze(demand.as_str()), 200))
        }
        (Some(index), _) if !zones.at(Some(index)).hidden && is_bare() => {
            Consent::Wall(excerpt(&tree.text_of(&tree.nodes[index]), 200))
        }
        (Some(_), _) => Consent::Banner,
        (None, _) => Consent::NotAsked,
    }
}

fn is_named(node: &Node) -> bool {
    node.tag.name == "dialog"
        || node.get("role").is_some_and(|role| role.ends_with("dialog"))
        || node.labels().any(|label| NAMED.is_match(label))
}

/// Whether an element with a notice's name is a wrapper around the whole page.
fn holds_content(nodes: &[Node]) -> bool {
    nodes.iter().take(500).any(|node| matches!(node.tag.name.as_str(), "main" | "article"))
}
