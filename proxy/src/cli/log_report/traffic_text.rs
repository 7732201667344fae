//! A log's traffic for a terminal.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use crawlsight_facts::text::excerpt;

use super::text::write_section;
use super::traffic::Traffic;
use crate::admin::traffic::table::TrafficRow;

const MAX_PATH_CHARS: usize = 160;
const EXAMPLES: usize = 5;
const DAYS_SHOWN: usize = 31;

impl Display for Traffic {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let days = &self.days[self.days.len().saturating_sub(DAYS_SHOWN)..];
        write_rows(out, "Traffic by agent, not counting impostors", "Agent", &self.agents)?;
        let compared = self.agents.iter().filter_map(|row| {
            Some([row.requests.to_string(), row.previous_requests?.to_string(), row.name().into()])
        });
        let heads = ["Requests", "Before", "Agent"];
        write_section(out, "Change from the period before", heads, compared, 0..2)?;
        write_rows(out, "By purpose", "Purpose", &self.purposes)?;
        write_rows(out, "By day (UTC)", "Day", if days.len() > 1 { days } else { &[] })?;
        write_rows(
            out,
            "By section",
            "Section",
            if self.coverage.is_some() { &self.sections } else { &[] },
        )?;
        write_rows(out, "Top pages", "Path", &self.paths)?;

        let dead_ends = self.dead_ends.iter().map(|it| {
            [it.requests.to_string(), shown(&it.path), shown(it.likely.as_deref().unwrap_or(""))]
        });
        write_section(
            out,
            "Dead ends",
            ["Requests", "Path", "Likeliest listed page"],
            dead_ends,
            0..1,
        )?;
        let referrals = self.referrals.iter().map(|it| {
            let top = it.pages.first().map_or("", |page| &page.path);
            [
                it.visits.to_string(),
                format!("{:.1}", it.crawls_per_visit),
                it.assistant.into(),
                shown(top),
            ]
        });
        let heads = ["Visits", "Crawls a visit", "Assistant", "Top page"];
        write_section(out, "Referrals, at least", heads, referrals, 0..2)?;
        let patience = self.patience.iter().map(|it| {
            let slower: Vec<_> =
                it.slower_pages.iter().take(EXAMPLES).map(|it| shown(&it.path)).collect();
            [it.abandoned.to_string(), or_dash(it.waits_ms), it.agent.clone(), slower.join(" ")]
        });
        let heads = ["Left", "After ms", "Agent", "Slower pages"];
        write_section(out, "Requests that agents gave up on", heads, patience, 0..2)?;
        self.write_coverage(out)
    }
}

impl Traffic {
    fn write_coverage(&self, out: &mut Formatter) -> fmt::Result {
        let Some(coverage) = &self.coverage else {
            return writeln!(
                out,
                "\nCoverage: unmeasured, because no sitemap was read. Pass --sitemap FILE, or --robots with the site's URL"
            );
        };
        write!(
            out,
            "\nCoverage: {} of {} listed pages were fetched",
            coverage.fetched, coverage.listed
        )?;
        if let Some(age) = coverage.median_age_seconds {
            let age = Duration::from_secs(age - age % 60);
            write!(out, ", and the median copy is {} old", humantime::format_duration(age))?;
        }
        writeln!(out)?;
        let mut never = coverage.never.iter().take(EXAMPLES);
        never.try_for_each(|path| writeln!(out, "  not fetched: {}", shown(path)))
    }
}

fn write_rows(out: &mut Formatter, title: &str, key: &str, rows: &[TrafficRow]) -> fmt::Result {
    let cells = |row: &TrafficRow| {
        let typed = |count| or_dash(Some(count).filter(|_| row.html + row.markdown > 0));
        [
            row.requests.to_string(),
            row.bytes.to_string(),
            or_dash(row.p50_ms),
            or_dash(row.p95_ms),
            typed(row.html),
            typed(row.markdown),
            shown(row.name()),
        ]
    };
    let heads = ["Requests", "Bytes", "p50 ms", "p95 ms", "HTML", "Markdown", key];
    write_section(out, title, heads, rows.iter().map(cells), 0..6)
}

fn or_dash(number: Option<u64>) -> String {
    number.map_or("-".into(), |number| number.to_string())
}

fn shown(path: &str) -> String {
    excerpt(path, MAX_PATH_CHARS)
}
