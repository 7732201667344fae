//! `[store]`: where history is kept, and for how long.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use serde_json::Value;

use crate::reader::{HIDDEN, Mistake, Setting, table, values};

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Store: Default in "[store]" {
        /// The PostgreSQL database that [replicas](reference/replicas.md) share.
        #[key(unset = "SQLite in `data_dir`", example = "postgres://crawlsight@db:5432/crawlsight")]
        pub url: Option<DatabaseUrl> => |it| it.parsed(|text| text.parse::<DatabaseUrl>().map_err(Mistake::new)),
        /// A file with that database's password.
        #[key(unset = "the URL's, or `$CRAWLSIGHT_STORE_PASSWORD`", example = "store.password")]
        pub password_file: Option<PathBuf> => |it| it.file(),
        /// How long history is kept.
        pub keep: Duration = "90d" => values::period,
        /// The most grades that are kept of a site, and the most deploys, 1 to 1,000,000.
        pub keep_grades: usize = 2500 => |it| it.count(1..=1_000_000),
    }
}

/// It may hold a password, so it is never shown.
#[derive(Clone, PartialEq, Eq)]
pub struct DatabaseUrl(String);

impl DatabaseUrl {
    pub fn secret_text(&self) -> &str {
        &self.0
    }
}

impl FromStr for DatabaseUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if !["postgres://", "postgresql://"].iter().any(|scheme| text.starts_with(scheme)) {
            return Err("does not start with postgres://");
        }
        // Part of the password would be taken for the host, which errors name.
        if text.matches('@').count() > 1
            || text.split_once("password=").is_some_and(|it| it.1.contains('@'))
        {
            return Err("has an @ in its user or password, which must be written as %40");
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Debug for DatabaseUrl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "postgres://{HIDDEN}")
    }
}

impl Setting for DatabaseUrl {
    fn show(&self) -> Value {
        format!("{self:?}").into()
    }
}
