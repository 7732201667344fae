//! Each followed file and each site's pushed log: what has come from it, and what it lacks.

use crawlsight_facts::formats::access_log::Format;
use schemars::JsonSchema;
use serde::Serialize;

use super::Backend;
use crate::sources::log_file::input::{Lack, LogInput};
use crate::util::clock::{self, Time};

/// Its counts are since the process began.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct LogSourceSummary {
    pub site: String,
    /// A followed file's path, or `pushed`.
    pub source: String,
    #[schemars(extend("enum" = ["origin", "edge"]))]
    pub written_by: &'static str,
    pub formats: Vec<&'static str>,
    /// When a line last came.
    pub last_line: Option<Time>,
    /// The time that the newest request has in the log.
    pub newest_request: Option<Time>,
    /// No line has come for two hours.
    pub silent: bool,
    pub requests: u64,
    /// Those of the requests that were for no host of the site, or crawlsight's own.
    pub left_out: u64,
    pub bad: u64,
    /// Why the last bad line was bad.
    pub last_flaw: Option<String>,
    /// Why the file cannot be read, or why the last batch was refused.
    pub fault: Option<String>,
    /// What no line has had.
    pub lacks: Vec<Lacking>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Lacking {
    #[schemars(extend("enum" = Lack::ALL.map(Lack::label)))]
    pub field: &'static str,
    /// What follows from that, and what to do.
    pub advice: String,
}

pub fn of_site(backend: &Backend, site: &str) -> Vec<LogSourceSummary> {
    backend.log_inputs.iter().filter(|input| input.site == site).map(|it| summary(it)).collect()
}

fn summary(input: &LogInput) -> LogSourceSummary {
    let (status, time) = (input.status.lock().clone(), |at| Time(clock::seconds(at)));
    let lacking = |(lack, advice): (Lack, String)| Lacking { field: lack.label(), advice };
    LogSourceSummary {
        site: input.site.clone(),
        source: input.name.clone(),
        written_by: input.written_by.label(),
        formats: status.formats.iter().copied().map(Format::label).collect(),
        last_line: status.last_line.map(time),
        newest_request: status.newest_request.map(time),
        silent: status.is_silent(),
        requests: status.requests,
        left_out: status.left_out,
        bad: status.bad,
        last_flaw: status.last_flaw.map(|flaw| flaw.to_string()),
        lacks: status.lacks().into_iter().map(lacking).collect(),
        fault: status.fault,
    }
}
