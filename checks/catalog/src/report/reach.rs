//! Notes on which site a grade took itself to be of.

use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::topics::protocols::is_local;

use crate::check::judgement::shown;

pub(super) fn notes(survey: &Survey) -> impl Iterator<Item = String> {
    let home = &survey.scope.home;
    let folder = (home != "/").then(|| {
        let home = shown(home);
        format!("{home} was graded as a site of its own. Grade / for the whole host.")
    });
    let elsewhere = other_host(survey).map(|(how, host)| {
        let host = excerpt(&host, 100);
        format!(
            "{how} {host}, so those pages were not read. If this is a copy of that site, pass `--map-host {host}`."
        )
    });
    folder.into_iter().chain(elsewhere).chain(unread_queries(survey))
}

/// For a site that has its pages' names in the query, as wikis and forums do.
fn unread_queries(survey: &Survey) -> Option<String> {
    let urls = survey.unread_queries();
    let shortest = urls.iter().map(path_of).min_by_key(|path| path.len())?;
    (urls.len() > survey.pages.len() && !survey.has_sitemap()).then(|| {
        let (count, path) = (urls.len(), shown(shortest));
        format!(
            "{count} links with a query, such as {path}, were not followed, since fetching them might trigger an action. List the pages in a sitemap, or name them with `--page`, to have them read."
        )
    })
}

/// The host at which the site says that its pages are, if that is not known to be its own.
fn other_host(survey: &Survey) -> Option<(&'static str, String)> {
    let moved = survey.pages.first().filter(|_| survey.outage().is_some()).and_then(|page| {
        let target = page.answer.admitted().ok()?.redirect_target()?;
        Some(("The site redirects to", target.host_str()?.to_owned()))
    });
    let (how, host) = moved
        .or_else(|| Some(("The sitemap lists pages on", survey.sitemap_host()?)))
        .or_else(|| Some(("llms.txt lists pages on", survey.llms_txt_host()?)))
        .or_else(|| {
            let is_lone_copy = survey.pages.len() == 1 && is_local(&survey.scope.root);
            Some((
                "The home page links to pages on",
                survey.linked_host().filter(|_| is_lone_copy)?,
            ))
        })?;
    let url = format!("http://{host}/").parse().ok()?;
    survey.own(&url).is_none().then_some((how, host))
}
