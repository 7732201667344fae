//! Each followed file and each site's pushed log: what has come from it, and what it lacks.

use crawlsight_facts::formats::access_log::Format;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Backend, replicas};
use crate::audit::SiteAudit;
use crate::sources::log_file::input::{Lack, LogInput};
use crate::util::clock::{self, Time};

/// Its counts are since the process began.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct LogSourceSummary {
    pub site: String,
    /// A followed file's path, or `pushed`.
    pub source: String,
    #[schemars(extend("enum" = ["origin", "edge"]))]
    pub written_by: String,
    pub formats: Vec<String>,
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

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Lacking {
    #[schemars(extend("enum" = Lack::ALL.map(Lack::label)))]
    pub field: String,
    /// What follows from that, and what to do.
    pub advice: String,
}

/// Replicas' sources of one name are shown as one.
pub fn of_site(backend: &Backend, site: &SiteAudit) -> Vec<LogSourceSummary> {
    let mut all = own(backend, site);
    for other in replicas::others(site).into_iter().flat_map(|counts| counts.logs) {
        match all.iter_mut().find(|it| it.source == other.source) {
            Some(same) => same.add(other),
            None => all.push(other),
        }
    }
    all
}

pub fn own(backend: &Backend, site: &SiteAudit) -> Vec<LogSourceSummary> {
    backend.log_inputs.iter().filter(|it| it.site == site.name()).map(|it| summary(it)).collect()
}

impl LogSourceSummary {
    fn add(&mut self, other: Self) {
        match (self.requests, other.requests) {
            (0, 1..) => self.lacks = other.lacks,
            (1.., 1..) => {
                self.lacks.retain(|own| other.lacks.iter().any(|it| it.field == own.field))
            }
            (0, 0) if self.lacks.is_empty() => self.lacks = other.lacks,
            _ => {}
        }
        self.formats.extend(other.formats);
        self.formats.sort();
        self.formats.dedup();
        self.last_line = self.last_line.max(other.last_line);
        self.newest_request = self.newest_request.max(other.newest_request);
        self.silent &= other.silent;
        self.requests += other.requests;
        self.left_out += other.left_out;
        self.bad += other.bad;
        self.last_flaw = self.last_flaw.take().max(other.last_flaw);
        self.fault = self.fault.take().max(other.fault);
    }
}

fn summary(input: &LogInput) -> LogSourceSummary {
    let (status, time) = (input.status.lock().clone(), |at| Time(clock::seconds(at)));
    let lacking = |(lack, advice): (Lack, String)| Lacking { field: lack.label().into(), advice };
    LogSourceSummary {
        site: input.site.clone(),
        source: input.name.clone(),
        written_by: input.written_by.label().into(),
        formats: status.formats.iter().copied().map(Format::label).map(str::to_owned).collect(),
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
