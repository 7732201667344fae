//! Adds a SQLite store to the database, in one transaction. Importing it again adds only what is new.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use deadpool_postgres::Object;
use serde_json::{Value, json};

use super::address::Address;
use super::connections::{Connections, Fault, Work, despite_deadlocks, execute, query};
use super::traffic::{self, Key, ROWS_AT_ONCE, Served};
use crate::model::traffic::{LastServed, Measure};
use crate::store::backend::{self, StoreError};
use crate::store::sqlite::export::Export;

type Result<T> = std::result::Result<T, Fault>;
/// Its site, kind, state, JSON and attachment.
type EntryRow = (String, String, String, String, Option<Vec<u8>>);

const BEGIN: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10min'; SET LOCAL statement_timeout = 0;
    SELECT pg_advisory_xact_lock(hashtext('crawlsight import'))";
/// In the order in which replicas take these locks. A leader reads the store again in its new term.
const STOP_WRITERS: &str =
    "UPDATE crawlsight.leases SET term = term + 1; LOCK crawlsight.last_served IN EXCLUSIVE MODE";
/// The keys under which an entry's JSON names itself or another entry.
const ID_KEYS: [&str; 3] = ["id", "grade", "baseline"];

/// Each table's rows as JSON, and how they join those that are there. Where replicas disagree, the
/// first to be copied stands. What was there when the store was last `:copied` may have ended since.
const TABLES: [(&str, &str, &str); 6] = [
    (
        "findings",
        "json_object('site', site, 'check_id', check_id, 'agent', agent, 'path_id', path_id, 'last_seen', last_seen, 'json', json) FROM findings WHERE last_seen > :copied",
        "ON CONFLICT (site, check_id, agent, path_id) DO UPDATE SET last_seen = excluded.last_seen, json = excluded.json
         WHERE (strpos(old.json, '\"confidence\":\"confirmed\"') > 0, old.last_seen) < (strpos(excluded.json, '\"confidence\":\"confirmed\"') > 0, excluded.last_seen)",
    ),
    (
        "pins",
        r"json_object('site', site, 'pinned_at', pinned_at, 'robots', '\x' || hex(robots)) FROM pins",
        "ON CONFLICT DO NOTHING",
    ),
    (
        "robots_history",
        r"json_object('site', site, 'place', id + max(first_seen - id) OVER (PARTITION BY site ORDER BY id),
            'first_seen', first_seen, 'robots', '\x' || hex(robots)) FROM robots_history",
        "WHERE NOT EXISTS (SELECT FROM crawlsight.robots_history WHERE site = new.site AND robots = new.robots) ON CONFLICT DO NOTHING",
    ),
    (
        "activity",
        "json_object('site', site, 'agent', agent, 'last_seen', last_seen, 'last_success', last_success, 'last_block', last_block) FROM activity",
        "ON CONFLICT (site, agent) DO UPDATE SET last_seen = greatest(old.last_seen, excluded.last_seen),
         last_success = greatest(old.last_success, excluded.last_success), last_block = greatest(old.last_block, excluded.last_block)",
    ),
    (
        "notes",
        "json_object('site', site, 'name', name, 'json', json) FROM notes WHERE site <> '' AND name NOT LIKE 'batches %' AND name <> 'grading'
         AND (site NOT LIKE 'webhook %' OR name > printf('%015d', 1000 * (:copied + 1)))",
        // The note that reports are masked must not speak for another store's.
        "WHERE name <> 'masked' OR NOT EXISTS (SELECT FROM crawlsight.history WHERE site = new.site) ON CONFLICT DO NOTHING",
    ),
    (
        "source_replies",
        r"json_object('key', key, 'status', status, 'body', '\x' || hex(body), 'stored', stored, 'expires', expires) FROM source_replies",
        "ON CONFLICT DO NOTHING",
    ),
];

/// What the SQLite store held.
#[derive(Default)]
pub struct Imported {
    pub findings: u64,
    /// By kind.
    pub entries: BTreeMap<String, u64>,
    pub requests: u64,
    /// Entries that got a new id, since another replica's had theirs.
    pub renumbered: usize,
    /// The sites for which the database had another robots.txt pinned, which stays.
    pub other_pins: Vec<String>,
    pub is_repeat: bool,
}

struct Import<'a> {
    client: &'a Object,
    from: &'a Export,
    imported: Imported,
}

