use crawlsight_config::SiteType;
use crawlsight_facts::Gap;
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::page::commerce::urls;
use crawlsight_survey::Survey;

use crate::check::judgement::shown;
use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "crawlable-filters",
    revision: 3,
    title: "Search and filters have URLs that an agent may fetch",
    why: "An agent narrows a large stock by URL, since it cannot work a scripted filter.",
    fails: "A large shop's search and filters are buttons that only a script handles.",
    passes: r#"The shop has `<form method="get" action="/search">`, and robots.txt allows `/search`."#,
    fix: "Make categories and filters plain links or a GET form, and leave the useful ones open in robots.txt.",
    spec: "https://developers.google.com/search/docs/crawling-indexing/crawling-managing-faceted-navigation",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::selling(survey, context)?;
    let mut closed = None;
    for (seen, url) in site.filter_urls() {
        let (path, evidence) = (shown(path_of(&url)), site.evidence(seen));
        let verdict = match &survey.robots.file {
            RobotsFile::Rules(rules) => Some(rules.verdict("*", path_of(&url))),
            _ => None,
        };
        let Some(verdict) = verdict.filter(|verdict| !verdict.allowed) else {
            return Ok(Judgement::pass(
                site.typed(&format!("the stock can be narrowed by URL, as in {path}")),
            )
            .with(evidence));
        };
        let reason = site.typed(&format!("robots.txt disallows every filter URL, such as {path}"));
        closed.get_or_insert(
            Judgement::partial(reason).with(evidence.by_rule(verdict.rule.as_ref())),
        );
    }
    closed.map_or_else(
        || {
            site.read_all(urls::names_list)?;
            if let Some(url) = site.unread_link() {
                return Err(Gap::NotFetched(format!(
                    "{} may list a category, and is not in the sample. Raise `--pages`, or name a category with `--page`",
                    shown(path_of(&url))
                ))
                .into());
            }
            if site.kind == SiteType::Shop && site.shows_all_on_home() {
                return Err(site.needless("the home page links to each of its few products"));
            }
            site.lacks("no link or GET form searches or filters the stock")
        },
        Ok,
    )
}
