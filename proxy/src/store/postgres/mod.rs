//! The store as a schema named `crawlsight` in a PostgreSQL database.

pub mod address;
mod connections;
pub mod import;
pub mod members;
pub mod messages;
mod schema;
#[cfg(test)]
mod tests;
mod traffic;
mod transaction;
mod writes;

use std::sync::Arc;

use crawlsight_facts::formats::robots::Robots;
use parking_lot::Mutex;
use tokio_postgres::{Error, Row};

use super::backend::{
    Activity, Pin, Result, Series, SourceReply, Store, StoreError, Version, Write,
};
use crate::model::traffic::{self as record, LastServed, Query};
use address::Address;
use connections::{Connections, Values, Work, clamped, query};
use transaction::Transactions;

pub struct Postgres {
    connections: Arc<Connections>,
    transactions: Mutex<Transactions>,
}

impl Postgres {
    /// Contacts nothing.
    pub fn new(address: Address) -> Result<Self> {
        let connections = Arc::new(Connections::new(address)?);
        Ok(Self { connections, transactions: Transactions::new().into() })
    }

    pub fn connections(&self) -> Arc<Connections> {
        self.connections.clone()
    }

    fn rows<T>(
        &self,
        sql: &str,
        values: Values,
        read: impl Fn(&Row) -> std::result::Result<T, Error>,
    ) -> Result<Vec<T>> {
        self.connections.run(Work::Read, async |client| {
            Ok(query(client, sql, values)
                .await?
                .iter()
                .map(read)
                .collect::<std::result::Result<_, _>>()?)
        })
    }

    fn texts(&self, sql: &str, values: Values) -> Result<Vec<String>> {
        self.rows(sql, values, |row| row.try_get(0))
    }
}

impl Store for Postgres {
    fn connect(&self) -> Result<()> {
        self.connections.run(Work::Write, async |_| Ok(()))
    }

    fn apply(&self, batch: &[Arc<Write>]) -> Result<()> {
        self.transactions.lock().apply(&self.connections, batch)
    }

    /// That is left to the database's own vacuum.
    fn erase_deleted(&self) -> Result<()> {
        Ok(())
    }

    fn close(&self) -> Result<()> {
        Ok(())
    }

    fn findings(&self, site: &str, most: usize) -> Result<Vec<String>> {
        self.texts(
            "SELECT json FROM crawlsight.findings WHERE site = $1 LIMIT $2",
            &[&site, &clamped(most)],
        )
    }

    fn pin(&self, site: &str) -> Result<Option<Pin>> {
        let sql = "SELECT pinned_at, robots FROM crawlsight.pins WHERE site = $1";
        let pin = |row: &Row| Ok(Pin { at: number(row, 0)?, robots: robots(row, 1)? });
        Ok(self.rows(sql, &[&site], pin)?.pop())
    }

    fn robots_history(&self, site: &str, most: usize) -> Result<Vec<Version>> {
        let sql = "SELECT first_seen, robots FROM crawlsight.robots_history WHERE site = $1 ORDER BY place DESC LIMIT $2";
        self.rows(sql, &[&site, &clamped(most)], |row| {
            Ok(Version { first_seen: number(row, 0)?, robots: robots(row, 1)? })
        })
    }

    fn activity(&self, site: &str, most: usize) -> Result<Vec<(String, Activity)>> {
        let sql = "SELECT agent, last_seen, last_success, last_block FROM crawlsight.activity WHERE site = $1 LIMIT $2";
        self.rows(sql, &[&site, &clamped(most)], |row| {
            let maybe =
                |column| row.try_get(column).map(|it: Option<i64>| it.map(i64::cast_unsigned));
            let (last_seen, last_success, last_block) = (number(row, 1)?, maybe(2)?, maybe(3)?);
            Ok((row.try_get(0)?, Activity { last_seen, last_success, last_block }))
        })
    }

    fn log_position(&self, _: &str, _: &str) -> Result<Option<String>> {
        Err(StoreError::Refused("a log's position is kept in `data_dir`".into()))
    }

    fn note(&self, site: &str, name: &str) -> Result<Option<String>> {
        let sql = "SELECT json FROM crawlsight.notes WHERE site = $1 AND name = $2";
        Ok(self.texts(sql, &[&site, &name])?.pop())
    }

    fn notes(&self, site: &str, most: usize) -> Result<Vec<String>> {
        let sql = "SELECT json FROM crawlsight.notes WHERE site = $1 ORDER BY name LIMIT $2";
        self.texts(sql, &[&site, &clamped(most)])
    }

    fn entries(
        &self,
        of: &Series,
        state: Option<&str>,
        before: u64,
        most: usize,
    ) -> Result<Vec<String>> {
        // Two statements, so that each uses its own index.
        let of_state = if state.is_some() { "state = $3" } else { "$3::text IS NULL" };
        let sql = format!(
            "SELECT json FROM crawlsight.history WHERE site = $1 AND kind = $2 AND {of_state} AND id < $4 ORDER BY id DESC LIMIT $5"
        );
        self.texts(&sql, &[&&*of.site, &of.kind, &state, &clamped(before), &clamped(most)])
    }

    fn highest_entry_id(&self) -> Result<Option<u64>> {
        let sql = "SELECT id FROM crawlsight.history ORDER BY id DESC LIMIT 1";
        Ok(self.rows(sql, &[], |row| number(row, 0))?.pop())
    }

    fn attachment(&self, id: u64) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT gzip FROM crawlsight.history WHERE id = $1 AND gzip IS NOT NULL";
        Ok(self.rows(sql, &[&id.cast_signed()], |row| row.try_get(0))?.pop())
    }

    fn traffic(&self, site: &str, query: &Query) -> Result<Vec<record::Row>> {
        self.connections
            .run(Work::LongRead, async |client| Ok(traffic::read(client, site, query).await?))
    }

    fn last_served(
        &self,
        site: &str,
        agents: Option<&[String]>,
        paths: Option<&[String]>,
    ) -> Result<Vec<(String, LastServed)>> {
        self.connections.run(Work::LongRead, async |client| {
            Ok(traffic::last_served(client, site, agents, paths).await?)
        })
    }

    fn source_reply(&self, key: &str) -> Result<Option<SourceReply>> {
        let sql =
            "SELECT status, body, stored, expires FROM crawlsight.source_replies WHERE key = $1";
        let reply = |row: &Row| {
            let (status, body) = (row.try_get::<_, i32>(0)? as u16, row.try_get(1)?);
            let body = String::from_utf8_lossy(body).into_owned();
            Ok(SourceReply { status, body, stored: number(row, 2)?, expires: number(row, 3)? })
        };
        Ok(self.rows(sql, &[&key], reply)?.pop())
    }
}

fn number(row: &Row, column: usize) -> std::result::Result<u64, Error> {
    row.try_get(column).map(i64::cast_unsigned)
}

fn robots(row: &Row, column: usize) -> std::result::Result<Arc<Robots>, Error> {
    row.try_get(column).map(|bytes| Arc::new(Robots::parse(bytes)))
}
