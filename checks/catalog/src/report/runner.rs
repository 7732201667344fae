//! Runs every check over a survey, and over further pages as they come.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crawlsight_config::Registry;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::{Gap, Trial};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::{OFTEN_IMPERSONATED, Visit};
use crawlsight_survey::uptime::endpoint_records;

use super::sample::{self, Sample, Shares};
use super::withheld::Withheld;
use crate::check::applicability;
use crate::check::judgement::shown;
use crate::check::rollup::{Rollup, worst};
use crate::checks::access::{agent_access, content_parity, content_without_js};
use crate::checks::business::no_ai_instructions;
use crate::checks::robots::health;
use crate::scoring::exemption::{Exemptions, WaiverFilter, selection_note};
use crate::scoring::occurrence::Occurrences;
use crate::{
    Check, CheckReport, Context, EVERYONE, Evidence, Intent, Judged, Judgement, MappedResource,
    Occurrence, Publication, Report, ResultSummary, Run, Skip, Traffic, Verdict, checks,
};

/// One for each purpose. A page that is not tried weighs as much among the others.
const TRIALS_OF_A_PAGE: usize = 3;

pub struct Runner<'a> {
    survey: &'a Survey,
    context: Context<'a>,
    pages: Vec<MappedResource>,
    has_trials: bool,
    withheld: Withheld,
    /// In the order of the catalogue.
    checks: Vec<CheckResults<'a>>,
}

/// One check's results so far.
struct CheckResults<'a> {
    check: &'static Check,
    rollup: Rollup,
    per_page: Vec<ResultSummary>,
    occurrences: Occurrences,
    filter: WaiverFilter<'a>,
    shares: Shares,
    has_sitemap: bool,
}

impl<'a> Runner<'a> {
    pub fn new(survey: &'a Survey, context: Context<'a>) -> Self {
        Self::exempting(survey, context, Exemptions::NONE)
    }

    pub fn exempting(survey: &'a Survey, context: Context<'a>, exemptions: &'a Exemptions) -> Self {
        let has_sitemap = survey.has_sitemap();
        let results = |it| CheckResults { has_sitemap, ..CheckResults::new(it, exemptions) };
        let checks = checks::all().map(results).collect();
        let mut runner = Self {
            survey,
            context,
            pages: Vec::new(),
            has_trials: false,
            withheld: Withheld::default(),
            checks,
        };
        survey.pages.iter().for_each(|page| runner.add(page, &survey.resources));
        let access = runner.checks.iter_mut().filter(|it| it.check.id == agent_access::CHECK.id);
        for results in access {
            survey.agent_files.iter().for_each(|it| results.add(it, &survey.resources, &context));
        }
        runner
    }

    pub fn add(&mut self, page: &Visit, resources: &Resources) {
        self.pages.push(MappedResource::page(page, self.pages.len(), self.survey));
        self.has_trials |= !page.trials.is_empty();
        self.withheld.add(page);
        self.checks.iter_mut().for_each(|results| results.add(page, resources, &self.context));
    }

