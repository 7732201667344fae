use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_survey::Survey;

use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "robots-present",
    revision: 1,
    title: "The site has a robots.txt",
    why: "It is the first file that a crawler asks for, and where it learns your rules and your sitemap.",
    fails: "`/robots.txt` answers 404.",
    passes: "`/robots.txt` has `User-agent: *` and `Allow: /`.",
    fix: "Publish /robots.txt as plain text. `User-agent: *`, `Allow: /` and a Sitemap line will do.",
    spec: "https://www.rfc-editor.org/rfc/rfc9309",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let judgement = match (super::rules_in_force(survey)?, &survey.robots.file) {
        (Some(_), _) => Judgement::pass("robots.txt is there"),
        (None, RobotsFile::NotRobots { what, .. }) => {
            Judgement::fail(format!("there is no robots.txt: the site answers with {what}"))
        }
        (None, _) => Judgement::fail("there is no robots.txt"),
    };
    Ok(judgement.with(Evidence::of_file(&survey.robots.url, survey, context)))
}
