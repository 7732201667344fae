//! For each page, the faults that it was last seen without. A page that gains one has regressed.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crawlsight_catalog::checks::listed::PageFault;

use crate::model::finding::PathId;

const MAX_PAGES: usize = 200_000;

/// By half of the path's hash, with a bit for each fault in the order of [`PageFault`]. That order
/// is stored.
#[derive(Default)]
pub struct GoodPages {
    pages: HashMap<u32, u8>,
    /// How often it has changed.
    pub version: u64,
}

impl GoodPages {
    pub fn decode(text: &str) -> Self {
        let bytes = STANDARD.decode(text).unwrap_or_default();
        let records = bytes.as_chunks::<5>().0.iter().take(MAX_PAGES);
        let pages = records.map(|&[a, b, c, d, bits]| (u32::from_le_bytes([a, b, c, d]), bits));
        Self { pages: pages.collect(), version: 0 }
    }

    pub fn encode(&self) -> String {
        let records =
            self.pages.iter().flat_map(|(id, bits)| id.to_le_bytes().into_iter().chain([*bits]));
        STANDARD.encode(records.collect::<Vec<_>>())
    }

    pub fn count(&self) -> usize {
        self.pages.len()
    }

    pub fn was_without(&self, fault: PageFault, path: &str) -> bool {
        self.pages.get(&(PathId::of(path).0 as u32)).is_some_and(|bits| bits & bit(fault) != 0)
    }

    pub(super) fn set(&mut self, fault: PageFault, page: PathId, is_good: bool) {
        let before = self.pages.get(&(page.0 as u32)).copied().unwrap_or(0);
        let bits = if is_good { before | bit(fault) } else { before & !bit(fault) };
        if bits == before {
            return;
        }
        self.version += 1;
        if self.pages.len() >= MAX_PAGES {
            // Hashes are even, so this forgets about half.
            self.pages.retain(|id, _| id >> (self.version % 32) & 1 == 0);
        }
        self.pages.insert(page.0 as u32, bits);
    }
}

fn bit(fault: PageFault) -> u8 {
    1 << fault as u8
}
