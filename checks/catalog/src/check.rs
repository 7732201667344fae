//! How a check is declared, and how it is run over a whole site.

use std::collections::BTreeSet;

use crawlsight_facts::survey::Visit;
use crawlsight_facts::{Gap, Survey, Trial};

use crate::{Context, Judged, Judgement, Skip, Verdict};

/// More would add length to a report and nothing to its point.
const MAX_EVIDENCE: usize = 10;

pub struct Check {
    pub id: &'static str,
    /// Results compare only within one revision.
    pub revision: u16,
    /// What is true of a site that passes.
    pub title: &'static str,
    pub fix: &'static str,
    pub spec: &'static str,
    pub run: Run,
}

pub enum Run {
    /// Over every trial. The worst result stands.
    Trial(fn(&Trial, &Context) -> Judged),
    /// Over every page. Mixed results are `partial`, unless one shuts agents out.
    Page(fn(&Visit, &Context) -> Judged),
    Site(fn(&Survey, &Context) -> Judged),
    /// Only a running monitor can tell, with the reason why.
    Live(&'static str),
}

/// What a running monitor knows of the site from outside the grade.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// The checks that it has judged at least once.
    pub judged: BTreeSet<String>,
    /// Its open findings, by check id.
    pub failures: Vec<(String, Judgement)>,
}

impl Check {
    pub fn judge(&self, survey: &Survey, traffic: &Traffic, context: &Context) -> Judged {
        if let Some(gap) = survey.outage() {
            return Err(gap.into());
        }
        let is_live = matches!(self.run, Run::Live(_));
        let seen =
            traffic.failures.iter().filter(|(id, _)| id == self.id).map(|(_, failure)| failure);
        let seen = seen.filter(|failure| is_live || !failure.suspected).cloned().map(Ok);
        let own = match self.run {
            Run::Trial(_) if survey.trials.is_empty() => Err(Skip::NotApplicable(
                "the policy allows none of the agents that are probed as".into(),
            )),
            Run::Trial(judge) => {
                worst(survey.trials.iter().map(|trial| judge(trial, context)), "comparisons")
            }
            Run::Page(judge) => {
                overall(survey.pages.iter().map(|page| judge(page, context)).collect())
            }
            Run::Site(judge) => judge(survey, context),
            Run::Live(_) if traffic.judged.contains(self.id) => {
                Ok(Judgement::pass("no finding is open"))
            }
            Run::Live(why) => Err(Gap::Withheld(why.into()).into()),
        };
        match worst(seen, "findings") {
            Ok(failure) if !own.as_ref().is_ok_and(|own| own.shuts_out) => Ok(failure),
            _ => own,
        }
    }
}

/// The worst of many results, with the evidence of all that are as bad.
pub(crate) fn worst(results: impl Iterator<Item = Judged>, plural: &str) -> Judged {
    let mut judgements = Vec::new();
    let mut skip = Skip::NotApplicable("there is nothing to judge".into());
    for result in results {
        match (result, &skip) {
            (Ok(judgement), _) => judgements.push(judgement),
            (Err(_), Skip::Unmeasured(_)) => {}
            (Err(other), _) => skip = other,
        }
    }
    let judged = judgements.len();
    judgements
        .sort_by_key(|judgement| (judgement.verdict, !judgement.shuts_out, judgement.suspected));
    let mut sorted = judgements.into_iter();
    let mut worst = sorted.next().ok_or(skip)?;
    let alike: Vec<_> = sorted.take_while(|other| other.verdict == worst.verdict).collect();
    if !alike.is_empty() {
        worst.reason = match worst.verdict {
            Verdict::Pass => format!("{} (all {judged} {plural} pass)", worst.reason),
            _ => format!("{} (and {} more)", worst.reason, alike.len()),
        };
    }
    worst.evidence.extend(alike.into_iter().flat_map(|other| other.evidence));
    worst.evidence.truncate(MAX_EVIDENCE);
    Ok(worst)
}

fn overall(results: Vec<Judged>) -> Judged {
    let some_do_better =
        results.iter().flatten().any(|judgement| judgement.verdict > Verdict::Fail);
    let mut judgement = worst(results.into_iter(), "pages")?;
    if judgement.verdict == Verdict::Fail && some_do_better && !judgement.shuts_out {
        judgement.verdict = Verdict::Partial;
    }
    Ok(judgement)
}
