//! A comparison sorted as its readers want it. All that came from a site has passed through
//! [`escape::line`].

mod edits;
mod markdown;
mod text;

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
    match format {
        ChangesFormat::Text => {
            Ok(text::render(&Changes::of(comparison), rows, Screen::for_stdout()))
        }
        ChangesFormat::Json => super::json(&Concluded::of(comparison.clone())),
        ChangesFormat::Markdown => Ok(markdown::render(&Changes::of(comparison), rows)),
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
            (Some(old), None) => format!("{old} of {} before", earlier.max),
            (None, Some(new)) => format!("{new} of {}, and no score before", later.max),
            (None, None) => "no score".to_owned(),
        };
        let lines = |texts: &[String]| texts.iter().map(|text| escape::line(text)).collect();
        let section = |(title, changes): (_, &Vec<Change>)| Section {
            title,
            count: changes.len(),
            checks: by_check(changes.iter().filter(|change| !change.regression)),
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
    /// Its regressions have been listed above it.
    pub fn heading(&self) -> String {
        match self.title {
            "Appeared" | "Changed" => format!("{}, and no regression", self.title),
            title => title.to_owned(),
        }
    }
}

impl Row {
    fn of(change: &Change) -> Self {
        let [before, after] =
            [change.before, change.after].map(|mark| mark.map_or("?".to_owned(), in_words));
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
            step: format!("{before} → {after}"),
            tone,
            reason: escape::line(&format!("{tense}{place}{}", change.reason)),
            note: change.note.as_deref().map(escape::line),
        }
    }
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
