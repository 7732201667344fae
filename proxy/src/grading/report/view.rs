//! A report sorted as its readers want it, which every format but JSON writes out.

use crawlsight_catalog::{CapabilityReport, Mark, Report, RubricReport};

use super::entry::Entry;
use super::escape;
use super::score::Score;

/// More would push the score off a screen.
pub const FIXES_IN_FULL: usize = 5;

/// Every check is in one of the lists.
#[derive(Default)]
pub struct View<'a> {
    pub url: String,
    pub is_outage: bool,
    pub notes: Vec<String>,
    pub pages: Vec<String>,
    /// Each surface, whether the site has it, and how that is known.
    pub surfaces: Vec<(String, &'static str, String)>,
    /// The chosen rubric comes first.
    pub scores: Vec<Score<'a>>,
    /// What caps the score, then by points to gain.
    pub fixes: Vec<Entry<'a>>,
    /// Faults that cost nothing in the chosen rubric, and yet can do harm.
    pub warnings: Vec<Entry<'a>>,
    /// What would add points, but few sites need or another fix comes before.
    pub optional: Vec<Entry<'a>>,
    /// The other faults, which cost nothing in the chosen rubric.
    pub extras: Vec<Entry<'a>>,
    pub waived: Vec<Entry<'a>>,
    pub unmeasured: Vec<Group<'a>>,
    pub passed: Vec<Entry<'a>>,
    pub not_applicable: Vec<Group<'a>>,
}

/// What was not judged for one and the same reason.
pub struct Group<'a> {
    pub reason: String,
    pub entries: Vec<Entry<'a>>,
    /// Items of the chosen rubric that no check measures.
    pub items: Vec<&'a str>,
}

impl<'a> View<'a> {
    pub const FIXES: &'static str = "Fixes, by points to gain";
    pub const OPTIONAL: &'static str = "Optional";

    pub fn of(report: &'a Report) -> Self {
        let outage = report.unmeasured.iter().map(|why| format!("Nothing was measured: {why}."));
        let chosen = report.rubrics.first();
        let notes = outage.chain(chosen.and_then(cap_note)).chain(report.notes.clone());
        let others = report.rubrics.iter().skip(1).map(Score::other);
        let mut view = Self {
            url: escape::line(&report.url),
            is_outage: report.unmeasured.is_some(),
            notes: notes.map(|note| escape::line(&note)).collect(),
            pages: report.pages.iter().map(|path| escape::line(path)).collect(),
            surfaces: report.surfaces.iter().map(surface).collect(),
            scores: chosen.map(|it| Score::chosen(it, report)).into_iter().chain(others).collect(),
            ..Self::default()
        };
        // Whoever names the checks wants to read of each.
        let are_named =
            report.checks.iter().filter(|check| check.left_out).count() * 2 > report.checks.len();
        let has_score = chosen.is_some_and(|rubric| rubric.score.is_some());
        for mut entry in report.checks.iter().map(|check| Entry::of(check, chosen)) {
            entry.is_folded &= !are_named;
            entry.is_scored |= are_named;
            let list = match entry.result {
                _ if entry.is_waived() => &mut view.waived,
                _ if entry.is_folded && entry.points.is_some() => &mut view.optional,
                _ if entry.caps || entry.points.is_some() => &mut view.fixes,
                Mark::Fail | Mark::Partial if entry.is_folded => &mut view.extras,
                Mark::Fail | Mark::Partial if has_score => &mut view.warnings,
                Mark::Fail | Mark::Partial => &mut view.fixes,
                Mark::Pass => &mut view.passed,
                Mark::NotApplicable => &mut group(&mut view.not_applicable, &entry.reason).entries,
                Mark::Unmeasured => &mut group(&mut view.unmeasured, &entry.reason).entries,
            };
            list.push(entry);
        }
        for item in chosen.iter().flat_map(|rubric| &rubric.items) {
            if let Some(reason) = &item.reason {
                group(&mut view.unmeasured, reason).items.push(&item.name);
            }
        }
        let rank = |entry: &Entry| (entry.caps, entry.points.unwrap_or_default());
        for list in [&mut view.fixes, &mut view.optional] {
            list.sort_by(|one, next| {
                let (one, next) = (rank(one), rank(next));
                next.0.cmp(&one.0).then(next.1.total_cmp(&one.1))
            });
        }
        view
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry<'a>> {
        let groups = self.unmeasured.iter().chain(&self.not_applicable);
        let lists = [&self.fixes, &self.warnings, &self.optional, &self.extras];
        let lists = lists.into_iter().chain([&self.waived, &self.passed]);
        lists.chain(groups.map(|group| &group.entries)).flatten()
    }

