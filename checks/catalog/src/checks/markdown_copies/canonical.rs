use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "markdown-canonical",
    revision: 1,
    title: "Mirrors name their page as canonical",
    fix: "Send `Link: <the page's URL>; rel=\"canonical\"` with each mirror, so that agents cite the page.",
    spec: "https://www.rfc-editor.org/rfc/rfc6596",
    draft: false,
    run: Run::PageWith(judge),
};

fn judge(visit: &Visit, resources: &Resources, context: &Context) -> Judged {
    let (resource, _) = super::read(visit, resources)?;
    let path = shown(resource.asked.path());

    let judgement = match resource.answer.served()?.canonical_header() {
        Some(url) => Judgement::pass(format!("{path} names {} as canonical", shown(url.path()))),
        None => Judgement::fail(format!("{path} has no Link header with rel=canonical")),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}
