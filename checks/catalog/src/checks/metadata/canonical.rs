use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "canonical-link",
    revision: 1,
    title: "Pages name their canonical URL",
    fix: "Add <link rel=\"canonical\" href=\"...\"> to each page's head.",
    spec: "https://www.rfc-editor.org/rfc/rfc6596",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    let path = shown(&visit.path);
    Ok(match &super::html(visit)?.canonical {
        Some(url) => Judgement::pass(format!("{path} names {} as canonical", shown(url.as_str()))),
        None => Judgement::fail(format!("{path} has no canonical link")),
    })
}
