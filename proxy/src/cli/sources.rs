//! The outside sources of `crawlsight grade`.

use std::io::Write;
use std::sync::Arc;

use crawlsight_catalog::Rubric;
use crawlsight_config::Settings;
use crawlsight_gather::providers::{Contact, MemoryCache, Providers};

use crate::store::{ProviderCache, StoreHandle};
use crate::util::failure::Failure;

/// Each source, with the checks that read it.
const READERS: &[(&str, &[&str])] = &[
    ("open_pagerank", &["open-pagerank"]),
    ("wikidata", &["wikipedia-presence"]),
    ("tranco", &["tranco-rank"]),
    ("wayback", &["wayback-first-seen"]),
    ("rdap", &["domain-age"]),
    ("recall", &["knowledge-recall"]),
    ("discovery", &["live-discovery"]),
    ("searxng", SEARCHES),
    ("brave", SEARCHES),
    ("mcp_registry", &["mcp-registry-listed"]),
    ("npm", PACKAGES),
    ("pypi", PACKAGES),
    ("crates", &["sdk-languages", "cli-package"]),
    ("rubygems", &["sdk-languages", "cli-package"]),
    ("github", &["repo-agent-configs", "repo-agent-plugin"]),
    ("skills_sh", &["skills-sh-listed", "skills-sh-quality"]),
    ("chatgpt_apps", &["chatgpt-app-listed"]),
];
const SEARCHES: &[&str] = &["brand-search", "developer-search", "share-of-voice"];
const PACKAGES: &[&str] = &["sdk-package", "sdk-languages", "cli-package"];

/// Waits, when it is dropped, until what the sources said is in the store.
pub struct Opened {
    pub sources: Providers,
    store: Option<Arc<StoreHandle>>,
}

/// A gate neither waits on a source nor is decided by one.
pub fn contact(rubric: &str, has_threshold: bool) -> Contact {
    let is_moved = |it: &Rubric| it.id == rubric && it.scores_a_source();
    if has_threshold && Rubric::all().iter().any(is_moved) {
        Contact::Barred
    } else if has_threshold {
        Contact::CacheOnly
    } else {
        Contact::Allowed
    }
}

/// Turns off each source whose checks are all left out.
pub fn spare(settings: &mut Settings, left_out: &[&str]) {
    for (source, checks) in READERS {
        if checks.iter().all(|check| left_out.contains(check)) {
            settings.sources.on.remove(source);
        }
    }
}

pub fn open(settings: &Settings, is_replay: bool) -> Result<Opened, Failure> {
    let folder = &settings.data_dir;
    // A folder that only happens to be called `data` is not ours to write in.
    let is_named = !settings.fingerprint().agrees_on(&Default::default(), &["data_dir"]);
    let may_ask = !settings.sources.on.is_empty() && !settings.offline && !is_replay;
    let mut store = None;
    if may_ask && (is_named || StoreHandle::exists_in(folder)) {
        store = StoreHandle::open(folder)
            .inspect_err(|error| {
                let warning = format!("{error}. Until then, each grade asks its sources again");
                writeln!(std::io::stderr(), "warning: {warning}").ok();
            })
            .ok();
    }
    let sources = match &store {
        Some(store) => Providers::new(settings, ProviderCache::new(store)),
        None => Providers::new(settings, Arc::new(MemoryCache::default())),
    };
    Ok(Opened { sources, store })
}

impl Drop for Opened {
    fn drop(&mut self) {
        self.store.iter().for_each(|store| store.close());
    }
}

#[cfg(test)]
mod tests {
    use crawlsight_catalog::checks;

    #[test]
    fn every_check_that_asks_a_source_is_listed_with_it() {
        let is_listed = |id| super::READERS.iter().any(|(_, readers)| readers.contains(&id));
        for check in checks::all() {
            assert_eq!(is_listed(check.id), checks::asks_a_provider(check.id), "{}", check.id);
        }
    }
}
