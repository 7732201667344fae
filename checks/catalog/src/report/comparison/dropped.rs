//! A release that lists far fewer pages, as a broken build does.

use crawlsight_survey::crawl::survey::has_enough_sitemaps;

use crate::{Report, ResourceKind};

/// Fewer than a fifth of the pages, or than this many, may go in any release.
const LEAST_PAGES: usize = 10;
/// So many cannot leave the sitemap unremarked, even if they are still served.
const MANY_PAGES: usize = 50;

/// Says how many pages the later grade's sitemaps lack, if that is too many.
pub(super) fn many_pages(earlier: &Report, later: &Report) -> Option<String> {
    let (before, now) = (listed(earlier), listed(later));
    let files = later.resources.iter().filter(|file| file.kind == ResourceKind::Sitemap).count();
    // The rest may be in the files that were not read.
    if has_enough_sitemaps(files, now) {
        return None;
    }
    let dropped = before.saturating_sub(now);
    let is_served = |path: &&String| {
        later.resources.iter().any(|page| page.path == **path && page.status == Some(200))
    };
    let gone = || earlier.pages.len() - earlier.pages.iter().filter(is_served).count();
    // The sample bears out at least half of the fall.
    let are_gone = || gone() * before * 2 >= dropped * earlier.pages.len();
    (dropped >= LEAST_PAGES && dropped * 5 >= before && (dropped >= MANY_PAGES || are_gone())).then(|| {
        format!("the sitemap lists {now} pages where it listed {before}. If that is meant, deploy with --accept or save a new baseline")
    })
}

fn listed(report: &Report) -> usize {
    let sitemaps = report.resources.iter().filter(|file| file.kind == ResourceKind::Sitemap);
    sitemaps.fold(0, |sum: u32, file| sum.saturating_add(file.links as u32)) as usize
}
