//! What `crawlsight logs` says of its logs. These types are its JSON.

mod blocks;
pub mod files;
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
use std::path::PathBuf;
use std::sync::Arc;

use crawlsight_facts::formats::access_log::{Format, Layout, Reader};
use crawlsight_facts::formats::robots::Robots;
use serde::Serialize;

use self::blocks::Block;
pub use self::filter::Filter;
use self::input::Input;
pub use self::site_files::SiteFiles;
pub use self::tally::Tally;
use self::traffic::Traffic;
use crate::sources::log_file::CHUNK_BYTES;
use crate::util::failure::Failure;

const SCHEMA: u32 = 1;
/// A file with this many bad lines and no good one is not read to its end.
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
    /// What to do about each format in which no line had a User-Agent.
    warnings: Vec<String>,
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
    /// Where there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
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
    pub fn read(files: &[PathBuf], layout: &Layout, mut tally: Tally) -> Result<Self, Failure> {
        let (mut source, mut cut) = (format!("{} files", files.len()), None);
        for file in files {
            let mut input = Input::open(file)?;
            match files {
                [_] => source.clone_from(&input.name),
                _ => tally.file = Some(input.name.clone()),
            }
            let place = tally.file.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
            let cause = count_lines(&mut input, layout, &mut tally);
            cut = cut.or(cause.map(|cause| cause + &place));
        }
        let (is_unknown, has_user_agents) =
            (tally.requests == 0 && tally.bad() > 0, tally.has_user_agents());
        let report = tally.into_report(source, cut)?;
        match (report.bad_lines.first(), report.warnings.first()) {
            (Some(BadLine { number, reason, text, .. }), _) if is_unknown => {
                Err(Failure::usage(format!(
                    "{} is not an access log that crawlsight can read. Line {number} is bad, because {reason}:\n  \
                 {text}\nThe known formats, plain or gzipped, are: {}. For any other, pass --line-format or --field",
                    report.source,
                    Format::all().map(Format::title).collect::<Vec<_>>().join(", "),
                )))
            }
            (_, Some(warning)) if !has_user_agents => {
                Err(Failure::usage(format!("{} cannot show agents. {warning}", report.source)))
            }
            _ => Ok(report),
        }
    }
}

/// Gives why the log could not be read to its end.
fn count_lines(input: &mut Input, layout: &Layout, tally: &mut Tally) -> Option<String> {
    let (mut reader, mut buffer) = (Reader::default(), vec![0; CHUNK_BYTES]);
    reader.set_layout(layout);
    let (requests, bad) = (tally.requests, tally.bad());
    while tally.requests > requests || tally.bad() - bad < GIVE_UP_AFTER {
        match input.bytes.read(&mut buffer) {
            Ok(0) => {
                reader.finish(|line| tally.add(line));
                break;
            }
            Ok(count) => reader.feed(&buffer[..count], |line| tally.add(line)),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Some(input.explain(&error)),
        }
    }
    None
}
