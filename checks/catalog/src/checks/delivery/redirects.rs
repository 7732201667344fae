use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::pages::served;
use crate::checks::wording::counted;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "page-redirects",
    revision: 1,
    title: "Pages are at most one redirect away",
    why: "Each redirect costs an agent time, and some agents follow only a few.",
    fails: "`/a` redirects to `/a/`, which redirects to `/en/a/`.",
    passes: "`/a` redirects straight to `/en/a/`.",
    fix: "Redirect straight to the final URL, and list that URL in the sitemap and in links.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    let reason = format!("{} takes {}", shown(&visit.path), counted(visit.redirects, "redirect"));
    if visit.redirects > 1 {
        return Ok(Judgement::fail(reason));
    }
    served(visit)?;
    Ok(Judgement::pass(reason))
}