    pub fn has_scored_gaps(&self) -> bool {
        self.unmeasured.iter().any(|group| !group.scored_names().is_empty())
    }

    /// "25 pages: 40 passed, 3 partial, 9 failed."
    pub fn tally(&self) -> String {
        let with =
            |result| self.entries().filter(|it| it.result == result && !it.is_waived()).count();
        let counts = [
            (with(Mark::Pass), "passed"),
            (with(Mark::Partial), "partial"),
            (with(Mark::Fail), "failed"),
            (self.waived.len(), "waived"),
            (with(Mark::Unmeasured), "unmeasured"),
            (with(Mark::NotApplicable), "not applicable"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = counts.map(|(count, words)| format!("{count} {words}")).collect();
        let (checks, pages) = (self.entries().count(), self.pages.len());
        let plural = if pages == 1 { "" } else { "s" };
        format!("{checks} checks on {pages} page{plural}: {}.", counts.join(", "))
    }

    /// For the rubrics that are given a line each, in place of their own notes.
    pub fn caveat(&self) -> Option<&'static str> {
        (self.scores.len() > 1).then_some(
            "The other scores are crawlsight's estimates by other scanners' published methods, and are not those scanners' own.",
        )
    }

    pub fn warnings_title(&self) -> String {
        let chosen = self.scores.first().map_or("", |score| &score.rubric.id);
        format!("Worth fixing, though it adds no points to {chosen}")
    }

    pub fn extras_title(&self) -> String {
        let chosen = self.scores.first().map_or("", |score| &score.rubric.id);
        format!("Not met, but costing no points in {chosen}")
    }
}

impl Group<'_> {
    pub fn names(&self) -> Vec<&str> {
        self.entries.iter().map(|entry| entry.id).chain(self.items.iter().copied()).collect()
    }

    /// Those that a short report names, since the score rests on them.
    pub fn scored_names(&self) -> Vec<&str> {
        let scored = self.entries.iter().filter(|entry| entry.is_scored && !entry.is_folded);
        scored.map(|entry| entry.id).chain(self.items.iter().copied()).collect()
    }
}

fn cap_note(rubric: &RubricReport) -> Option<String> {
    let lifted = rubric.score_once_uncapped.filter(|lifted| Some(*lifted) > rubric.score)?;
    Some(match &rubric.capped_by[..] {
        [only] => format!(
            "{only} caps the score. Fixing it raises the score to {lifted}, and only then do the other fixes count in full."
        ),
        all => format!(
            "The score is capped until all of these are fixed: {}. That raises it to {lifted}, and only then do the other fixes count in full.",
            all.join(", ")
        ),
    })
}

fn surface(it: &CapabilityReport) -> (String, &'static str, String) {
    let answer = it.present.map_or("unknown", |is_there| if is_there { "yes" } else { "no" });
    (escape::line(&it.id), answer, escape::line(&it.reason))
}

fn group<'g, 'a>(groups: &'g mut Vec<Group<'a>>, reason: &str) -> &'g mut Group<'a> {
    let place = groups.iter().position(|group| group.reason == reason).unwrap_or_else(|| {
        groups.push(Group { reason: reason.to_owned(), entries: Vec::new(), items: Vec::new() });
        groups.len() - 1
    });
    &mut groups[place]
}
