//! Whether a reply is plainly an ordinary page, or may be what a link answers once it has acted.
//!
//! A link can vote, cancel or unsubscribe under any name and in any language, so this goes by the
//! reply's structure alone.

use std::collections::HashSet;

use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::http::caching;
use crate::page::{Block, Layer, directives, words};
use crate::{Answer, Page, Reply};

/// A confirmation is a sentence or two.
const MIN_WORDS: usize = 35;
/// Frameworks send `no-store` with any page that they render, and with wordy confirmations too.
const MIN_WORDS_UNSTORED: usize = 100;
/// Breadcrumbs, dates and labels are shorter than the paragraph with which a page's text begins.
const WORDS_OF_A_PARAGRAPH: usize = 12;
/// Of the blocks and of the signs that a layout remembers.
const MAX_KNOWN: usize = 50_000;
/// No page that is only there to be read sends one.
const HEADERS_OF_ACTIONS: [&str; 3] = ["location", "clear-site-data", "content-disposition"];
/// A page may reload itself for fresh news, but one that moves on within seconds was a stop on the
/// way.
const LEAST_REFRESH_SECONDS: u32 = 60;

/// What a site's key pages have, and what therefore says nothing about any other page of it.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    blocks: HashSet<u64>,
    asides: HashSet<u64>,
    key_pages: Vec<KeyPage>,
    forbids_storing: bool,
    signs: HashSet<u64>,
}

#[derive(Clone, Debug)]
struct KeyPage {
    content: HashSet<u64>,
    /// Its content, less headings and links.
    prose: HashSet<u64>,
}

impl Layout {
    pub fn of<'a>(key_pages: impl IntoIterator<Item = &'a Answer>) -> Self {
        let mut layout = Self::default();
        for reply in key_pages.into_iter().filter_map(|answer| answer.served().ok()) {
            layout.signs.extend(signs(reply).take(MAX_KNOWN));
            layout.forbids_storing |= caching::forbids_storing(reply);
            let Ok(page) = reply.page() else { continue };
            let room = MAX_KNOWN.saturating_sub(layout.blocks.len());
            let blocks = || content(page).take(room);
            let prose = blocks().filter(|block| is_prose(block)).map(id).collect();
            layout.blocks.extend(blocks().map(id));
            layout.asides.extend(asides(page).take(room).map(id));
            layout.key_pages.push(KeyPage { content: blocks().map(id).collect(), prose });
        }
        layout
    }

    /// Status 200, real content, and no sign of having done something.
    pub fn is_ordinary_page(&self, answer: &Answer) -> bool {
        let Some(reply) = answer.served().ok().filter(|reply| reply.status == 200) else {
            return false;
        };
        let Ok(page) = reply.page() else { return false };
        let is_unstored = caching::forbids_storing(reply) && !self.forbids_storing;
        let least_words = if is_unstored { MIN_WORDS_UNSTORED } else { MIN_WORDS };
        let is_inline = |name: &str| reply.header(name).is_none_or(|it| it.starts_with("inline"));
        HEADERS_OF_ACTIONS.into_iter().all(is_inline)
            && ![reply.header("refresh"), page.meta("refresh")].into_iter().flatten().any(moves_on)
            && signs(reply).all(|sign| self.signs.contains(&sign))
            && !page.is_empty_shell()
            && self.has_content(page, least_words.saturating_sub(self.words_aside(reply, page)))
    }

    /// A product's description may stand in an aside, and so may a side bar next to a confirmation.
    /// Only the first is about its page: it repeats the heading, or the page is its own canonical.
    fn words_aside(&self, reply: &Reply, page: &Page) -> usize {
        let own = || asides(page).filter(|block| !self.asides.contains(&id(block)));
        let heading = page.headings.iter().find(|heading| heading.level == 1);
        let is_about_page = page.canonical.as_ref().is_some_and(|it| it.path() == reply.url.path())
            || heading.is_some_and(|it| own().any(|block| block.text.contains(&it.text)));
        if is_about_page { own().map(|block| words::count(&block.text)).sum() } else { 0 }
    }

    fn has_content(&self, page: &Page, least_words: usize) -> bool {
        let is_shared = |block: &&Block| self.blocks.contains(&id(block));
        let (shared, own): (Vec<&Block>, Vec<&Block>) = content(page).partition(is_shared);
        let words_in = |blocks: &[&Block]| blocks.iter().map(|it| words::count(&it.text)).sum();
        let own_words: usize = words_in(&own);
        if own_words >= least_words {
            return true;
        }
        let held: HashSet<u64> = shared.iter().copied().map(id).collect();
        let holds = |part: &HashSet<u64>| !part.is_empty() && part.is_subset(&held);
        if !own.is_empty() && self.key_pages.iter().any(|key| holds(&key.content)) {
            // A key page with a notice added.
            return false;
        }
        // Shared text outside the main part is the frame, unless this is a key page retitled.
        let is_sentence =
            |block: &&Block| is_prose(block) || block.text.ends_with(['.', '!', '。', '！']);
        let is_retitled =
            !own.iter().any(is_sentence) && self.key_pages.iter().any(|key| holds(&key.prose));
        let counts = |block: &&Block| is_retitled || block.zone.main || block.zone.article > 0;
        let shared: Vec<&Block> = shared.into_iter().filter(counts).collect();
        own_words + words_in(&shared) >= least_words
    }

    /// Whether no key page was served.
    pub fn is_empty(&self) -> bool {
        self.key_pages.is_empty()
    }
}

