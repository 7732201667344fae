//! What a grade is told not to hold against a site: checks that are left out, and waivers.

use crawlsight_config::Waiver;

use crate::check::rollup::worst_departure;
use crate::{Check, CheckReport, Judged, Judgement, Mark, Skip, Verdict, WaiverReport};

/// A result with this measure earns full credit, whatever a rubric's own thresholds.
const WAIVED: &str = "waived";

#[derive(Clone, Debug, Default)]
pub struct Exemptions {
    pub left_out: Vec<&'static str>,
    /// Those that have not expired, each with its expiry as the report is to show it.
    pub waivers: Vec<(Waiver, String)>,
}

/// Takes the failures that waivers cover out of one check's results.
pub(crate) struct WaiverFilter<'a> {
    check: &'static Check,
    exemptions: &'a Exemptions,
    first: Option<(WaiverReport, Judgement)>,
}

impl Exemptions {
    pub(crate) const NONE: &'static Self = &Self { left_out: Vec::new(), waivers: Vec::new() };
}

pub(crate) fn is_waived(measures: &[(&str, f64)]) -> bool {
    measures.iter().any(|(name, _)| *name == WAIVED)
}

pub(crate) fn selection_note(checks: &[CheckReport]) -> Option<String> {
    let kept = checks.iter().filter(|check| !check.left_out).count();
    (kept < checks.len())
        .then(|| format!("The scores count only the selected checks: {kept} of {}.", checks.len()))
}

impl<'a> WaiverFilter<'a> {
    pub fn new(check: &'static Check, exemptions: &'a Exemptions) -> Self {
        Self { check, exemptions, first: None }
    }

    /// A result about no one path is covered only by a waiver that names none.
    pub fn sift(&mut self, judged: Judged, agent: &str, path: Option<&str>) -> Judged {
        let doubt = judged.as_ref().err().and_then(Skip::undecided).map(Judgement::partial);
        if doubt.is_some_and(|doubt| self.waives(&doubt, agent, path)) {
            return Ok(Judgement::pass("waived").measuring(WAIVED, 1));
        }
        let mut found = judged?;
        if found.verdict == Verdict::Pass || self.exemptions.waivers.is_empty() {
            return Ok(found);
        }
        let mut left = std::mem::take(&mut found.departures);
        let count = left.len();
        left.retain(|one| !self.waives(&one.judgement, &one.agent, Some(&one.path)));
        match left.len() {
            0 if count > 0 || self.waives(&found, agent, path) => {
                Ok(Judgement::pass("waived").measuring(WAIVED, 1))
            }
            same if same == count => Ok(found),
            _ => worst_departure(left).map(|rest| Judgement { measures: found.measures, ..rest }),
        }
    }

    fn waives(&mut self, failure: &Judgement, agent: &str, path: Option<&str>) -> bool {
        let mut waivers = self.exemptions.waivers.iter();
        let covering = waivers.find(|(waiver, _)| waiver.names(self.check.id, agent, path));
        let Some((waiver, expires)) = covering else { return false };
        self.first.get_or_insert_with(|| {
            let shown = WaiverReport { reason: waiver.reason.clone(), expires: expires.clone() };
            (shown, failure.clone())
        });
        true
    }

    /// A pass that is owed to a waiver is not reported as one.
    pub fn amend(self, report: &mut CheckReport) {
        if self.exemptions.left_out.contains(&self.check.id) {
            (report.result, report.left_out) = (Mark::NotApplicable, true);
            (report.suspected, report.shuts_out) = (false, false);
            (report.findings, report.findings_cut) = (Some(Vec::new()), false);
            (report.reason, report.evidence) = ("it was left out of this grade".into(), Vec::new());
        } else if let Some((waiver, failure)) = self.first {
            report.waiver = Some(waiver);
            if report.result == Mark::Pass {
                report.result = Mark::NotApplicable;
                (report.reason, report.evidence) = (failure.reason, failure.evidence);
                report.measures.push((WAIVED, 1.0));
            }
        }
    }
}
