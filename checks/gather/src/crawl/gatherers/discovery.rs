//! Files the replies that the survey's own files were read from. They cost no further fetch.

use crawlsight_survey::crawl::resource::Variant;
use futures::future::join_all;

use super::Gathering;

pub(super) async fn gather(site: &Gathering<'_>) {
    let files = [&site.survey.robots.url, &site.survey.llms_txt.url];
    join_all(files.map(|url| site.get(url, Variant::Browser))).await;
    join_all(site.survey.sitemaps.iter().map(|sitemap| site.get(&sitemap.url, Variant::Browser)))
        .await;
}
