//! Faults of listed pages that are the same for everyone. One finding stands for a section, or for a
//! line of robots.txt.

use std::collections::HashSet;
use std::time::SystemTime;

use crawlsight_catalog::checks::listed::PageFault;
use crawlsight_catalog::checks::robots::closed_pages::ClosedPages;
use crawlsight_catalog::checks::robots::policy;
use crawlsight_catalog::{Departure, Evidence, Judgement, Mark};

use super::Rules;
use super::step::{Step, keys};
use crate::audit::site_state::SiteState;
use crate::model::finding::{CloseCondition, Confidence, Finding, Key, PathId, Scope};

/// A fault that no page was ever seen without opens a finding from this share of the listed pages.
const LARGE_PERCENT: usize = 25;
const LEAST_FOR_LARGE: usize = 5;
/// So many pages that were served and are now gone are no single page's end.
const MANY_GONE: usize = 3;
/// A section whose faults are old is sampled at most once in so many rounds.
const ROUNDS_BETWEEN_SAMPLES: u32 = 30;

/// Of one fault in one section.
const MAX_OLD_PAGES: usize = 64;

pub struct LastSample {
    at: SystemTime,
    /// In the order of [`PageFault::ALL`].
    old: [OldFault; 4],
}

/// A fault that samples have met and that opened nothing.
#[derive(Default)]
struct OldFault {
    pages: HashSet<PathId>,
    /// So many pages have it that one more is no news.
    is_common: bool,
}

/// Some pages of one section, just fetched as a browser.
pub struct SectionReading {
    pub name: String,
    pub pattern: String,
    pub size: usize,
    /// The pages of all sections.
    pub listed: usize,
    pub is_key: bool,
    pub pages: Vec<PageReading>,
}

#[derive(Clone)]
pub struct PageReading {
    pub path: String,
    /// It was fetched before a sample was called for, perhaps because it was known to be bad.
    pub is_lead: bool,
    /// In the order of [`PageFault::ALL`].
    pub results: [PageResult; 4],
}

#[derive(Clone)]
pub enum PageResult {
    Good,
    Bad(Box<Departure>),
    /// Browsers meet it and agents do not, as where pages are prerendered for bots.
    NotForEveryone,
    Unknown,
}

impl OldFault {
    fn note(&mut self, sample: &SectionReading, fault: PageFault) {
        let met = sample.pages.iter().filter(|page| {
            matches!(page.results[fault as usize], PageResult::Bad(_) | PageResult::NotForEveryone)
        });
        let room = MAX_OLD_PAGES - self.pages.len();
        self.pages.extend(met.clone().take(room).map(|page| PathId::of(&page.path)));
        self.is_common = 2 * met.count() > sample.pages.len() || self.pages.len() >= MAX_OLD_PAGES;
    }
}

impl PageReading {
    pub fn departure(&self, fault: PageFault) -> Option<&Departure> {
        match &self.results[fault as usize] {
            PageResult::Bad(departure) => Some(departure),
            _ => None,
        }
    }

    fn is_good(&self, fault: PageFault) -> bool {
        matches!(self.results[fault as usize], PageResult::Good)
    }
}

impl SectionReading {
    pub fn bad(&self, fault: PageFault) -> impl Iterator<Item = &PageReading> + Clone {
        self.pages.iter().filter(move |page| page.departure(fault).is_some())
    }

    /// Whether a few pages have shown something that it takes a sample to decide.
    pub fn needs_a_sample(&self, rules: &Rules, site: &SiteState, now: SystemTime) -> bool {
        let every = site.all_settings.audit.watch_every * ROUNDS_BETWEEN_SAMPLES;
        let last = rules.sampled.get(&self.name);
        let since = last.and_then(|last| now.duration_since(last.at).ok());
        let is_due = since.is_none_or(|since| since >= every);
        let is_old = |fault: PageFault, page: &PageReading| {
            let old = last.map(|last| &last.old[fault as usize]);
            old.is_some_and(|old| old.is_common || old.pages.contains(&PathId::of(&page.path)))
        };
        PageFault::ALL.into_iter().any(|fault| match self.open(rules, fault) {
            Some(open) => {
                let is_small = open.scope.as_ref().is_some_and(|it| 2 * it.pages < self.size);
                let has_spread = is_small && self.bad(fault).count() > 1;
                is_due || has_spread || !self.bad(fault).any(|page| page.path == open.target())
            }
            None => self.bad(fault).any(|page| {
                is_due || !is_old(fault, page) || rules.good.was_without(fault, &page.path)
            }),
        })
    }

