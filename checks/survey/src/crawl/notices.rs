//! Soft 404s: one short notice, served with status 200 in place of pages that are gone.

use std::collections::{HashMap, HashSet};

use crawlsight_facts::Page;
use crawlsight_facts::outcome::file::says_not_found;
use crawlsight_facts::page::{Layer, Zone, directives, words};
use url::Url;
use xxhash_rust::xxh3::Xxh3;

use super::survey::Visit;

/// A notice has fewer, menus apart.
const PAGE_WORDS: usize = 40;
/// Two URLs may be one page under two names.
const LEAST_SHARING: usize = 3;
const LEAST_FULL_PAGES: usize = 2;

/// The notices that several of the `listed` pages share. On a site whose pages are all short and
/// alike, that is no sign, and only a notice that says "not found" counts.
pub fn stand_ins(pages: &[Visit], is_listed: impl Fn(&Visit) -> bool) -> HashSet<u64> {
    let listed = || pages.iter().filter(|it| !it.is_key && is_listed(it));
    let full = listed().filter_map(page).filter(|page| words_in(page) >= PAGE_WORDS);
    let has_full_pages = full.count() >= LEAST_FULL_PAGES;
    let mut sharing: HashMap<u64, HashSet<&Url>> = HashMap::new();
    for visit in listed().filter(|it| has_full_pages || page(it).is_some_and(is_apology)) {
        if let Some(id) = notice_id(visit) {
            sharing.entry(id).or_default().insert(&visit.url);
        }
    }
    sharing.into_iter().filter(|(_, urls)| urls.len() >= LEAST_SHARING).map(|(id, _)| id).collect()
}

/// A hash of a short page's title and text. None for a longer one, for one that shows a picture or
/// a video, and for a shell, a redirect or a page with `noindex`, which have checks of their own.
pub fn notice_id(visit: &Visit) -> Option<u64> {
    let (reply, page) = (visit.answer.served().ok()?, page(visit)?);
    if !(1..PAGE_WORDS).contains(&words_in(page))
        || page.is_empty_shell()
        || page.has_media() && !is_apology(page)
        || page.refresh_target().is_some()
        || directives::of(reply).iter().any(|it| it.forbids_indexing())
    {
        return None;
    }
    let mut hash = Xxh3::new();
    // Pages of a gallery differ only in their pictures' labels.
    let text = page.blocks.iter().filter(|it| !it.zone.chrome || it.zone.lead).map(|it| &it.text);
    page.title.iter().chain(text).for_each(|text| hash.update(text.as_bytes()));
    Some(hash.digest())
}

fn page(visit: &Visit) -> Option<&Page> {
    visit.answer.served().ok()?.page().ok()
}

fn words_in(page: &Page) -> usize {
    let read =
        page.blocks.iter().filter(|it| matches!(it.zone.layer, Layer::Body | Layer::Noscript));
    let is_menu = |zone: Zone| zone.chrome && (zone.linked || !zone.main);
    read.filter(|it| !is_menu(it.zone)).map(|it| words::count(&it.text)).sum()
}

fn is_apology(page: &Page) -> bool {
    let heading = page.headings.first().map(|heading| &heading.text);
    page.title.iter().chain(heading).any(|text| says_not_found(text))
}
