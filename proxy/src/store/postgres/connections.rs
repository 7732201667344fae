//! The pools, and the time that each kind of work may take. A call blocks its own thread only.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use deadpool_postgres::{Manager, Object, Pool, PoolError};
use tokio::runtime::Runtime;
use tokio_postgres::Row;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::ToSql;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::Address;
use super::schema;
use crate::store::HURRYING;
use crate::store::backend::{Result, StoreError};
use crate::util::runtime;

const ATTEMPTS_AFTER_DEADLOCKS: usize = 3;

pub type Values<'a> = &'a [&'a (dyn ToSql + Sync)];

/// The heartbeat and the writer each have a connection to themselves, so that no read holds them up.
#[derive(Clone, Copy)]
pub enum Work {
    Heartbeat,
    Read,
    LongRead,
    Write,
    Import,
}

pub struct Connections {
    pools: [Pool; 4],
    shown: String,
    is_migrated: AtomicBool,
    /// None only while it is dropped.
    runtime: Option<Runtime>,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Driver(#[from] tokio_postgres::Error),
    /// Already in its final words.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// A connection whose work did not end well may be inside a transaction, and is closed.
struct Borrowed {
    client: Option<Object>,
    is_clean: bool,
}

impl Work {
    fn pool_and_seconds(self) -> (usize, u64) {
        match self {
            Self::Heartbeat => (0, 4),
            Self::Read if HURRYING.get().is_some() => (1, 1),
            Self::Read => (1, 5),
            Self::LongRead => (2, 30),
            Self::Write => (3, 30),
            Self::Import => (3, 24 * 3600),
        }
    }
}

impl Connections {
    pub fn new(Address { config, tls, shown }: Address) -> Result<Self> {
        let tls = MakeRustlsConnect::new(tls);
        let pool = |size| {
            let built =
                Pool::builder(Manager::new(config.clone(), tls.clone())).max_size(size).build();
            built.map_err(|error| StoreError::Unavailable(error.to_string()))
        };
        let runtime =
            runtime::start("database", 1).map_err(|it| StoreError::Unavailable(it.message))?;
        let pools = [pool(1)?, pool(2)?, pool(1)?, pool(1)?];
        Ok(Self { pools, shown, is_migrated: false.into(), runtime: Some(runtime) })
    }

    /// Creates or migrates the tables first, unless that is done.
    pub fn run<T>(
        &self,
        work: Work,
        run: impl AsyncFnOnce(&Object) -> std::result::Result<T, Fault>,
    ) -> Result<T> {
        let (pool, seconds) = work.pool_and_seconds();
        let whole = async {
            let client = self.pools[pool].get().await.map_err(|error| match error {
                PoolError::Backend(error) => self.unavailable(&cause_of(&error)),
                other => self.unavailable(&other.to_string()),
            })?;
            let mut borrowed = Borrowed { client: None, is_clean: false };
            let client = borrowed.client.insert(client);
            let done = async {
                if !self.is_migrated.load(Ordering::Relaxed) {
                    schema::migrate(client).await?;
                    self.is_migrated.store(true, Ordering::Relaxed);
                }
                run(client).await
            };
            let done = done.await.map_err(|fault| self.explain(fault));
            borrowed.is_clean = done.is_ok();
            done
        };
        let limited = async {
            let late = || Err(self.unavailable(&format!("it gave no answer in {seconds} seconds")));
            tokio::time::timeout(Duration::from_secs(seconds), whole)
                .await
                .unwrap_or_else(|_| late())
        };
        let runtime = self.runtime.as_ref().ok_or_else(StoreError::out_of_touch)?;
        tokio::task::block_in_place(|| runtime.handle().block_on(limited))
    }

    /// One statement, which is its own transaction.
    pub fn query(&self, work: Work, sql: &str, values: Values) -> Result<Vec<Row>> {
        self.run(work, async |client| Ok(query(client, sql, values).await?))
    }

    /// The next call looks at the schema again.
    pub fn doubt_schema(&self) {
        self.is_migrated.store(false, Ordering::Relaxed);
    }

    fn explain(&self, fault: Fault) -> StoreError {
        let error = match fault {
            Fault::Store(error) => return error,
            Fault::Driver(error) => error,
        };
        let (code, cause) = (error.code().map_or("", |code| code.code()), cause_of(&error));
        match (code, code.get(..2)) {
            // Bad data, a broken constraint, or one of PostgreSQL's limits.
            (_, Some("22" | "23" | "54")) => StoreError::Refused(cause),
            ("53100", _) => StoreError::Full(format!(
                "the database {} is full: {cause}. Give it more room",
                self.shown
            )),
            // The database has been made anew.
            ("42P01" | "3F000", _) => {
                self.doubt_schema();
                self.unavailable(&cause)
            }
            _ => self.unavailable(&cause),
        }
    }

    fn unavailable(&self, cause: &str) -> StoreError {
        StoreError::Unavailable(format!(
            "cannot use the database {}: {cause}. Check that it runs, its URL and its password",
            self.shown
        ))
    }
}

impl Drop for Connections {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        if let Some(client) = self.client.take_if(|_| !self.is_clean) {
            drop(Object::take(client));
        }
    }
}

/// Runs a transaction again if the database has ended it to break a deadlock.
pub async fn despite_deadlocks<T>(
    client: &Object,
    mut transaction: impl AsyncFnMut() -> std::result::Result<T, Fault>,
) -> std::result::Result<T, Fault> {
    for _ in 1..ATTEMPTS_AFTER_DEADLOCKS {
        match transaction().await {
            Err(Fault::Driver(error)) if error.code() == Some(&SqlState::T_R_DEADLOCK_DETECTED) => {
                client.batch_execute("ROLLBACK").await?
            }
            ended => return ended,
        }
    }
    transaction().await
}

pub async fn query(
    client: &Object,
    sql: &str,
    values: Values<'_>,
) -> std::result::Result<Vec<Row>, tokio_postgres::Error> {
    client.query(&client.prepare_cached(sql).await?, values).await
}

/// Gives how many rows it changed.
pub async fn execute(
    client: &Object,
    sql: &str,
    values: Values<'_>,
) -> std::result::Result<u64, tokio_postgres::Error> {
    client.execute(&client.prepare_cached(sql).await?, values).await
}

/// A limit or a count as PostgreSQL takes it.
pub fn clamped(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// A server's details may quote a row, so only its message is given.
fn cause_of(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(said), _) => said.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
