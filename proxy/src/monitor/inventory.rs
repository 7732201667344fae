//! Which of a site's URLs are shown whole, and the masking of what an earlier release stored.

use std::sync::Arc;

use super::SiteMonitor;
use crate::clock;
use crate::findings::Inventory;

/// When a reading of the sitemaps first failed. It is stored, so that restarts do not add to the wait.
const UNREAD_SINCE: &str = "listings_unread_since";
const LONGEST_WAIT_SECONDS: u64 = 24 * 3600;

impl Inventory for SiteMonitor {
    /// A URL that was only seen, or that a key path redirects to, may hold a session.
    fn lists(&self, target: &str) -> bool {
        self.public.is_listed(target) || self.settings().lists(target)
    }
}

/// Call after each reading of the sitemaps. What is masked cannot be had back, so this waits for
/// one that `is_whole`, but not for ever.
pub async fn mask_stored(site: Arc<SiteMonitor>, is_whole: bool) {
    let work = move || {
        if !is_whole && !has_waited_enough(&site) {
            return;
        }
        let findings = site.findings.mask_stored(&*site);
        if site.grades.history.mask_stored(&*site) || findings {
            site.site_store.erase_deleted();
        }
    };
    tokio::task::spawn_blocking(work).await.ok();
}

fn has_waited_enough(site: &SiteMonitor) -> bool {
    let Some(since) = site.site_store.note::<u64>(UNREAD_SINCE) else {
        site.site_store.queue_note(UNREAD_SINCE, &clock::now());
        return false;
    };
    clock::now().saturating_sub(since) >= LONGEST_WAIT_SECONDS
}
