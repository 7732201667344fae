use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use url::Url;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Verdict};

pub const CHECK: Check = Check {
    id: "sitemap-declared",
    revision: 3,
    title: "robots.txt names a sitemap",
    why: "Crawlers look in robots.txt for the sitemap's address.",
    fails: "robots.txt has `Sitemap: https://shop.example/old.xml`, which answers 404.",
    passes: "robots.txt has `Sitemap: https://shop.example/sitemap.xml`, and that file is there.",
    fix: "Add a line to robots.txt with the sitemap's whole URL: `Sitemap: https://example.com/sitemap.xml`.",
    spec: "https://www.sitemaps.org/protocol.html#submit_robots",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let robots = Evidence::of_file(&survey.robots.url, survey, context);
    if let RobotsFile::Rules(rules) = &survey.robots.file {
        // One that is there will do. `sitemap` tells of the others.
        let lines = rules.sitemaps().iter().map(|line| of_line(line, survey, context));
        let best = lines.min_by_key(|judged| match judged.as_ref().map(|it| it.verdict) {
            Ok(Verdict::Pass) => 0,
            Err(_) => 1,
            Ok(Verdict::Partial) => 2,
            Ok(Verdict::Fail) => 3,
        });
        if let Some(best) = best {
            return Ok(best?.measuring("declared", true).with(robots));
        }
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

fn of_line(line: &str, survey: &Survey, context: &Context) -> Judged {
    let names = format!("robots.txt names {}", shown(line));
    let Ok(named) = survey.robots.url.join(line) else { return Ok(Judgement::pass(names)) };
    let Some(read) = survey.sitemaps.iter().find(|it| path_of(&it.url) == path_of(&named)) else {
        return Ok(Judgement::pass(names));
    };
    let is_foreign = survey.own(&named).is_none();
    let judgement = match (&read.file, pages_host_apart_from(&named, survey)) {
        (Err(Problem::Absent(why)), _) => Judgement::fail(format!("{names}, but {why}")),
        (Err(Problem::Malformed(why)), _) if is_foreign => {
            Judgement::fail(format!("{names}, but {why}"))
        }
        (Err(Problem::Unknown(gap)), _) if is_foreign && read.url == named => {
            return Err(gap.clone().into());
        }
        // A copy is asked in place of any host, so its answer says nothing of the named one.
        (Ok(_), Some(host)) if is_foreign && read.url != named => {
            Judgement::partial(format!("{names}, but the site's pages are on {}", shown(&host)))
        }
        _ => return Ok(Judgement::pass(names)),
    };
    Ok(judgement.with(Evidence::of_file(&read.url, survey, context)))
}

/// The production host of the sitemaps' pages, unless `url` is on it or under it.
fn pages_host_apart_from(url: &Url, survey: &Survey) -> Option<String> {
    let host = survey.sitemap_host().filter(|it| Some(&**it) != survey.scope.root.host_str())?;
    let below = format!(".{}", host.trim_start_matches("www."));
    (!format!(".{}", url.host_str()?).ends_with(&below)).then_some(host)
}
