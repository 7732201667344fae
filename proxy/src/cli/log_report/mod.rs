//! What `crawlsight logs` says of one log. These types are its JSON.

mod blocks;
mod filter;
mod input;
mod lookups;
mod record;
mod site_files;
mod tally;
mod text;
mod top;
mod traffic;
mod traffic_text;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::sync::Arc;

use crawlsight_facts::formats::access_log::{Format, Reader};
use crawlsight_facts::formats::robots::Robots;
use serde::Serialize;

use self::blocks::Block;
pub use self::filter::Filter;
pub use self::input::Input;
pub use self::site_files::SiteFiles;
pub use self::tally::Tally;
use self::traffic::Traffic;
use crate::sources::log_file::CHUNK_BYTES;
use crate::util::failure::Failure;

const SCHEMA: u32 = 1;
/// An input with this many bad lines and no good one is not read to its end.
const GIVE_UP_AFTER: u64 = 100_000;

/// The robots.txt that requests are judged by.
pub struct Rules {
    pub source: String,
    pub robots: Arc<Robots>,
    /// The site whose file it is. Lines for other hosts are not judged.
    pub site: Option<usize>,
}

type Counts = BTreeMap<&'static str, u64>;

#[derive(Serialize)]
pub struct Report {
    schema: u32,
    source: String,
    formats: Vec<&'static str>,
    /// Why the log could not be read to its end.
    pub cut: Option<String>,
    lines: Lines,
    bad_lines: Vec<BadLine>,
    #[serde(flatten)]
    span: Span,
    agents: Vec<AgentReport>,
    /// Requests that count as unverifiable because the time for lookups ran out.
    not_looked_up: u64,
    robots: RobotsReport,
    blocked: Listing<Blocked>,
    /// The largest, in the order of time. Impostors are left out.
    blocks: Vec<Block>,
    traffic: Traffic,
}

#[derive(Default, Serialize)]
struct Lines {
    total: u64,
    agent: u64,
    other: u64,
    skipped: u64,
    bad: u64,
}

#[derive(Serialize)]
struct BadLine {
    number: u64,
    reason: String,
    text: String,
}

#[derive(Serialize)]
struct Span {
    first_seen: Option<String>,
    last_seen: Option<String>,
}

#[derive(Serialize)]
struct AgentReport {
    agent: String,
    operator: String,
    purpose: &'static str,
    requests: u64,
    identities: Counts,
    outcomes: Counts,
    by_identity: Vec<IdentityReport>,
    /// `None` when it was not measured, or the agent does not claim to obey.
    robots_violations: Option<u64>,
    #[serde(flatten)]
    span: Span,
}

#[derive(Serialize)]
struct IdentityReport {
    identity: &'static str,
    requests: u64,
    outcomes: Counts,
    #[serde(flatten)]
    span: Span,
}

#[derive(Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
enum RobotsReport {
    Measured { source: String, violations: Listing<Violation> },
    Unmeasured { reason: String },
}

#[derive(Serialize)]
struct Listing<Item> {
    requests: u64,
    /// False when there were too many paths to remember, so that a count in `top` may be too low.
    exact: bool,
    top: Vec<Counted<Item>>,
}

#[derive(Serialize)]
struct Counted<Item> {
    #[serde(flatten)]
    item: Item,
    requests: u64,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Violation {
    agent: String,
    path: String,
    identity: &'static str,
    line: u32,
    rule: String,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Blocked {
    agent: String,
    path: String,
    identity: &'static str,
    outcome: &'static str,
}

impl Report {
    pub fn read(mut input: Input, mut tally: Tally) -> Result<Self, Failure> {
        let mut reader = Reader::default();
        let mut buffer = vec![0; CHUNK_BYTES];
        let cut = loop {
            match input.bytes.read(&mut buffer) {
                Ok(0) => {
                    reader.finish(|line| tally.add(line));
                    break None;
                }
                Ok(count) => reader.feed(&buffer[..count], |line| tally.add(line)),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => break Some(input.explain(&error)),
            }
            if tally.only_bad_lines() >= GIVE_UP_AFTER {
                break None;
            }
        };
        let is_unknown = tally.only_bad_lines() > 0;
        let report = tally.into_report(input.name, cut)?;
        match report.bad_lines.first() {
            Some(BadLine { number, reason, text }) if is_unknown => Err(Failure::usage(format!(
                "{} is not an access log that crawlsight can read. Line {number} is bad, because {reason}:\n  \
                 {text}\nThe known formats, plain or gzipped, are: {}",
                report.source,
                Format::ALL.map(Format::title).join(", "),
            ))),
            _ => Ok(report),
        }
    }
}
