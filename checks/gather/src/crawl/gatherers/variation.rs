//! Fetches what tells a page that varies by Accept from one that varies by User-Agent.

use crawlsight_facts::parity::differ_in_kind;
use crawlsight_survey::crawl::resource::Variant;
use crawlsight_survey::crawl::survey::Visit;

use super::Gathering;

pub(super) async fn gather_page(site: &Gathering<'_>, page: &Visit) {
    let Ok(usual) = page.answer.served() else { return };
    // This is the first step of the Markdown variant, and so costs no fetch of its own.
    let offered = site.get(&page.url, Variant::MarkdownUnfollowed).await;
    if page.is_key || offered.answer.admitted().is_ok_and(|reply| differ_in_kind(reply, usual)) {
        site.get(&page.url, Variant::AnyUnfollowed).await;
    }
}
