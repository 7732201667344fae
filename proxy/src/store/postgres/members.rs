//! The SQL of replicas and their leases. Every time in it is by the database's clock.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio_postgres::{Error, Row};

use super::connections::{Connections, Work, execute, query};
use super::schema;
use crate::store::backend::Result;
use crate::store::lease::LEASE;

const LEASE_SECONDS: f64 = LEASE.as_secs_f64();
const MAX_REPLICAS: i64 = 1000;

pub struct Members {
    pub connections: Arc<Connections>,
    /// Of this process.
    pub id: i64,
}

/// What a replica says of itself.
#[derive(Clone, Default)]
pub struct Announcement {
    pub name: String,
    /// `grader` names it.
    pub is_grader: bool,
    pub mark_key: Option<[u8; 32]>,
    pub counts: Arc<str>,
}

/// One that has been heard from within the time of a lease.
pub struct Replica {
    pub id: i64,
    pub is_grader: bool,
    pub sites: Vec<String>,
}

#[derive(Default)]
pub struct LeaseRow {
    pub site: String,
    pub holder: Option<i64>,
    pub term: i64,
    /// The holder's name, if it has been heard from in time.
    pub leader: Option<String>,
    /// It has not, though the database has been up for long enough.
    pub has_lapsed: bool,
    pub has_messages: bool,
    pub revisions: BTreeMap<String, u64>,
}

impl Members {
    /// Renews this replica's leases. Gives those of its `sites`, and any other that it holds.
    pub fn beat(
        &self,
        own: &Announcement,
        sites: &[&str],
    ) -> Result<(Vec<Replica>, Vec<LeaseRow>)> {
        self.connections.run(Work::Heartbeat, async |client| {
            // An unchanged value is left as it is, or a large one would be written out again.
            let sql = "INSERT INTO crawlsight.replicas AS old (id, name, is_grader, sites, mark_key, counts)
                VALUES ($1, $2, $3, $4, $5, nullif($6, '')::jsonb) ON CONFLICT (id) DO UPDATE
                SET name = $2, is_grader = $3, sites = $4, mark_key = $5, seen_at = now(),
                    counts = CASE WHEN old.counts = excluded.counts THEN old.counts ELSE excluded.counts END
                RETURNING (SELECT oldest FROM crawlsight.version)";
            let key = own.mark_key.as_ref().map(|key| &key[..]);
            for row in query(client, sql, &[&self.id, &own.name, &own.is_grader, &sites, &key, &&*own.counts]).await? {
                schema::check(row.try_get(0)?).inspect_err(|_| self.connections.doubt_schema())?;
            }
            let sql = "SELECT id, is_grader, sites FROM crawlsight.replicas
                WHERE seen_at > now() - make_interval(secs => $1) LIMIT $2";
            let replicas = query(client, sql, &[&LEASE_SECONDS, &MAX_REPLICAS]).await?;
            let sql = "SELECT site, holder, term, name, name IS NULL AND now() > pg_postmaster_start_time() + make_interval(secs => $3),
                    holder IS NOT DISTINCT FROM $2 AND (EXISTS (SELECT FROM crawlsight.messages WHERE site = leases.site AND topic = 0)
                        OR EXISTS (SELECT FROM crawlsight.commands WHERE site = leases.site AND NOT is_taken AND expires_at > now())),
                    revisions::text
                FROM crawlsight.leases LEFT JOIN crawlsight.replicas ON id = holder AND seen_at > now() - make_interval(secs => $3)
                WHERE site = ANY ($1) OR holder = $2";
            let leases = query(client, sql, &[&sites, &self.id, &LEASE_SECONDS]).await?;
            Ok((read_all(&replicas, Replica::read)?, read_all(&leases, LeaseRow::read)?))
        })
    }

    /// Takes each site's lease, unless it has changed hands since that term. Gives whether it got any.
    pub fn take(&self, leases: &[(&str, i64)]) -> Result<bool> {
        let sql = "INSERT INTO crawlsight.leases AS old (site, holder, term)
            SELECT site, $1, term + 1 FROM unnest($2::text[], $3::bigint[]) AS seen (site, term)
            ON CONFLICT (site) DO UPDATE SET holder = $1, term = excluded.term WHERE old.term + 1 = excluded.term RETURNING site";
        let (sites, terms): (Vec<_>, Vec<_>) = leases.iter().copied().unzip();
        Ok(!self.connections.query(Work::Heartbeat, sql, &[&self.id, &sites, &terms])?.is_empty())
    }

    pub fn give_up_all_but(&self, sites: &[&str]) -> Result<()> {
        let sql = "UPDATE crawlsight.leases SET holder = NULL, term = term + 1 WHERE holder = $1 AND site <> ALL ($2)";
        self.connections.query(Work::Heartbeat, sql, &[&self.id, &sites]).map(drop)
    }

    /// Its row stays for a day, since logs may still bring its marks.
    pub fn leave(&self) -> Result<()> {
        self.give_up_all_but(&[])?;
        self.connections.run(Work::Heartbeat, async |client| {
            let sql = "UPDATE crawlsight.replicas SET seen_at = now() - make_interval(secs => $2) WHERE id = $1";
            Ok(execute(client, sql, &[&self.id, &LEASE_SECONDS]).await.map(drop)?)
        })
    }

    pub fn mark_keys(&self) -> Result<Vec<[u8; 32]>> {
        let sql = "SELECT mark_key FROM crawlsight.replicas WHERE mark_key IS NOT NULL
            GROUP BY mark_key ORDER BY max(seen_at) DESC LIMIT 256";
        let rows = self.connections.query(Work::Heartbeat, sql, &[])?;
        Ok(rows.iter().filter_map(|row| row.try_get::<_, &[u8]>(0).ok()?.try_into().ok()).collect())
    }

    /// What the other replicas have counted for a site.
    pub fn counts(&self, site: &str) -> Result<Vec<String>> {
        let sql = "SELECT counts ->> $1 FROM crawlsight.replicas
            WHERE id <> $2 AND seen_at > now() - make_interval(secs => $3) AND counts ? $1 ORDER BY id LIMIT $4";
        let rows = self.connections.query(
            Work::Read,
            sql,
            &[&site, &self.id, &LEASE_SECONDS, &MAX_REPLICAS],
        )?;
        Ok(rows.iter().filter_map(|row| row.try_get(0).ok()).collect())
    }
}

impl Replica {
    fn read(row: &Row) -> std::result::Result<Self, Error> {
        Ok(Self { id: row.try_get(0)?, is_grader: row.try_get(1)?, sites: row.try_get(2)? })
    }
}

impl LeaseRow {
    fn read(row: &Row) -> std::result::Result<Self, Error> {
        Ok(Self {
            site: row.try_get(0)?,
            holder: row.try_get(1)?,
            term: row.try_get(2)?,
            leader: row.try_get(3)?,
            has_lapsed: row.try_get(4)?,
            has_messages: row.try_get(5)?,
            revisions: serde_json::from_str(row.try_get(6)?).unwrap_or_default(),
        })
    }
}

fn read_all<T>(
    rows: &[Row],
    read: fn(&Row) -> std::result::Result<T, Error>,
) -> std::result::Result<Vec<T>, Error> {
    rows.iter().map(read).collect()
}
