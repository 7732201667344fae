//! Which of a site's URLs are shown whole, and the masking of what an earlier release stored.

use std::sync::Arc;

use super::SiteMonitor;
use crate::findings::Inventory;

impl Inventory for SiteMonitor {
    /// A URL that was only seen, or that a key path redirects to, may hold a session.
    fn lists(&self, target: &str) -> bool {
        self.public.is_listed(target) || self.settings().lists(target)
    }
}

/// Call once the sitemaps have been read, since what is masked cannot be had back.
pub async fn mask_stored(site: Arc<SiteMonitor>) {
    let work = move || {
        let findings = site.findings.mask_stored(&*site);
        if site.grades.history.mask_stored(&*site) || findings {
            site.shelf.erase_deleted();
        }
    };
    tokio::task::spawn_blocking(work).await.ok();
}
