//! Makes a batch of writes in one transaction, exactly once, and a leader's only during its term.

use std::collections::BTreeMap;
use std::sync::Arc;

use deadpool_postgres::Object;
use serde_json::json;

use super::connections::{Connections, Fault, Work, despite_deadlocks, execute, query};
use super::{traffic, writes};
use crate::store::backend::{Result, StoreError, Write};
use crate::store::lease::Term;

/// A replica that is paused or cut off must not keep rows locked.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL statement_timeout = '25s'";

pub struct Transactions {
    writer: i64,
    count: i64,
    /// The transaction whose COMMIT got no answer, and its writes.
    in_doubt: Option<(i64, Vec<Arc<Write>>)>,
    /// Those of such writes that turned out to be made. The caller will bring them again.
    made: Vec<Arc<Write>>,
}

impl Transactions {
    pub fn new() -> Self {
        Self { writer: rand::random(), count: 0, in_doubt: None, made: Vec::new() }
    }

    pub fn apply(&mut self, connections: &Connections, batch: &[Arc<Write>]) -> Result<()> {
        connections.run(Work::Write, async |client| {
            despite_deadlocks(client, async || self.attempt(client, batch).await).await
        })?;
        self.made.retain(|made| !has(batch, made));
        Ok(())
    }

    async fn attempt(
        &mut self,
        client: &Object,
        batch: &[Arc<Write>],
    ) -> std::result::Result<(), Fault> {
        self.count += 1;
        client.batch_execute(BEGIN).await?;
        // This waits for the transaction in doubt, if that is still under way.
        let sql = "INSERT INTO crawlsight.writers (id, batch) VALUES ($1, $2) ON CONFLICT (id)
            DO UPDATE SET batch_before = writers.batch, batch = $2, at = now() RETURNING batch_before";
        for row in query(client, sql, &[&self.writer, &self.count]).await? {
            let last: i64 = row.try_get(0)?;
            let made = self.in_doubt.take().filter(|(number, _)| *number == last);
            self.made.extend(made.into_iter().flat_map(|(_, writes)| writes));
        }
        let new: Vec<_> = batch.iter().filter(|write| !has(&self.made, write)).cloned().collect();
        let held = terms_held(client, &new).await?;
        let mut additions = Vec::new();
        for write in &new {
            match &**write {
                Write::Fenced { term, .. } if !held.contains(&key_of(term)?) => {}
                Write::Traffic { site, batch } => additions.push((&**site, batch)),
                other => writes::make(client, other.unfenced()).await?,
            }
        }
        // Last, since every replica waits for the same rows of totals.
        traffic::add(client, &additions).await?;
        self.in_doubt = Some((self.count, new));
        client.batch_execute("COMMIT").await?;
        self.in_doubt = None;
        Ok(())
    }
}

/// Locks the leases that are still held, so that none changes hands before the commit.
async fn terms_held<'a>(
    client: &Object,
    batch: &'a [Arc<Write>],
) -> std::result::Result<Vec<(&'a str, Option<i64>)>, Fault> {
    let mut parts = BTreeMap::<_, BTreeMap<&str, u32>>::new();
    for write in batch {
        if let Write::Fenced { term, write } = &**write {
            let changed = write.part_of(&term.site).map(|part| (part, rand::random()));
            parts.entry(key_of(term)?).or_default().extend(changed);
        }
    }
    let mut held = Vec::new();
    for ((site, term), revisions) in parts {
        let sql = "UPDATE crawlsight.leases SET revisions = revisions || $3::text::jsonb WHERE site = $1 AND term = $2";
        if execute(client, sql, &[&site, &term, &json!(revisions).to_string()]).await? > 0 {
            held.push((site, term));
        }
    }
    Ok(held)
}

fn key_of(term: &Term) -> Result<(&str, Option<i64>)> {
    let undecided = || StoreError::Unavailable("it is not yet known which replica leads".into());
    Ok((&term.site, *term.number.get().ok_or_else(undecided)?))
}

fn has(batch: &[Arc<Write>], write: &Arc<Write>) -> bool {
    batch.iter().any(|other| Arc::ptr_eq(other, write))
}
