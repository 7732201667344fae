//! The watch's last copy of each key page.

use std::sync::Arc;

use crawlsight_facts::Reply;
use crawlsight_facts::http::scope::path_of;
use moka::sync::Cache;

use crate::model::finding::PathId;

/// Of all sites together.
const MAX_BYTES: u64 = 24 * 1024 * 1024;
/// The body, its text and its facts.
const BYTES_PER_BODY_BYTE: usize = 5;
pub const HEAD_BYTES: usize = 1024;

#[derive(Clone)]
pub struct KeyPageCopies {
    copies: Cache<(u64, PathId), Arc<Reply>>,
    /// Stands for the site among the others.
    site: u64,
}

/// What a reply takes in a cache.
fn weight_of(reply: &Reply) -> u32 {
    let bytes = HEAD_BYTES + BYTES_PER_BODY_BYTE * reply.captured().bytes.len();
    u32::try_from(bytes).unwrap_or(u32::MAX)
}

impl Default for KeyPageCopies {
    fn default() -> Self {
        let copies = Cache::builder().max_capacity(MAX_BYTES);
        Self { copies: copies.weigher(|_, reply: &Arc<Reply>| weight_of(reply)).build(), site: 0 }
    }
}

impl KeyPageCopies {
    /// It starts empty, and shares the bound.
    pub fn for_new_site(&self) -> Self {
        Self { copies: self.copies.clone(), site: rand::random() }
    }

    pub fn get(&self, path: &str) -> Option<Arc<Reply>> {
        self.copies.get(&(self.site, PathId::of(path)))
    }

    pub fn keep(&self, reply: &Arc<Reply>) {
        self.copies.insert((self.site, PathId::of(path_of(&reply.url))), reply.clone());
        self.copies.run_pending_tasks();
    }
}
