use crawlsight_facts::file::Problem;
use crawlsight_facts::places::Found;
use crawlsight_facts::{Survey, places};

use crate::checks::wording::counted;
use crate::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "openapi",
    revision: 1,
    title: "A site with an API describes it in OpenAPI",
    fix: "Publish the description at /openapi.json, in OpenAPI 3, with a title and every operation.",
    spec: "https://spec.openapis.org/oas/latest.html",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let Found { resource, file } =
        places::openapi(&survey.scope, &survey.pages).find(&survey.resources)?;
    let (place, is_present) = (shown(resource.asked.path()), file.is_ok());
    let judgement = match file {
        Ok(api) if api.operations == 0 => {
            Judgement::partial(format!("{place} is {}, with no operation", api.format))
        }
        Ok(api) => Judgement::pass(format!(
            "{place} is {}, with {}",
            api.format,
            counted(api.operations, "operation")
        )),
        Err(Problem::Malformed(why)) => Judgement::fail(format!("{place} cannot be used: {why}")),
        Err(why) => match api_page(survey) {
            Some(page) => Judgement::fail(format!(
                "{} documents an API, and there is no {place}: {why}",
                shown(page)
            )),
            None => return Err(Skip::NotApplicable("the site shows no sign of an API".into())),
        },
    };
    let is_at_root = is_present && resource.asked == survey.url("/openapi.json");
    Ok(judgement
        .with(Evidence::of(resource, context))
        .measuring("present", is_present)
        .measuring("at_root", is_at_root))
}

fn api_page(survey: &Survey) -> Option<&str> {
    let served = survey.pages.iter().filter(|visit| visit.answer.served().is_ok());
    // `reference` is left out: a language or a library has one too.
    served.map(|visit| visit.url.path()).find(|path| {
        super::has_segment(path, &["api", "api-reference", "api-docs", "openapi", "swagger"])
    })
}
