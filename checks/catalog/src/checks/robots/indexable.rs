use crawlsight_config::{Agent, Purpose};
use crawlsight_facts::Gap;
use crawlsight_facts::page::directives::{self, Directive};
use crawlsight_survey::crawl::survey::Visit;

use super::judged_agents;
use crate::check::judgement::shown;
use crate::check::rollup::worst_departure;
use crate::{Check, Context, Departure, EVERYONE, Evidence, Judged, Judgement, Run, Skip, Verdict};

pub const CHECK: Check = Check {
    id: "indexable",
    revision: 2,
    title: "Key pages carry no noindex, none or noai, and listed pages no noindex",
    why: "A noindex takes a page out of search and AI answers, while the page looks unchanged.",
    fails: "The home page is sent with `X-Robots-Tag: noindex`.",
    passes: "The home page has no such header and no such meta tag.",
    fix: "Remove the X-Robots-Tag header or robots meta tag. It is often a staging setting that was shipped. If a page is to stay out of indexes, take it out of the sitemap.",
    spec: "https://developers.google.com/search/docs/crawling-indexing/robots-meta-tag",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, context: &Context) -> Judged {
    if !visit.is_key {
        return judge_sampled(visit, context);
    }
    let departures = departures(visit, context)?;
    if departures.is_empty() {
        return Ok(Judgement::pass(format!("{} may be indexed", shown(&visit.path))));
    }
    worst_departure(departures)
}

/// A site may keep pages that it does not list out of indexes, so long as it is not nearly all.
fn judge_sampled(visit: &Visit, context: &Context) -> Judged {
    let unread = |_| Skip::NotApplicable("the page could not be read".into());
    let mut found = departures(visit, context)
        .map_err(unread)?
        .into_iter()
        .map(|departure| departure.judgement);
    Ok(match found.find(|judgement| judgement.shuts_out) {
        Some(found) => Judgement {
            verdict: if visit.offered.is_some() { Verdict::Partial } else { Verdict::Pass },
            loses_page: visit.offered.is_some(),
            shuts_out: false,
            severe_if_site_wide: Some("noindex"),
            ..found
        },
        None => Judgement::pass(format!("{} may be indexed", shown(&visit.path))),
    })
}

/// One departure for everyone, or for each agent that a directive names.
pub fn departures(visit: &Visit, context: &Context) -> Result<Vec<Departure>, Gap> {
    let reply = visit.answer.served()?;
    let mut departures: Vec<Departure> = Vec::new();
    for directive in directives::of(reply).iter().filter(|directive| directive.forbids_indexing()) {
        let Some(agent) = shut_out_by(directive, &visit.path, context) else { continue };
        if departures.iter().any(|departure| departure.agent == agent) {
            continue;
        }
        let whom = if agent == EVERYONE { String::new() } else { format!(" for {agent}") };
        let reason =
            format!("{} carries {}{whom}: {}", shown(&visit.path), directive.name, directive.text);
        let evidence =
            Evidence { browser_status: Some(reply.status), ..Evidence::at(&visit.url, context) };
        let judgement = Judgement::fail(reason)
            .with(evidence.saying(&directive.text))
            .shutting_out(directive.name != "noai");
        departures.push(Departure { agent: agent.to_owned(), path: visit.path.clone(), judgement });
    }
    match reply.page() {
        // A tag may stand in the part of the page that could not be read.
        Err(gap) if departures.is_empty() && !matches!(gap, Gap::NotAPage(_)) => Err(gap),
        _ => Ok(departures),
    }
}

/// Whom a directive keeps out against the owner's wishes.
fn shut_out_by<'a>(directive: &Directive, path: &str, context: &Context<'a>) -> Option<&'a str> {
    let intent = &context.intent;
    let is_wanted = |agent: &Agent| intent.wants(agent, path);
    if let Some(token) = &directive.agent {
        return intent
            .registry
            .get(token)
            .filter(|agent| is_wanted(agent))
            .map(|agent| agent.token.as_str());
    }
    let mut agents = judged_agents(intent);
    let is_unwanted = match directive.name.as_str() {
        // An owner who turns any training crawler away means `noai` too.
        "noai" => {
            agents.filter(|agent| agent.purpose == Purpose::Training).all(|agent| is_wanted(agent))
        }
        _ => agents.any(|agent| is_wanted(agent)),
    };
    is_unwanted.then_some(EVERYONE)
}
