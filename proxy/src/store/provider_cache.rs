//! The cache of what outside sources have said.

use std::sync::Arc;

use crawlsight_gather::providers::{Cache, Entry, MemoryCache};

use super::{StoreHandle, Write};

pub struct ProviderCache {
    store: Arc<StoreHandle>,
    /// Writes reach the store a little later, or never, and a source must not be asked again for that.
    recent: MemoryCache,
}

impl ProviderCache {
    pub fn new(store: &Arc<StoreHandle>) -> Arc<Self> {
        Arc::new(Self { store: store.clone(), recent: MemoryCache::default() })
    }
}

impl Cache for ProviderCache {
    fn get(&self, key: &str) -> Option<Entry> {
        let stored = self.store.read(|store| store.source_reply(key));
        // Another process may have stored a later one.
        stored.into_iter().chain(self.recent.get(key)).max_by_key(|entry| entry.stored)
    }

    fn put(&self, key: &str, entry: Entry) {
        self.recent.put(key, entry.clone());
        self.store.write(Write::SourceReply { key: key.to_owned(), reply: entry });
    }
}
