//! The SQL of what replicas leave for each other.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::connections::{Connections, Work, execute};
use crate::store::backend::{Result, Topic};

/// Of one call. Evidence may hold some pages, and sightings are small.
const MAX_EVIDENCE: i64 = 16;
const MAX_SIGHTINGS: i64 = 512;
const MAX_COMMANDS: i64 = 32;
const IS_LEADER: &str = "EXISTS (SELECT FROM crawlsight.leases WHERE site = $1 AND holder = $2)";

pub struct Messages {
    pub connections: Arc<Connections>,
    /// Of this process.
    pub id: i64,
}

impl Messages {
    /// Oldest first.
    pub fn take_evidence(&self, site: &str) -> Result<Vec<Vec<u8>>> {
        let sql = format!(
            "WITH taken AS (DELETE FROM crawlsight.messages WHERE site = $1 AND topic = $3 AND {IS_LEADER} AND id IN
                (SELECT id FROM crawlsight.messages WHERE site = $1 AND topic = $3 ORDER BY id LIMIT $4) RETURNING id, body)
            SELECT body FROM taken ORDER BY id"
        );
        let rows = self.connections.query(
            Work::Read,
            &sql,
            &[&site, &self.id, &(Topic::Evidence as i16), &MAX_EVIDENCE],
        )?;
        Ok(rows.iter().filter_map(|row| row.try_get(0).ok()).collect())
    }

    /// With each one's sender and id. One sender's ids rise, though others' may be committed between.
    pub fn sightings(
        &self,
        site: &str,
        last: &HashMap<i64, i64>,
    ) -> Result<Vec<(i64, i64, Vec<u8>)>> {
        let sql = "SELECT sender, id, body FROM crawlsight.messages
            LEFT JOIN unnest($4::bigint[], $5::bigint[]) AS seen (sender, last) USING (sender)
            WHERE site = $1 AND topic = $3 AND sender <> $2 AND id > coalesce(last, 0) ORDER BY id LIMIT $6";
        let (senders, ids): (Vec<i64>, Vec<i64>) = last.iter().unzip();
        let topic = Topic::Sightings as i16;
        let rows = self.connections.query(
            Work::Read,
            sql,
            &[&site, &self.id, &topic, &senders, &ids, &MAX_SIGHTINGS],
        )?;
        Ok(rows
            .iter()
            .filter_map(|row| {
                Some((row.try_get(0).ok()?, row.try_get(1).ok()?, row.try_get(2).ok()?))
            })
            .collect())
    }

    /// Gives its id. No leader takes it after `wait`.
    pub fn send_command(&self, site: &str, json: &str, wait: Duration) -> Result<i64> {
        let sql = "INSERT INTO crawlsight.commands (id, site, json, expires_at) VALUES ($1, $2, $3, now() + make_interval(secs => $4))";
        let id: i64 = rand::random();
        self.connections
            .query(Work::Read, sql, &[&id, &site, &json, &wait.as_secs_f64()])
            .map(|_| id)
    }

    /// Also gives whether it will never be carried out.
    pub fn reply_to(&self, id: i64) -> Result<(Option<String>, bool)> {
        let sql = "SELECT reply, NOT is_taken AND expires_at < now() - interval '1 second' FROM crawlsight.commands WHERE id = $1";
        let row = self.connections.query(Work::Read, sql, &[&id])?.pop();
        Ok(row.and_then(|row| row.try_get(0).ok().zip(row.try_get(1).ok())).unwrap_or_default())
    }

    /// Oldest first, with their ids.
    pub fn take_commands(&self, site: &str) -> Result<Vec<(i64, String)>> {
        let sql = format!(
            "WITH taken AS (UPDATE crawlsight.commands SET is_taken = true WHERE NOT is_taken AND {IS_LEADER} AND id IN
                (SELECT id FROM crawlsight.commands WHERE site = $1 AND NOT is_taken AND expires_at > now() ORDER BY sent_at LIMIT $3)
                RETURNING id, json, sent_at)
            SELECT id, json FROM taken ORDER BY sent_at"
        );
        let rows = self.connections.query(Work::Read, &sql, &[&site, &self.id, &MAX_COMMANDS])?;
        Ok(rows.iter().filter_map(|row| row.try_get(0).ok().zip(row.try_get(1).ok())).collect())
    }

    /// Gives whether no replica had taken it.
    pub fn take_batch(&self, site: &str, hash: u64, attempt: i64) -> Result<bool> {
        let sql = "INSERT INTO crawlsight.receipts (site, hash, attempt) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.connections.run(Work::Read, async |client| {
            // So that an attempt which is given up is rolled back, however late it runs.
            client
                .batch_execute("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5s'")
                .await?;
            let added = execute(client, sql, &[&site, &hash.cast_signed(), &attempt]).await?;
            client.batch_execute("COMMIT").await?;
            Ok(added > 0)
        })
    }
}
