//! One site's rows in the store.

use std::sync::Arc;

use crawlsight_config::Site;
use crawlsight_facts::robots::Robots;
use rusqlite::{OptionalExtension, Row, params};

use super::Store;
use crate::findings::{Finding, Key};

const MAX_ROBOTS_VERSIONS: i64 = 50;

#[derive(Clone)]
pub struct Shelf {
    pub(super) store: Arc<Store>,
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

impl Shelf {
    pub fn new(store: &Arc<Store>, site: &Site) -> Self {
        // An unnamed site is known by its origin, so that trying another origin starts afresh.
        let name = match site.name.as_str() {
            "default" => format!("default {}", site.origin),
            name => name.to_owned(),
        };
        Self { store: store.clone(), site: name.into() }
    }

    /// A site's name has no space, so none can be taken for this.
    pub fn of_peer(store: &Arc<Store>, url: &url::Url) -> Self {
        Self { store: store.clone(), site: format!("peer {url}").into() }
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
        let (site, kept) = (self.site.clone(), finding.for_keeping());
        self.store.write(move |database| {
            let json = serde_json::to_string(&kept)
                .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
            let Key { check, agent, path_id } = &kept.key;
            let row = params![
                site,
                check,
                agent,
                path_id.0.cast_signed(),
                kept.last_seen.cast_signed(),
                json
            ];
            database.execute("REPLACE INTO findings VALUES (?1, ?2, ?3, ?4, ?5, ?6)", row).map(drop)
        });
    }

    pub fn delete_finding(&self, key: &Key) {
        let (site, Key { check, agent, path_id }) = (self.site.clone(), key.clone());
        self.store.write(move |database| {
            let sql =
                "DELETE FROM findings WHERE (site, check_id, agent, path_id) = (?1, ?2, ?3, ?4)";
            database.execute(sql, params![site, check, agent, path_id.0.cast_signed()]).map(drop)
        });
    }

    pub fn pin(&self) -> Option<Pin> {
        self.store.read(|database| {
            let sql = "SELECT pinned_at, robots FROM pins WHERE site = ?1";
            let pin = |row: &Row| Ok(Pin { at: time(row, 0)?, robots: robots(row, 1)? });
            database.query_row(sql, [&self.site], pin).optional()
        })
    }

    pub fn save_pin(&self, pin: &Pin) {
        let (site, Pin { at, robots }) = (self.site.clone(), pin.clone());
        self.store.write(move |database| {
            let row = params![site, at.cast_signed(), robots.source()];
            database.execute("REPLACE INTO pins VALUES (?1, ?2, ?3)", row).map(drop)
        });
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
        self.store.write(move |database| {
            let row = params![site, first_seen.cast_signed(), robots.source()];
            database.execute(
                "INSERT INTO robots_history (site, first_seen, robots) VALUES (?1, ?2, ?3)",
                row,
            )?;
            let sql = "DELETE FROM robots_history WHERE site = ?1 AND id NOT IN
                       (SELECT id FROM robots_history WHERE site = ?1 ORDER BY id DESC LIMIT ?2)";
            database.execute(sql, params![site, MAX_ROBOTS_VERSIONS]).map(drop)
        });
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
        self.store.write(move |database| {
            let [success, block] =
                [activity.last_success, activity.last_block].map(|time| time.map(u64::cast_signed));
            let row = params![site, agent, activity.last_seen.cast_signed(), success, block];
            database.execute("REPLACE INTO activity VALUES (?1, ?2, ?3, ?4, ?5)", row).map(drop)
        });
    }

    pub fn log_position(&self, path: &str) -> Option<String> {
        self.store.read(|database| {
            let sql = "SELECT json FROM log_positions WHERE (site, path) = (?1, ?2)";
            database.query_row(sql, params![self.site, path], |row| row.get(0)).optional()
        })
    }

    pub fn save_log_position(&self, path: &str, json: String) {
        let (site, path) = (self.site.clone(), path.to_owned());
        self.store.write(move |database| {
            let row = params![site, path, json];
            database.execute("REPLACE INTO log_positions VALUES (?1, ?2, ?3)", row).map(drop)
        });
    }

    fn rows<T>(&self, sql: &str, most: i64, read: impl Fn(&Row) -> rusqlite::Result<T>) -> Vec<T> {
        self.store.read(|database| {
            database.prepare(sql)?.query_map(params![self.site, most], read)?.collect()
        })
    }
}

fn time(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn robots(row: &Row, column: usize) -> rusqlite::Result<Arc<Robots>> {
    row.get(column).map(|text: String| Arc::new(Robots::parse(text.as_bytes())))
}
