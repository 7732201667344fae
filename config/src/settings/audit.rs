//! `[audit]`: the live audit.

use std::time::Duration;

use crate::reader::table;
use crate::reader::values::{LONGEST, duration, period, rate, size};

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Audit: Default in "[audit]" {
        /// The budget of each origin, for the watch, rechecks and baseline fetches together.
        pub fetches_per_second: f64 = 2 => rate,
        /// The time between rounds of the watch.
        pub watch_every: Duration = "1m" => period,
        /// Whether a replay may carry the crawler's forwarded address.
        #[key(example = false)]
        pub replay_address: bool = true => |it| it.boolean(),
        /// The most of a body that is kept for the audit, 1 KiB to 256 MiB. The client always gets
        /// all of it.
        pub max_body: usize = "4MiB" => |it| size(it, 1 << 10..=1 << 28),
        /// Requests waiting for the audit, 1 to 1,000,000. Overflow is dropped and counted.
        pub queue: usize = 16384 => |it| it.count(1..=1_000_000),
        /// How long an agent may follow the old robots.txt after a change. May be `"0s"`.
        pub robots_grace: Duration = "24h" => |it| duration(it, Duration::ZERO..=LONGEST),
        /// How long a finding stays open without being seen again.
        pub findings_expire: Duration = "7d" => period,
    }
}
