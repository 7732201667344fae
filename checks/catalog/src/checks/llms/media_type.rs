use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::well_known::{self, Found};

use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt-type",
    revision: 1,
    title: "llms.txt is served as text/plain",
    why: "Some clients refuse or download a file whose type is not text.",
    fails: "llms.txt is sent as `application/octet-stream`.",
    passes: "It is sent as `text/plain; charset=utf-8`.",
    fix: "Send `Content-Type: text/plain; charset=utf-8` with llms.txt.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let Found { resource, file } = well_known::llms_txt(&survey.scope).find(&survey.resources)?;
    let (Ok(reply), Ok(_) | Err(Problem::Malformed(_))) = (resource.file(), file) else {
        return Err(super::none());
    };
    let judgement = match reply.media_type().as_str() {
        "text/plain" => Judgement::pass("llms.txt is text/plain"),
        kind @ ("text/markdown" | "text/x-markdown") => Judgement::partial(format!(
            "llms.txt is {kind}, which some clients download rather than read"
        )),
        "" => Judgement::fail("llms.txt has no Content-Type"),
        other => Judgement::fail(format!("llms.txt is served as {}", excerpt(other, 60))),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}
