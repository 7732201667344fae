use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs;

use crate::check::judgement::shown;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt-modular",
    revision: 1,
    title: "Each product area has an llms.txt of its own",
    why: "An agent can load the guide to one area without the rest of a large site.",
    fails: "There is only `/llms.txt`.",
    passes: "`/llms.txt` links to `/docs/llms.txt` and `/api/llms.txt`, and both are there.",
    fix: "On a large site, publish one for each area, such as /docs/llms.txt and /api/llms.txt, and link to them from the main one.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (_, evidence) = super::read(survey, context)?;
    let guides = linked_docs::area_guides(&Lookup::of(survey))?.unwrap_or_default();
    let found = guides.iter().filter(|(_, read)| read.is_ok());
    let found: Vec<_> = found.map(|(url, _)| shown(url.path())).collect();
    let gap = guides.iter().find_map(|(_, read)| match read {
        Err(Problem::Unknown(gap)) => Some(gap.clone()),
        _ => None,
    });
    let judgement = match (found.as_slice(), gap) {
        ([] | [_], Some(gap)) => return Err(gap.into()),
        ([], None) => Judgement::fail("no area has an llms.txt of its own"),
        ([one], None) => Judgement::partial(format!("only one area has a file of its own, {one}")),
        (all, _) => {
            Judgement::pass(format!("areas have files of their own, such as {}", all.join(", ")))
        }
    };
    Ok(judgement.with(evidence))
}