fn is_prose(block: &Block) -> bool {
    !block.zone.heading && !block.zone.linked
}

/// The blocks that a reader came for. Where the page marks its main part, only those in it.
fn content(page: &Page) -> impl Iterator<Item = &Block> {
    let is_read = |block: &&Block| {
        let zone = block.zone;
        matches!(zone.layer, Layer::Body | Layer::Noscript) && !zone.chrome && !zone.hidden
    };
    let has_main = page.blocks.iter().filter(is_read).any(|block| block.zone.main);
    page.blocks.iter().filter(is_read).filter(move |block| block.zone.main || !has_main)
}

/// The text that a page's main part or article has in an aside, a header or the like.
fn asides(page: &Page) -> impl Iterator<Item = &Block> {
    page.blocks.iter().filter(|Block { zone, .. }| {
        zone.layer == Layer::Body
            && zone.chrome
            && (zone.main || zone.article > 0)
            && !(zone.hidden || zone.linked || zone.furniture || zone.option || zone.notice)
    })
}

fn id(block: &Block) -> u64 {
    xxh3_64(block.text.as_bytes())
}

/// What marks a reply as being for one visitor and one moment: its cookies by name, `noindex`,
/// being a copy of another page, and the notices above its text.
fn signs(reply: &Reply) -> impl Iterator<Item = u64> {
    let cookies = reply.headers.get_all("set-cookie").iter();
    let names = cookies.filter_map(|line| line.as_bytes().split(|byte| *byte == b'=').next());
    let page = reply.page().ok();
    let canonical = page.and_then(|page| page.canonical.as_ref());
    // No cookie's name holds a `=`.
    let marks = [
        ("=noindex", directives::of(reply).iter().any(|it| it.name == "noindex")),
        ("=copy", canonical.is_some_and(|url| page_name(url) != page_name(&reply.url))),
    ];
    let marks = marks.into_iter().filter(|(_, has)| *has).map(|(name, _)| name.as_bytes());
    names.chain(marks).map(xxh3_64).chain(page.into_iter().flat_map(opening_notices).map(id))
}

/// Further down, a notice is a manual's warning box.
fn opening_notices(page: &Page) -> Vec<&Block> {
    let is_paragraph =
        |block: &&Block| !block.zone.notice && words::count(&block.text) >= WORDS_OF_A_PARAGRAPH;
    let first_text = content(page).find(is_paragraph);
    let is_above = |block: &&Block| first_text.is_none_or(|text| !std::ptr::eq(*block, text));
    let is_notice = |block: &&Block| {
        let zone = block.zone;
        zone.notice && zone.layer == Layer::Body && !zone.hidden
    };
    page.blocks.iter().take_while(is_above).filter(is_notice).collect()
}

/// The last segment, less the ways in which one page's address is spelt.
fn page_name(url: &Url) -> String {
    let mut names = url.path().rsplit('/').map(|name| name.split('.').next().unwrap_or_default());
    names.find(|name| !["", "index"].contains(name)).unwrap_or_default().to_lowercase()
}

fn moves_on(refresh: &str) -> bool {
    let delay = refresh.split([';', ',', '.']).next().unwrap_or_default();
    delay.trim().parse().is_ok_and(|seconds: u32| seconds < LEAST_REFRESH_SECONDS)
}
