//! Creates and migrates the tables, while other replicas do the same or run an older release.

use deadpool_postgres::Object;

use super::connections::Fault;
use crate::store::backend::StoreError;

/// Append only. Older replicas go on running during an upgrade, so a step may add tables, and columns
/// with defaults. A step that cannot keep to that must raise `oldest` in `crawlsight.version`, which
/// makes them stop writing.
const STEPS: [&str; 1] = [include_str!("schema-1.sql")];
pub const VERSION: i32 = STEPS.len() as i32;

/// A paused process must not keep the lock, nor a step wait long behind a running replica's work.
const BEGIN: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5s';
    SELECT pg_advisory_xact_lock(hashtext('crawlsight schema')); SET LOCAL lock_timeout = '2s'";
const CREATE: &str =
    "CREATE TABLE crawlsight.version (version integer NOT NULL, oldest integer NOT NULL);
    INSERT INTO crawlsight.version VALUES (0, 1)";

pub async fn migrate(client: &Object) -> Result<(), Fault> {
    client.batch_execute(BEGIN).await?;
    // Read from the catalogue's tables, since its caches may not have what the last holder of the lock made.
    let sql = "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'crawlsight'),
        EXISTS (SELECT FROM pg_tables WHERE schemaname = 'crawlsight' AND tablename = 'version')";
    let found = client.query_one(sql, &[]).await?;
    for (nth, sql) in ["CREATE SCHEMA crawlsight", CREATE].into_iter().enumerate() {
        if !found.try_get::<_, bool>(nth)? {
            client.batch_execute(sql).await?;
        }
    }
    let row = client.query_one("SELECT version, oldest FROM crawlsight.version", &[]).await?;
    check(row.try_get(1)?)?;
    for (_, step) in
        (1..).zip(STEPS).filter(|(version, _)| row.try_get(0).is_ok_and(|it: i32| it < *version))
    {
        client.batch_execute(step).await?;
    }
    let sql = "UPDATE crawlsight.version SET version = $1 WHERE version < $1";
    client.execute(sql, &[&VERSION]).await?;
    Ok(client.batch_execute("COMMIT").await?)
}

/// `oldest` is the oldest version that may use the tables as they are.
pub fn check(oldest: i32) -> Result<(), StoreError> {
    let message = "the database was migrated by a much newer crawlsight, and is left as it is. Upgrade this one";
    if oldest <= VERSION { Ok(()) } else { Err(StoreError::Unavailable(message.into())) }
}
