use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::crawl::well_known;

use crate::check::judgement::shown;
use crate::checks::metadata::html;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "api-schema-link",
    revision: 2,
    title: "API pages link to a machine-readable schema",
    fix: "Link to openapi.json from each page of the API reference, or send `Link: </openapi.json>; rel=\"service-desc\"`.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Page(judge),
};

const SEGMENTS: [&str; 8] = [
    "api",
    "api-reference",
    "api-docs",
    "reference",
    "endpoint",
    "endpoints",
    "swagger",
    "openapi",
];

fn judge(visit: &Visit, _: &Context) -> Judged {
    if !super::has_segment(visit.url.path(), &SEGMENTS) {
        return Err(Skip::NotApplicable("no page documents an API".into()));
    }
    let mut links = html(visit)?.links.iter().map(|link| &link.url);
    let schema = well_known::linked_descriptions(visit.answer.served()?)
        .next()
        .or_else(|| links.find(|url| url.path().ends_with("/schema.json")).cloned());
    let path = shown(&visit.path);
    Ok(match schema {
        Some(url) => Judgement::pass(format!("{path} links to {}", shown(url.path()))),
        None => Judgement::fail(format!("{path} links to no OpenAPI or schema file")),
    })
}
