//! The SQL of the record of traffic.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use deadpool_postgres::Object;
use tokio_postgres::Error;
use tokio_postgres::types::ToSql;
use xxhash_rust::xxh3::xxh3_64;

use super::connections::{clamped, execute};
use super::number;
use crate::model::traffic::{
    Batch, Column, LastServed, Level, Measure, Period, Query, Row, Span, Times,
};
use crate::util::clock;

const COLUMNS: [&str; 4] = ["name", "agent", "identity", "outcome"];
pub const ROWS_AT_ONCE: usize = 5000;
/// So that a first pruning after a long stop does not outlast its statement's time.
const MAX_PRUNED: i64 = 200_000;
/// Sums stop here, so that no log's figures can make them overflow.
const LARGEST: u64 = 1 << 60;

/// Every replica locks rows in this order, with the busiest last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Key<'a> {
    pub level: Reverse<i16>,
    pub site: &'a str,
    pub period: i16,
    pub start: i64,
    pub labels: [&'a str; 4],
}

/// By site, path and agent.
pub type Served<'a> = BTreeMap<[&'a str; 3], LastServed>;

pub async fn add(client: &Object, batches: &[(&str, &Batch)]) -> Result<(), Error> {
    let (mut rows, mut served) = (BTreeMap::<_, Measure>::new(), Served::new());
    for (site, batch) in batches {
        for (key, measure) in batch.rows() {
            let (level, period, start) =
                (Reverse(key.level as i16), key.period as i16, clamped(key.start));
            rows.entry(Key { level, site, period, start, labels: key.labels })
                .or_default()
                .add(&measure);
        }
        for ((agent, path), last) in &batch.served {
            served.entry([site, path, agent]).or_default().add(*last);
        }
    }
    add_served(client, &served).await?;
    for rows in Vec::from_iter(rows).chunks(ROWS_AT_ONCE) {
        add_rows(client, rows, 0).await?;
    }
    Ok(())
}

pub async fn add_rows(
    client: &Object,
    rows: &[(Key<'_>, Measure)],
    source: i64,
) -> Result<(), Error> {
    fn each<'a, R, T>(rows: &'a [R], value: impl Fn(&'a R) -> T) -> Vec<T> {
        rows.iter().map(value).collect()
    }
    let sql = format!(
        "INSERT INTO crawlsight.traffic AS old (source, site, level, period, start, name_id, name, agent, identity, outcome,
            requests, bytes, html, markdown, waited_ms, times)
        SELECT $1, site, level, period, start, name_id, name, agent, identity, outcome,
            requests, bytes, html, markdown, waited_ms, times::bigint[]
        FROM unnest($2::text[], $3::smallint[], $4::smallint[], $5::bigint[], $6::bigint[], $7::text[], $8::text[], $9::text[],
            $10::text[], $11::bigint[], $12::bigint[], $13::bigint[], $14::bigint[], $15::bigint[], $16::text[])
            AS new (site, level, period, start, name_id, name, agent, identity, outcome, requests, bytes, html, markdown, waited_ms, times)
        ON CONFLICT (site, level, period, start, name_id, agent, identity, outcome, source) DO UPDATE SET
            requests = old.requests + excluded.requests, bytes = least(old.bytes + excluded.bytes, {LARGEST}),
            html = old.html + excluded.html, markdown = old.markdown + excluded.markdown,
            waited_ms = least(old.waited_ms + excluded.waited_ms, {LARGEST}),
            times = ARRAY(SELECT sum(it >> 8)::bigint << 8 | (it & 255) FROM unnest(old.times || excluded.times) AS it GROUP BY it & 255)"
    );
    let label = |nth: usize| each(rows, move |(key, _)| key.labels[nth]);
    let sum = |of: fn(&Measure) -> u64| each(rows, move |(_, it)| clamped(of(it).min(LARGEST)));
    let times = each(rows, |(_, measure)| {
        let packed =
            |&(bucket, count): &(u8, u32)| (i64::from(count) << 8 | i64::from(bucket)).to_string();
        format!("{{{}}}", each(measure.times.buckets(), packed).join(","))
    });
    let values: [&(dyn ToSql + Sync); 16] = [
        &source,
        &each(rows, |(key, _)| key.site),
        &each(rows, |(key, _)| key.level.0),
        &each(rows, |(key, _)| key.period),
        &each(rows, |(key, _)| key.start),
        &each(rows, |(key, _)| id_of(key.labels[0])),
        &label(0),
        &label(1),
        &label(2),
        &label(3),
        &sum(|it| it.requests),
        &sum(|it| it.bytes),
        &sum(|it| it.html),
        &sum(|it| it.markdown),
        &sum(|it| it.waited_ms),
        &times,
    ];
    execute(client, &sql, &values).await.map(drop)
}

pub async fn add_served(client: &Object, served: &Served<'_>) -> Result<(), Error> {
    let sql = "INSERT INTO crawlsight.last_served AS old (site, name, agent, name_id, at, verified_at)
        SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::bigint[], $6::bigint[])
        ON CONFLICT (site, name_id, agent) DO UPDATE
        SET at = greatest(old.at, excluded.at), verified_at = greatest(old.verified_at, excluded.verified_at)";
    for rows in Vec::from_iter(served).chunks(ROWS_AT_ONCE) {
        let [sites, paths, agents] =
            [0, 1, 2].map(|nth| Vec::from_iter(rows.iter().map(|(key, _)| key[nth])));
        let ids = Vec::from_iter(paths.iter().map(|path| id_of(path)));
        let (at, verified_at): (Vec<_>, Vec<_>) =
            rows.iter().map(|(_, last)| (clamped(last.at), clamped(last.verified_at))).unzip();
        execute(client, sql, &[&sites, &paths, &agents, &ids, &at, &verified_at]).await?;
    }
    Ok(())
}