    /// `notes` are about the grade as a whole, such as that its time ran out.
    pub fn finish(self, url: &str, traffic: &Traffic, mut notes: Vec<String>) -> Report {
        let Self { survey, context, pages, has_trials, withheld, checks } = self;
        let doubt = withheld.doubt(context.vantage);
        notes.extend(doubt.iter().map(|(how_many, advice)| format!("{how_many}. {advice}")));
        let unseen = doubt.map(|(how_many, _)| how_many);
        let is_untried = |page: &&MappedResource| !page.repeatable && page.status == Some(200);
        let untried: Vec<_> = pages.iter().filter(is_untried).collect();
        if let Some(first) = untried.first() {
            let (count, all, path) = (untried.len(), pages.len(), shown(&first.path));
            notes.push(format!("{count} of {all} pages, such as {path}, were not fetched under agents' names. No sitemap lists them, and fetching an unlisted link might trigger an action. List them in a sitemap or in `public_paths` to have them compared."));
        }
        let outage = survey.outage();
        let conclude = |results: CheckResults| {
            let CheckResults {
                check, rollup, per_page, mut occurrences, mut filter, shares, ..
            } = results;
            if let Some(gap) = &outage {
                let mut report = CheckReport::new(check, Err(gap.clone().into()), Vec::new());
                filter.amend(&mut report);
                return report;
            }
            let own = match check.run {
                Run::Trial(_) if !has_trials => Err(Skip::NotApplicable(
                    "the policy allows none of the agents whose names crawlsight fetches under"
                        .into(),
                )),
                Run::Trial(_) => match (rollup.worst("comparisons"), &unseen) {
                    (Ok(found), Some(why)) if found.verdict == Verdict::Pass => {
                        Err(Gap::Withheld(why.clone()).into())
                    }
                    (judged, _) => judged,
                },
                Run::Page(_) | Run::Pointer(..) | Run::PageWith(_) => rollup.over_pages(),
                Run::Site(judge) => {
                    // As its findings have it.
                    let path = (check.id == health::CHECK.id).then_some("/robots.txt");
                    filter.sift(catch_panic(|| judge(survey, &context)), EVERYONE, path)
                }
                Run::Live(_) if traffic.judged.contains(check.id) => {
                    Ok(Judgement::pass("no finding is open"))
                }
                Run::Live(why) => Err(Gap::Withheld(why.into()).into()),
            };
            let own = match check.id == no_ai_instructions::CHECK.id {
                true => with_files(own, survey, &context, &mut filter, &mut occurrences),
                false => own,
            };
            let Occurrences { listed, is_cut } = occurrences.conclude(&own);
            let mut report = CheckReport::new(check, with_traffic(check, own, traffic), per_page);
            (report.findings, report.findings_cut) = (Some(listed), is_cut);
            let is_trial = matches!(check.run, Run::Trial(_));
            report.measures.extend(shares.measures(report.result, is_trial));
            filter.amend(&mut report);
            report
        };
        let checks: Vec<_> = checks.into_iter().map(conclude).collect();
        notes.extend(selection_note(&checks));
        notes.extend(super::reach::notes(self.survey));
        let surfaces = catch_unwind(AssertUnwindSafe(|| applicability::reports(survey, &context)));
        let unmeasured = outage.map(|gap| gap.to_string());
        let paths = pages.iter().map(|page| page.path.clone()).collect();
        Report {
            sample: Some(Sample::of(survey, &pages)),
            resources: [pages, MappedResource::files(survey)].concat(),
            robots_txt: Intent::pinnable(&survey.robots.file)
                .map(|rules| rules.source().to_owned()),
            hosts: survey.listing.hosts.clone(),
            published: catch_unwind(AssertUnwindSafe(|| Publication::all(survey)))
                .unwrap_or_default(),
            endpoints: catch_unwind(AssertUnwindSafe(|| endpoint_records(survey)))
                .unwrap_or_default(),
            ..Report::new(url, paths, surfaces.unwrap_or_default(), checks, unmeasured, notes)
        }
    }

    /// What one check finds on one page, with no waiver.
    pub fn page_alone(
        check: &'static Check,
        page: &Visit,
        resources: &Resources,
        context: &Context,
    ) -> Vec<Occurrence> {
        let mut results = CheckResults::new(check, Exemptions::NONE);
        results.add(page, resources, context);
        if check.id == no_ai_instructions::CHECK.id {
            for (path, failure) in no_ai_instructions::in_copies(page, resources, context) {
                results.occurrences.add(&Ok(failure), EVERYONE, Some(&path));
            }
        }
        results.occurrences.listed
    }
}

impl<'a> CheckResults<'a> {
    fn new(check: &'static Check, exemptions: &'a Exemptions) -> Self {
        let (rollup, per_page, occurrences, shares) = Default::default();
        let filter = WaiverFilter::new(check, exemptions);
        Self { check, rollup, per_page, occurrences, filter, shares, has_sitemap: false }
    }

    fn add(&mut self, page: &Visit, resources: &Resources, context: &Context) {
        let results = self.judge(page, resources, context);
        self.shares.add(page, &results, self.has_sitemap);
        results.into_iter().for_each(|judged| self.rollup.add(judged));
    }

