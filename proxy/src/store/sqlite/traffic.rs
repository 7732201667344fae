//! The SQL of the record of traffic.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, OptionalExtension, Result, params};
use serde_json::json;

use super::writes::clamped;
use crate::model::traffic::{
    Batch, Column, LastServed, Level, Measure, Period, Query, Row, Span, Times,
};
use crate::util::clock;

const COLUMNS: [&str; 4] = ["name", "agent", "identity", "outcome"];
const MEASURES: &str = "requests, bytes, html, markdown, waited_ms, times";
/// Up to so many names are looked up day by day. For more it is quicker to read every row.
const MAX_SOUGHT: usize = 200;
const IDS_OF_TEXTS: &str = "SELECT id FROM labels WHERE text IN (SELECT value FROM json_each(?1))";

/// The ids of one batch's texts.
struct Labels<'a> {
    database: &'a Connection,
    day: i64,
    ids: HashMap<&'a str, i64>,
}

impl<'a> Labels<'a> {
    fn id(&mut self, text: &'a str) -> Result<i64> {
        if let Some(id) = self.ids.get(text) {
            return Ok(*id);
        }
        let run = |sql| {
            let mut statement = self.database.prepare_cached(sql)?;
            statement.query_row((text, self.day), |row| row.get(0))
        };
        let id = match run("SELECT id FROM labels WHERE text = ?1 AND used >= ?2").optional()? {
            Some(id) => id,
            None => run(
                "INSERT INTO labels (text, used) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET used = ?2 RETURNING id",
            )?,
        };
        self.ids.insert(text, id);
        Ok(id)
    }
}

pub fn add(database: &Connection, site: &str, batch: &Batch) -> Result<usize> {
    let latest = batch.groups.keys().map(|group| group.hour).max().unwrap_or(0);
    let day = clamped(Period::Day.start_of(latest));
    let mut labels = Labels { database, day, ids: HashMap::new() };
    let (site, mut rows) = (labels.id(site)?, Vec::new());
    for (key, measure) in batch.rows() {
        let mut ids = [site, key.level as i64, key.period as i64, clamped(key.start), 0, 0, 0, 0];
        for (id, text) in ids[4..].iter_mut().zip(key.labels) {
            *id = labels.id(text)?;
        }
        rows.push((ids, measure));
    }
    // In the table's order, so that each page is visited once.
    rows.sort_unstable_by_key(|(ids, _)| *ids);
    let mut read = database.prepare_cached(&format!(
        "SELECT {MEASURES} FROM traffic WHERE (site, level, period, start, name, agent, identity, outcome) = (?, ?, ?, ?, ?, ?, ?, ?)"
    ))?;
    let mut write = database
        .prepare_cached("REPLACE INTO traffic VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    for (ids, measure) in &mut rows {
        read.query_row(*ids, |row| add_row(measure, row)).optional()?;
        let Measure { requests, bytes, html, markdown, waited_ms, times } = measure;
        let sums = [*requests, *bytes, *html, *markdown, *waited_ms].map(clamped);
        for (at, number) in ids.iter().chain(&sums).enumerate() {
            write.raw_bind_parameter(at + 1, number)?;
        }
        write.raw_bind_parameter(ids.len() + sums.len() + 1, times.to_bytes())?;
        write.raw_execute()?;
    }
    let mut write = database.prepare_cached(
        "INSERT INTO last_served VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET at = max(at, ?4), verified_at = max(verified_at, ?5)",
    )?;
    for ((agent, path), LastServed { at, verified_at }) in &batch.served {
        write.execute([
            site,
            labels.id(path)?,
            labels.id(agent)?,
            clamped(*at),
            clamped(*verified_at),
        ])?;
    }
    Ok(rows.len())
}

