//! What a graded site lists, and what each visited page speaks for.

use std::collections::{BTreeSet, HashMap, HashSet};

use crawlsight_facts::http::scope::{is_same_site, path_of};
use crawlsight_facts::outcome::Outcome;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::notices::{notice_id, stand_ins};
use crawlsight_survey::crawl::survey::{KnownBy, Listing, Offered, Sampled, Visit};
use url::Url;

use super::inventory::{Inventory, InventoryBuilder};
use super::sample::may_be_page;
use crate::Route;

const MAX_HOSTS: usize = 20;
const MAX_LINKS_COUNTED: usize = 50_000;

/// Each URL of the sitemaps, with the path of its file.
fn mapped_urls(survey: &Survey) -> impl Iterator<Item = (Url, &str)> {
    survey.sitemaps.iter().flat_map(|sitemap| {
        let entries = sitemap.file.iter().flat_map(|file| &file.pages);
        entries.filter_map(|it| Some((sitemap.url.join(&it.loc).ok()?, path_of(&sitemap.url))))
    })
}

/// What the sitemaps and llms.txt list, on any host.
pub(super) fn listed_urls(survey: &Survey) -> impl Iterator<Item = Url> {
    let links = survey.llms_txt.file.iter().flat_map(|file| &file.links);
    mapped_urls(survey).map(|(url, _)| url).chain(links.map(|link| link.url.clone()))
}

/// The site's pages in its sitemaps. One that `was_own` stays so, whatever host they now give it.
pub(super) fn mapped(survey: &Survey, route: &Route, was_own: impl Fn(&str) -> bool) -> Inventory {
    let mut pages = InventoryBuilder::default();
    for (url, file) in mapped_urls(survey) {
        let is_own = route.listed(&url).is_some() && survey.scope.holds(url.path());
        if is_own || was_own(path_of(&url)) {
            pages.add(&url, file);
        }
    }
    pages.build()
}

/// The hosts by which a site names itself. A copy goes by its sitemap's, or else by its key pages'
/// canonical ones.
pub(super) fn hosts(survey: &Survey, route: &Route, key_pages: &[Visit]) -> Vec<String> {
    if !route.takes_any_host() {
        return route.root().host_str().map(str::to_owned).into_iter().collect();
    }
    let mut hosts = BTreeSet::new();
    for (url, _) in mapped_urls(survey) {
        hosts.extend(url.host_str().filter(|_| hosts.len() < MAX_HOSTS).map(str::to_owned));
    }
    if hosts.is_empty() {
        hosts.extend(key_pages.iter().filter_map(|it| Some(canonical(it)?.host_str()?.to_owned())));
    }
    hosts.into_iter().collect()
}

