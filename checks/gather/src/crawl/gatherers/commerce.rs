//! Fetches the product, contact and pricing pages that the sample lacks, feeds and tool scripts.

use std::collections::BTreeSet;

use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::page::commerce::urls;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::Variant;
use crawlsight_survey::topics::commerce::Business;
use futures::future::join_all;
use url::Url;

use super::Gathering;
use crate::Fetcher;
use crate::crawl::plain_links;

const PRODUCT_PAGES: usize = 3;
/// How many of each sitemap's entries are looked at.
const MAX_ENTRIES: usize = 5000;

/// The first of each kind in the order of their URLs, so that the choice is the same each time.
pub(crate) fn missing_pages(survey: &Survey, fetcher: &Fetcher) -> Vec<Url> {
    let Ok(business) = Business::of(survey) else { return Vec::new() };
    let listed = survey.sitemaps.iter().flat_map(|sitemap| {
        let holds_products = ["product", "vehicle", "inventory"]
            .iter()
            .any(|word| sitemap.url.path().contains(word));
        let entries = sitemap.file.iter().flat_map(|file| &file.pages).take(MAX_ENTRIES);
        let urls =
            entries.filter_map(|entry| fetcher.route().listed(&sitemap.url.join(&entry.loc).ok()?));
        urls.map(move |url| (url, holds_products))
    });
    let linked = survey
        .pages
        .iter()
        .flat_map(|page| plain_links(fetcher, &page.answer))
        .map(|url| (url, false));
    let [mut products, mut contacts, mut price_lists] = [const { BTreeSet::new() }; 3];
    for (url, is_product) in listed.chain(linked) {
        match path_of(&url) {
            path if urls::names_contact(path) => contacts.insert(url),
            path if urls::names_pricing(path) => price_lists.insert(url),
            path => (is_product || urls::names_product(path)) && products.insert(url),
        };
    }
    let is_visited =
        |url: &Url| survey.pages.iter().any(|page| page.path == path_of(url) || page.url == *url);
    let wanted = [
        (
            if business.pages.iter().any(|it| it.is_product_page()) { 0 } else { PRODUCT_PAGES },
            products,
        ),
        (usize::from(!contacts.iter().any(is_visited)), contacts),
        (usize::from(!price_lists.iter().any(is_visited)), price_lists),
    ];
    let is_open = |url: &Url| !is_visited(url) && may_fetch(survey, url);
    wanted
        .into_iter()
        .flat_map(|(count, urls)| urls.into_iter().filter(is_open).take(count))
        .collect()
}

pub(super) async fn gather(site: &Gathering<'_>) {
    let survey = site.survey;
    let added =
        join_all(survey.commerce_pages.iter().map(|url| site.get(url, Variant::Browser))).await;
    let Ok(business) = Business::with(survey, &added) else { return };
    let mut feeds = business.linked_feeds();
    if business.trade().is_some() {
        feeds.extend(business.usual_feeds());
    }
    feeds.retain(|url| may_fetch(survey, url));
    let scripts = business.tool_scripts();
    futures::join!(
        join_all(feeds.iter().map(|url| site.get(url, Variant::Glance))),
        join_all(scripts.iter().map(|url| site.get(url, Variant::Browser))),
    );
}

fn may_fetch(survey: &Survey, url: &Url) -> bool {
    !survey.is_disallowed(url) && !acts(url)
}
