use crawlsight_survey::Survey;

use super::by_age;
use crate::checks::provider_util::{evidence, told};
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "wayback-first-seen",
    revision: 1,
    title: "The Wayback Machine has known the domain for five years",
    why: "A long public history makes it more likely that models have met the site.",
    fails: "The Wayback Machine has no capture of the domain.",
    passes: "Its first capture is ten years old.",
    fix: "Let the Internet Archive's crawler in, and keep the domain when the site is rebuilt.",
    spec: "https://github.com/internetarchive/wayback/tree/master/wayback-cdx-server",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, _: &Context) -> Judged {
    let (said, brand) = told(survey, |outside| &outside.first_seen)?;
    let domain = &brand.domain.name;
    let judgement = match &said.value {
        Some(age) => by_age(age, format!("{domain} was first archived on {}", age.since)),
        None => Judgement::fail(format!("the Wayback Machine has no capture of {domain}")),
    };
    Ok(judgement.with(evidence(&said.asked)))
}
