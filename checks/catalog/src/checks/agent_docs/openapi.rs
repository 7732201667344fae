use crawlsight_facts::Gap;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::{Capability, Presence};
use crawlsight_survey::topics::api::{Api, Described};
use crawlsight_survey::topics::pointers;

use crate::check::applicability::require;
use crate::check::judgement::shown;
use crate::checks::api::{BUILT_IN, too_much};
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "openapi",
    revision: 3,
    title: "A site with an API describes it in OpenAPI",
    why: "Agents turn an OpenAPI description into tools that they can call.",
    fails: "The docs describe a REST API, and `/openapi.json` answers 404.",
    passes: "`/openapi.json` is OpenAPI 3, with a title and the API's operations.",
    fix: "Publish the description at /openapi.json, in OpenAPI 3, with a title and every operation.",
    spec: "https://spec.openapis.org/oas/latest.html",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    if survey.hints().rules_out(Capability::Rest) {
        require(Capability::Rest, survey, context)?;
    }
    let Described { resource, file, .. } =
        survey.derived::<Api>().rest.described.as_ref().map_err(Gap::clone)?;
    let (place, is_present) = (shown(resource.asked.path()), file.is_ok());
    let judgement = match file.as_ref().map(|description| &description.summary) {
        Ok(api) if api.operations == 0 => {
            Judgement::partial(format!("{place} is {}, with no operation", api.format))
        }
        Ok(api) => Judgement::pass(format!(
            "{place} is {}, with {}",
            api.format,
            counted(api.operations, "operation")
        )),
        Err(Problem::Malformed(why)) => Judgement::fail(format!("{place} cannot be used: {why}")),
        Err(Problem::Unknown(gap)) => return Err(too_much(&place, gap).into()),
        Err(_) if survey.derived::<Api>().rest.is_built_in => {
            return Err(Skip::NotApplicable(BUILT_IN.into()));
        }
        Err(why) => match sign(survey) {
            Some(sign) => Judgement::fail(format!("{sign}, and there is no {place}: {why}")),
            None => return Err(Skip::NotApplicable("the site shows no sign of a REST API".into())),
        },
    };
    let is_at_root = is_present && resource.asked == survey.url("/openapi.json");
    Ok(judgement
        .with(Evidence::of(resource, context))
        .measuring("present", is_present)
        .measuring("at_root", is_at_root))
}

fn sign(survey: &Survey) -> Option<String> {
    match Capability::Rest.on(survey) {
        Presence::Present(sign) if sign.url.is_some() => Some(sign.why.clone()),
        _ if Capability::Graphql.on(survey).is_present()
            && survey.hints().says(Capability::Rest).is_none() =>
        {
            None
        }
        _ if Capability::Api.on(survey).is_present() => {
            Some("the settings say that there is an API".into())
        }
        _ => api_page(survey).map(|page| format!("{} documents an API", shown(page))),
    }
}

fn api_page(survey: &Survey) -> Option<&str> {
    let page = survey.pages.iter().find(|visit| pointers::documents_http_api(visit))?;
    Some(page.url.path())
}
