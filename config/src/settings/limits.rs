//! `[limits]`: limits on clients.

use crate::reader::{table, values};

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Limits: Default in "[limits]" {
        /// Client connections at once, and requests at once, 1 to 1,000,000.
        pub connections: usize = 10000 => |it| it.count(1..=1_000_000),
        /// A request's line and headers, 1 KiB to 512 KiB.
        pub request_head: usize = "64KiB" => |it| values::size(it, 1 << 10..=512 << 10),
    }
}
