//! Fetches the files that are written for agents, and each page's Markdown.

use crawlsight_facts::BodyKind;
use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::outcome::is_login_url;
use crawlsight_facts::page::markdown::Document;
use crawlsight_survey::crawl::resource::{Resource, Variant};
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::crawl::well_known::{self, Places};
use crawlsight_survey::topics::pointers;
use futures::future::join_all;
use url::Url;

use super::Gathering;

pub(super) async fn gather(site: &Gathering<'_>) {
    let scope = &site.survey.scope;
    let (sitemap, openapi) =
        (well_known::sitemap_md(scope), well_known::openapi(scope, &site.survey.pages));
    futures::join!(
        llms_txt(site),
        guides(site),
        search(site, &sitemap),
        search(site, &openapi),
        other_scheme(site),
    );
}

/// Two fetches, and more only where there is a sign that the site has Markdown.
pub(super) async fn gather_page(site: &Gathering<'_>, page: &Visit) {
    if page.answer.served().is_err() {
        return;
    }
    let negotiated = site.get(&page.url, Variant::Markdown);
    if !well_known::may_have_mirror(page) {
        negotiated.await;
        return;
    }
    let mirror = well_known::mirror(page);
    let (negotiated, found) = futures::join!(negotiated, first_of(site, &mirror, &mirror.usual));
    let negotiates = || negotiated.file().is_ok_and(|reply| reply.kind() == BodyKind::Markdown);
    let names_one =
        || page.answer.served().is_ok_and(|reply| well_known::markdown_alternate(reply).is_some());
    if found.is_none() && (page.is_key || negotiates() || names_one() || has_mirrors(site).await) {
        first_of(site, &mirror, &mirror.unusual).await;
    }
}

/// Fetches what a page's canonical, glossary and schema links lead to.
pub(super) async fn gather_targets(site: &Gathering<'_>, page: &Visit) {
    let survey = site.survey;
    let is_open =
        |url: &Url| survey.own(url).is_some() && !survey.is_disallowed(url) && !is_login_url(url);
    // The further pages of a large sample mostly name the same few, which are known to answer.
    // The home page is wanted for its title too.
    let is_known = |url: &Url, variant| {
        let known = survey.resources.get(url, variant);
        url.path() != "/" && known.is_ok_and(|it| it.answer.is_admitted())
    };
    let targets = pointers::targets(page).filter(|(url, it)| is_open(url) && !is_known(url, *it));
    join_all(targets.map(|(url, variant)| async move { site.get(&url, variant).await })).await;
}

async fn has_mirrors(site: &Gathering<'_>) -> bool {
    let survey = site.survey;
    if survey
        .llms_txt
        .file
        .as_ref()
        .is_ok_and(|file| well_known::lists_mirrors(file, &survey.scope))
    {
        return true;
    }
    let Some(key) =
        survey.pages.iter().find(|page| page.is_key && well_known::may_have_mirror(page))
    else {
        return false;
    };
    let mirror = well_known::mirror(key);
    // The survey has its resources by the time that the further pages of a large sample come.
    match mirror.usual.iter().all(|url| survey.resources.get(url, mirror.variant).is_ok()) {
        true => mirror.find(&survey.resources).is_ok_and(|found| found.file.is_ok()),
        false => search(site, &mirror).await.is_some(),
    }
}

async fn llms_txt(site: &Gathering<'_>) {
    let scope = &site.survey.scope;
    let Some((_, file)) = search(site, &well_known::llms_txt(scope)).await else { return };
    let links = well_known::sampled_links(&file, scope);
    let safe = links.iter().filter(|url| !is_login_url(url) && !acts(url));
    join_all(safe.map(|url| site.get(url, Variant::Glance))).await;
}

async fn guides(site: &Gathering<'_>) {
    let scope = &site.survey.scope;
    let (agents, full) = (well_known::agents_md(scope), well_known::llms_full_txt(scope));
    // Where llms-full.txt stands for AGENTS.md, all of its headings matter.
    if let (None, Some((start, Document { is_whole: false, .. }))) =
        futures::join!(search(site, &agents), search(site, &full))
    {
        site.get(&start.asked, Variant::Browser).await;
    }
}

/// At an origin the other scheme is another server, or none.
async fn other_scheme(site: &Gathering<'_>) {
    let route = site.fetcher.route();
    let is_public = !route.is_to_origin() && !route.takes_any_host();
    if let Some(url) = well_known::other_scheme(&route.root()).filter(|_| is_public) {
        site.get(&url, Variant::Glance).await;
    }
}

/// The best place, and then the others at once.
async fn search<T>(site: &Gathering<'_>, places: &Places<T>) -> Option<(Resource, T)> {
    let urls: Vec<Url> = places.usual.iter().chain(&places.unusual).cloned().collect();
    let (best, others) = urls.split_at_checked(1)?;
    match first_of(site, places, best).await {
        None => first_of(site, places, others).await,
        found => found,
    }
}

async fn first_of<T>(
    site: &Gathering<'_>,
    places: &Places<T>,
    urls: &[Url],
) -> Option<(Resource, T)> {
    let fetched = join_all(urls.iter().map(|url| site.get(url, places.variant))).await;
    fetched
        .into_iter()
        .find_map(|resource| places.read(&resource).ok().map(|file| (resource, file)))
}
