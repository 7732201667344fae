//! The cache of what outside sources have said.

use std::sync::Arc;

use crawlsight_gather::providers::{Cache, Entry, MemoryCache};
use rusqlite::{OptionalExtension, params};

use super::{Row, Store, Write};

pub struct ProviderCache {
    store: Arc<Store>,
    /// Writes reach the store a little later, or never, and a source must not be asked again for that.
    recent: MemoryCache,
}

impl ProviderCache {
    pub fn new(store: &Arc<Store>) -> Arc<Self> {
        Arc::new(Self { store: store.clone(), recent: MemoryCache::default() })
    }
}

impl Cache for ProviderCache {
    fn get(&self, key: &str) -> Option<Entry> {
        const SQL: &str = "SELECT status, body, stored, expires FROM source_replies WHERE key = ?1";
        let entry = |row: &rusqlite::Row| {
            let time = |column| row.get(column).map(i64::cast_unsigned);
            Ok(Entry {
                status: row.get(0)?,
                body: row.get(1)?,
                stored: time(2)?,
                expires: time(3)?,
            })
        };
        let stored = self.store.read(|database| database.query_row(SQL, [key], entry).optional());
        // Another process may have stored a later one.
        stored.into_iter().chain(self.recent.get(key)).max_by_key(|entry| entry.stored)
    }

    fn put(&self, key: &str, entry: Entry) {
        self.recent.put(key, entry.clone());
        let (key, bytes) = (key.to_owned(), entry.body.len());
        let write = Write::new(Row::Reply(key.clone()), move |database| {
            let [stored, expires] = [entry.stored, entry.expires].map(u64::cast_signed);
            database.execute("DELETE FROM source_replies WHERE expires <= ?1", [stored])?;
            let row = params![key, entry.status, entry.body, stored, expires];
            database.execute(
                "INSERT OR REPLACE INTO source_replies VALUES (?1, ?2, ?3, ?4, ?5)",
                row,
            )?;
            Ok(())
        });
        self.store.write(write.holding(bytes));
    }
}
