use crawlsight_facts::Gap;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::hints::EndpointRecord;
use crawlsight_survey::uptime::endpoint_records;

use super::disclosure::require_endpoint;
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Verdict};

pub const CHECK: Check = Check {
    id: "agent-reliability",
    revision: 1,
    title: "The site's MCP and A2A endpoints have answered over past grades",
    why: "An agent's task fails whenever the endpoint that it depends on is down.",
    fails: "The MCP endpoint answered at 20 of the last 30 grades.",
    passes: "It answered at all 30.",
    fix: "Find out why the endpoint gave an error or no answer at the grades that it missed. A miss leaves its record after 30 more grades.",
    spec: "https://www.rfc-editor.org/rfc/rfc9110#name-server-error-5xx",
    draft: false,
    run: Run::Site(judge),
};

/// Measures `share`, of the worst endpoint.
fn judge(survey: &Survey, context: &Context) -> Judged {
    let mut records = endpoint_records(survey);
    records.retain(|record| !record.answered.is_empty());
    let Some(worst) = records.iter().min_by_key(|record| (verdict(record), percent(record))) else {
        require_endpoint(survey, context)?;
        return Err(Gap::Withheld("no grade could tell whether the endpoint answers".into()).into());
    };
    let evidence = records.iter().filter_map(|record| {
        let url = survey.scope.root.join(&record.endpoint).ok()?;
        Some(Evidence::at(&url, context).saying(&in_words(record)))
    });
    let judgement =
        Judgement::pass(in_words(worst)).measuring("share", percent(worst) as f64 / 100.0);
    Ok(Judgement { verdict: verdict(worst), evidence: evidence.collect(), ..judgement })
}

fn answers(record: &EndpointRecord) -> usize {
    record.answered.iter().filter(|answered| **answered).count()
}

fn percent(record: &EndpointRecord) -> usize {
    100 * answers(record) / record.answered.len().max(1)
}

fn verdict(record: &EndpointRecord) -> Verdict {
    // In a short record, one miss that is over would weigh too much.
    let is_one_slip = record.answered.len() - answers(record) == 1 && record.now == Some(true);
    match percent(record) {
        95.. => Verdict::Pass,
        80.. => Verdict::Partial,
        _ if is_one_slip => Verdict::Partial,
        _ => Verdict::Fail,
    }
}

fn in_words(record: &EndpointRecord) -> String {
    let now = match (record.now, record.answered.len()) {
        (Some(_), 1) => ": with no history, this grade is a record of one",
        (Some(true), _) => ", this one among them",
        (Some(false), _) => ", and not at this one",
        (None, _) => "; this one could not tell",
    };
    let grades = counted(record.answered.len(), "grade");
    format!("{} answered at {} of {grades}{now}", record.endpoint, answers(record))
}
