//! A comparison sorted as its readers want it. All that came from a site has passed through
//! [`escape::line`].

mod edits;
mod markdown;
mod text;

use std::collections::{BTreeMap, BTreeSet};

use crawlsight_catalog::{Change, Comparison, Conclusion, Mark, checks};
use serde::Serialize;

use self::edits::EditRow;
use super::score::{Tone, in_words};
use super::{Screen, escape};
use crate::util::failure::{Exit, Failure};

/// Of one check, where there is no room for all.
const ROWS_IN_BRIEF: usize = 5;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ChangesFormat {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}

/// What differs between two grades, and the verdict on it.
#[derive(Serialize, schemars::JsonSchema)]
#[schemars(rename = "Comparison")]
pub struct Concluded {
    verdict: Conclusion,
    #[serde(flatten)]
    comparison: Comparison,
}

pub struct Changes {
    pub tone: Tone,
    /// "Regressed: agent-access, indexable"
    pub headline: String,
    pub url: String,
    /// "readiness: 92 to 39 of 100"
    pub scores: String,
    pub warnings: Vec<String>,
    pub unmeasured: Vec<String>,
    pub regressions: Vec<CheckChanges>,
    /// Appeared, disappeared, changed and not compared, each less its regressions.
    pub sections: [Section; 4],
    pub edits: Vec<EditRow>,
}

pub struct Section {
    pub title: &'static str,
    /// With the regressions.
    pub count: usize,
    pub checks: Vec<CheckChanges>,
    /// Sentences that stand for rows which are left out.
    pub summary: Vec<String>,
}

pub struct CheckChanges {
    pub id: String,
    /// This and `fix` are the catalogue's own words, and empty for a check that it does not have.
    pub title: &'static str,
    pub fix: &'static str,
    pub rows: Vec<Row>,
    pub curl: Option<String>,
}

pub struct Row {
    /// "pass → fail"
    pub step: String,
    pub tone: Tone,
    pub reason: String,
    pub note: Option<String>,
}

pub fn render(
    comparison: &Comparison,
    format: ChangesFormat,
    verbose: bool,
) -> Result<String, Failure> {
    let rows = if verbose { usize::MAX } else { ROWS_IN_BRIEF };
    let changes = if verbose { Changes::of(comparison) } else { Changes::in_brief(comparison) };
    match format {
        ChangesFormat::Text => Ok(text::render(&changes, rows, Screen::for_stdout())),
        ChangesFormat::Json => super::json(&Concluded::of(comparison.clone())),
        ChangesFormat::Markdown => Ok(markdown::render(&changes, rows)),
    }
}

impl From<Conclusion> for Exit {
    fn from(conclusion: Conclusion) -> Self {
        match conclusion {
            Conclusion::Passed => Self::Good,
            Conclusion::Regressed => Self::Failed,
            Conclusion::Unmeasured => Self::Unmeasured,
        }
    }
}

impl Concluded {
    pub fn of(comparison: Comparison) -> Self {
        Self { verdict: comparison.conclusion(), comparison }
    }
}

impl Changes {
    pub const EDITS: &str = "Changed tools and skills";

    pub fn of(comparison: &Comparison) -> Self {
        let (tone, headline) = match comparison.conclusion() {
            Conclusion::Passed => (Tone::Good, "No regression".to_owned()),
            Conclusion::Unmeasured => (Tone::Middling, "Could not measure".to_owned()),
            Conclusion::Regressed => {
                (Tone::Bad, format!("Regressed: {}", comparison.regressed_checks().join(", ")))
            }
        };
        let Comparison {
            rubric, earlier, later, appeared, disappeared, changed, not_compared, ..
        } = comparison;
        let scores = match (earlier.score, later.score) {
            (Some(old), Some(new)) if old == new => format!("{new} of {}, as before", later.max),
            (Some(old), Some(new)) => format!("{old} → {new} of {}", later.max),
            (Some(old), None) => format!("{old} of {} before, and no new score", earlier.max),
            (None, Some(new)) => format!("{new} of {}, and no score before", later.max),
            (None, None) => "no score".to_owned(),
        };
        let lines = |texts: &[String]| texts.iter().map(|text| escape::line(text)).collect();
        let section = |(title, changes): (_, &Vec<Change>)| Section {
            title,
            count: changes.len(),
            checks: by_check(changes.iter().filter(|change| !change.regression)),
            summary: Vec::new(),
        };
        Self {
            tone,
            headline: escape::line(&headline),
            url: escape::line(&later.url),
            scores: escape::line(&format!("{rubric}: {scores}")),
            warnings: lines(&comparison.warnings),
            unmeasured: lines(&comparison.unmeasured),
            regressions: by_check(comparison.regressions()),
            sections: [
                ("Appeared", appeared),
                ("Disappeared", disappeared),
                ("Changed", changed),
                ("Not compared", not_compared),
            ]
            .map(section),
            edits: comparison.edits.iter().map(EditRow::of).collect(),
        }
    }

    /// Of what was not compared, only a fault that is there now keeps its row. The rest is counted.
    fn in_brief(comparison: &Comparison) -> Self {
        let is_fault_now = |change: &&Change| change.after.is_some_and(Mark::is_fault);
        let (faults, rest): (Vec<_>, Vec<_>) =
            comparison.not_compared.iter().partition(is_fault_now);
        let mut changes = Self::of(comparison);
        let [.., not_compared] = &mut changes.sections;
        not_compared.checks = by_check(faults.into_iter());
        not_compared.summary = by_cause(&rest);
        changes
    }