    /// Whether these pages, taken as a sample, open a finding or keep one open.
    pub fn shows(&self, fault: PageFault, rules: &Rules) -> bool {
        let (bad, judged) = (self.bad(fault).count(), self.judged(fault));
        let regressed =
            self.bad(fault).filter(|it| rules.good.was_without(fault, &it.path)).count();
        let has_regressed = match fault {
            // Pages come and go, and a sitemap may be slow to follow.
            PageFault::Status if !self.is_key => {
                regressed >= MANY_GONE || (regressed > 0 && bad > 1 && 2 * bad >= judged)
            }
            _ => regressed > 0,
        };
        has_regressed || (!self.is_key && is_large(bad, self.estimate(fault), self.listed))
    }

    fn judged(&self, fault: PageFault) -> usize {
        self.bad(fault).count() + self.pages.iter().filter(|page| page.is_good(fault)).count()
    }

    /// Only the pages that were picked blindly speak for the rest, and one bad one among good ones
    /// may be chance.
    fn estimate(&self, fault: PageFault) -> usize {
        let bad = self.bad(fault).filter(|page| !page.is_lead).count();
        let good = self.pages.iter().filter(|page| !page.is_lead && page.is_good(fault)).count();
        let telling = if good == 0 { bad } else { bad.saturating_sub(1) };
        let unseen = self.size.saturating_sub(self.judged(fault));
        self.bad(fault).count() + (telling * unseen).checked_div(bad + good).unwrap_or(0)
    }

    pub fn is_open(&self, rules: &Rules, fault: PageFault) -> bool {
        self.open(rules, fault).is_some()
    }

    fn open<'r>(&self, rules: &'r Rules, fault: PageFault) -> Option<&'r Finding> {
        let is_here = |open: &&Finding| open.scope.as_ref().is_some_and(|it| it.name == self.name);
        rules.open.of_check(fault.check()).find(is_here)
    }
}

/// A page or two, which can uphold a finding and neither open nor close one.
pub fn glanced(step: &mut Step, section: &SectionReading) {
    for fault in PageFault::ALL {
        note_good(step, section, fault);
        let open = section.open(step.rules, fault).filter(|_| section.bad(fault).next().is_some());
        if let Some(key) = open.map(|open| open.key.clone()) {
            step.renew(&key, Confidence::Confirmed);
        }
    }
}

/// Its faults have been seen twice, on pages that are still listed.
pub fn sampled(step: &mut Step, section: &SectionReading) {
    let mut old = step.rules.sampled.remove(&section.name).map(|last| last.old).unwrap_or_default();
    for fault in PageFault::ALL {
        let open = section.open(step.rules, fault).map(|open| open.key.clone());
        let shows = section.shows(fault, step.rules);
        let bad = section.bad(fault);
        let example = bad.min_by_key(|page| !step.rules.good.was_without(fault, &page.path));
        match example.and_then(|page| page.departure(fault)).filter(|_| shows) {
            Some(example) => {
                let finding = of_section(section, fault, example);
                if let Some(other) = open.filter(|open| *open != finding.key) {
                    step.close(&other, "the fault now affects a different agent");
                }
                step.report(finding);
            }
            None => {
                if let Some(key) = open.filter(|_| section.judged(fault) > 0) {
                    step.close(&key, "the section's pages no longer have the fault");
                }
            }
        }
        // What opens nothing is taken for how these pages are, and is not looked into again.
        for page in &section.pages {
            let result = &page.results[fault as usize];
            if matches!(result, PageResult::NotForEveryone)
                || (!shows && page.departure(fault).is_some())
            {
                step.rules.good.set(fault, PathId::of(&page.path), false);
            }
        }
        note_good(step, section, fault);
        if shows {
            old[fault as usize].is_common = false;
        } else {
            old[fault as usize].note(section, fault);
        }
    }
    step.rules.sampled.insert(section.name.clone(), LastSample { at: step.now, old });
}

