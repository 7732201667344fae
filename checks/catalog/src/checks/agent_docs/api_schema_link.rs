use crawlsight_survey::crawl::resource::{Resources, Variant};
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::topics::pointers;

use crate::check::judgement::shown;
use crate::checks::metadata::html;
use crate::checks::pages::dead_target;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "api-schema-link",
    revision: 3,
    title: "API pages link to a machine-readable schema",
    why: "A schema gives an agent exact parameters, where prose leaves it to guess.",
    fails: "A page of the API reference links to no OpenAPI or schema file.",
    passes: "The page links to `/openapi.json`, which is there.",
    fix: "Link to openapi.json from each page of the API reference, or send `Link: </openapi.json>; rel=\"service-desc\"`.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Pointer(judge, follow),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    html(visit)?;
    if !pointers::is_api_reference(visit) {
        return Err(Skip::NotApplicable("no page documents an HTTP API".into()));
    }
    let path = shown(&visit.path);
    Ok(match pointers::schema_link(visit) {
        Some(url) => Judgement::pass(format!("{path} links to {}", shown(url.path()))),
        None => Judgement::fail(format!("{path} links to no OpenAPI or schema file")),
    })
}

fn follow(visit: &Visit, resources: &Resources, context: &Context) -> Option<Judgement> {
    let links = format!("{} links to", shown(&visit.path));
    dead_target(&links, &pointers::schema(visit)?, Variant::Json, resources, context)
}
