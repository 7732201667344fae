//! One site's rows in the store.

use std::sync::Arc;

use crawlsight_config::Site;
use crawlsight_facts::formats::robots::Robots;
use rusqlite::{OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Row, StoreHandle, Write, new_name};
use crate::findings::{Finding, Key};

const MAX_ROBOTS_VERSIONS: i64 = 50;

#[derive(Clone)]
pub struct SiteStore {
    pub(super) store: Arc<StoreHandle>,
    pub(super) site: Arc<str>,
}

#[derive(Clone, Debug)]
pub struct Pin {
    pub at: u64,
    pub robots: Arc<Robots>,
}

/// One version of robots.txt.
#[derive(Clone, Debug)]
pub struct Version {
    pub first_seen: u64,
    pub robots: Arc<Robots>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    pub last_seen: u64,
    pub last_success: Option<u64>,
    pub last_block: Option<u64>,
}

impl SiteStore {
    pub fn new(store: &Arc<StoreHandle>, site: &Site) -> Self {
        // An unnamed site is known by its origin, so that trying another origin starts afresh.
        let name = match site.name.as_str() {
            "default" => format!("default {}", site.origin),
            name => name.to_owned(),
        };
        Self { store: store.clone(), site: name.into() }
    }

    /// A site's name has no space, so none can be taken for this.
    pub fn of_peer(store: &Arc<StoreHandle>, url: &url::Url) -> Self {
        Self { store: store.clone(), site: format!("peer {url}").into() }
    }

    /// By a hash, since a webhook's URL is its secret.
    pub fn of_webhook(store: &Arc<StoreHandle>, url: &url::Url) -> Self {
        let hash = xxhash_rust::xxh3::xxh3_64(url.as_str().as_bytes());
        Self { store: store.clone(), site: format!("webhook {hash:016x}").into() }
    }

    pub fn findings(&self, most: usize) -> Vec<Finding> {
        let rows =
            self.rows("SELECT json FROM findings WHERE site = ?1 LIMIT ?2", most as i64, |row| {
                row.get::<_, String>(0)
            });
        let read = |json: String| {
            serde_json::from_str(&json)
                .inspect_err(|error| {
                    tracing::warn!("a stored finding is damaged and is left out: {error}")
                })
                .ok()
        };
        rows.into_iter().filter_map(read).collect()
    }

    pub fn save_finding(&self, finding: &Finding) {
        let Ok(json) = serde_json::to_string(&finding.for_keeping()) else { return };
        let (site, Key { check, agent, path_id }) = (self.site.clone(), finding.key.clone());
        let (last_seen, bytes) = (finding.last_seen.cast_signed(), json.len());
        let write = Write::new(Row::Finding(site.clone(), finding.key.id()), move |database| {
            let row = params![site, check, agent, path_id.0.cast_signed(), last_seen, json];
            database.execute("REPLACE INTO findings VALUES (?1, ?2, ?3, ?4, ?5, ?6)", row).map(drop)
        });
        self.store.write(write.holding(bytes));
    }

    pub fn delete_finding(&self, key: &Key) {
        let (site, Key { check, agent, path_id }) = (self.site.clone(), key.clone());
        self.store.write(Write::new(Row::Finding(site.clone(), key.id()), move |database| {
            let sql =
                "DELETE FROM findings WHERE (site, check_id, agent, path_id) = (?1, ?2, ?3, ?4)";
            database.execute(sql, params![site, check, agent, path_id.0.cast_signed()]).map(drop)
        }));
    }

    pub fn pin(&self) -> Option<Pin> {
        self.store.read(|database| {
            let sql = "SELECT pinned_at, robots FROM pins WHERE site = ?1";
            let pin = |row: &rusqlite::Row| Ok(Pin { at: time(row, 0)?, robots: robots(row, 1)? });
            database.query_row(sql, [&self.site], pin).optional()
        })
    }

    pub fn save_pin(&self, pin: &Pin) {
        self.write_pin("REPLACE INTO pins VALUES (?1, ?2, ?3)", pin);
    }

    /// A write that comes late must not undo what the owner has accepted since.
    pub fn save_first_pin(&self, pin: &Pin) {
        self.write_pin("INSERT OR IGNORE INTO pins VALUES (?1, ?2, ?3)", pin);
    }

    fn write_pin(&self, sql: &'static str, pin: &Pin) {
        let (site, Pin { at, robots }) = (self.site.clone(), pin.clone());
        let write = Write::new(Row::Pin(site.clone()), move |database| {
            database.execute(sql, params![site, at.cast_signed(), robots.source()]).map(drop)
        });
        self.store.write(write.holding(pin.robots.source().len()));
    }

    /// Newest first.
    pub fn robots_history(&self) -> Vec<Version> {
        let sql = "SELECT first_seen, robots FROM robots_history WHERE site = ?1 ORDER BY id DESC LIMIT ?2";
        self.rows(sql, MAX_ROBOTS_VERSIONS, |row| {
            Ok(Version { first_seen: time(row, 0)?, robots: robots(row, 1)? })
        })
    }

