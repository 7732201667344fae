//! What differs between two grades, and whether any of it is a regression.

mod check_state;
mod dropped;
mod edits;
mod method;

use std::collections::HashSet;

use check_state::{CheckState, Place, Results, Side};
use crawlsight_config::{FINDING_CHECKS, Registry};
use crawlsight_facts::http::scope::is_same_site;
use crawlsight_facts::text::excerpt;
pub use edits::{Edit, EditKind};
use method::MethodChange;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{CheckReport, Evidence, Mark, Occurrence, Report, Run, checks};

/// For one check.
const MAX_DOUBTS_WARNED_OF: usize = 5;

/// These are about whether agents get the content at all, so they gate in every rubric.
fn is_core(id: &str) -> bool {
    FINDING_CHECKS.contains(&id) || id == checks::robots::pages::CHECK.id
}

fn shuts_out_anywhere(check: &CheckReport) -> bool {
    check.findings.iter().flatten().any(|found| found.shuts_out)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Comparison {
    /// Only the checks that it scores can be regressions, beside those that open findings.
    pub rubric: String,
    pub earlier: Compared,
    pub later: Compared,
    pub warnings: Vec<String>,
    /// What the earlier grade measured and the later could not.
    pub unmeasured: Vec<String>,
    pub appeared: Vec<Change>,
    pub disappeared: Vec<Change>,
    pub changed: Vec<Change>,
    pub not_compared: Vec<Change>,
    /// The tools and skills that differ. None is by itself a regression.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Compared {
    pub url: String,
    pub score: Option<u32>,
    pub max: u32,
}

/// One check, for one agent on one page where it names them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Change {
    pub check: String,
    pub agent: Option<String>,
    pub path: Option<String>,
    /// Null where that grade cannot say.
    pub before: Option<Mark>,
    pub after: Option<Mark>,
    pub regression: bool,
    pub reason: String,
    /// Why it is not compared, or is no regression though it is worse.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Evidence")]
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Conclusion {
    Passed,
    Regressed,
    Unmeasured,
}

impl Comparison {
    pub fn of(earlier: &Report, later: &Report, rubric: &str) -> Self {
        let mut comparison = Self {
            rubric: rubric.to_owned(),
            earlier: Compared::of(earlier, rubric),
            later: Compared::of(later, rubric),
            warnings: warnings(earlier, later, rubric),
            ..Self::default()
        };
        for (report, which) in [(earlier, "earlier"), (later, "later")] {
            if let Some(why) = &report.unmeasured {
                comparison.unmeasured.push(format!("the {which} grade measured nothing: {why}"));
                return comparison;
            }
        }
        comparison.edits = edits::between(&earlier.published, &later.published);
        let items = later.rubric(rubric).into_iter().flat_map(|rubric| &rubric.items);
        let scored: HashSet<&String> =
            items.filter(|item| item.scored).flat_map(|item| &item.checks).collect();
        let sides = [earlier, later].map(Side::of);
        let mut in_doubt = Vec::new();
        for after in later.checks.iter().filter(|check| !check.left_out) {
            let gates = (scored.contains(&after.id) || is_core(&after.id))
                && !checks::asks_a_provider(&after.id);
            match earlier.check(&after.id) {
                None => comparison.skip(None, Some(after), "the earlier grade has no such check"),
                Some(before) if before.left_out => {
                    comparison.skip(None, Some(after), "the earlier grade left it out")
                }
                Some(before) => {
                    let mut found = Self { rubric: rubric.to_owned(), ..Self::default() };
                    found.add_check(&sides, before, after, gates);
                    if let Some(method) = MethodChange::of(&sides, before, after)
                        && found.set_aside(&method, before, after)
                    {
                        in_doubt.push(&*after.id);
                    }
                    comparison.append(found);
                }
            }
        }
        if !in_doubt.is_empty() {
            comparison.warnings.push(format!(
                "These seem worse, but the grades judged them in different ways: {}. Read them, and take a new baseline.",
                in_doubt.join(", ")
            ));
        }
        for gone in earlier.checks.iter().filter(|check| later.check(&check.id).is_none()) {
            comparison.skip(Some(gone), None, "the later grade has no such check");
        }
        if later.endpoints.iter().all(|record| record.now != Some(false)) {
            let is_record = |change: &Change| change.check == checks::trust::RELIABILITY.id;
            comparison.dismiss("every endpoint answers now", is_record);
        }
        comparison.dismiss("the site is shorter, and still no placeholder", |change| {
            change.check == checks::readability::site_content::CHECK.id
                && change.after == Some(Mark::Partial)
        });
        comparison
    }

    pub fn conclusion(&self) -> Conclusion {
        if self.regressions().next().is_some() {
            Conclusion::Regressed
        } else if self.unmeasured.is_empty() {
            Conclusion::Passed
        } else {
            Conclusion::Unmeasured
        }
    }

    pub fn regressions(&self) -> impl Iterator<Item = &Change> {
        self.appeared.iter().chain(&self.changed).filter(|change| change.regression)
    }

    /// The ids of the checks that regressed, each once.
    pub fn regressed_checks(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        self.regressions().map(|change| &*change.check).filter(|id| seen.insert(*id)).collect()
    }

    /// Makes regressions that match into plain changes.
    pub fn dismiss(&mut self, note: &str, matches: impl Fn(&Change) -> bool) {
        for change in self.appeared.iter_mut().chain(&mut self.changed) {
            if change.regression && matches(change) {
                (change.regression, change.note) = (false, Some(note.to_owned()));
            }
        }
    }

    /// Of one check's changes, takes out what its method may explain. Gives whether that would
    /// have failed the gate.
    fn set_aside(&mut self, method: &MethodChange, old: &CheckReport, new: &CheckReport) -> bool {
        let is_explained = new.result == Mark::Unmeasured && method.explains_gap();
        let mut has_taken = is_explained && !std::mem::take(&mut self.unmeasured).is_empty();
        let concluded = self.conclusion();
        for changes in [&mut self.appeared, &mut self.disappeared, &mut self.changed] {
            has_taken |= changes.extract_if(.., |change| !method.spares(change)).count() > 0;
        }
        // A later method may ask where the earlier did not, and judge less of what it gets.
        if !method.spares_check() || new.result != Mark::Unmeasured {
            has_taken |= !std::mem::take(&mut self.unmeasured).is_empty() && !method.spares_check();
        }
        if has_taken {
            self.skip(Some(old), Some(new), &method.note());
        }
        concluded != Conclusion::Passed && self.conclusion() == Conclusion::Passed
    }

    fn append(&mut self, more: Self) {
        self.unmeasured.extend(more.unmeasured);
        self.warnings.extend(more.warnings);
        self.appeared.extend(more.appeared);
        self.disappeared.extend(more.disappeared);
        self.changed.extend(more.changed);
        self.not_compared.extend(more.not_compared);
    }

    fn skip(&mut self, before: Option<&CheckReport>, after: Option<&CheckReport>, why: &str) {
        let Some(check) = after.or(before) else { return };
        // A check that only one grade has is of interest only for its faults.
        if before.zip(after).is_some() || check.result.is_fault() {
            self.not_compared.push(Change {
                before: before.map(|check| check.result),
                after: after.map(|check| check.result),
                note: Some(why.to_owned()),
                ..Change::at(check, (None, None), &check.reason)
            });
        }
    }

    fn add_check(&mut self, sides: &[Side; 2], old: &CheckReport, new: &CheckReport, gates: bool) {
        // Only a running monitor judges these, so whether they were measured is no news.
        if checks::by_id(&new.id).is_some_and(|check| matches!(check.run, Run::Live(_))) {
            return;
        }
        if new.result == Mark::Unmeasured && !new.is_undecided() && old.has_judged() && gates {
            self.unmeasured.push(format!("{}: {}", new.id, new.reason));
        }
        // Most prose in doubt is innocent, so it stops no release.
        let is_new = |doubt: &&Occurrence| old.doubts().all(|known| known.reason != doubt.reason);
        let warned = new.doubts().filter(is_new).take(if gates { MAX_DOUBTS_WARNED_OF } else { 0 });
        self.warnings.extend(warned.map(|doubt| format!("{}: {}", new.id, doubt.reason)));
        let is_cut_and_worse = (old.findings_cut || new.findings_cut)
            && (old.result, new.result) == (Mark::Partial, Mark::Fail);
        let is_summed = old.findings.is_none() || new.findings.is_none() || is_cut_and_worse;
        let (before, after) = (sides[0].results(old, is_summed), sides[1].results(new, is_summed));
        let mut seen = HashSet::new();
        for place in after.faults().into_iter().chain(before.faults()) {
            if seen.insert(place) {
                self.add_place(place, &before, &after, gates);
            }
        }
        let has_regressed = self.regressions().any(|change| change.check == new.id);
        let is_unexplained = gates && !has_regressed && shuts_out_anywhere(new);
        if is_unexplained && new.id == checks::access::agent_access::CHECK.id && !old.shuts_out {
            let is_unasked = |it: &&Change| {
                it.check == new.id && (it.before, it.after) == (None, Some(Mark::Fail))
            };
            let unasked =
                self.not_compared.iter().find(is_unasked).filter(|_| old.waiver.is_none());
            self.unmeasured.extend(unasked.map(|change| {
                format!(
                    "{}: {}, and the earlier grade does not show whether that is new",
                    new.id, change.reason
                )
            }));
        }
        let is_judged = [old, new].iter().all(|check| check.result.credit().is_some());
        if new.id == checks::discovery::sitemap::CHECK.id
            && is_judged
            && !has_regressed
            && let Some(reason) = dropped::many_pages(sides[0].report, sides[1].report)
        {
            self.changed.push(Change {
                before: Some(old.result),
                after: Some(new.result),
                evidence: new.evidence.first().cloned(),
                ..Change::at(new, (None, None), &reason).worse(true, &self.rubric)
            });
        }
        if let Some(path) = withdrawn_file(sides, old, new) {
            let reason = format!("{} is no longer served: {}", excerpt(path, 120), new.reason);
            self.changed.push(Change {
                before: Some(old.result),
                after: Some(new.result),
                evidence: old.evidence.first().map(|Evidence { url, curl, .. }| Evidence {
                    url: url.clone(),
                    curl: curl.clone(),
                    ..Evidence::default()
                }),
                ..Change::at(new, (None, None), &reason).worse(gates, &self.rubric)
            });
        }
    }

    fn add_place<'a>(&mut self, at: Place<'a>, old: &Results<'a>, new: &Results<'a>, gates: bool) {
        let (before, after) = (old.at(at), new.at(at));
        let faulty = [after, before].into_iter().flatten().find(|one| one.result.is_fault());
        let Some(CheckState { reason, .. }) = faulty else { return };
        let change = Change {
            before: before.ok().map(|standing| standing.result),
            after: after.ok().map(|standing| standing.result),
            ..Change::at(new.check, at, reason)
        };
        let (before, after) = match (before, after) {
            (Ok(before), Ok(after)) => (before, after),
            (Err(why), _) => return self.not_compared.push(change.noting("earlier", why)),
            (_, Err(why)) => return self.not_compared.push(change.noting("later", why)),
        };
        if !after.is_worse_than(before) {
            match after.result.is_fault() {
                false if after.result == Mark::Unmeasured => {
                    self.not_compared.push(change.noting("later", "it could not be measured"))
                }
                false if new.lacks_page(at) => {
                    self.not_compared.push(change.noting("later", "the page did not load"))
                }
                false => self.disappeared.push(change),
                true if before.is_worse_than(after) => self.changed.push(change),
                true => {}
            }
            return;
        }
        let change = Change { evidence: evidence_at(new.check, at), ..change };
        // Adding something imperfect leaves agents no worse off than having none.
        let harms = after.shuts_out
            || (is_core(&change.check) && at.0 != Some(Registry::MARKDOWN_CLIENT))
            || (after.result == Mark::Fail
                && checks::trust::is_poisoning(&change.check, after.reason));
        let is_addition = before.result == Mark::NotApplicable && !harms;
        let change = match is_addition {
            true => Change { note: Some("the check did not apply before".into()), ..change },
            false => change.worse(gates, &self.rubric),
        };
        if before.result.is_fault() { &mut self.changed } else { &mut self.appeared }.push(change);
    }
}