/// Closes what is about sections that the sitemaps no longer have.
pub fn sections_listed(step: &mut Step, names: &[String]) {
    step.rules.sampled.retain(|name, _| names.contains(name));
    step.close_where("the section is no longer listed", |open| {
        open.key.check != policy::CHECK.id
            && open.scope.as_ref().is_some_and(|scope| !names.contains(&scope.name))
    });
}

/// Whether a line of robots.txt is a finding, among so many listed pages.
pub fn is_a_fault(closed: &ClosedPages, listed: usize) -> bool {
    // An old line that names the agent was written for it.
    closed.is_new || (!closed.is_named && is_large(closed.count, closed.count, listed))
}

pub fn pages_closed(step: &mut Step, lines: &[ClosedPages], listed: usize) {
    let (site, check) = (step.site, policy::CHECK.id);
    let finding = |ClosedPages { agent, rule, count, example, .. }: &ClosedPages| {
        let (token, by) = (&agent.token, rule.cited());
        let reason = format!(
            "robots.txt closes {count} of {listed} listed pages to {token}{by}, such as {example}"
        );
        let evidence = site.judge(|context| Evidence::at(&site.snapshot().robots.url, context));
        let evidence = Evidence { agent: Some(token.clone()), ..evidence }.by_rule(Some(rule));
        let prefix = rule.text.split_once(':').map_or("/", |(_, path)| path.trim());
        let pattern =
            if prefix.ends_with(['*', '$']) { prefix.into() } else { format!("{prefix}*") };
        let scope = Scope { name: rule.text.clone(), pattern, pages: *count };
        scoped(check, token, example, Judgement::fail(reason).with(evidence), scope)
    };
    let found: Vec<_> = lines.iter().filter(|line| is_a_fault(line, listed)).map(finding).collect();
    let is_over = |it: &&Finding| it.scope.is_some() && !found.iter().any(|new| new.key == it.key);
    for key in keys(step.rules.open.of_check(check).filter(is_over)) {
        step.close(&key, "the line no longer closes listed pages");
    }
    found.into_iter().for_each(|finding| step.report(finding));
}

fn note_good(step: &mut Step, section: &SectionReading, fault: PageFault) {
    for page in &section.pages {
        if page.is_good(fault) {
            step.rules.good.set(fault, PathId::of(&page.path), true);
        } else if page.departure(fault).is_none() {
            continue;
        }
        step.count(fault.check(), if page.is_good(fault) { Mark::Pass } else { Mark::Fail });
    }
}

fn of_section(section: &SectionReading, fault: PageFault, example: &Departure) -> Finding {
    let Departure { agent, path, judgement } = example.clone();
    let (bad, judged) = (section.bad(fault).count(), section.judged(fault));
    let SectionReading { name, pattern, size, .. } = section;
    let reason = match section.is_key {
        true => judgement.reason,
        false => format!(
            "{}. The same is true of {bad} of {judged} pages checked, and the section {name} has {size} listed pages",
            judgement.reason
        ),
    };
    let scope =
        Scope { name: name.clone(), pattern: pattern.clone(), pages: section.estimate(fault) };
    // Only the whole site's fault caps a grade.
    scoped(fault.check(), &agent, &path, Judgement { reason, shuts_out: false, ..judgement }, scope)
}

fn scoped(check: &str, agent: &str, example: &str, judgement: Judgement, scope: Scope) -> Finding {
    let (key, closer) = (Key::new(check, agent, &scope.name), CloseCondition::Watch);
    let mut finding = Finding::new(key, example, judgement, Confidence::Confirmed, closer);
    finding.scope = Some(scope);
    finding
}

fn is_large(seen: usize, estimated: usize, listed: usize) -> bool {
    seen >= LEAST_FOR_LARGE && 100 * estimated >= LARGE_PERCENT * listed
}
