use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "sitemap-declared",
    revision: 1,
    title: "robots.txt names a sitemap",
    fix: "Add a line to robots.txt with the sitemap's whole URL: `Sitemap: https://example.com/sitemap.xml`.",
    spec: "https://www.sitemaps.org/protocol.html#submit_robots",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let robots = Evidence::of_file(&survey.robots.url, survey, context);
    if let RobotsFile::Rules(rules) = &survey.robots.file
        && let Some(first) = rules.sitemaps().first()
    {
        return Ok(Judgement::pass(format!("robots.txt names {}", shown(first))).with(robots));
    }
    let url = survey.url("/sitemap.xml");
    let customary = survey.sitemaps.iter().find(|sitemap| sitemap.url == url);
    let judgement = match (customary.map(|sitemap| &sitemap.file), &survey.robots.file) {
        (Some(Ok(_) | Err(Problem::Malformed(_))), _) => {
            Judgement::partial("/sitemap.xml is there, but no robots.txt names it")
        }
        (Some(Err(Problem::Unknown(gap))), _) | (_, RobotsFile::Unknown(gap)) => {
            return Err(gap.clone().into());
        }
        _ => Judgement::fail("no robots.txt names a sitemap, and there is no /sitemap.xml"),
    };
    Ok(judgement.with(robots).with(Evidence::of_file(&url, survey, context)))
}
