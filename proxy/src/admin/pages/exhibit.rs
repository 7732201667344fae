//! The evidence of a finding or an incident, with what differs marked.

use crawlsight_catalog::Evidence;
use crawlsight_facts::parity::Difference;
use crawlsight_facts::parity::trial::Cause;
use similar::{ChangeTag, TextDiff};

use crate::admin::agents;
use crate::audit::SiteAudit;

/// Above and below the deciding line of robots.txt.
const ROBOTS_REACH: u32 = 3;

pub struct Exhibit<'a> {
    pub evidence: &'a Evidence,
    /// Whether it sets an agent's copy against a browser's.
    pub has_sides: bool,
    pub cause: Option<&'static str>,
    pub rows: Vec<Row>,
    /// Each with its number, and whether it is the deciding one.
    pub robots: Vec<(u32, String, bool)>,
}

pub struct Row {
    pub field: String,
    /// The agent's, then the browser's. Each is runs of words, and whether the other side lacks them.
    pub sides: [Vec<(bool, String)>; 2],
}

impl<'a> Exhibit<'a> {
    pub fn of(evidence: &'a Evidence, site: &SiteAudit) -> Self {
        let robots = evidence.line.zip(evidence.rule.as_ref()).map(|(line, rule)| {
            let mut around = agents::robots_around(site, line, ROBOTS_REACH);
            // The finding may be about an earlier file, or about the public URL's.
            if !around.iter().any(|(nth, text)| *nth == line && text.contains(rule)) {
                around = vec![(line, rule.clone())];
            }
            around.into_iter().map(|(nth, text)| (nth, text, nth == line)).collect()
        });
        Self {
            evidence,
            has_sides: evidence.outcome.is_some(),
            cause: evidence.cause.and_then(|cause| match cause {
                Cause::UserAgent => Some("the User-Agent header"),
                Cause::Accept => Some("the Accept header"),
                Cause::Address => Some("the visitor's address"),
                Cause::Unknown => None,
            }),
            rows: evidence.differences.iter().map(Row::of).collect(),
            robots: robots.unwrap_or_default(),
        }
    }
}

impl Row {
    fn of(Difference { field, agent, browser }: &Difference) -> Self {
        let [agent, browser] = [agent, browser].map(|side| side.as_deref().unwrap_or_default());
        let mut sides: [Vec<(bool, String)>; 2] = Default::default();
        for change in TextDiff::from_words(agent, browser).iter_all_changes() {
            let (on, is_marked) = match change.tag() {
                ChangeTag::Equal => (0..2, false),
                ChangeTag::Delete => (0..1, true),
                ChangeTag::Insert => (1..2, true),
            };
            for side in &mut sides[on] {
                match side.last_mut().filter(|(marked, _)| *marked == is_marked) {
                    Some((_, run)) => run.push_str(change.value()),
                    None => side.push((is_marked, change.value().to_owned())),
                }
            }
        }
        Self { field: field.label().replace('_', " "), sides }
    }
}
