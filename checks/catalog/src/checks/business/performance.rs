use crawlsight_facts::Gap;
use crawlsight_survey::Survey;

use crate::{Check, Context, Evidence, Judged, Judgement, Run, Verdict};

pub const CHECK: Check = Check {
    id: "performance",
    revision: 1,
    title: "Pages answer quickly and are light",
    why: "An agent that fetches for a waiting person gives up on a slow page, and may cut a huge one short.",
    fails: "The median page takes 3 seconds to its first byte.",
    passes: "The median page starts in 200 ms, and has 80 kB of HTML.",
    fix: "Cache pages or render them ahead of time, so that the first byte comes within 0.8 s. Move inline data, styles and pictures out of HTML that is over 500 kB.",
    spec: "https://web.dev/articles/ttfb",
    draft: false,
    run: Run::Site(judge),
};

/// The most that passes, and the most that is partial.
const FIRST_BYTE_MS: [u32; 2] = [800, 2000];
const HTML_BYTES: [u32; 2] = [500_000, 2_000_000];

/// Goes by medians, so that one slow reply does not change a grade.
fn judge(survey: &Survey, context: &Context) -> Judged {
    let served = survey.pages.iter().filter_map(|page| {
        let capture = page.answer.served().ok()?.captured();
        let bytes = match capture.gap {
            None => capture.bytes.len(),
            Some(Gap::Oversized(cap) | Gap::InflatesPastCap(cap)) => cap,
            Some(_) => return None,
        };
        let measures = [page.answer.first_byte?.as_millis(), bytes as u128];
        Some((page, measures.map(|it| u32::try_from(it).unwrap_or(u32::MAX))))
    });
    let mut served: Vec<_> = served.collect();
    let first = served.first().ok_or(Gap::Withheld("no page was read whole and timed".into()))?.0;
    let [(slow_page, wait), (heavy_page, bytes)] = [0, 1].map(|measure| {
        served.sort_by_key(|(_, measures)| measures[measure]);
        let (page, measures) = served[(served.len() - 1) / 2];
        (page, measures[measure])
    });
    let (speed, weight) = (band(wait, FIRST_BYTE_MS), band(bytes, HTML_BYTES));
    let (reason, page) = match speed.min(weight) {
        Verdict::Pass => {
            ("the median page starts within 0.8 s and has at most 500 kB of HTML".into(), first)
        }
        worst if worst == speed => {
            (format!("the median page takes {wait} ms to its first byte"), slow_page)
        }
        _ => (format!("the median page has {} kB of HTML", bytes.div_ceil(1000)), heavy_page),
    };
    let judgement = Judgement { verdict: speed.min(weight), ..Judgement::pass(reason) };
    Ok(judgement
        .measuring("first_byte_ms", wait)
        .measuring("html_bytes", bytes)
        .with(Evidence::of_visit(page, context)))
}

fn band(value: u32, [good, fair]: [u32; 2]) -> Verdict {
    match value {
        _ if value <= good => Verdict::Pass,
        _ if value <= fair => Verdict::Partial,
        _ => Verdict::Fail,
    }
}
