use crawlsight_facts::page::commerce::{Consent, urls};
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::commerce_util::storefront;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "consent-wall",
    revision: 2,
    title: "Content does not wait for cookie consent",
    why: r#"An agent does not press "Accept", so it reads the notice and never the page."#,
    fails: "`/offers` redirects to `/cookie-consent`.",
    passes: "`/offers` is sent whole, with a cookie banner laid over it.",
    fix: "Send the whole page with the cookie notice laid over it. An agent does not press \"Accept\".",
    spec: "https://www.edpb.europa.eu/our-work-tools/our-documents/guidelines/guidelines-052020-consent-under-regulation-2016679_en",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, context: &Context) -> Judged {
    let path = shown(&visit.path);
    let onward = visit.answer.reply.as_ref().ok().and_then(|reply| reply.redirect_target());
    let target = onward.as_ref().or((visit.redirects > 0).then_some(&visit.url));
    if let Some(target) = target.filter(|target| urls::asks_consent(target)) {
        if is_about_consent(visit) {
            return Err(Skip::NotApplicable(format!("{path} is itself about consent")));
        }
        let evidence = Evidence::of_visit(visit, context).saying(target.as_str());
        return Ok(Judgement::fail(format!("{path} redirects to a consent page")).with(evidence));
    }
    Ok(match &storefront(visit)?.consent {
        Consent::NotAsked => {
            Judgement::pass(format!("{path} is served without asking for consent"))
        }
        Consent::Banner => {
            Judgement::pass(format!("{path} has its content beside the cookie notice"))
        }
        Consent::Wall(_) if is_about_consent(visit) => {
            return Err(Skip::NotApplicable(format!("{path} is itself about consent")));
        }
        Consent::Wall(words) => {
            Judgement::fail(format!("{path} has a cookie notice in place of its content"))
                .with(Evidence::of_visit(visit, context).saying(words))
        }
    })
}

/// By how its name starts: a recipe for cookies is not.
fn is_about_consent(visit: &Visit) -> bool {
    let name = visit.path.split('?').next().unwrap_or_default().trim_end_matches('/');
    let name = name.rsplit('/').next().unwrap_or_default();
    let mut words =
        name.split(['-', '_', '.']).filter(|it| !["manage", "your", "about"].contains(it));
    words.next().is_some_and(|first| {
        ["cookie", "consent", "privacy", "datenschutz"].iter().any(|it| first.starts_with(it))
    })
}
