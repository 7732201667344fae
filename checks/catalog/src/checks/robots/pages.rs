use std::collections::{HashMap, HashSet};

use crawlsight_survey::Survey;
use crawlsight_survey::crawl::survey::OWN_TOKEN;

use super::closed_pages::{ClosedPages, closed_pages};
use super::rules_in_force;
use crate::check::judgement::{LOST_SHARE, shown};
use crate::check::rollup::worst_departure;
use crate::{Check, Context, Departure, EVERYONE, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "robots-pages",
    revision: 2,
    title: "robots.txt leaves the listed pages open to the agents that the policy allows",
    why: "One broad rule can hide a whole section that your sitemap asks crawlers to read.",
    fails: "A release adds `Disallow: /cart`, which also closes the listed pages under `/cartridges/`. With no baseline or pinned robots.txt to show that they were open, the result is partial.",
    passes: "The rule is `Disallow: /cart/`, and no listed page is under it.",
    fix: "Correct the line in robots.txt. If the pages are meant to be closed, take them out of the sitemap, or say so under `policy.paths`.",
    spec: "https://www.rfc-editor.org/rfc/rfc9309",
    draft: false,
    run: Run::Site(judge),
};

/// The key pages are `robots-policy`'s.
fn judge(survey: &Survey, context: &Context) -> Judged {
    let evidence = Evidence::of_file(&survey.robots.url, survey, context);
    let listed = &survey.listing.pages;
    let pages = listed.iter().filter(|path| !context.key_paths.contains(path)).map(String::as_str);
    let closed = rules_in_force(survey)?.map(|rules| closed_pages(rules, pages, &context.intent));
    let mut closed = closed.unwrap_or_default();
    let mut by_agent: HashMap<&str, usize> = HashMap::new();
    closed.iter().for_each(|it| *by_agent.entry(&it.agent.token).or_default() += it.count);
    let Some(most) = by_agent.into_values().max() else {
        let pass = Judgement::pass("robots.txt closes no listed page to an allowed agent");
        return Ok(pass.with(evidence));
    };
    closed.sort_by_key(|it| (!it.is_new, std::cmp::Reverse(it.count)));
    let mut seen = HashSet::new();
    let departures = closed.iter().map(|it| (whom(it, context), it));
    let departures = departures.filter(|(whom, it)| seen.insert((*whom, it.rule.line)));
    let departures = departures.map(|(whom, ClosedPages { rule, count, example, is_new, .. })| {
        let reason = format!(
            "robots.txt disallows {count} of {} listed pages, such as {}, for {}{}",
            listed.len(),
            shown(example),
            if whom == EVERYONE { "all agents" } else { whom },
            rule.cited()
        );
        let judgement = if *is_new { Judgement::fail(reason) } else { Judgement::partial(reason) };
        let judgement = judgement.with(evidence.clone().by_rule(Some(rule)));
        Departure { agent: whom.to_owned(), path: example.clone(), judgement }
    });
    let share = most as f64 / listed.len() as f64;
    Ok(worst_departure(departures.collect())?.measuring(LOST_SHARE, share))
}

/// A line for `*` is about everyone, unless what is new is that it applies to this agent.
fn whom<'a>(closed: &'a ClosedPages, context: &Context) -> &'a str {
    let pinned = context.intent.pinned.filter(|_| closed.is_new);
    let was_closed = pinned.is_some_and(|it| !it.verdict(OWN_TOKEN, &closed.example).allowed);
    if closed.is_named || was_closed { &closed.agent.token } else { EVERYONE }
}
