//! The memory that some replies take, with what they share counted once.

use std::collections::HashSet;

use crate::{Page, Reply};

#[derive(Default)]
pub struct Footprint {
    counted: HashSet<usize>,
    bytes: usize,
}

impl Footprint {
    pub fn add(&mut self, reply: &Reply) {
        let body = &reply.captured().bytes;
        let parts = [
            Some((body.as_ptr().addr(), body.len())),
            reply.cached_text().map(|text| (text.as_ptr().addr(), text.len())),
            reply.cached::<Page>().map(|page| (std::ptr::from_ref(page).addr(), page.bytes())),
        ];
        for (address, bytes) in parts.into_iter().flatten() {
            self.bytes += if self.counted.insert(address) { bytes } else { 0 };
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}
