//! Cookie notices, and whether one stands in the place of the content.

use super::visibility::Zones;
use crate::page::tree::{Node, Tree};
use crate::page::{Page, words};
use crate::text::{LazyRegex, excerpt};

/// With fewer words than this beside a notice, the notice is all that there is.
const MIN_CONTENT_WORDS: usize = 5;
/// A page that only demands consent is short.
const MAX_WALL_WORDS: usize = 80;
const MAX_TITLED_WALL_WORDS: usize = 20;
const MAX_NOTICE_BYTES: usize = 1024;

static NAMED: LazyRegex = LazyRegex::new(
    "(?i)cookie|consent|gdpr|onetrust|didomi|usercentrics|^(?:qc-)?cmp|^cc-(?:window|banner)",
);
/// Such a name needs no word of its text to bear it out, and so holds in any language.
static PLAINLY_NAMED: LazyRegex = LazyRegex::new(
    "(?i)(?:cookies?|consent|gdpr)[-_]?(?:banner|consent|notice|wall|dialog|modal|popup)",
);
static TOPIC: LazyRegex =
    LazyRegex::new("(?i)cookie|consent|einwillig|tracking|ciastecz|sütik|çerez|куки|クッキー|쿠키");
static ASSENT: LazyRegex = LazyRegex::new(
    r"(?i)acc?ept|agree|allow|got it|^ok|a[ck]ze?pt|akcept|zustimm|einverstanden|accett|aceit|akkoord|souhlas|zgadzam|de acord|godkänn|同意|接受|承諾|приня|соглас|kabul|동의",
);
static DEMAND: LazyRegex = LazyRegex::new(
    r"(?ix) (?:accept|agree\ to|allow|consent\ to) [^.\n]{0,30} cookies [^.\n]{0,20} \ (?:to|before)\ (?:you\ )?(?:continu|view|see|access|enter|read|proceed)
        | (?:to|before\ you)\ (?:continue|proceed) [^.\n]{0,40} (?:accept|agree|consent) [^.\n]{0,30} cookies
        | cookies [^.\n]{0,30} um\ fortzufahren | cookies [^.\n]{0,30} (?:pour\ continuer|para\ continuar|per\ continuare)",
);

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
        assents.push(assents[assents.len() - 1] + u32::from(gives_assent(tree, node)));
    }
    let mut notice = None;
    let in_notice = tree.inherit(|above: bool, index, node| {
        let inside = &tree.nodes[index..node.end];
        let is_worded = || {
            assents[node.end] > assents[index]
                && is_named(node)
                && TOPIC.is_match(tree.raw_text(node))
        };
        let is_plain = || {
            node.labels().any(|label| PLAINLY_NAMED.is_match(label))
                && node.text.len() <= MAX_NOTICE_BYTES
                && inside.iter().take(500).any(|it| it.tag.name == "button")
        };
        let is_notice = !above && (is_worded() || is_plain()) && !holds_content(inside);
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
    // A short page with a heading of its own has content, whatever its notice demands.
    let has_subject = tree.named("h1").any(|title| !TOPIC.is_match(tree.raw_text(title)));
    let is_short = length <= if has_subject { MAX_TITLED_WALL_WORDS } else { MAX_WALL_WORDS };
    if is_short && let Some(demand) = DEMAND.find(&content) {
        return Consent::Wall(excerpt(&words::squeeze(demand.as_str()), 200));
    }
    // A gallery has few words, and an app shell has none whatever the visitor answers.
    let is_bare =
        length < MIN_CONTENT_WORDS && page.signs.media == 0 && page.signs.empty_mounts == 0;
    match notice {
        Some(index) if is_bare && !zones.at(notice).hidden => {
            Consent::Wall(excerpt(&tree.text_of(&tree.nodes[index]), 200))
        }
        Some(_) => Consent::Banner,
        None => Consent::NotAsked,
    }
}

fn gives_assent(tree: &Tree, node: &Node) -> bool {
    let caption = match node.tag.name.as_str() {
        "button" | "a" => tree.raw_text(node),
        "input" => node.get("value").unwrap_or_default(),
        _ => return false,
    };
    caption.len() < 80
        && ASSENT.is_match(caption.trim_start_matches(|c: char| !c.is_alphanumeric()))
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