impl Compared {
    fn of(report: &Report, rubric: &str) -> Self {
        let rubric = report.rubric(rubric);
        Self {
            url: report.url.clone(),
            score: rubric.and_then(|rubric| rubric.score),
            max: rubric.map_or(0, |rubric| rubric.max),
        }
    }
}

impl Change {
    pub fn is_at(&self, other: &Self) -> bool {
        (&self.check, &self.agent, &self.path) == (&other.check, &other.agent, &other.path)
    }

    fn at(check: &CheckReport, (agent, path): Place, reason: &str) -> Self {
        Self {
            check: check.id.clone(),
            agent: agent.map(str::to_owned),
            path: path.map(str::to_owned),
            before: None,
            after: None,
            regression: false,
            reason: reason.to_owned(),
            note: None,
            evidence: None,
        }
    }

    fn worse(self, gates: bool, rubric: &str) -> Self {
        let note = (!gates).then(|| match checks::asks_a_provider(&self.check) {
            true => "its result comes from an outside service".to_owned(),
            false => format!("{rubric} does not score this check"),
        });
        Self { regression: gates, note, ..self }
    }

    fn noting(self, which: &str, why: &str) -> Self {
        Self { note: Some(format!("in the {which} grade, {why}")), ..self }
    }
}

/// An optional file's check does not apply where there is none, so losing the file is no fault.
fn withdrawn_file<'a>(
    [earlier, later]: &[Side<'a>; 2],
    old: &CheckReport,
    new: &CheckReport,
) -> Option<&'a str> {
    let is_lost = old.result == Mark::Pass
        && new.result == Mark::NotApplicable
        && new.waiver.is_none()
        && !later.report.resources.is_empty();
    let url = &old.evidence.first().filter(|_| is_lost)?.url;
    earlier.file_at(url).filter(|_| later.file_at(url).is_none()).map(|file| &*file.path)
}

