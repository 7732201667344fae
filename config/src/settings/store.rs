//! `[store]`: retention.

use std::time::Duration;

use crate::reader::{table, values};

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Store: Default in "[store]" {
        /// How long history is kept.
        pub keep: Duration = "90d" => values::period,
        /// The most grades that are kept of a site, and the most deploys, 1 to 1,000,000.
        pub keep_grades: usize = 2500 => |it| it.count(1..=1_000_000),
    }
}