    /// Lists what it finds, and gives the results that count.
    fn judge(&mut self, page: &Visit, resources: &Resources, context: &Context) -> Vec<Judged> {
        let judged = match self.check.run {
            Run::Page(judge) => catch_panic(|| judge(page, context)),
            Run::Pointer(judge, follow) => catch_panic(|| match judge(page, context)? {
                found if found.verdict < Verdict::Pass => Ok(found),
                found => Ok(follow(page, resources, context).unwrap_or(found)),
            }),
            Run::PageWith(judge) => catch_panic(|| judge(page, resources, context)),
            Run::Trial(_) if !page.is_repeatable => {
                let shell = (self.check.id == content_without_js::CHECK.id)
                    .then(|| content_without_js::judge_unrepeated(page, context));
                let Some(shell) = shell.flatten() else { return Vec::new() };
                let judged = self.filter.sift(Ok(shell), EVERYONE, Some(&page.path));
                self.occurrences.add(&judged, EVERYONE, Some(&page.path));
                return vec![judged; TRIALS_OF_A_PAGE];
            }
            Run::Trial(judge) => {
                let mut results = Vec::new();
                // The Markdown that a page gives when asked shows nothing but its own content.
                let is_of_content = self.check.id == content_parity::CHECK.id;
                let counts = |it: &&Trial| is_of_content || it.token != Registry::MARKDOWN_CLIENT;
                for trial in page.trials.iter().filter(counts) {
                    let judged = catch_panic(|| judge(trial, context))
                        .map(|found| found.or_evidence(|| Evidence::of_trial(trial, context)));
                    let judged = self.filter.sift(judged, &trial.token, Some(path_of(&trial.url)));
                    let may_be_right = self.check.id == agent_access::CHECK.id
                        && OFTEN_IMPERSONATED.contains(&&*trial.token);
                    match judged {
                        // It costs nothing, and is listed so that the gate sees it appear.
                        Ok(found) if may_be_right && found.verdict == Verdict::Fail => {
                            let why = format!(
                                "{}. The site may be refusing only clients that fake the agent's name",
                                found.reason
                            );
                            let noted = Ok(Judgement::partial(why));
                            self.occurrences.add(&noted, &trial.token, Some(&page.path));
                        }
                        judged => {
                            self.occurrences.add(&judged, &trial.token, Some(&page.path));
                            results.push(judged);
                        }
                    }
                }
                return results;
            }
            Run::Site(_) | Run::Live(_) => return Vec::new(),
        };
        let judged = judged.map(|found| found.or_evidence(|| Evidence::of_visit(page, context)));
        let judged = self.filter.sift(judged, EVERYONE, Some(&page.path));
        self.per_page.push(sample::weighed(page, &judged));
        self.occurrences.add(&judged, EVERYONE, Some(&page.path));
        vec![judged]
    }
}

/// Models read llms.txt and Markdown copies in place of the pages, so an order there is not
/// softened by pages that have none.
fn with_files(
    of_pages: Judged,
    survey: &Survey,
    context: &Context,
    filter: &mut WaiverFilter,
    occurrences: &mut Occurrences,
) -> Judged {
    let files = catch_unwind(AssertUnwindSafe(|| no_ai_instructions::in_files(survey, context)));
    let failures = files.unwrap_or_default().into_iter().filter_map(|(path, failure)| {
        let judged = filter.sift(Ok(failure), EVERYONE, Some(&path));
        occurrences.add(&judged, EVERYONE, Some(&path));
        judged.ok().filter(|it| it.verdict == Verdict::Fail).map(Ok)
    });
    worst(failures, "files").or(of_pages)
}

/// What real traffic has confirmed stands, even where no probe meets it.
fn with_traffic(check: &Check, own: Judged, traffic: &Traffic) -> Judged {
    let is_live = matches!(check.run, Run::Live(_));
    let seen = traffic
        .failures
        .iter()
        .filter(|(id, failure)| id == check.id && (is_live || !failure.suspected));
    match worst(seen.map(|(_, failure)| Ok(failure.clone())), "findings") {
        Ok(failure) if !own.as_ref().is_ok_and(|own| own.shuts_out) => Ok(failure),
        _ => own,
    }
}

/// A check that crashes costs only its own result.
fn catch_panic(judge: impl FnOnce() -> Judged) -> Judged {
    let crashed =
        |_| Err(Gap::Withheld("the check crashed, which is a bug in crawlsight".into()).into());
    catch_unwind(AssertUnwindSafe(judge)).unwrap_or_else(crashed)
}
