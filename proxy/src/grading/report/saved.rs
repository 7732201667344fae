//! Reads a report that `grade --format json` wrote.

use std::io::Read;
use std::path::Path;

use crawlsight_catalog::Report;
use crawlsight_facts::text::excerpt;
use serde::Deserialize;

use crate::util::failure::Failure;

const MAX_BYTES: u64 = 64 << 20;
const MAX_PAGES: usize = 20_000;
const MAX_CHECKS: usize = 2_000;
const SAVE_ONE: &str = "Save one with `crawlsight grade URL --save FILE`";

#[derive(Deserialize)]
struct Heading {
    schema: u64,
}

pub fn read(file: &Path) -> Result<Report, Failure> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(file)
        .and_then(|opened| opened.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot be read: {error}. {SAVE_ONE}"));
    read.and_then(|_| parse(&bytes))
        .map_err(|why| Failure::usage(format!("{} {why}", file.display())))
}

fn parse(bytes: &[u8]) -> Result<Report, String> {
    let no_report = |why: &str| format!("is not a crawlsight report: {why}. {SAVE_ONE}");
    if bytes.len() as u64 > MAX_BYTES {
        return Err(no_report(&format!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    let json = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii();
    if json.is_empty() {
        return Err("is empty: it was cut short, or never written. Save it again".into());
    }
    if !json.starts_with(b"{") {
        return Err(no_report("it is not a JSON object"));
    }
    let explain = |error: serde_json::Error| match error.is_eof() {
        true => format!("is cut short, after {} bytes. Save it again", bytes.len()),
        false => no_report(&excerpt(&error.to_string(), 200)),
    };
    let Heading { schema } = serde_json::from_slice(json).map_err(explain)?;
    if schema > Report::SCHEMA.into() {
        return Err(format!(
            "is from a newer crawlsight: it has schema {schema}, and this one reads {}. Upgrade, or save it again with this version",
            Report::SCHEMA
        ));
    }
    let report: Report = serde_json::from_slice(json).map_err(explain)?;
    if report.schema == 0 || report.checks.is_empty() || report.rubrics.is_empty() {
        return Err(no_report("it has no schema, no checks or no rubrics"));
    }
    if report.pages.len() > MAX_PAGES || report.checks.len() > MAX_CHECKS {
        return Err(no_report("it has more pages or checks than any grade"));
    }
    Ok(report)
}
