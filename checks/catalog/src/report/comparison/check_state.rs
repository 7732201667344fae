//! What one report says about one check, for one agent on one page.

use std::collections::HashMap;

use crawlsight_config::Registry;
use crawlsight_facts::formats::robots::Robots;
use crawlsight_survey::crawl::survey::OWN_TOKEN;
use url::Url;

use crate::{CheckReport, MappedResource, Mark, Occurrence, Report, Run, checks};

/// An agent and a path. Neither is the whole site.
pub(super) type Place<'a> = (Option<&'a str>, Option<&'a str>);

pub(super) struct Side<'a> {
    pub report: &'a Report,
    /// By the path asked for, and by the one where its redirects ended.
    resources: HashMap<&'a str, &'a MappedResource>,
    pub robots: Option<Robots>,
}

pub(super) struct Results<'a> {
    side: &'a Side<'a>,
    pub check: &'a CheckReport,
    listed: HashMap<Place<'a>, &'a Occurrence>,
    /// Whether only the check's summed result is used.
    is_summed: bool,
}

#[derive(Clone, Copy)]
pub(super) struct CheckState<'a> {
    pub result: Mark,
    pub reason: &'a str,
    pub shuts_out: bool,
}

impl<'a> Side<'a> {
    pub fn of(report: &'a Report) -> Self {
        let all = report.resources.iter();
        let landed = all.clone().filter_map(|one| Some((one.landed_on.as_deref()?, one)));
        let resources = landed.chain(all.map(|one| (&*one.path, one))).collect();
        let robots = report.robots_txt.as_ref().map(|text| Robots::parse(text.as_bytes()));
        Self { report, resources, robots }
    }

    pub fn results(&'a self, check: &'a CheckReport, is_summed: bool) -> Results<'a> {
        let listed = check.findings.iter().flatten().filter(|_| !is_summed);
        let listed = listed.map(|one| ((one.agent.as_deref(), one.path.as_deref()), one));
        Results { side: self, check, listed: listed.collect(), is_summed }
    }

    /// The file at one of the report's URLs, whatever host a copy of the site has.
    pub fn file_at(&self, url: &str) -> Option<&'a MappedResource> {
        let parsed = Url::parse(url).ok()?;
        let path = crawlsight_facts::http::scope::path_of(&parsed);
        let found = self.resources.get(url).or_else(|| self.resources.get(path));
        found.copied().filter(|found| !found.is_page())
    }
}

impl<'a> Results<'a> {
    /// Where it has a fault, in the report's order.
    pub fn faults(&self) -> Vec<Place<'a>> {
        if self.is_summed {
            return self.check.result.is_fault().then_some((None, None)).into_iter().collect();
        }
        let faults = self.check.findings.iter().flatten().filter(|one| one.result.is_fault());
        faults.map(|one| (one.agent.as_deref(), one.path.as_deref())).collect()
    }

    /// Or why the report cannot say.
    pub fn at(&self, place: Place<'a>) -> Result<CheckState<'a>, &'static str> {
        let CheckReport { result, reason, shuts_out, .. } = self.check;
        let summed = CheckState { result: *result, reason, shuts_out: *shuts_out };
        let listed = self.listed.get(&place).copied().or_else(|| {
            self.listed.get(&(None, place.1)).copied().filter(|all| !all.result.is_fault())
        });
        let standing = match listed {
            Some(one) => {
                CheckState { result: one.result, reason: &one.reason, shuts_out: one.shuts_out }
            }
            None if self.is_summed || !self.speaks_for(place) => summed,
            None => self.unlisted(place)?,
        };
        match standing.result {
            Mark::Unmeasured if listed.is_some_and(Occurrence::is_undecided) => Ok(standing),
            Mark::Unmeasured => Err("it could not be measured, or was waived"),
            Mark::NotApplicable if self.check.waiver.is_some() => Err("it was waived"),
            _ => Ok(standing),
        }
    }

    /// A doubt or a waiver on one page leaves the other pages' results standing.
    fn speaks_for(&self, (_, path): Place) -> bool {
        let is_waived_in_part =
            self.check.waiver.is_some() && !self.listed.is_empty() && path.is_some();
        self.check.has_judged() || is_waived_in_part
    }

    /// Whether the place is a page that gave an error or no reply.
    pub fn lacks_page(&self, (_, path): Place) -> bool {
        let page = path.and_then(|path| self.side.resources.get(path)).filter(|it| it.is_page());
        page.is_some_and(|it| it.status.is_none_or(|status| status >= 400))
    }

    fn unlisted(&self, (agent, path): Place) -> Result<CheckState<'a>, &'static str> {
        let is_of_robots = self.check.id == checks::robots::pages::CHECK.id;
        if let Some((path, robots)) = path.zip(self.side.robots.as_ref()).filter(|_| is_of_robots) {
            // The path is one example of many, and the file speaks for it without a visit.
            if !robots.verdict(agent.unwrap_or(OWN_TOKEN), path).allowed {
                return Err("robots.txt closed the page too");
            }
        } else if let Some(path) = path.filter(|path| !self.would_have_read(path)) {
            let page = self.side.resources.get(path).ok_or("the page was not visited")?;
            let is_tried = checks::by_id(&self.check.id)
                .is_some_and(|check| matches!(check.run, Run::Trial(_)));
            let was_asked = page.agents.iter().any(|it| Some(&**it) == agent);
            if !was_asked && agent == Some(Registry::MARKDOWN_CLIENT) && self.had_no_markdown(page)
            {
                return Ok(CheckState {
                    result: Mark::NotApplicable,
                    reason: "",
                    shuts_out: false,
                });
            }
            if is_tried && !was_asked {
                return Err("the page was not fetched under this agent's name");
            }
        }
        if self.check.findings_cut && (self.check.result.is_fault() || self.check.waiver.is_some())
        {
            return Err("the check has too many findings to list");
        }
        Ok(CheckState { result: Mark::Pass, reason: "", shuts_out: false })
    }

    /// Every grade looks for llms.txt, so a report that lacks it found no order there.
    fn would_have_read(&self, path: &str) -> bool {
        self.check.id == checks::business::no_ai_instructions::CHECK.id
            && path.ends_with("/llms.txt")
    }

    /// Wherever an agent's copy is compared, so is the page's Markdown, if it has any.
    fn had_no_markdown(&self, page: &MappedResource) -> bool {
        let was_compared = |agent: &String| {
            let listed = self.listed.get(&(Some(&**agent), Some(&*page.path)));
            listed.is_none_or(|it| it.result.credit().is_some())
        };
        self.side.report.method == Report::METHOD && page.agents.iter().any(was_compared)
    }
}

impl CheckState<'_> {
    pub fn is_worse_than(self, other: Self) -> bool {
        let credit = |standing: Self| standing.result.credit().unwrap_or(1.0);
        credit(self) < credit(other) || (self.shuts_out && !other.shuts_out)
    }
}
