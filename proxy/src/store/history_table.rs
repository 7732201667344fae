//! One site's grades, deploys or disputes. What the store has not taken yet is read from memory.

use std::collections::BTreeMap;
use std::io::{Read, Write as _};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use parking_lot::{Mutex, MutexGuard};
use rusqlite::{OptionalExtension, params};

use super::{Row, SiteStore, Ticket, Write};
use crate::model::history::{Entry, reserve_ids};

/// Where the store keeps nothing. Otherwise the bound on pending writes holds.
const MAX_UNSTORED: usize = 24;
const REWRITTEN_AT_ONCE: usize = 100;
const MAX_ATTACHMENT_BYTES: u64 = 64 << 20;

pub struct HistoryTable<T> {
    site_store: SiteStore,
    unstored: Mutex<BTreeMap<u64, Unstored<T>>>,
}

struct Unstored<T> {
    entry: T,
    gzip: Option<Arc<[u8]>>,
    /// None where the store keeps nothing.
    ticket: Option<Ticket>,
}

impl<T: Entry> HistoryTable<T> {
    pub fn new(site_store: &SiteStore) -> Self {
        // The clock may have been set back.
        let highest: Option<i64> = site_store.store.read(|database| {
            database.query_row("SELECT max(id) FROM history", [], |row| row.get(0))
        });
        reserve_ids(highest.map_or(0, |id| id.unsigned_abs()));
        Self { site_store: site_store.clone(), unstored: Mutex::default() }
    }

    /// Waits for the disk, so that what can be read here outlives a `kill -9`.
    pub fn put(&self, entry: &T) {
        self.write(entry, None);
    }

    pub fn put_with(&self, entry: &T, json: &str) {
        self.write(entry, compressed(json));
    }

    fn write(&self, entry: &T, gzip: Option<Arc<[u8]>>) {
        let mut unstored = self.unstored();
        let gzip = gzip.or_else(|| unstored.get(&entry.id())?.gzip.clone());
        let (site, id, state) =
            (self.site_store.site.clone(), entry.id().cast_signed(), entry.state());
        let (json, blob, kind) =
            (serde_json::to_string(entry).unwrap_or_default(), gzip.clone(), T::KIND);
        let bytes = json.len() + blob.as_ref().map_or(0, |blob| blob.len());
        let write = Write::new(Row::History(entry.id()), move |database| {
            database.execute(
                "INSERT INTO history VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET state = ?4, json = ?5",
                params![id, site, kind, state, json],
            )?;
            if let Some(blob) = &blob {
                database
                    .execute("REPLACE INTO attachments VALUES (?1, ?2)", params![id, &blob[..]])?;
            }
            Ok(())
        });
        let ticket = self.site_store.store.write(write.holding(bytes));
        unstored.insert(entry.id(), Unstored { entry: entry.clone(), gzip, ticket });
        if ticket.is_none() && unstored.len() > MAX_UNSTORED {
            unstored.pop_first();
        }
        drop(unstored);
        self.site_store.store.flush();
    }

    /// Lets go of what has been stored since.
    fn unstored(&self) -> MutexGuard<'_, BTreeMap<u64, Unstored<T>>> {
        let mut unstored = self.unstored.lock();
        unstored
            .retain(|_, held| held.ticket.is_none_or(|it| self.site_store.store.is_pending(it)));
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
        let sql = match state {
            Some(_) => {
                "SELECT json FROM history WHERE (site, kind, state) = (?1, ?2, ?5) AND id < ?3 ORDER BY id DESC LIMIT ?4"
            }
            None => {
                "SELECT json FROM history WHERE (site, kind) = (?1, ?2) AND id < ?3 AND ?5 IS NULL ORDER BY id DESC LIMIT ?4"
            }
        };
        let held: Vec<T> =
            self.unstored().range(..before).map(|(_, held)| held.entry.clone()).collect();
        let [limit, rows] =
            [before, (most + held.len()) as u64].map(|it| i64::try_from(it).unwrap_or(i64::MAX));
        let stored: Vec<String> = self.site_store.store.read(|database| {
            let row = params![self.site_store.site, T::KIND, limit, rows, state];
            database.prepare_cached(sql)?.query_map(row, |row| row.get(0))?.collect()
        });
        let stored = stored.iter().filter_map(|json| serde_json::from_str::<T>(json).ok());
        let all: BTreeMap<u64, T> = stored.chain(held).map(|entry| (entry.id(), entry)).collect();
        let wanted = |entry: &T| state.is_none_or(|state| entry.state() == state);
        all.into_values().rev().filter(wanted).take(most).collect()
    }

    /// As JSON text.
    pub fn attachment(&self, id: u64) -> Option<String> {
        let held = self.unstored().get(&id).and_then(|held| held.gzip.clone());
        let gzip = held.map(|gzip| gzip.to_vec()).or_else(|| {
            self.site_store.store.read(|database| {
                let sql = "SELECT gzip FROM attachments WHERE id = ?1";
                database.query_row(sql, [id.cast_signed()], |row| row.get(0)).optional()
            })
        })?;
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
                let bytes = gzip.len();
                let write = Write::new(Row::Attachment(id), move |database| {
                    let sql = "UPDATE attachments SET gzip = ?2 WHERE id = ?1";
                    database.execute(sql, params![id.cast_signed(), &gzip[..]]).map(drop)
                });
                self.site_store.store.write(write.holding(bytes));
            }
            if !self.site_store.store.flush() {
                return false;
            }
        }
    }

    /// Gives whether it is gone.
    pub fn remove(&self, id: u64) -> bool {
        self.unstored.lock().remove(&id);
        self.site_store.store.write(Write::new(Row::History(id), move |database| {
            database.execute("DELETE FROM history WHERE id = ?1", [id.cast_signed()]).map(drop)
        }));
        self.site_store.store.flush();
        self.get(id).is_none()
    }

    /// Deletes all but the newest `most`, and all from before `oldest`, except the two `spared`.
    pub fn prune(&self, most: usize, oldest: u64, spared: [Option<u64>; 2]) {
        let (site, kind) = (self.site_store.site.clone(), T::KIND);
        let [one, other] = spared.map(|id| id.map(u64::cast_signed));
        let row = (site, kind, most as i64, oldest.saturating_mul(1000).cast_signed(), one, other);
        let pruning = Row::Pruning(format!("{kind} {}", self.site_store.site));
        self.site_store.store.write(Write::new(pruning, move |database| {
            let sql = "DELETE FROM history WHERE (site, kind) = (?1, ?2) AND id IS NOT ?5 AND id IS NOT ?6
                AND id <= max(?4, ifnull((SELECT id FROM history WHERE (site, kind) = (?1, ?2)
                                          ORDER BY id DESC LIMIT 1 OFFSET ?3), 0))";
            database.execute(sql, row.clone()).map(drop)
        }));
        self.site_store.store.flush();
    }
}

fn compressed(json: &str) -> Option<Arc<[u8]>> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(json.as_bytes()).and_then(|()| gzip.finish()).ok().map(Arc::from)
}
