//! One site's grades, deploys or disputes. What the store cannot take is held in memory, so that a
//! full disk costs history and nothing else.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use parking_lot::Mutex;
use rusqlite::{OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Shelf;
use crate::clock;

const MAX_UNSTORED: usize = 24;
const MAX_ATTACHMENT_BYTES: u64 = 64 << 20;

static LAST_ID: AtomicU64 = AtomicU64::new(0);

/// Its JSON is the stored form, so a field may be added only with a default.
pub trait Entry: Clone + Serialize + DeserializeOwned {
    const KIND: &str;

    fn id(&self) -> u64;

    fn state(&self) -> &'static str;
}

pub struct Ledger<T> {
    shelf: Shelf,
    unstored: Mutex<BTreeMap<u64, Unstored<T>>>,
}

struct Unstored<T> {
    entry: T,
    gzip: Option<Arc<[u8]>>,
}

/// Milliseconds since 1970, and never the same twice.
pub fn new_id() -> u64 {
    LAST_ID.fetch_max(clock::now_in_millis(), Ordering::Relaxed);
    LAST_ID.fetch_add(1, Ordering::Relaxed)
}

impl<T: Entry> Ledger<T> {
    pub fn new(shelf: &Shelf) -> Self {
        // The clock may have been set back.
        let highest: Option<i64> = shelf.store.read(|database| {
            database.query_row("SELECT max(id) FROM history", [], |row| row.get(0))
        });
        LAST_ID.fetch_max(highest.map_or(0, |id| id.unsigned_abs() + 1), Ordering::Relaxed);
        Self { shelf: shelf.clone(), unstored: Mutex::default() }
    }

    /// Waits for the disk, so that what can be read here outlives a `kill -9`.
    pub fn put(&self, entry: &T) {
        let earlier = self.unstored.lock().get(&entry.id()).and_then(|held| held.gzip.clone());
        self.write(entry, earlier);
    }

    pub fn put_with(&self, entry: &T, attachment: &impl Serialize) {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        let json = serde_json::to_vec(attachment).unwrap_or_default();
        self.write(entry, gzip.write_all(&json).and_then(|()| gzip.finish()).ok().map(Arc::from));
    }

    fn write(&self, entry: &T, gzip: Option<Arc<[u8]>>) {
        let (site, id, state) = (self.shelf.site.clone(), entry.id().cast_signed(), entry.state());
        let (json, blob, kind) =
            (serde_json::to_string(entry).unwrap_or_default(), gzip.clone(), T::KIND);
        let is_stored = self.shelf.store.write_and_wait(move |database| {
            let together = database.unchecked_transaction()?;
            together.execute(
                "INSERT INTO history VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET state = ?4, json = ?5",
                params![id, site, kind, state, json],
            )?;
            if let Some(blob) = blob {
                together.execute("REPLACE INTO attachments VALUES (?1, ?2)", params![id, &blob[..]])?;
            }
            together.commit()
        });
        let mut unstored = self.unstored.lock();
        if is_stored {
            unstored.remove(&entry.id());
        } else {
            unstored.insert(entry.id(), Unstored { entry: entry.clone(), gzip });
            if unstored.len() > MAX_UNSTORED {
                unstored.pop_first();
            }
        }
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
            self.unstored.lock().range(..before).map(|(_, held)| held.entry.clone()).collect();
        let [limit, rows] =
            [before, (most + held.len()) as u64].map(|it| i64::try_from(it).unwrap_or(i64::MAX));
        let stored: Vec<String> = self.shelf.store.read(|database| {
            let row = params![self.shelf.site, T::KIND, limit, rows, state];
            database.prepare_cached(sql)?.query_map(row, |row| row.get(0))?.collect()
        });
        let stored = stored.iter().filter_map(|json| serde_json::from_str::<T>(json).ok());
        let all: BTreeMap<u64, T> = stored.chain(held).map(|entry| (entry.id(), entry)).collect();
        let wanted = |entry: &T| state.is_none_or(|state| entry.state() == state);
        all.into_values().rev().filter(wanted).take(most).collect()
    }

    /// As JSON text.
    pub fn attachment(&self, id: u64) -> Option<String> {
        let held = self.unstored.lock().get(&id).and_then(|held| held.gzip.clone());
        let gzip = held.map(|gzip| gzip.to_vec()).or_else(|| {
            self.shelf.store.read(|database| {
                let sql = "SELECT gzip FROM attachments WHERE id = ?1";
                database.query_row(sql, [id.cast_signed()], |row| row.get(0)).optional()
            })
        })?;
        let mut json = String::new();
        GzDecoder::new(&gzip[..]).take(MAX_ATTACHMENT_BYTES).read_to_string(&mut json).ok()?;
        Some(json)
    }

    /// Gives whether it is gone.
    pub fn remove(&self, id: u64) -> bool {
        self.unstored.lock().remove(&id);
        self.shelf.store.write_and_wait(move |database| {
            database.execute("DELETE FROM history WHERE id = ?1", [id.cast_signed()]).map(drop)
        });
        self.get(id).is_none()
    }

    /// Deletes all but the newest `most`, and all from before `oldest`, except the two `spared`.
    pub fn prune(&self, most: usize, oldest: u64, spared: [Option<u64>; 2]) {
        let (site, kind) = (self.shelf.site.clone(), T::KIND);
        let [one, other] = spared.map(|id| id.map(u64::cast_signed));
        let row = (site, kind, most as i64, oldest.saturating_mul(1000).cast_signed(), one, other);
        self.shelf.store.write_and_wait(move |database| {
            let sql = "DELETE FROM history WHERE (site, kind) = (?1, ?2) AND id IS NOT ?5 AND id IS NOT ?6
                AND id <= max(?4, ifnull((SELECT id FROM history WHERE (site, kind) = (?1, ?2)
                                          ORDER BY id DESC LIMIT 1 OFFSET ?3), 0))";
            database.execute(sql, row).map(drop)
        });
    }
}

impl Shelf {
    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let json: Option<String> = self.store.read(|database| {
            let sql = "SELECT json FROM notes WHERE (site, name) = (?1, ?2)";
            database.query_row(sql, params![self.site, name], |row| row.get(0)).optional()
        });
        serde_json::from_str(&json?).ok()
    }

    /// Waits for the disk.
    pub fn save_note(&self, name: &'static str, value: &impl Serialize) {
        self.queue_note(name, value);
        self.store.flush();
    }

    pub fn queue_note(&self, name: &'static str, value: &impl Serialize) {
        let row = (self.site.clone(), name, serde_json::to_string(value).unwrap_or_default());
        self.store.write(move |database| {
            database.execute("REPLACE INTO notes VALUES (?1, ?2, ?3)", row).map(drop)
        });
    }
}
