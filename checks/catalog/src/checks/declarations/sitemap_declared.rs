use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use url::Url;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "sitemap-declared",
    revision: 2,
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
        let names = format!("robots.txt names {}", shown(first));
        let named = rules.sitemaps().iter().map(|it| survey.robots.url.join(it).ok());
        let fault = |url: Option<Url>| {
            let path = url.as_ref().map(path_of);
            let read = survey.sitemaps.iter().find(|it| Some(path_of(&it.url)) == path)?;
            match &read.file {
                Err(Problem::Absent(why)) => Some((&read.url, why)),
                _ => None,
            }
        };
        // One that is there will do. `sitemap` tells of the others.
        let faults: Option<Vec<_>> = named.map(fault).collect();
        return Ok(match faults.as_deref() {
            Some([(url, why), ..]) => Judgement::fail(format!("{names}, but {why}"))
                .with(Evidence::of_file(url, survey, context)),
            _ => Judgement::pass(names),
        }
        .measuring("declared", true)
        .with(robots));
    }
    let at = |url| survey.sitemaps.iter().find(|sitemap| sitemap.url == url);
    let usual = survey.scope.beside_home("/sitemap.xml");
    let customary = at(usual.clone()).or_else(|| at(survey.url("/sitemap.xml")));
    let url = customary.map_or(&usual, |sitemap| &sitemap.url);
    let path = shown(url.path());
    let judgement = match (customary.map(|sitemap| &sitemap.file), &survey.robots.file) {
        (Some(Ok(_) | Err(Problem::Malformed(_))), _) => {
            Judgement::partial(format!("{path} is there, but no robots.txt names it"))
        }
        (Some(Err(Problem::Unknown(gap))), _) | (_, RobotsFile::Unknown(gap)) => {
            return Err(gap.clone().into());
        }
        _ => Judgement::fail(format!("no robots.txt names a sitemap, and there is no {path}")),
    };
    Ok(judgement.with(robots).with(Evidence::of_file(url, survey, context)))
}