    pub fn save_robots(&self, version: &Version) {
        let (site, Version { first_seen, robots }) = (self.site.clone(), version.clone());
        let write = Write::new(Row::Robots(site.clone(), new_name()), move |database| {
            let row = params![site, first_seen.cast_signed(), robots.source()];
            database.execute(
                "INSERT INTO robots_history (site, first_seen, robots) VALUES (?1, ?2, ?3)",
                row,
            )?;
            let sql = "DELETE FROM robots_history WHERE site = ?1 AND id NOT IN
                       (SELECT id FROM robots_history WHERE site = ?1 ORDER BY id DESC LIMIT ?2)";
            database.execute(sql, params![site, MAX_ROBOTS_VERSIONS]).map(drop)
        });
        self.store.write(write.holding(version.robots.source().len()));
    }

    pub fn activity(&self, most: usize) -> Vec<(String, Activity)> {
        let sql = "SELECT agent, last_seen, last_success, last_block FROM activity WHERE site = ?1 LIMIT ?2";
        self.rows(sql, most as i64, |row| {
            let maybe = |column| {
                Ok::<_, rusqlite::Error>(row.get::<_, Option<i64>>(column)?.map(i64::cast_unsigned))
            };
            Ok((
                row.get(0)?,
                Activity {
                    last_seen: time(row, 1)?,
                    last_success: maybe(2)?,
                    last_block: maybe(3)?,
                },
            ))
        })
    }

    pub fn save_activity(&self, agent: &str, activity: Activity) {
        let (site, agent) = (self.site.clone(), agent.to_owned());
        self.store.write(Write::new(Row::Activity(site.clone(), agent.clone()), move |database| {
            let [success, block] =
                [activity.last_success, activity.last_block].map(|time| time.map(u64::cast_signed));
            let row = params![site, agent, activity.last_seen.cast_signed(), success, block];
            database.execute("REPLACE INTO activity VALUES (?1, ?2, ?3, ?4, ?5)", row).map(drop)
        }));
    }

    pub fn log_position(&self, path: &str) -> Option<String> {
        let sql = "SELECT json FROM log_positions WHERE (site, path) = (?1, ?2)";
        let row = Row::LogPosition(self.site.clone(), path.to_owned());
        self.store.json_of(&row, sql, (&self.site, path))
    }

    pub fn save_log_position(&self, path: &str, json: String) {
        let sql = "REPLACE INTO log_positions VALUES (?1, ?2, ?3)";
        self.write_json(Row::LogPosition, sql, path, json.into());
    }

    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let sql = "SELECT json FROM notes WHERE (site, name) = (?1, ?2)";
        let row = Row::Note(self.site.clone(), name.to_owned());
        serde_json::from_str(&self.store.json_of(&row, sql, (&self.site, name))?).ok()
    }

    /// Those that are stored, by name.
    pub fn notes<T: DeserializeOwned>(&self, most: usize) -> Vec<T> {
        let sql = "SELECT json FROM notes WHERE site = ?1 ORDER BY name LIMIT ?2";
        let rows = self.rows(sql, most as i64, |row| row.get::<_, String>(0));
        rows.iter().filter_map(|json| serde_json::from_str(json).ok()).collect()
    }

    /// Waits for the disk.
    pub fn save_note(&self, name: &str, value: &impl Serialize) {
        self.queue_note(name, value);
        self.store.flush();
    }

    pub fn queue_note(&self, name: &str, value: &impl Serialize) {
        let json = serde_json::to_string(value).unwrap_or_default();
        self.write_json(Row::Note, "REPLACE INTO notes VALUES (?1, ?2, ?3)", name, json.into());
    }

    pub fn delete_note(&self, name: &str) {
        let (site, name) = (self.site.clone(), name.to_owned());
        self.store.write(Write::new(Row::Note(site.clone(), name.clone()), move |database| {
            let sql = "DELETE FROM notes WHERE (site, name) = (?1, ?2)";
            database.execute(sql, params![site, name]).map(drop)
        }));
    }

    /// Once the pending writes are made, takes what they replaced out of the store's files.
    pub fn erase_deleted(&self) {
        self.store.writer.iter().for_each(|writer| writer.erase_deleted());
    }

    fn write_json(
        &self,
        row: fn(Arc<str>, String) -> Row,
        sql: &'static str,
        name: &str,
        json: Arc<str>,
    ) {
        let (site, name, text) = (self.site.clone(), name.to_owned(), json.clone());
        let write = Write::new(row(site.clone(), name.clone()), move |database| {
            database.execute(sql, params![site, name, text]).map(drop)
        });
        self.store.write(write.readable_as(json));
    }

    fn rows<T>(
        &self,
        sql: &str,
        most: i64,
        read: impl Fn(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Vec<T> {
        self.store.read(|database| {
            database.prepare(sql)?.query_map(params![self.site, most], read)?.collect()
        })
    }
}

fn time(row: &rusqlite::Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn robots(row: &rusqlite::Row, column: usize) -> rusqlite::Result<Arc<Robots>> {
    row.get(column).map(|text: String| Arc::new(Robots::parse(text.as_bytes())))
}
