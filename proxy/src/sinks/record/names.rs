//! The names under which the record keeps a path and its section.

use std::sync::Arc;

use crawlsight_gather::crawl::inventory::Inventory;

use crate::util::mask::{mask_target, nothing_listed};

const MAX_PATH_BYTES: usize = 512;

/// What the sinks need to know of a site's URLs.
pub trait SiteMap: Send + Sync {
    /// Whether the owner names this very URL. A pattern may cover people's own paths, and any number.
    fn has_url(&self, target: &str) -> bool;

    /// Whether it is known to lack some of the listed pages.
    fn is_partial(&self) -> bool;

    fn sections(&self) -> Arc<Inventory>;
}

#[derive(Clone)]
pub struct Named {
    /// None if it is too long to keep.
    pub path: Option<Arc<str>>,
    pub is_listed: bool,
}

/// A listed URL is kept as it is, also under a tracking query. Any other loses its query and secrets.
pub fn name_of(target: &str, site: &dyn SiteMap) -> Named {
    let bare = target.split('?').next().unwrap_or_default();
    let mut ends = target
        .match_indices('&')
        .filter(|(at, _)| *at > bare.len())
        .map(|(at, _)| &target[..at])
        .take(4);
    let listed =
        Some(target).filter(|it| site.has_url(it)).or_else(|| ends.find(|it| site.has_url(it)));
    match listed.or(Some(bare).filter(|it| site.has_url(it))) {
        Some(path) => Named { path: Some(path.into()), is_listed: true },
        None => {
            let path =
                (bare.len() <= MAX_PATH_BYTES).then(|| mask_target(bare, &nothing_listed).into());
            Named { path, is_listed: false }
        }
    }
}

/// A URL that is in no section counts for the deepest one whose folder holds it.
pub fn section_of(path: &str, inventory: &Inventory) -> Arc<str> {
    if let Some(section) = inventory.section_of(path) {
        return section.name().into();
    }
    let patterns = inventory.sections().iter().map(|section| section.pattern());
    let around = patterns.filter(|pattern| path.starts_with(pattern.trim_end_matches('*')));
    around.max_by_key(String::len).as_deref().unwrap_or("/*").into()
}
