use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "canonical-link",
    revision: 2,
    title: "Pages name their canonical URL, on the site's own host",
    fix: "Add <link rel=\"canonical\" href=\"...\"> to each page's head. One that names another host is often a staging setting that was shipped. If that host is yours, add it to `hosts` or `--map-host`.",
    spec: "https://www.rfc-editor.org/rfc/rfc6596",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    let path = shown(&visit.path);
    Ok(match &super::html(visit)?.canonical {
        Some(url) if visit.offered.is_some_and(|it| it.is_canonical_elsewhere) => {
            let url = shown(url.as_str());
            let reason = format!("{path} names {url} as canonical, which is not on this site");
            Judgement { loses_page: true, ..Judgement::fail(reason) }
        }
        Some(url) => Judgement::pass(format!("{path} names {} as canonical", shown(url.as_str()))),
        None => Judgement::fail(format!("{path} has no canonical link")),
    })
}
