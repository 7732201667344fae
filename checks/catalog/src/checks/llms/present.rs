use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::well_known::{self, Found};

use crate::{Check, Context, Evidence, Judged, Judgement, Run, Verdict};

pub const CHECK: Check = Check {
    id: "llms-txt-present",
    revision: 1,
    title: "The site has an llms.txt",
    why: "It is where an agent looks first for a guide to the site.",
    fails: "`/llms.txt` and `/llms-full.txt` both answer 404.",
    passes: "`/llms.txt` is a text file.",
    fix: "Publish /llms.txt as a text file, outside any catch-all route.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let Found { resource, file } = well_known::llms_txt(&survey.scope).find(&survey.resources)?;
    let path = resource.asked.path();
    let (has_index, has_text) = (!matches!(file, Err(Problem::Absent(_))), file.is_ok());
    let judgement = match file {
        Ok(_) => Judgement::pass(format!("{path} is there")),
        Err(Problem::Malformed(why)) => Judgement::partial(format!("{path} is there, but {why}")),
        Err(why) => match well_known::llms_full_txt(&survey.scope).find(&survey.resources) {
            Ok(Found { resource: full, file: Ok(_) }) => {
                Judgement::partial(format!("there is {} and no llms.txt", full.asked.path()))
                    .with(Evidence::of(full, context))
            }
            _ => Judgement::fail(format!("there is no llms.txt: {why}")),
        },
    };
    let has_either = judgement.verdict > Verdict::Fail;
    Ok(judgement
        .with(Evidence::of(resource, context))
        .measuring("either", has_either)
        .measuring("index", has_index)
        .measuring("text", has_text))
}
