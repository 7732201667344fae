//! The hashes of a site's latest batches, so that one which is sent again counts once.

use std::collections::{HashSet, VecDeque};

use serde::{Deserialize, Serialize};

use crate::store::SiteStore;

/// A batch rewrites only the newest page, and a new page takes the place of the oldest.
const PAGES: u64 = 256;
const PAGE_LENGTH: usize = 256;

#[derive(Default)]
pub struct Receipts {
    /// Oldest first.
    pages: VecDeque<Page>,
    all: HashSet<u64>,
}

#[derive(Serialize, Deserialize)]
struct Page {
    number: u64,
    hashes: Vec<u64>,
}

impl Receipts {
    pub fn stored(store: &SiteStore) -> Self {
        let mut pages: Vec<Page> =
            (0..PAGES).map_while(|place| store.note(&name_of(place))).collect();
        pages.sort_by_key(|page| page.number);
        let all = pages.iter().flat_map(|page| &page.hashes).copied().collect();
        Self { pages: pages.into(), all }
    }

    pub fn has(&self, hash: u64) -> bool {
        self.all.contains(&hash)
    }

    pub fn add(&mut self, hash: u64, store: &SiteStore) {
        let mut page = match self.pages.pop_back_if(|last| last.hashes.len() < PAGE_LENGTH) {
            Some(page) => page,
            None => Page {
                number: self.pages.back().map_or(0, |last| last.number + 1),
                hashes: Vec::new(),
            },
        };
        if self.pages.len() as u64 >= PAGES {
            for forgotten in self.pages.pop_front().into_iter().flat_map(|oldest| oldest.hashes) {
                self.all.remove(&forgotten);
            }
        }
        page.hashes.push(hash);
        self.all.insert(hash);
        store.queue_note(&name_of(page.number % PAGES), &page);
        self.pages.push_back(page);
    }
}

fn name_of(place: u64) -> String {
    format!("batches {place}")
}

#[cfg(test)]
mod tests {
    use crawlsight_config::Site;

    use super::*;
    use crate::store::StoreHandle;

    #[test]
    fn the_latest_outlast_a_restart_and_the_oldest_are_forgotten() {
        let folder = tempfile::tempdir().unwrap();
        let site = Site::for_origin("shop", "http://127.0.0.1:3000".parse().unwrap());
        let store = SiteStore::new(&StoreHandle::open(folder.path()).unwrap(), &site);
        let length = PAGE_LENGTH as u64;
        for number in 0..PAGES {
            let hashes = (number * length..).take(PAGE_LENGTH).collect();
            store.queue_note(&name_of(number), &Page { number, hashes });
        }
        let (mut before, next) = (Receipts::stored(&store), PAGES * length);
        assert!(before.has(0) && !before.has(next));
        before.add(next, &store);
        before.add(next + 1, &store);
        for receipts in [before, Receipts::stored(&store)] {
            let known = [length - 1, length, next, next + 1].map(|hash| receipts.has(hash));
            assert_eq!(known, [false, true, true, true]);
        }
    }
}
