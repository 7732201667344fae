use crawlsight_facts::page::commerce::{Consent, urls};
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::commerce_util::storefront;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "consent-wall",
    revision: 1,
    title: "Content does not wait for cookie consent",
    fix: "Send the whole page with the cookie notice laid over it. An agent does not press \"Accept\".",
    spec: "https://www.edpb.europa.eu/our-work-tools/our-documents/guidelines/guidelines-052020-consent-under-regulation-2016679_en",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, context: &Context) -> Judged {
    let path = shown(&visit.path);
    if ["cookie", "consent", "privacy"].iter().any(|topic| visit.path.contains(topic)) {
        return Err(Skip::NotApplicable(format!("{path} is itself about consent")));
    }
    let onward = visit.answer.reply.as_ref().ok().and_then(|reply| reply.redirect_target());
    let target = onward.as_ref().or((visit.redirects > 0).then_some(&visit.url));
    if let Some(target) = target.filter(|target| urls::asks_consent(target)) {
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
        Consent::Wall(words) => {
            Judgement::fail(format!("{path} has a cookie notice in place of its content"))
                .with(Evidence::of_visit(visit, context).saying(words))
        }
    })
}