pub async fn prune(client: &Object, now: u64) -> Result<(), Error> {
    // It steps from each site to the next, where a DISTINCT would read every row.
    let sql = "WITH RECURSIVE sites (name) AS (SELECT min(site) FROM crawlsight.traffic UNION ALL
            SELECT (SELECT min(site) FROM crawlsight.traffic WHERE site > sites.name) FROM sites WHERE sites.name IS NOT NULL)
        DELETE FROM crawlsight.traffic WHERE ctid = ANY (ARRAY(SELECT ctid FROM crawlsight.traffic
            WHERE site = ANY (ARRAY(SELECT name FROM sites)) AND level = ANY ($1) AND period = $2 AND start < $3 LIMIT $4))";
    let levels = Level::ALL.map(|level| level as i16).to_vec();
    for period in Period::ALL {
        execute(
            client,
            sql,
            &[&levels, &(period as i16), &clamped(period.oldest(now)), &MAX_PRUNED],
        )
        .await?;
    }
    let oldest = clamped(Period::Day.oldest(now) * 1000);
    execute(client, "DELETE FROM crawlsight.last_served WHERE at < $1", &[&oldest]).await.map(drop)
}

pub async fn read(client: &Object, site: &str, query: &Query) -> Result<Vec<Row>, Error> {
    // No stored text has a NUL, and PostgreSQL refuses one.
    let lists: Vec<Vec<&String>> = query
        .only
        .iter()
        .map(|(_, texts)| texts.iter().filter(|it| !it.contains('\0')).collect())
        .collect();
    let mut values: Vec<&(dyn ToSql + Sync)> = vec![&site];
    values.extend(lists.iter().map(|list| list as &(dyn ToSql + Sync)));
    let mut sums = HashMap::<_, Measure>::new();
    for row in client.query(&selection(query), &values).await? {
        let keys = (0..query.by.len())
            .map(|nth| row.try_get(7 + nth))
            .collect::<Result<Vec<String>, _>>()?;
        let sum = sums.entry((keys, number(&row, 6)?)).or_default();
        match row.try_get::<_, Option<i64>>(0)? {
            Some(bucket) => {
                sum.times.add_to(bucket as u8, number(&row, 1)?.try_into().unwrap_or(u32::MAX))
            }
            None => {
                let Measure { requests, bytes, html, markdown, waited_ms, .. } = sum;
                for (nth, sum) in
                    [requests, bytes, html, markdown, waited_ms].into_iter().enumerate()
                {
                    *sum = number(&row, 1 + nth)?;
                }
            }
        }
    }
    Ok(sums.into_iter().map(|((keys, start), measure)| Row { keys, start, measure }).collect())
}

