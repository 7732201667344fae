use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::topics::linked_docs::HiddenRedirect;

use crate::check::judgement::shown;
use crate::checks::pages::served;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "redirect-hygiene",
    revision: 1,
    title: "Pages are reached without a refresh, a script or another site",
    why: "Most agents follow only HTTP redirects, and stop at a stub.",
    fails: r#"`/old` is a nearly empty page with `<meta http-equiv="refresh" content="0; url=/new">`."#,
    passes: "`/old` answers 301 with `Location: /new`.",
    fix: "Redirect with status 301 or 308, not with a meta refresh or a script, and list the final address in the sitemap. Script redirects are a heuristic: only short inline scripts on a nearly empty page are read.",
    spec: "https://www.rfc-editor.org/rfc/rfc9110#name-redirection-3xx",
    draft: false,
    run: Run::PageWith(judge),
};

fn judge(visit: &Visit, _: &Resources, context: &Context) -> Judged {
    let path = shown(&visit.path);
    if !visit.answer.is_admitted() {
        served(visit)?;
    }
    let (how, words) = match HiddenRedirect::of(visit)? {
        None => return Ok(Judgement::pass(format!("{path} is reached by HTTP alone"))),
        Some(HiddenRedirect::Refresh(target)) => ("is a stub with a meta refresh", target),
        Some(HiddenRedirect::Script(call)) => ("is a stub that only a script leaves", call),
        Some(HiddenRedirect::OtherSite(host)) => ("redirects to another site", host),
    };
    Ok(Judgement::fail(format!("{path} {how}"))
        .with(Evidence::of_visit(visit, context).saying(&words)))
}