    /// The verdict and what it rests on, for formats that have no place for the rest.
    pub fn in_lines(&self) -> Vec<String> {
        let rows = self.regressions.iter().flat_map(|check| {
            let rows = check.rows.iter().take(ROWS_IN_BRIEF);
            rows.map(|row| format!("{} ({}): {}", check.id, row.step, row.reason))
        });
        let verdict = format!("{} against the baseline ({}).", self.headline, self.scores);
        let caveats = self.warnings.iter().chain(&self.unmeasured).cloned();
        let edits = self.edits.iter().take(ROWS_IN_BRIEF);
        let edits = edits.map(|edit| format!("{}: {}.", edit.subject, edit.step));
        [verdict].into_iter().chain(rows).chain(edits).chain(caveats).collect()
    }

    /// As many as four checks have rows, and the count of the rest.
    fn edits_within(&self, rows: usize) -> (&[EditRow], usize) {
        let (shown, rest) = self.edits.split_at(rows.saturating_mul(4).min(self.edits.len()));
        (shown, rest.len())
    }

    /// "Findings: 2 appeared, 0 disappeared, 0 changed, 1 not compared."
    pub fn tally(&self) -> String {
        let counts = self.sections.iter();
        let counts = counts.map(|it| format!("{} {}", it.count, it.title.to_lowercase()));
        format!("Findings: {}.", counts.collect::<Vec<_>>().join(", "))
    }
}

impl Section {
    pub fn is_empty(&self) -> bool {
        self.checks.is_empty() && self.summary.is_empty()
    }

    /// Its regressions have been listed above it.
    pub fn heading(&self) -> String {
        match self.title {
            "Appeared" | "Changed" => format!("{}, but not counted as a regression", self.title),
            title => title.to_owned(),
        }
    }
}

impl Row {
    fn of(change: &Change) -> Self {
        let step = match [change.before, change.after].map(|mark| mark.map(in_words)) {
            [Some(before), Some(after)] => format!("{before} → {after}"),
            [Some(before), None] => format!("{before} before, not checked now"),
            [None, Some(after)] => format!("{after} now, not checked before"),
            [None, None] => "not checked".to_owned(),
        };
        let unnamed = [&change.agent, &change.path].into_iter().flatten();
        let unnamed: Vec<_> = unnamed.filter(|part| !change.reason.contains(*part)).collect();
        let place: String = unnamed.iter().map(|part| format!("{part}: ")).collect();
        let tone = match change.after {
            _ if change.regression => Tone::Bad,
            Some(Mark::Pass) if change.note.is_none() => Tone::Good,
            _ => Tone::Neutral,
        };
        let tense = if change.after.is_some_and(|mark| !mark.is_fault()) && !change.regression {
            "was: "
        } else {
            ""
        };
        Self {
            step,
            tone,
            reason: escape::line(&format!("{tense}{place}{}", change.reason)),
            note: change.note.as_deref().map(escape::line),
        }
    }
}

/// "3 results of indexable, lang: in the later grade, the page was not visited."
fn by_cause(changes: &[&Change]) -> Vec<String> {
    let mut causes: BTreeMap<&str, (usize, BTreeSet<&str>)> = BTreeMap::new();
    for change in changes {
        let (count, ids) = causes.entry(change.note.as_deref().unwrap_or_default()).or_default();
        *count += 1;
        ids.insert(&change.check);
    }
    let sentence = |(cause, (count, ids)): (&str, (usize, BTreeSet<&str>))| {
        let mut named = ids.iter().take(ROWS_IN_BRIEF).copied().collect::<Vec<_>>().join(", ");
        if ids.len() > ROWS_IN_BRIEF {
            named += &format!(" and {} more checks", ids.len() - ROWS_IN_BRIEF);
        }
        let plural = if count == 1 { "" } else { "s" };
        escape::line(&format!("{count} result{plural} of {named}: {cause}."))
    };
    causes.into_iter().map(sentence).collect()
}

fn by_check<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<CheckChanges> {
    let mut groups: Vec<CheckChanges> = Vec::new();
    for change in changes {
        let id = escape::line(&change.check);
        let place = groups.iter().rposition(|group| group.id == id).unwrap_or_else(|| {
            let (title, fix) =
                checks::by_id(&id).map_or(("", ""), |check| (check.title, check.fix));
            groups.push(CheckChanges { id, title, fix, rows: Vec::new(), curl: None });
            groups.len() - 1
        });
        let group = &mut groups[place];
        group.rows.push(Row::of(change));
        if group.curl.is_none() {
            group.curl = change.evidence.as_ref().map(|evidence| escape::line(&evidence.curl));
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_faults_that_were_not_checked_again_are_counted_and_new_ones_are_listed() {
        let change = |check: &str, before: Option<&str>, after: Option<&str>| {
            serde_json::json!({
                "check": check, "agent": null, "path": "/a", "before": before, "after": after,
                "regression": false, "reason": "/a is bad", "note": "the page was not visited",
            })
        };
        let mut changes = vec![change("indexable", Some("fail"), None); 35];
        changes.push(change("page-status", None, Some("fail")));
        let comparison = serde_json::from_value(serde_json::json!({"not_compared": changes}));
        let comparison: Comparison = comparison.unwrap();
        let text = |format, verbose| render(&comparison, format, verbose).ok().unwrap();
        for format in [ChangesFormat::Text, ChangesFormat::Markdown] {
            let brief = text(format, false);
            assert!(brief.contains("35 results of indexable: the page was not visited"), "{brief}");
            assert_eq!(brief.matches("not checked").count(), 1, "{brief}");
            assert!(brief.contains("fail now, not checked before"), "{brief}");
            assert_eq!(text(format, true).matches("fail before, not checked now").count(), 35);
        }
    }
}
