use crawlsight_facts::http::scope::Scope;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::{Gap, Refusal};
use crawlsight_survey::crawl::survey::{KnownBy, Visit};
use url::Url;

use crate::check::judgement::shown;
use crate::{Check, Context, Judged, Judgement, Run, Skip, Vantage};

pub const CHECK: Check = Check {
    id: "page-status",
    revision: 3,
    title: "Pages answer with status 200",
    why: "An agent that follows your sitemap or links to a dead page gets nothing to read or cite.",
    fails: "The sitemap lists `/guide`, which answers 404.",
    passes: "`/guide` answers 200.",
    fix: "Restore the page, or take it out of the sitemap, llms.txt and the links that lead to it.",
    spec: "https://www.rfc-editor.org/rfc/rfc9110#name-200-ok",
    draft: false,
    run: Run::Page(judge),
};

/// How the reason for a soft 404 ends.
pub(crate) const STAND_IN: &str = "with the same short notice as other listed pages";

fn judge(visit: &Visit, context: &Context) -> Judged {
    let reply = match &visit.answer.reply {
        Err(Gap::Withheld(why)) if visit.redirects > 1 => {
            return Ok(Judgement::fail(format!("at {} {why}", shown(&visit.path))));
        }
        reply => reply.as_ref().map_err(Gap::clone)?,
    };
    let reason = format!("{} answers {}", shown(&visit.path), reply.status);
    let leaves = |target: Url| Scope::new(&visit.url).own(&target).is_none();
    let judgement = match visit.answer.outcome() {
        Outcome::NotFound | Outcome::Error => Judgement::fail(reason),
        Outcome::Blocked | Outcome::Redirected if is_closed_to_all(visit, context) => {
            let is_listed = visit.offered.is_some_and(|it| it.known_by != KnownBy::Link);
            let listed = if is_listed { "is listed, but " } else { "" };
            Judgement::fail(format!("{} {listed}is closed even to a browser", shown(&visit.path)))
        }
        // A refusal of the grader says nothing about the page.
        _ => match visit.answer.admitted()?.status {
            200 if visit.falls_back_to_home() => {
                Judgement::partial(format!("{} redirects to the home page", shown(&visit.path)))
            }
            200 if visit.offered.is_some_and(|it| it.is_stand_in) => {
                Judgement::fail(format!("{reason} {STAND_IN}"))
            }
            200 => Judgement::pass(reason),
            201..300 => Judgement::fail(reason),
            _ if reply.redirect_target().is_some_and(leaves) => {
                return Err(Skip::NotApplicable("the page has moved to another site".into()));
            }
            _ => Judgement::fail(format!("{reason}, and its redirects lead to no page")),
        },
    };
    Ok(judgement.measuring("status", f64::from(reply.status)))
}

/// From outside, a 403 may be a firewall's answer to the grade itself. A demand to sign in is not.
fn is_closed_to_all(visit: &Visit, context: &Context) -> bool {
    let is_for_all = |refusal: &Refusal| {
        refusal.vendor.is_none()
            && (context.vantage == Vantage::Origin
                || refusal.status == Some(401)
                || refusal.outcome == Outcome::Redirected)
    };
    visit.offered.is_some() && !visit.is_key && visit.answer.refusal().is_some_and(is_for_all)
}
