use crawlsight_facts::formats::ai_txt;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::Variant;

use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "ai-txt",
    revision: 1,
    title: "ai.txt, where there is one, states permissions",
    why: "The few crawlers that read ai.txt learn nothing from a file that they cannot parse.",
    fails: "`/ai.txt` is there, but is empty.",
    passes: "`/ai.txt` has `User-Agent: *` and `Allow: /`.",
    fix: "Write /ai.txt as plain text, with a User-Agent line and Allow or Disallow lines. Few crawlers read it, so say the same in robots.txt.",
    spec: "https://site.spawning.ai/spawning-ai-txt",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let resource = survey.at(ai_txt::PATH, Variant::Browser)?;
    let judgement = match resource.file().and_then(ai_txt::count_rules) {
        Ok(0) => Judgement::partial("ai.txt has no Allow or Disallow line"),
        Ok(_) => Judgement::pass("ai.txt states permissions"),
        Err(Problem::Malformed(why)) => Judgement::fail(format!("ai.txt cannot be used: {why}")),
        Err(Problem::Absent(why)) => {
            return Err(Skip::NotApplicable(format!("there is no ai.txt: {why}")));
        }
        Err(Problem::Unknown(gap)) => return Err(gap.into()),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}
