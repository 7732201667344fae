use crawlsight_facts::Gap;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::markdown::{Document, is_markdown_url};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::{Resource, Variant};
use crawlsight_survey::crawl::well_known;

use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt-links",
    revision: 2,
    title: "The links of llms.txt answer",
    why: "An agent takes these links for the best pages, and wastes its few fetches on dead ones.",
    fails: "Most of the links in llms.txt answer 404.",
    passes: "Every link that is tried answers 200.",
    fix: "Correct or remove the dead links. Generate llms.txt with the site, so that it stays current.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (file, evidence) = super::read(survey, context)?;

    let (mut alive, mut dead, mut skip) = (0, Vec::new(), super::linkless());
    for url in well_known::sampled_links(&file, &survey.scope) {
        let fetched = survey.resources.get(&url, Variant::Glance);
        match fetched.and_then(|resource| Ok((resource, fault(resource)?))) {
            Ok((resource, Some(fault))) => {
                dead.push(Evidence::of(resource, context).saying(&fault))
            }
            Ok((_, None)) => alive += 1,
            Err(gap) => skip = gap.into(),
        }
    }
    let tried = format!("{} tried", counted(alive + dead.len(), "link"));
    let reason = format!("llms.txt has {} dead among the {tried}", dead.len());
    let judgement = match dead.len() {
        0 if alive == 0 => return Err(skip),
        0 => Judgement::pass(format!("llms.txt has no dead one among the {tried}")).with(evidence),
        count if count < alive => Judgement::partial(reason),
        _ => Judgement::fail(reason),
    };
    let judgement =
        judgement.measuring("dead_share", dead.len() as f64 / (alive + dead.len()) as f64);
    Ok(dead.into_iter().fold(judgement, Judgement::with))
}

/// Why a link is dead, if it is.
fn fault(resource: &Resource) -> Result<Option<String>, Gap> {
    if let Some(status @ (404 | 410 | 500..)) = resource.answer.status()
        && resource.answer.outcome() != Outcome::Challenged
    {
        return Ok(Some(format!("it answers {status}")));
    }
    let reply = resource.answer.served()?;
    // A link that was redirected to a page still leads to the content.
    Ok(match is_markdown_url(&resource.url).then(|| Document::read(reply)) {
        // Code hosts show a Markdown file as a page.
        Some(Err(Problem::Absent(why))) if !resource.url.path().contains("/blob/") => Some(why),
        _ => None,
    })
}
