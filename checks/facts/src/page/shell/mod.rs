//! Telling a page that waits for a script from one that is merely short.

mod post;
mod signs;

use std::sync::LazyLock;

use regex::Regex;

pub(super) use self::signs::PostReader;
use self::signs::PostSigns;
use super::{Block, Layer, Page, Part, words};
use crate::text::{LazyRegex, pattern};

/// Past these, the text around the empty space is itself worth reading.
const MAX_ASIDE_WORDS: usize = 150;
const MAX_LINK_WORDS: usize = 30;
/// Any large template has some empty element, which is then no sign of a script.
const MAX_BARE_CHROME_WORDS: usize = 60;
const MAX_HEADING_WORDS: usize = 12;
const MAX_LABEL_WORDS: usize = 4;
const MAX_MEDIA: usize = 2;
const MAX_NOTICE_WORDS: usize = 40;
const MAX_PLACEHOLDER_WORDS: usize = 8;
const MAX_UNRENDERED_WORDS: usize = 60;

static PLACEHOLDER: LazyRegex = LazyRegex::new(
    "(?i)^(?:loading (?:the|your|app|page|content|data)|initiali[sz]ing|(?:one|just a) moment)|(?:loading|please wait)[.!]?$\
         |please wait|^(?:chargement|cargando|carregando|caricamento|laden|lädt|ładowanie|загрузка)\
         |(?:wird|werden) geladen|bitte (?:einen moment )?warten|veuillez patienter|読み込み中|加载中|載入中|正在加载|로딩|(?:…|\\.\\.\\.)$",
);
static SCRIPT_NOTICE: LazyLock<Regex> = LazyLock::new(|| {
    let cue =
        "enabl|disabl|requir|need|turn|support|without|a[ck]tiv|habilit|attiv|включ|有効|启用";
    pattern(&format!("(?i)(?:{cue}).*javascript|javascript.*(?:{cue})"))
});

/// What the markup says beyond its text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signs {
    pub has_script: bool,
    pub has_spinner: bool,
    /// A meta refresh leads elsewhere.
    pub refreshes: bool,
    /// Empty elements named as frameworks name their mount points.
    pub empty_mounts: usize,
    pub empty_containers: usize,
    pub media: usize,
    pub post: PostSigns,
}

/// The page's words, by what they are for.
#[derive(Default)]
struct Tally {
    placeholder: usize,
    menu: usize,
    aside: usize,
    links: usize,
    headings: usize,
    labels: usize,
    prose: usize,
}

impl Tally {
    fn of(page: &Page) -> Self {
        let mut tally = Self::default();
        for block in &page.blocks {
            let count = words::count(&block.text);
            if let Some(bucket) = tally.bucket(block) {
                *bucket += count;
            }
        }
        tally
    }

    fn bucket(&mut self, block: &Block) -> Option<&mut usize> {
        let Block { text, zone } = block;
        let is_legal = || text.contains('©') || text.starts_with("Copyright");
        Some(match zone.layer {
            Layer::Alt | Layer::Inert => return None,
            Layer::Noscript => &mut self.aside,
            Layer::Body if zone.chrome && zone.linked => &mut self.menu,
            Layer::Body if zone.chrome || zone.hidden || is_legal() => &mut self.aside,
            Layer::Body if zone.linked => &mut self.links,
            Layer::Body if is_placeholder(text) || is_script_notice(text) => &mut self.placeholder,
            Layer::Body if zone.heading => &mut self.headings,
            Layer::Body if text.contains(|c: char| c.is_numeric() || ".!。".contains(c)) => {
                &mut self.prose
            }
            Layer::Body => &mut self.labels,
        })
    }

    fn content(&self) -> usize {
        self.links + self.headings + self.labels + self.prose
    }
}

pub fn is_empty_shell(page: &Page) -> bool {
    let signs = &page.signs;
    if !signs.has_script || signs.refreshes {
        return false;
    }
    holds_next_to_nothing(page) || post::lacks_its_text(page)
}

fn holds_next_to_nothing(page: &Page) -> bool {
    let (signs, tally) = (&page.signs, Tally::of(page));
    if tally.prose > 0 || tally.aside > MAX_ASIDE_WORDS || tally.links > MAX_LINK_WORDS {
        return false;
    }
    let is_loading = signs.has_spinner || tally.placeholder > 0;
    let post = &signs.post;
    let has_content = post.has_media_of_its_own() || post.may_be_a_picture();
    if (has_content || post.may_hold_a_widget()) && !is_loading
        || !page.has_empty_root && page.blocks.iter().any(is_comment)
    {
        return false;
    }
    if signs.empty_mounts > 0 || is_loading {
        return tally.headings <= MAX_HEADING_WORDS
            && tally.labels <= MAX_LABEL_WORDS
            && signs.media <= MAX_MEDIA;
    }
    let shows_nothing = || page.blocks.iter().all(|block| block.zone.layer != Layer::Body);
    let is_bare = tally.menu + tally.aside + tally.links <= MAX_BARE_CHROME_WORDS;
    tally.headings + tally.labels + signs.media == 0
        && ((is_bare && signs.empty_containers > 0) || shows_nothing())
}

/// In a forum, the comments are the page.
fn is_comment(Block { text, zone }: &Block) -> bool {
    zone.layer == Layer::Body
        && zone.part == Part::Comments
        && !(zone.form || zone.heading || zone.hidden)
        && words::is_sentence(text)
        && !is_placeholder(text)
        && !is_script_notice(text)
}

/// Whether `page` is `shell` with a few words beside its mount point, which is still empty.
pub fn is_unrendered_beside(page: &Page, shell: &Page) -> bool {
    (1..=page.signs.empty_mounts).contains(&shell.signs.empty_mounts)
        && Tally::of(page).content() <= MAX_UNRENDERED_WORDS
}

/// "Loading", in its many wordings.
pub fn is_placeholder(text: &str) -> bool {
    text.len() <= 200 && words::count(text) <= MAX_PLACEHOLDER_WORDS && PLACEHOLDER.is_match(text)
}

/// "Please enable JavaScript", in its many wordings.
pub fn is_script_notice(text: &str) -> bool {
    words::count(text) <= MAX_NOTICE_WORDS && SCRIPT_NOTICE.is_match(text)
}