pub fn import(from: &Export, to: Address) -> backend::Result<Imported> {
    let connections = Connections::new(to)?;
    // Under a shorter limit than the import's.
    connections.run(Work::Write, async |_| Ok(()))?;
    connections.run(Work::Import, async |client| {
        let attempt = async || Import { client, from, imported: Imported::default() }.run().await;
        despite_deadlocks(client, attempt).await
    })
}

impl Import<'_> {
    async fn run(mut self) -> Result<Imported> {
        self.client.batch_execute(BEGIN).await?;
        let sql = "SELECT ids::text, summaries::text, at FROM crawlsight.copies WHERE source = $1";
        let earlier = query(self.client, sql, &[&self.from.source]).await?.pop();
        self.imported.is_repeat = earlier.is_some();
        let column = |nth| earlier.as_ref().and_then(|row| row.try_get(nth).ok()).unwrap_or("{}");
        let mut ids: BTreeMap<i64, i64> = serde_json::from_str(column(0)).unwrap_or_default();
        let mut summaries: BTreeMap<String, Value> =
            serde_json::from_str(column(1)).unwrap_or_default();

        self.traffic().await?;
        self.client.batch_execute(STOP_WRITERS).await?;
        self.plain_tables(earlier.and_then(|row| row.try_get(2).ok()).unwrap_or(-1)).await?;
        self.choose_ids(&mut ids).await?;
        self.history(&ids).await?;
        self.summaries(&mut summaries).await?;
        self.receipts().await?;
        self.last_served().await?;
        let sql = "INSERT INTO crawlsight.copies (source, ids, summaries, at) VALUES ($1, $2::text::jsonb, $3::text::jsonb, $4)
            ON CONFLICT (source) DO UPDATE SET ids = excluded.ids, summaries = excluded.summaries, at = $4";
        execute(
            self.client,
            sql,
            &[
                &self.from.source,
                &json!(ids).to_string(),
                &json!(summaries).to_string(),
                &self.from.at,
            ],
        )
        .await?;
        self.client.batch_execute("COMMIT").await?;
        Ok(self.imported)
    }

    async fn plain_tables(&mut self, copied: i64) -> Result<()> {
        for (table, rows, joining) in TABLES {
            let sql = format!("SELECT {rows}").replace(":copied", &copied.to_string());
            let rows: Vec<String> = self.all(&sql, |row| row.get(0))?;
            let Some(first) = rows
                .first()
                .and_then(|it| serde_json::from_str::<BTreeMap<String, Value>>(it).ok())
            else {
                continue;
            };
            let columns = Vec::from_iter(first.into_keys()).join(", ");
            let sql = format!(
                "INSERT INTO crawlsight.{table} AS old ({columns}) SELECT {columns}
                FROM json_populate_recordset(NULL::crawlsight.{table}, $1::text::json) AS new {joining}"
            );
            for rows in rows.chunks(ROWS_AT_ONCE) {
                execute(self.client, &sql, &[&format!("[{}]", rows.join(","))]).await?;
            }
        }
        self.imported.findings = self.all("SELECT 1 FROM findings", |_| Ok(()))?.len() as u64;
        let sql =
            "SELECT DISTINCT site FROM history EXCEPT SELECT site FROM notes WHERE name = 'masked'";
        let unmasked: Vec<String> = self.all(sql, |row| row.get(0))?;
        execute(
            self.client,
            "DELETE FROM crawlsight.notes WHERE name = 'masked' AND site = ANY ($1)",
            &[&unmasked],
        )
        .await?;
        let pins: Vec<(String, String)> =
            self.all("SELECT site, robots FROM pins", |row| row.try_into())?;
        for (site, robots) in pins {
            let sql = "SELECT FROM crawlsight.pins WHERE site = $1 AND robots <> $2";
            let differs = !query(self.client, sql, &[&site, &robots.as_bytes()]).await?.is_empty();
            self.imported.other_pins.extend(differs.then_some(site));
        }
        Ok(())
    }

    /// An entry keeps its id, unless a different entry has it.
    async fn choose_ids(&mut self, ids: &mut BTreeMap<i64, i64>) -> Result<()> {
        let own: BTreeMap<i64, String> =
            self.all("SELECT id, json FROM history", |row| row.try_into())?.into_iter().collect();
        for (id, json) in own.iter().filter(|(id, _)| !ids.contains_key(id)).collect::<Vec<_>>() {
            for new in *id.. {
                let sql = "SELECT json = $2 FROM crawlsight.history WHERE id = $1";
                let is_usable = match query(self.client, sql, &[&new, json]).await?.pop() {
                    Some(there) => new == *id && there.try_get(0)?,
                    None => {
                        new == *id || !(own.contains_key(&new) || ids.values().any(|it| *it == new))
                    }
                };
                if is_usable {
                    ids.insert(*id, new);
                    break;
                }
            }
        }
        self.imported.renumbered = ids.iter().filter(|(old, new)| old != new).count();
        Ok(())
    }

    async fn history(&mut self, ids: &BTreeMap<i64, i64>) -> Result<()> {
        for (old, new) in ids {
            let sql = format!(
                "SELECT site, kind, state, json, gzip FROM history LEFT JOIN attachments USING (id) WHERE id = {old}"
            );
            let found: Vec<EntryRow> = self.all(&sql, |row| row.try_into())?;
            for (site, kind, state, json, gzip) in found {
                let json = if self.imported.renumbered > 0 { renumbered(&json, ids) } else { json };
                let sql = "INSERT INTO crawlsight.history AS old (id, site, kind, state, json, gzip) VALUES ($1, $2, $3, $4, $5, $6)
                    ON CONFLICT (id) DO UPDATE SET state = $4, json = $5, gzip = $6 WHERE old.state IN ('waiting', 'running', 'scoring', 'pending')";
                execute(self.client, sql, &[new, &site, &kind, &state, &json, &gzip]).await?;
                *self.imported.entries.entry(kind).or_default() += 1;
            }
        }
        let findings = if self.imported.renumbered > 0 {
            "SELECT json FROM findings"
        } else {
            "SELECT 1 WHERE false"
        };
        for json in self.all::<String>(findings, |row| row.get(0))? {
            let sql = "UPDATE crawlsight.findings SET json = $2 WHERE json = $1";
            execute(self.client, sql, &[&json, &renumbered(&json, ids)]).await?;
        }
        Ok(())
    }

    /// Replicas' totals add up. `earlier` has this store's as they were last added.
    async fn summaries(&self, earlier: &mut BTreeMap<String, Value>) -> Result<()> {
        let all: Vec<(String, String)> =
            self.all("SELECT site, json FROM notes WHERE name = 'grading'", |row| row.try_into())?;
        for (site, json) in all {
            let own: Value = serde_json::from_str(&json).unwrap_or_default();
            let sql = "SELECT json FROM crawlsight.notes WHERE site = $1 AND name = 'grading'";
            let there = query(self.client, sql, &[&site]).await?.pop();
            let there: Value = there
                .and_then(|row| serde_json::from_str(row.try_get(0).ok()?).ok())
                .unwrap_or_default();
            let before = earlier.insert(site.clone(), own.clone()).unwrap_or_default();
            let is_later = own["last_finished"].as_str() >= there["last_finished"].as_str();
            let mut merged = if is_later { own.clone() } else { there.clone() };
            for (name, sum) in
                merged.get_mut("counts").and_then(Value::as_object_mut).into_iter().flatten()
            {
                let [there, own, before] =
                    [&there, &own, &before].map(|it| it["counts"][name].as_u64().unwrap_or(0));
                *sum = there.saturating_add(own).saturating_sub(before).into();
            }
            let sql = "INSERT INTO crawlsight.notes (site, name, json) VALUES ($1, 'grading', $2) ON CONFLICT (site, name) DO UPDATE SET json = $2";
            execute(self.client, sql, &[&site, &merged.to_string()]).await?;
        }
        Ok(())
    }

    async fn receipts(&self) -> Result<()> {
        let pages: Vec<(String, String)> = self
            .all("SELECT site, json FROM notes WHERE name LIKE 'batches %'", |row| {
                row.try_into()
            })?;
        for (site, json) in pages {
            let page: Value = serde_json::from_str(&json).unwrap_or_default();
            let hashes = page["hashes"].as_array().into_iter().flatten().filter_map(Value::as_u64);
            let sql = "INSERT INTO crawlsight.receipts (site, hash, attempt) SELECT $1, unnest($2::bigint[]), 0 ON CONFLICT DO NOTHING";
            execute(self.client, sql, &[&site, &Vec::from_iter(hashes.map(u64::cast_signed))])
                .await?;
        }
        Ok(())
    }

    /// Its rows stand apart from the replicas' own, and take the place of an earlier import's.
    async fn traffic(&mut self) -> Result<()> {
        let (client, source) = (self.client, self.from.source);
        execute(client, "DELETE FROM crawlsight.traffic WHERE source = $1", &[&source]).await?;
        let labels = labels(["site", "name", "agent", "identity", "outcome"]);
        let sql = format!(
            "SELECT {labels}, level, period, start, requests, bytes, html, markdown, waited_ms, times FROM traffic"
        );
        let read = |row: &rusqlite::Row| {
            let sum = |nth: usize| row.get(8 + nth).map(i64::cast_unsigned);
            let (requests, bytes, html, markdown, waited_ms) =
                (sum(0)?, sum(1)?, sum(2)?, sum(3)?, sum(4)?);
            let mut measure =
                Measure { requests, bytes, html, markdown, waited_ms, ..Measure::default() };
            measure.times.add_bytes(row.get_ref(13)?.as_blob()?);
            Ok((texts::<5>(row)?, (row.get(5)?, row.get(6)?, row.get(7)?), measure))
        };
        self.in_chunks(&sql, read, async |rows| {
            let keyed =
                rows.iter().map(|([site, labels @ ..], (level, period, start), measure)| {
                    let labels = labels.each_ref().map(String::as_str);
                    (
                        Key {
                            level: Reverse(*level),
                            site,
                            period: *period,
                            start: *start,
                            labels,
                        },
                        measure.clone(),
                    )
                });
            Ok(traffic::add_rows(client, &keyed.collect::<Vec<_>>(), source).await?)
        })
        .await?;
        let total = self.all::<i64>(
            "SELECT ifnull(sum(requests), 0) FROM traffic WHERE level = 0 AND period = 1",
            |row| row.get(0),
        )?;
        self.imported.requests = total.iter().sum::<i64>().cast_unsigned();
        Ok(())
    }

    async fn last_served(&self) -> Result<()> {
        let sql = format!(
            "SELECT {}, at, verified_at FROM last_served",
            labels(["site", "name", "agent"])
        );
        let read = |row: &rusqlite::Row| {
            let time = |nth| row.get(nth).map(i64::cast_unsigned);
            Ok((texts::<3>(row)?, LastServed { at: time(3)?, verified_at: time(4)? }))
        };
        self.in_chunks(&sql, read, async |rows| {
            let served: Served = rows
                .iter()
                .map(|(key, last)| (key.each_ref().map(String::as_str), *last))
                .collect();
            Ok(traffic::add_served(self.client, &served).await?)
        })
        .await
    }

    fn all<T>(
        &self,
        sql: &str,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let rows =
            self.from.database.prepare(sql).and_then(|mut it| it.query_map([], read)?.collect());
        rows.map_err(unreadable)
    }

    async fn in_chunks<T>(
        &self,
        sql: &str,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
        write: impl AsyncFn(&[T]) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.from.database.prepare(sql).map_err(unreadable)?;
        let mut rows = statement.query_map([], read).map_err(unreadable)?.fuse();
        loop {
            let chunk: rusqlite::Result<Vec<_>> = rows.by_ref().take(ROWS_AT_ONCE).collect();
            match chunk.map_err(unreadable)? {
                chunk if chunk.is_empty() => return Ok(()),
                chunk => write(&chunk).await?,
            }
        }
    }
}

