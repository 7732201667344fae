//! Fetches ai.txt, and the pages on which a takedown notice may stand.

use crawlsight_facts::formats::ai_txt;
use crawlsight_survey::crawl::resource::Variant;
use crawlsight_survey::topics::takedown;
use futures::future::join_all;

use super::Gathering;

pub(super) async fn gather(site: &Gathering<'_>) {
    futures::join!(site.at(ai_txt::PATH, Variant::Browser), legal_pages(site));
}

async fn legal_pages(site: &Gathering<'_>) {
    let places = takedown::places(site.survey);
    let pages = join_all(places.iter().map(|url| site.get(url, Variant::Browser))).await;
    let replies = pages.iter().filter_map(|page| page.file().ok());
    let onward = takedown::onward(site.survey, &places, replies);
    join_all(onward.iter().map(|url| site.get(url, Variant::Browser))).await;
}
