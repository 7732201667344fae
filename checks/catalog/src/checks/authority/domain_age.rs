use crawlsight_facts::Gap;
use crawlsight_survey::Survey;
use crawlsight_survey::providers::authority::Registration;

use super::by_age;
use crate::checks::provider_util::{evidence, told};
use crate::{Check, Context, Judged, Run, Skip};

pub const CHECK: Check = Check {
    id: "domain-age",
    revision: 1,
    title: "The domain was registered five years ago or more",
    why: "The search engines that agents rely on tend to trust an established domain more than a new one.",
    fails: "The domain was registered three months ago.",
    passes: "The domain was registered eight years ago.",
    fix: "Keep the domain, and renew it on time: one that lapses starts again.",
    spec: "https://www.rfc-editor.org/rfc/rfc9083",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, _: &Context) -> Judged {
    let (said, brand) = told(survey, |outside| &outside.registration)?;
    let domain = &brand.domain.name;
    let why = match &said.value {
        Registration::Dated(age) => {
            let reason = format!("{domain} was registered on {}", age.since);
            return Ok(by_age(age, reason).with(evidence(&said.asked)));
        }
        Registration::Hosted => {
            let why = format!("{domain} is a platform's name, with no registration of its own");
            return Err(Skip::NotApplicable(why));
        }
        Registration::NoServer => format!("the registry of {domain} has no RDAP server"),
        Registration::NoRecord => format!("RDAP has no record of {domain}"),
        _ => format!("the registry of {domain} does not publish its registration date"),
    };
    Err(Gap::Withheld(why).into())
}
