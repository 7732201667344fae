//! `[grade]`: scheduled grades.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use crate::reader::values::{period, rate};
use crate::reader::{Loaded, Node, Setting, table};

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Grade: Default in "[grade]" {
        /// The time between grades. The first runs at once,
        /// [the schedule outlasts restarts](reference/gate.md#scheduled-grades), and `"never"` turns them off.
        #[key(show = show_never)]
        pub every: Option<Duration> = "1h" => period_or_never,
        /// Pages visited, key pages included, 1 to 10,000.
        pub pages: usize = 25 => |it| it.count(1..=10_000),
        /// When a grade stops fetching. What it has not reached is `unmeasured`.
        pub time_budget: Duration = "2m" => period,
        /// The budget of a grade.
        pub fetches_per_second: f64 = 20 => rate,
        /// Fetches at once, 1 to 256.
        pub in_flight: usize = 4 => |it| it.count(1..=256),
        /// A file of hosts for the [census point](rubrics/agentexchange.md#the-hosts-file), up to
        /// 16 MiB. Each grade reads it anew.
        #[key(example = "hosts.txt")]
        pub census_hosts: Option<PathBuf> => |it| it.file(),
        /// The Chromium that reads WebMCP tools: a path, or a name to look for in `PATH`.
        #[key(example = "chromium")]
        pub browser: Option<PathBuf> => program,
    }
}

fn period_or_never(node: &Node) -> Loaded<Option<Duration>> {
    if node.text().is_ok_and(|text| text.eq_ignore_ascii_case("never")) {
        return Ok(None);
    }
    period(node).map(Some).map_err(|mut error| {
        error.suggestion.push_str(", or \"never\"");
        error
    })
}

fn show_never(every: &Option<Duration>) -> Value {
    every.map_or("never".into(), |every| every.show())
}

fn program(node: &Node) -> Loaded<PathBuf> {
    match node.text()? {
        name if !name.contains(std::path::is_separator) => Ok(name.into()),
        _ => node.path(),
    }
}
