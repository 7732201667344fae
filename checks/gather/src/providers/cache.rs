//! Keeps what sources have said, so that hourly grades do not ask again.

use std::collections::HashMap;

use parking_lot::Mutex;

const MAX_MEMORY_BYTES: usize = 32 << 20;

/// A fault in it is a miss: it must not fail a grade.
pub trait Cache: Send + Sync {
    /// It may give an entry that has expired.
    fn get(&self, key: &str) -> Option<Entry>;

    fn put(&self, key: &str, entry: Entry);
}

/// Times are in seconds since 1970.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Entry {
    pub status: u16,
    pub body: String,
    pub stored: u64,
    pub expires: u64,
}

/// Lasts as long as the process. When it is full, the oldest entries go.
#[derive(Default)]
pub struct MemoryCache(Mutex<HashMap<String, Entry>>);

impl Cache for MemoryCache {
    fn get(&self, key: &str) -> Option<Entry> {
        self.0.lock().get(key).cloned()
    }

    fn put(&self, key: &str, entry: Entry) {
        let mut entries = self.0.lock();
        entries.retain(|_, kept| kept.expires > entry.stored);
        entries.insert(key.to_owned(), entry);
        if entries.iter().map(|(key, it)| key.len() + it.body.len()).sum::<usize>()
            > MAX_MEMORY_BYTES
        {
            let mut ages: Vec<_> =
                entries.iter().map(|(key, it)| (it.stored, key.clone())).collect();
            ages.sort_unstable();
            for (_, key) in ages.iter().take(ages.len().div_ceil(2)) {
                entries.remove(key);
            }
        }
    }
}
