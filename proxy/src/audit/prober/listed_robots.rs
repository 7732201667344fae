//! Judges robots.txt on every listed page, which takes no fetch.

use std::sync::{Arc, Weak};

use crawlsight_catalog::checks::robots::closed_pages::{ClosedPages, closed_pages};
use crawlsight_catalog::checks::robots::rules_of;
use crawlsight_facts::formats::robots::Robots;
use crawlsight_gather::crawl::inventory::Inventory;
use tokio::task::block_in_place;
use tokio::time::Instant;

use super::discovery::Discovery;
use crate::audit::rules::Event;
use crate::audit::rules::sections::is_a_fault;
use crate::audit::site_state::SiteState;

/// The last result, which holds until robots.txt, the pin or the inventory changes.
#[derive(Default)]
pub struct ListedRobots {
    sources: [Option<u64>; 2],
    inventory: Weak<Inventory>,
    listed: usize,
    lines: Vec<ClosedPages>,
}

impl ListedRobots {
    /// `began` is when the round did.
    pub async fn judge(&mut self, discovery: &Arc<Discovery>, began: Instant) {
        let (state, earlier) = (&discovery.comparer.state, self.sources);
        if !self.update(state) {
            return;
        }
        if self.sources != earlier && self.lines.iter().any(|line| is_a_fault(line, self.listed)) {
            // The same release may have taken the pages out of the sitemap.
            discovery.refresh(began).await;
            self.update(state);
        }
        let (lines, listed) = (&self.lines, self.listed);
        discovery.comparer.findings.submit(Event::PagesClosed { lines, listed });
    }

    /// False while robots.txt cannot be read.
    fn update(&mut self, state: &SiteState) -> bool {
        let (snapshot, inventory) = (state.snapshot(), state.public.listed().inventory.clone());
        let Ok(rules) = rules_of(&snapshot.robots.file) else { return false };
        let digest = |rules: &Robots| xxhash_rust::xxh3::xxh3_64(rules.source().as_bytes());
        let sources = [rules.map(digest), snapshot.pin.as_ref().map(|pin| digest(&pin.robots))];
        if sources != self.sources || !self.inventory.ptr_eq(&Arc::downgrade(&inventory)) {
            // A key path has a finding of its own.
            let pages =
                inventory.pages().filter(|path| !snapshot.key_paths.iter().any(|it| it == path));
            let closed = |rules| state.judge(|context| closed_pages(rules, pages, &context.intent));
            let lines = block_in_place(|| rules.map(closed).unwrap_or_default());
            let (listed, inventory) = (inventory.page_count(), Arc::downgrade(&inventory));
            *self = Self { sources, inventory, listed, lines };
        }
        true
    }
}
