//! Many results of one check, rolled into one.

use crawlsight_facts::Gap;

use crate::{Departure, Judged, Judgement, Skip, Verdict};

/// More would add length to a report and nothing to its point.
pub(crate) const MAX_EVIDENCE: usize = 10;
/// A fault is site-wide on at least this share of the results, and this many of them.
const SITE_WIDE_PERCENT: usize = 80;
const SITE_WIDE_COUNT: usize = 5;

#[derive(Default)]
pub(crate) struct Rollup {
    worst: Option<Judgement>,
    /// How many have the worst one's verdict.
    alike: usize,
    best: Option<Verdict>,
    skip: Option<Skip>,
    /// Why the first undecided result is so, and how many more there are.
    undecided: Option<(String, usize)>,
    judged: usize,
    /// How many would be grave if site-wide, and the first of them.
    suspects: (usize, Option<Judgement>),
}

impl Rollup {
    pub fn add(&mut self, judged: Judged) {
        let mut new = match judged {
            Ok(judgement) => judgement,
            Err(Skip::Unmeasured(Gap::Undecided(why))) => {
                let first = self.undecided.take().map(|(first, more)| (first, more + 1));
                return self.undecided = first.or(Some((why, 0)));
            }
            // The first gap says more than any number of things that do not apply.
            Err(_) if matches!(self.skip, Some(Skip::Unmeasured(_))) => return,
            Err(Skip::NotApplicable(_)) if self.skip.is_some() => return,
            Err(skip) => return self.skip = Some(skip),
        };
        self.best = self.best.max(Some(new.verdict));
        self.judged += 1;
        if new.severe_if_site_wide.is_some() {
            self.suspects.0 += 1;
            self.suspects.1.get_or_insert_with(|| new.clone());
        }
        let gravity = |judgement: &Judgement| {
            (judgement.shuts_out, judgement.loses_page, !judgement.suspected)
        };
        match &mut self.worst {
            Some(worst) if worst.verdict < new.verdict => {}
            Some(worst) if worst.verdict == new.verdict => {
                if gravity(&new) > gravity(worst) {
                    std::mem::swap(worst, &mut new);
                }
                self.alike += 1;
                worst.evidence.append(&mut new.evidence);
                worst.evidence.truncate(if worst.verdict == Verdict::Pass {
                    1
                } else {
                    MAX_EVIDENCE
                });
            }
            _ => (self.worst, self.alike) = (Some(new), 1),
        }
    }

    /// The worst result, with the evidence of all that are as bad.
    pub fn worst(self, plural: &str) -> Judged {
        if let (count @ SITE_WIDE_COUNT.., Some(first)) = self.suspects.clone()
            && count * 100 >= self.judged * SITE_WIDE_PERCENT
            && !self.worst.as_ref().is_some_and(|worst| worst.shuts_out)
        {
            let (what, all) = (first.severe_if_site_wide.unwrap_or_default(), self.judged);
            let failure =
                Judgement::fail(format!("{count} of {all} {plural} show {what}: {}", first.reason));
            return Ok(Judgement { evidence: first.evidence, ..failure.shutting_out(true) });
        }
        let has_fault = self.worst.as_ref().is_some_and(|it| it.verdict != Verdict::Pass);
        if let Some((mut why, more)) = self.undecided.filter(|_| !has_fault) {
            why.extend((more > 0).then(|| format!(" (and {more} more)")));
            return Err(Gap::Undecided(why).into());
        }
        let nothing = || Skip::NotApplicable("there is nothing to judge".into());
        let mut worst = self.worst.ok_or_else(|| self.skip.unwrap_or_else(nothing))?;
        match (self.alike, worst.verdict) {
            (1, _) => {}
            (all, Verdict::Pass) => match self.suspects.0 {
                0 => worst.reason += &format!(" (all {all} {plural} pass)"),
                some => {
                    worst.reason +=
                        &format!(" ({some} of {all} {plural} are exceptions that a site may make)")
                }
            },
            (alike, _) => worst.reason += &format!(" (and {} more)", alike - 1),
        }
        Ok(worst)
    }

    /// Like [`Rollup::worst`], but a failure among better pages is partial unless it shuts agents out.
    pub fn over_pages(self) -> Judged {
        let some_do_better = self.best > Some(Verdict::Fail);
        let mut judgement = self.worst("pages")?;
        if judgement.verdict == Verdict::Fail && some_do_better && !judgement.shuts_out {
            judgement.verdict = Verdict::Partial;
        }
        Ok(judgement)
    }
}

pub(crate) fn worst(results: impl Iterator<Item = Judged>, plural: &str) -> Judged {
    let mut rollup = Rollup::default();
    results.for_each(|judged| rollup.add(judged));
    rollup.worst(plural)
}

pub(crate) fn worst_departure(departures: Vec<Departure>) -> Judged {
    let summed = worst(departures.iter().map(|one| Ok(one.judgement.clone())), "departures")?;
    Ok(Judgement { departures, ..summed })
}
