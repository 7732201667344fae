//! Whether the documents tell the truth about their endpoints.

use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::api::Api;
use crawlsight_survey::topics::protocols::{self, Liveness};

use super::verdicts::listed;
use crate::check::judgement::shown;
use crate::check::rollup::MAX_EVIDENCE;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "advertised-endpoints",
    revision: 2,
    title: "The endpoints that protocol documents advertise answer",
    why: "An agent trusts the addresses in these documents, and has no other way in.",
    fails: "The MCP server card names one endpoint, which answers 404.",
    passes: "Each endpoint that a document names answers, if only with 405.",
    fix: "Correct or remove each address that is dead. An endpoint that takes only POST should answer a GET with 405.",
    spec: "https://www.rfc-editor.org/rfc/rfc9110#name-405-method-not-allowed",
    draft: false,
    run: Run::Site(judge),
};

/// Each protocol with an endpoint that could be judged gets a measure: the share that answer.
fn judge(survey: &Survey, context: &Context) -> Judged {
    let lookup = Lookup::of(survey);
    let (mut pings, mut shares, mut hidden) = (Vec::new(), Vec::new(), None);
    for (protocol, found) in protocols::advertisers(&lookup, &survey.derived::<Api>().hints) {
        let own =
            found.as_ref().map(|document| protocols::pings(&lookup, document)).unwrap_or_default();
        let live = own.iter().filter(|ping| matches!(ping.liveness, Liveness::Live(_))).count();
        let judged = live + own.iter().filter(|ping| ping.liveness.trouble().is_some()).count();
        shares.extend((judged > 0).then(|| (protocol, live as f64 / judged as f64)));
        pings.extend(own);
        if let Err(Problem::Unknown(gap)) = found {
            hidden.get_or_insert(gap);
        }
    }
    let (mut live, mut dead, mut troubles, mut gaps) = (vec![], vec![], vec![], vec![]);
    for ping in &pings {
        match &ping.liveness {
            Liveness::Live(_) => live.push(ping),
            Liveness::Unknown(gap) => gaps.push(gap.clone()),
            Liveness::Failing(how) | Liveness::Dead(how) => {
                dead.push(ping);
                troubles.push(format!("{} {how}", shown(ping.url.as_str())));
            }
        }
    }
    let mut summary =
        format!("{} of {} advertised endpoints answer", live.len(), live.len() + dead.len());
    if !gaps.is_empty() {
        summary += &format!(" ({} more could not be judged)", gaps.len());
    }
    let judgement = match (live.is_empty(), dead.is_empty()) {
        (false, true) => Judgement::pass(summary),
        (false, false) => Judgement::partial(format!("{summary}: {}", listed(&troubles))),
        (true, false) => Judgement::fail(format!("{summary}: {}", listed(&troubles))),
        (true, true) => {
            let none = || Skip::NotApplicable("no document advertises an endpoint".into());
            return Err(gaps.into_iter().next().or(hidden).map_or_else(none, Skip::from));
        }
    };
    let telling = if dead.is_empty() { live } else { dead };
    let resources = telling.iter().filter_map(|ping| ping.resource).take(MAX_EVIDENCE);
    let judgement =
        resources.map(|found| Evidence::of(found, context)).fold(judgement, Judgement::with);
    Ok(shares
        .into_iter()
        .fold(judgement, |judgement, (name, share)| judgement.measuring(name, share)))
}