pub fn prune(database: &Connection, now: u64) -> Result<usize> {
    // It steps from each site to the next, where a DISTINCT would read every row.
    let next_site = |after: i64| {
        database
            .query_row("SELECT min(site) FROM traffic WHERE site > ?1", [after], |row| row.get(0))
    };
    let mut site = -1;
    while let Some(next) = next_site(site)? {
        site = next;
        for (level, period) in
            Level::ALL.into_iter().flat_map(|it| Period::ALL.map(|one| (it, one)))
        {
            let sql =
                "DELETE FROM traffic WHERE (site, level, period) = (?1, ?2, ?3) AND start < ?4";
            database
                .execute(sql, [site, level as i64, period as i64, clamped(period.oldest(now))])?;
        }
    }
    let oldest = clamped(Period::Day.oldest(now));
    database.execute("DELETE FROM last_served WHERE at < ?1", [oldest * 1000])?;
    database.execute("DELETE FROM labels WHERE used < ?1", [oldest])
}

pub fn read(database: &Connection, site: &str, query: &Query) -> Result<Vec<Row>> {
    let top = query.most_names.map(|most| top_names(database, site, query, most)).transpose()?;
    let sought = top.as_ref().filter(|names| names.len() <= MAX_SOUGHT);
    let columns = format!("{MEASURES}, {}, start", COLUMNS.join(", "));
    let more = sought.map(|names| {
        let ids: Vec<_> = names.iter().map(i64::to_string).collect();
        format!(" AND name IN ({})", ids.join(", "))
    });
    let only = Only { more: more.unwrap_or_default(), has_names: sought.is_some() };
    let sql = selection(database, site, query, &columns, only)?;
    let (mut statement, mut sums) = (database.prepare(&sql)?, HashMap::<_, Measure>::new());
    let mut found = statement.query([])?;
    while let Some(row) = found.next()? {
        let name = row.get(6 + Column::Name as usize)?;
        if top.as_ref().is_some_and(|names| !names.contains(&name)) {
            continue;
        }
        let start =
            query.per.map(|per| row.get(10).map(|it: i64| per.start_of(it.cast_unsigned())));
        let mut ids = [0i64; COLUMNS.len()];
        for (id, column) in ids.iter_mut().zip(&query.by) {
            *id = row.get(6 + *column as usize)?;
        }
        add_row(sums.entry((ids, start.transpose()?.unwrap_or(0))).or_default(), row)?;
    }
    let mut text = database.prepare("SELECT text FROM labels WHERE id = ?1")?;
    let row = |((ids, start), measure): (([i64; 4], u64), Measure)| {
        let keys = ids[..query.by.len()].iter().map(|id| text.query_row([id], |row| row.get(0)));
        Ok(Row { keys: keys.collect::<Result<_>>()?, start, measure })
    };
    sums.into_iter().map(row).collect()
}

/// It adds up in memory, since SQLite would sort every row to group them.
fn top_names(
    database: &Connection,
    site: &str,
    query: &Query,
    most: usize,
) -> Result<HashSet<i64>> {
    let (columns, more) = match query.least_wait {
        // A row's sum is at least its longest wait, and a bucket is a fifth wide.
        Some(millis) => ("name, times", format!(" AND waited_ms >= {}", clamped(millis / 5 * 4))),
        None => ("name, requests", String::new()),
    };
    let sql = selection(database, site, query, columns, Only { more, has_names: false })?;
    let (mut statement, mut sums) = (database.prepare(&sql)?, HashMap::<i64, u64>::new());
    let mut found = statement.query([])?;
    while let Some(row) = found.next()? {
        *sums.entry(row.get(0)?).or_default() += match query.least_wait {
            Some(millis) => {
                let mut times = Times::default();
                times.add_bytes(row.get_ref(1)?.as_blob()?);
                times.count_from(millis)
            }
            None => super::number(row, 1)?,
        };
    }
    let mut ranked: Vec<_> = sums
        .into_iter()
        .filter(|(_, sum)| *sum > 0)
        .map(|(name, sum)| (Reverse(sum), name))
        .collect();
    ranked.sort_unstable();
    Ok(ranked.into_iter().take(most).map(|(_, name)| name).collect())
}