/// For each group it gives a row of sums, and a row for each bucket of its times. Only numbers are
/// written into it.
fn selection(query: &Query) -> String {
    let of_span = |Span { period, from, to }| {
        format!(
            " OR (period = {} AND start >= {} AND start < {})",
            period as i16,
            clamped(from),
            clamped(to)
        )
    };
    let spans: String = query.fewest_spans(clock::now()).into_iter().map(of_span).collect();
    let mut only = format!("site = $1 AND level = {} AND (false{spans})", query.level as i16);
    for (nth, (column, texts)) in (2..).zip(&query.only) {
        only += &format!(" AND {} = ANY (${nth})", COLUMNS[*column as usize]);
        if *column == Column::Name {
            let ids: Vec<_> = texts.iter().map(|text| id_of(text).to_string()).collect();
            only += &format!(" AND name_id = ANY ('{{{}}}'::bigint[])", ids.join(","));
        }
    }
    if let Some(most) = query.most_names.map(clamped) {
        let count = query.least_wait.map(Times::bucket_from).map_or("requests".into(), |bucket| {
            format!("(SELECT sum(it >> 8) FROM unnest(times) AS it WHERE it & 255 >= {bucket})")
        });
        // A row's sum is at least its longest wait, and a bucket is a fifth wide.
        let slow = query.least_wait.map_or(0, |millis| clamped(millis / 5 * 4));
        only += &format!(
            " AND name_id IN (SELECT name_id FROM crawlsight.traffic WHERE {only} AND waited_ms >= {slow}
                GROUP BY name_id HAVING sum({count}) > 0 ORDER BY sum({count}) DESC, name_id LIMIT {most})"
        );
    }
    let start =
        query.per.map_or("0::bigint".into(), |per| format!("start - start % {}", per.seconds()));
    let keys: String =
        query.by.iter().map(|column| format!(", {}", COLUMNS[*column as usize])).collect();
    format!(
        "WITH chosen AS (SELECT {start} AS start{keys}, requests, bytes, html, markdown, waited_ms, times FROM crawlsight.traffic WHERE {only})
        SELECT NULL::bigint, sum(requests)::bigint, least(sum(bytes), {LARGEST})::bigint, sum(html)::bigint, sum(markdown)::bigint,
            least(sum(waited_ms), {LARGEST})::bigint, start{keys} FROM chosen GROUP BY start{keys}
        UNION ALL SELECT it & 255, sum(it >> 8)::bigint, 0, 0, 0, 0, start{keys}
            FROM chosen, unnest(times) AS it GROUP BY it & 255, start{keys}"
    )
}

pub async fn last_served(
    client: &Object,
    site: &str,
    agents: Option<&[String]>,
    paths: Option<&[String]>,
) -> Result<Vec<(String, LastServed)>, Error> {
    // Not kept prepared, so that it is planned for the lists that are given.
    let sql = "SELECT name, max(at), max(verified_at) FROM crawlsight.last_served WHERE site = $1
        AND ($2::text[] IS NULL OR agent = ANY ($2)) AND ($3::bigint[] IS NULL OR name_id = ANY ($3)) GROUP BY name";
    let ids: Option<Vec<_>> = paths.map(|paths| paths.iter().map(|path| id_of(path)).collect());
    let rows = client.query(sql, &[&site, &agents, &ids]).await?;
    let read = |row: &tokio_postgres::Row| {
        Ok((row.try_get(0)?, LastServed { at: number(row, 1)?, verified_at: number(row, 2)? }))
    };
    rows.iter().map(read).collect()
}

fn id_of(name: &str) -> i64 {
    xxh3_64(name.as_bytes()).cast_signed()
}
