use crawlsight_facts::Gap;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "sitemap",
    revision: 1,
    title: "A well-formed sitemap lists the pages",
    fix: "Publish /sitemap.xml with the site's public pages, and name it in a Sitemap line of robots.txt.",
    spec: "https://www.sitemaps.org/protocol.html",
    draft: false,
    run: Run::Site(judge),
};

pub(crate) fn judge(survey: &Survey, context: &Context) -> Judged {
    let read =
        || survey.sitemaps.iter().filter_map(|found| Some((&found.url, found.file.as_ref().ok()?)));
    let pages: usize = read().map(|(_, sitemap)| sitemap.pages.len()).sum();
    if pages == 0 {
        return without_pages(survey, context);
    }
    let listed = format!("the sitemap lists {pages} {}", if pages == 1 { "page" } else { "pages" });
    // The first is where the sitemap was looked for, and the others were named.
    let was_found = |nth: usize| survey.sitemaps[..nth].iter().any(|earlier| earlier.file.is_ok());
    let dead = survey.sitemaps.iter().enumerate().find(|(nth, found)| {
        matches!(found.file, Err(Problem::Absent(_) | Problem::Malformed(_))) && was_found(*nth)
    });
    if let Some((_, dead)) = dead {
        let reason =
            format!("{listed}, but {} is named and cannot be used", shown(dead.url.path()));
        return Ok(Judgement::partial(reason).with(Evidence::of_file(&dead.url, survey, context)));
    }
    let faulty = read().find_map(|(url, sitemap)| Some((url, sitemap.fault.as_ref()?)));
    Ok(match faulty {
        Some((url, fault)) => {
            Judgement::partial(format!("{listed}, but is not well-formed: {fault}"))
                .with(Evidence::of_file(url, survey, context))
        }
        None => read().take(1).fold(Judgement::pass(listed), |pass, (url, _)| {
            pass.with(Evidence::of_file(url, survey, context))
        }),
    })
}

fn without_pages(survey: &Survey, context: &Context) -> Judged {
    let problems =
        survey.sitemaps.iter().filter_map(|found| Some((&found.url, found.file.as_ref().err()?)));
    // A file that could not be seen may be the one that lists the pages.
    let telling = problems.min_by_key(|(_, problem)| match problem {
        Problem::Unknown(_) => 0,
        Problem::Malformed(_) => 1,
        Problem::Absent(_) => 2,
    });
    match (telling, survey.sitemaps.first()) {
        (Some((url, problem)), _) => {
            let has_index = survey.sitemaps.iter().any(|found| found.file.is_ok());
            let name = if has_index {
                format!("sitemap at {}, which the index names", shown(url.path()))
            } else {
                "sitemap".into()
            };
            super::lacking(&name, Evidence::of_file(url, survey, context), problem)
        }
        (None, Some(empty)) => Ok(Judgement::fail("the sitemap lists no pages")
            .with(Evidence::of_file(&empty.url, survey, context))),
        (None, None) => Err(Gap::NotFetched("no sitemap was asked for".into()).into()),
    }
}
