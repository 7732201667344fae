use crawlsight_config::SiteType;
use crawlsight_survey::Survey;

use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "brands-and-locations",
    revision: 1,
    title: "A dealer's markup lists its brands and its locations",
    why: "An agent asked for a dealer of one make nearby needs both facts.",
    fails: "A dealer's `AutoDealer` markup has only a name and an address.",
    passes: "The markup has a `brand` for each make, and a `department` for each showroom.",
    fix: "List the makes that you sell under brand, and each showroom or workshop under department, in the AutoDealer markup.",
    spec: "https://schema.org/department",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::of(survey, context)?;
    if site.kind != SiteType::Dealer {
        return Err(site.needless("only a vehicle dealer represents brands"));
    }
    let organizations = site.organizations();
    let with = |names: &[&'static str]| {
        organizations
            .iter()
            .find(|(_, it)| names.iter().any(|name| it.has(name)))
            .map(|(seen, _)| *seen)
    };
    let (judgement, seen) =
        match (with(&["brand"]), with(&["department", "subOrganization", "location"])) {
            (Some(seen), Some(_)) => {
                (Judgement::pass(site.typed("the markup lists brands and locations")), seen)
            }
            (Some(seen), None) => {
                (Judgement::partial(site.typed("the markup lists brands, and no department")), seen)
            }
            (None, Some(seen)) => {
                (Judgement::partial(site.typed("the markup lists locations, and no brand")), seen)
            }
            (None, None) => return site.lacks("the markup lists no brand and no department"),
        };
    Ok(judgement.with(site.evidence(seen)))
}