fn labels<const N: usize>(columns: [&str; N]) -> String {
    columns
        .map(|column| format!("ifnull((SELECT text FROM labels WHERE id = {column}), '')"))
        .join(", ")
}

fn texts<const N: usize>(row: &rusqlite::Row) -> rusqlite::Result<[String; N]> {
    let mut texts = [const { String::new() }; N];
    for (nth, text) in texts.iter_mut().enumerate() {
        *text = row.get(nth)?;
    }
    Ok(texts)
}

fn renumbered(json: &str, ids: &BTreeMap<i64, i64>) -> String {
    fn renumber(value: &mut Value, ids: &BTreeMap<i64, i64>) {
        for (key, value) in value.as_object_mut().into_iter().flatten() {
            match value.as_i64().and_then(|id| ids.get(&id)) {
                Some(new) if ID_KEYS.contains(&key.as_str()) => *value = (*new).into(),
                _ => renumber(value, ids),
            }
        }
    }
    let Ok(mut value) = serde_json::from_str(json) else { return json.to_owned() };
    renumber(&mut value, ids);
    value.to_string()
}

fn unreadable(error: rusqlite::Error) -> Fault {
    StoreError::Unavailable(format!(
        "cannot read the SQLite store: {error}. Restore it from a backup"
    ))
    .into()
}
