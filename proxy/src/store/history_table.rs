//! One site's grades, deploys, disputes or incidents. What the store has not taken yet is read from memory.

use std::collections::BTreeMap;
use std::io::{Read, Write as _};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use parking_lot::{Mutex, MutexGuard};

use super::backend::{Series, Write};
use super::{SiteStore, Ticket};
use crate::model::history::{Entry, reserve_ids};

/// Where the store keeps nothing. Otherwise the bound on pending writes holds.
const MAX_UNSTORED: usize = 24;
const REWRITTEN_AT_ONCE: usize = 100;
const MAX_ATTACHMENT_BYTES: u64 = 64 << 20;

pub struct HistoryTable<T> {
    store: SiteStore,
    series: Series,
    unstored: Mutex<BTreeMap<u64, Unstored<T>>>,
}

struct Unstored<T> {
    entry: T,
    gzip: Option<Arc<[u8]>>,
    /// None where the store keeps nothing, or takes nothing from this replica.
    ticket: Option<Ticket>,
}

impl<T: Entry> HistoryTable<T> {
    pub fn new(site_store: &SiteStore) -> Self {
        let series = Series { site: site_store.site.clone(), kind: T::KIND };
        let table = Self { store: site_store.clone(), series, unstored: Mutex::default() };
        table.reopen();
        table
    }

    /// Forgets what is in memory alone, since another replica has been writing.
    pub fn reopen(&self) {
        self.unstored.lock().clear();
        // The clock may have been set back.
        reserve_ids(self.store.store.read(|store| store.highest_entry_id()).unwrap_or(0));
    }

    /// Waits for the disk, so that what can be read here outlives a `kill -9`.
    pub fn put(&self, entry: &T) {
        self.queue(entry);
        self.store.flush();
    }

    /// Never waits for the disk.
    pub fn queue(&self, entry: &T) {
        self.write(entry, None);
    }

    pub fn put_with(&self, entry: &T, json: &str) {
        self.write(entry, compressed(json));
        self.store.flush();
    }

    fn write(&self, entry: &T, gzip: Option<Arc<[u8]>>) {
        let mut unstored = self.unstored();
        let gzip = gzip.or_else(|| unstored.get(&entry.id())?.gzip.clone());
        let (of, id, state) = (self.series.clone(), entry.id(), entry.state());
        let json = serde_json::to_string(entry).unwrap_or_default();
        let ticket = self.store.write(Write::Entry { of, id, state, json, gzip: gzip.clone() });
        unstored.insert(entry.id(), Unstored { entry: entry.clone(), gzip, ticket });
        if ticket.is_none() && unstored.len() > MAX_UNSTORED {
            unstored.pop_first();
        }
    }

    /// Lets go of what has been stored since.
    fn unstored(&self) -> MutexGuard<'_, BTreeMap<u64, Unstored<T>>> {
        let mut unstored = self.unstored.lock();
        unstored.retain(|_, held| held.ticket.is_none_or(|it| self.store.is_pending(it)));
        unstored
    }

    pub fn get(&self, id: u64) -> Option<T> {
        self.page(id.saturating_add(1), None, 1).pop().filter(|entry| entry.id() == id)
    }

    pub fn newest(&self, state: Option<&str>, most: usize) -> Vec<T> {
        self.page(u64::MAX, state, most)
    }

    /// Newest first.
    pub fn page(&self, before: u64, state: Option<&str>, most: usize) -> Vec<T> {
        let held: Vec<T> =
            self.unstored().range(..before).map(|(_, held)| held.entry.clone()).collect();
        let rows = most.saturating_add(held.len());
        let stored =
            self.store.store.read(|store| store.entries(&self.series, state, before, rows));
        let stored = stored.iter().filter_map(|json| serde_json::from_str::<T>(json).ok());
        let all: BTreeMap<u64, T> = stored.chain(held).map(|entry| (entry.id(), entry)).collect();
        let wanted = |entry: &T| state.is_none_or(|state| entry.state() == state);
        all.into_values().rev().filter(wanted).take(most).collect()
    }

    /// As JSON text.
    pub fn attachment(&self, id: u64) -> Option<String> {
        let held = self.unstored().get(&id).and_then(|held| held.gzip.clone());
        let stored = || self.store.store.read(|store| store.attachment(id));
        let gzip = held.map(|gzip| gzip.to_vec()).or_else(stored)?;
        let mut json = String::new();
        GzDecoder::new(&gzip[..]).take(MAX_ATTACHMENT_BYTES).read_to_string(&mut json).ok()?;
        Some(json)
    }

    /// Replaces each stored attachment for which `edit` gives another. Gives whether all is stored.
    pub fn rewrite_attachments(&self, edit: impl Fn(&str) -> Option<String>) -> bool {
        let mut before = u64::MAX;
        loop {
            let ids: Vec<u64> =
                self.page(before, None, REWRITTEN_AT_ONCE).iter().map(Entry::id).collect();
            let Some(oldest) = ids.last() else { return true };
            before = *oldest;
            for id in ids {
                let json = self.attachment(id).and_then(|json| edit(&json));
                let Some(gzip) = json.as_deref().and_then(compressed) else { continue };
                self.store.write(Write::ReplaceAttachment { id, gzip });
            }
            if !self.store.flush() {
                return false;
            }
        }
    }

    /// Waits for the disk.
    pub fn flush(&self) {
        self.store.flush();
    }

    pub fn queue_removal(&self, id: u64) {
        self.unstored.lock().remove(&id);
        self.store.write(Write::DeleteEntry { of: self.series.clone(), id });
    }

    /// Gives whether it is gone.
    pub fn remove(&self, id: u64) -> bool {
        self.queue_removal(id);
        self.store.flush();
        self.get(id).is_none()
    }

    /// Deletes all but the newest `most`, and all from before `oldest`, except those `spared`.
    pub fn prune(&self, most: usize, oldest: u64, spared: impl IntoIterator<Item = Option<u64>>) {
        let (of, through_id) = (self.series.clone(), oldest.saturating_mul(1000));
        let spared = spared.into_iter().flatten().collect();
        self.store.write(Write::PruneEntries { of, most, through_id, spared });
    }
}

fn compressed(json: &str) -> Option<Arc<[u8]>> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(json.as_bytes()).and_then(|()| gzip.finish()).ok().map(Arc::from)
}