pub fn last_served(
    database: &Connection,
    site: &str,
    agents: Option<&[String]>,
    paths: Option<&[String]>,
) -> Result<Vec<(String, LastServed)>> {
    // Written apart, so that a few paths are looked up and not searched for.
    let of_paths = paths
        .map_or("?3 IS NULL".into(), |_| format!("name IN ({})", IDS_OF_TEXTS.replace("?1", "?3")));
    let sql = format!(
        "SELECT (SELECT text FROM labels WHERE id = name), max(at), max(verified_at) FROM last_served
         WHERE site = (SELECT id FROM labels WHERE text = ?2) AND (?1 IS NULL OR +agent IN ({IDS_OF_TEXTS}))
         AND {of_paths} GROUP BY name"
    );
    let read = |row: &rusqlite::Row| {
        let (at, verified_at) = (super::number(row, 1)?, super::number(row, 2)?);
        Ok((row.get(0)?, LastServed { at, verified_at }))
    };
    let [agents, paths] = [agents, paths].map(|list| list.map(|list| json!(list).to_string()));
    database.prepare(&sql)?.query_map(params![agents, site, paths], read)?.collect()
}

/// Conditions beyond a query's own.
struct Only {
    more: String,
    has_names: bool,
}

/// A statement for the rows that a query is about. Only numbers are written into it.
fn selection(
    database: &Connection,
    site: &str,
    query: &Query,
    columns: &str,
    Only { more, has_names }: Only,
) -> Result<String> {
    let ids = |texts: &[String]| -> Result<String> {
        let mut statement = database.prepare_cached(IDS_OF_TEXTS)?;
        let ids = statement.query_map([json!(texts).to_string()], |row| {
            row.get(0).map(|id: i64| id.to_string())
        })?;
        Ok(ids.collect::<Result<Vec<_>>>()?.join(", "))
    };
    let site = format!("site IN ({}) AND level = {}", ids(&[site.to_owned()])?, query.level as i64);
    let mut only = site.clone() + &more;
    for (column, values) in &query.only {
        only += &format!(" AND {} IN ({})", COLUMNS[*column as usize], ids(values)?);
    }
    let has_names = has_names || query.only.iter().any(|(column, _)| *column == Column::Name);
    let of_span = |&Span { period, from, to }: &Span| {
        let (from, to, step, of) = (clamped(from), clamped(to), period.seconds(), period as i64);
        let mut starts = format!("start >= {from} AND start < {to}");
        if has_names {
            // With each start named, the name is looked up and not searched for.
            let end = |end| {
                format!(
                    "(SELECT {end}(start) FROM traffic WHERE {site} AND period = {of} AND {starts})"
                )
            };
            let (first, last) = (end("min"), end("max"));
            starts = format!(
                "start IN (WITH RECURSIVE starts(at) AS (SELECT {first} UNION ALL SELECT at + {step} FROM starts WHERE at < {last}) SELECT at FROM starts)"
            );
        }
        format!("SELECT {columns} FROM traffic WHERE {only} AND period = {of} AND {starts}")
    };
    let mut spans = query.fewest_spans(clock::now());
    if spans.is_empty() {
        spans.push(Span { period: Period::Day, from: 0, to: 0 });
    }
    Ok(spans.iter().map(of_span).collect::<Vec<_>>().join(" UNION ALL "))
}

/// The row starts with [`MEASURES`].
fn add_row(sum: &mut Measure, row: &rusqlite::Row) -> Result<()> {
    let Measure { requests, bytes, html, markdown, waited_ms, times } = sum;
    for (at, sum) in [requests, bytes, html, markdown, waited_ms].into_iter().enumerate() {
        *sum = sum.saturating_add(super::number(row, at)?);
    }
    times.add_bytes(row.get_ref(5)?.as_blob()?);
    Ok(())
}
