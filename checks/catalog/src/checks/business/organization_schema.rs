use crawlsight_facts::page::entities::Syntax;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs;

use crate::check::judgement::shown;
use crate::checks::commerce_util::CommerceSite;
use crate::checks::developer_docs::MANUAL;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "organization-schema",
    revision: 2,
    title: "JSON-LD names the organization behind the site",
    why: "It tells an agent for certain who is behind the site.",
    fails: "No page of a shop has markup for an organization.",
    passes: r#"The home page has JSON-LD with `"@type": "Organization"` and a `name`."#,
    fix: "Put an Organization, or a narrower type such as AutoDealer or Store, with its name and url in the JSON-LD of the home page.",
    spec: "https://schema.org/Organization",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::of(survey, context)?;
    let best = site.organizations().into_iter().min_by_key(|(_, it)| !it.has("name"));
    let Some((seen, organization)) = best else {
        if !site.sells() && linked_docs::is_manual(&Lookup::of(survey)) {
            return Err(Skip::NotApplicable(MANUAL.into()));
        }
        return site.lacks("no page describes the organization behind the site");
    };
    let (path, kind) =
        (shown(seen.path()), excerpt(organization.types().next().unwrap_or_default(), 40));
    let judgement = match (organization.text("name"), organization.syntax()) {
        (None, _) => Judgement::partial(format!("the {kind} on {path} has no name")),
        (Some(name), Syntax::JsonLd) => Judgement::pass(format!(
            "{path} describes the {kind} \"{}\" in JSON-LD",
            excerpt(name, 60)
        )),
        (_, other) => {
            Judgement::partial(format!("{path} describes the {kind} in {} only", other.name()))
        }
    };
    Ok(judgement.with(site.evidence(seen)))
}