fn evidence_at(check: &CheckReport, (agent, path): Place) -> Option<Evidence> {
    let is_here = |evidence: &&Evidence| {
        let url = Url::parse(&evidence.url).ok();
        let shown = url.as_ref().map(crawlsight_facts::http::scope::path_of);
        // A line of robots.txt is the evidence about every path that it covers.
        let is_page = path.is_none() || shown == path || shown == Some("/robots.txt");
        is_page
            && (evidence.agent.is_none() || agent.is_none() || evidence.agent.as_deref() == agent)
    };
    check.evidence.iter().find(is_here).cloned()
}

fn warnings(earlier: &Report, later: &Report, rubric: &str) -> Vec<String> {
    let mut warnings = Vec::new();
    let [old, new] = [earlier, later].map(|report| Url::parse(&report.url).ok());
    let is_alike = old.zip(new).is_some_and(|(old, new)| {
        old.port() == new.port()
            && old.host_str().zip(new.host_str()).is_some_and(|(old, new)| is_same_site(old, new))
    });
    if !is_alike {
        let [old, new] = [earlier, later].map(|report| excerpt(&report.url, 200));
        warnings.push(format!(
            "The earlier grade is of {old}, and the later one is of another address, {new}."
        ));
    }
    let [old, new] =
        [earlier, later].map(|report| report.rubrics.first().map_or("none", |first| &first.id));
    if old != new {
        warnings.push(format!(
            "The grades were made for different rubrics: {old} and {new}. Both are compared by {rubric}."
        ));
    }
    let items = |report: &Report| -> Option<Vec<(String, u64)>> {
        let items = report.rubric(rubric)?.items.iter();
        Some(items.map(|item| (item.name.clone(), item.weight.to_bits())).collect())
    };
    let selection = |report: &Report| report.checks.iter().filter(|check| check.left_out).count();
    if earlier.method != later.method {
        let (old, new) = (earlier.method, later.method);
        warnings.push(format!(
            "The grades were made by different methods, {old} and {new}, so their scores do not compare."
        ));
    } else if items(earlier) != items(later) || selection(earlier) != selection(later) {
        warnings.push(format!(
            "The grades weigh different checks in {rubric}, so their scores do not compare."
        ));
    }
    let visited: HashSet<&String> = later.pages.iter().collect();
    let dropped: Vec<_> = earlier.pages.iter().filter(|page| !visited.contains(page)).collect();
    if let Some(first) = dropped.first().filter(|_| later.unmeasured.is_none()) {
        warnings.push(format!(
            "The later grade lacks {} of the earlier one's {} pages, such as {}.",
            dropped.len(),
            earlier.pages.len(),
            excerpt(first, 120)
        ));
    }
    warnings
}