/// Once the survey has its pages. `mapped` is what its sitemaps list.
pub(super) fn of(survey: &Survey, mapped: &Inventory, hosts: Vec<String>) -> Listing {
    let linked = survey.llms_txt.file.iter().flat_map(|file| &file.links);
    let linked = linked.filter_map(|link| survey.own(&link.url));
    let linked: Vec<_> = linked.filter(|url| survey.scope.holds(url.path())).collect();
    let in_llms_txt: HashSet<String> = linked.iter().map(|url| path_of(url).to_owned()).collect();
    let reached =
        survey.pages.iter().filter(|page| page.is_repeatable && page.path.starts_with('/'));
    let reached = reached.map(|page| &page.path).chain(&survey.further_paths);
    let reached = reached.filter(|_| mapped.page_count() == 0).map(|path| survey.url(path));
    let mut others = InventoryBuilder::default();
    let unmapped = linked.into_iter().chain(reached).filter(|url| !mapped.lists(path_of(url)));
    unmapped.for_each(|url| others.add(&url, survey.llms_txt.url.path()));
    let others = others.build();

    let sections: Vec<_> = mapped.sections().iter().chain(others.sections()).collect();
    let section_of = |path: &str| {
        let section = mapped.section_of(path).or_else(|| others.section_of(path))?;
        sections.iter().position(|it| std::ptr::eq(*it, section))
    };
    // A page that has moved is listed where its redirect leads.
    let kept = survey.pages.iter().filter_map(|page| {
        let landed = || section_of(path_of(&page.url)).filter(|_| page.path.starts_with('/'));
        Some((&page.path, section_of(&page.path).or_else(landed)?))
    });
    let further = survey.further_paths.iter().filter_map(|path| Some((path, section_of(path)?)));
    let placed: Vec<_> = kept.chain(further).collect();
    let mut visited: HashMap<usize, f64> = HashMap::new();
    placed.iter().for_each(|(_, section)| *visited.entry(*section).or_default() += 1.0);
    let on_pages = linked_pages(survey);
    let known_by = |path: &str| match in_llms_txt.contains(path) && !on_pages.contains(path) {
        _ if mapped.lists(path) => KnownBy::Sitemap,
        true => KnownBy::LlmsTxtAlone,
        false => KnownBy::Link,
    };
    let sampled = placed.into_iter().map(|(path, section)| {
        let stands_for = sections[section].size() as f64 / visited[&section];
        (path.clone(), Sampled { section, known_by: known_by(path), stands_for })
    });
    let pages = mapped.pages().chain(others.pages()).map(str::to_owned).collect();
    let sampled: HashMap<_, _> = sampled.collect();
    let only_linked = only_linked(survey, on_pages, |it| mapped.lists(it) || others.lists(it));
    let stand_ins = stand_ins(&survey.pages, |page| mapped.lists(&page.path));
    Listing { pages, hosts, sampled, only_linked, stand_ins }
}

/// The paths of the site's pages that the visited ones link to.
fn linked_pages(survey: &Survey) -> HashSet<String> {
    let read = survey.pages.iter().filter_map(|page| page.answer.served().ok()?.page().ok());
    let links = read.flat_map(|page| &page.links).take(MAX_LINKS_COUNTED);
    let own = links.filter_map(|link| survey.own(&link.url)).filter(may_be_page);
    own.map(|url| url.path().to_owned()).collect()
}

fn only_linked(
    survey: &Survey,
    mut paths: HashSet<String>,
    is_listed: impl Fn(&str) -> bool,
) -> usize {
    let visited = survey.pages.iter().flat_map(|page| [&*page.path, page.url.path()]);
    for path in visited.chain(survey.further_paths.iter().map(String::as_str)) {
        paths.remove(path);
    }
    paths.iter().filter(|path| !is_listed(path)).count()
}

/// `route` knows the hosts that the settings name, and none that were guessed.
pub(super) fn offered(page: &Visit, listing: &Listing, route: &Route) -> Option<Offered> {
    let listed = listing.sampled.get(&page.path);
    let known_by = listed.filter(|_| !page.is_key).map_or(KnownBy::Link, |it| it.known_by);
    // That is a fault of the file, which `llms-txt-links` weighs, and no part of the site.
    let is_dead_link =
        known_by == KnownBy::LlmsTxtAlone && page.answer.outcome() == Outcome::NotFound;
    let listed = listed.map(|it| if is_dead_link { 0.0 } else { it.stands_for });
    let is_elsewhere = |url: &Url| {
        let is_named = |name: &str| url.host_str().is_none_or(|host| is_same_site(host, name));
        !listing.hosts.is_empty()
            && !route.is_own(url)
            && !listing.hosts.iter().map(String::as_str).chain(page.url.host_str()).any(is_named)
    };
    Some(Offered {
        stands_for: listed.or(page.is_key.then_some(1.0))?,
        is_canonical_elsewhere: canonical(page).is_some_and(is_elsewhere),
        is_stand_in: known_by == KnownBy::Sitemap
            && !listing.stand_ins.is_empty()
            && notice_id(page).is_some_and(|id| listing.stand_ins.contains(&id)),
        known_by,
    })
}

pub(super) fn canonical(page: &Visit) -> Option<&Url> {
    page.answer.served().ok()?.page().ok()?.canonical.as_ref()
}
