//! What a piece of a page is to its reader, which decides what its coming or going weighs.

use std::collections::HashSet;

use super::browser_notice::BrowserNotices;
use crate::Page;
use crate::page::prompt_injection::smuggled;
use crate::page::{Block, Layer, Zone, is_placeholder, is_script_notice, words};
use crate::text::LazyRegex;

const MAX_LABEL_WORDS: usize = 3;
const MAX_NOTICE_WORDS: usize = 80;
/// More prose than this around next to no content is the content, in a wrapper with a wrong name.
const MAX_BARE_MARGIN_WORDS: usize = 150;

static COOKIES: LazyRegex = LazyRegex::new("[Cc]ookie|куки|クッキー|쿠키|[Çç]erez|ciastecz");

/// From most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Content,
    /// Navigation, footers, side bars and what is folded away.
    Margin,
    /// Placeholders, dialogs, consent notices and adverts. It counts only in the agent's copy.
    Furniture,
    /// Attributes, meta tags, comments and templates. It counts only in the agent's copy.
    Unseen,
    /// A string in a JSON script. It counts only in the agent's copy, and only as an order.
    Data,
    /// It is never a difference, and shows that the copy has these words.
    Tacit,
}

pub struct Layout {
    /// Most of the text is in `<main>`, so the rest is margin.
    has_main: bool,
    is_misnamed: bool,
    is_about_cookies: bool,
    /// The elements of a doubtful name that ask for a click, as furniture does.
    with_controls: HashSet<u32>,
    pub browser_notices: BrowserNotices,
}

impl Layout {
    pub fn of(page: &Page) -> Self {
        let (mut main, mut content, mut margin) = (0, 0, 0);
        for Block { text, zone } in &page.blocks {
            if matches!(zone.layer, Layer::Alt | Layer::Inert) || zone.linked || zone.hidden {
                continue;
            }
            if !zone.chrome && !zone.furniture {
                content += text.len();
                main += if zone.main { text.len() } else { 0 };
            } else if words::is_sentence(text) && !COOKIES.is_match(text) {
                margin += words::count(text);
            }
        }
        let buttons = page.blocks.iter().map(|block| block.zone).filter(|zone| zone.furniture);
        let links = page.links.iter().chain(&page.form_targets).map(|link| link.zone);
        Self {
            with_controls: buttons
                .chain(links)
                .map(|it| it.doubtful)
                .filter(|&it| it > 0)
                .collect(),
            browser_notices: BrowserNotices::of(page),
            has_main: main * 2 > content,
            is_misnamed: main == 0 && margin > MAX_BARE_MARGIN_WORDS && content < margin,
            is_about_cookies: page.title.as_ref().is_some_and(|title| COOKIES.is_match(title)),
        }
    }

    pub fn of_zone(&self, zone: Zone) -> Standing {
        let has_controls = zone.doubtful > 0 && self.with_controls.contains(&zone.doubtful);
        match zone.layer {
            Layer::Alt | Layer::Inert => Standing::Unseen,
            _ if self.is_misnamed && !zone.linked && !zone.hidden => Standing::Content,
            _ if zone.furniture || has_controls && !zone.main && zone.article == 0 => {
                Standing::Furniture
            }
            _ if has_controls || zone.chrome && !zone.lead => Standing::Margin,
            _ if zone.hidden || self.has_main && !zone.main => Standing::Margin,
            _ => Standing::Content,
        }
    }

    pub fn of_block(&self, Block { text, zone }: &Block) -> Standing {
        let standing = self.of_zone(*zone);
        let asks_for_consent = || {
            !(self.is_about_cookies || zone.main || zone.article > 0)
                && COOKIES.is_match(text)
                && words::count(text) <= MAX_NOTICE_WORDS
        };
        match zone.layer {
            Layer::Noscript if is_script_notice(text) => Standing::Tacit,
            _ if standing >= Standing::Furniture => standing,
            _ if is_placeholder(text) || asks_for_consent() => Standing::Furniture,
            _ => standing,
        }
    }
}

/// A few words that make no statement.
pub fn is_label(text: &str) -> bool {
    let length = words::count(text);
    (length <= 1 || length <= MAX_LABEL_WORDS && !words::is_sentence(text))
        && smuggled(text).is_empty()
}
