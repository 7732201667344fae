//! Learns a site's public URLs from its sitemaps and llms.txt.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_gather::crawl::files::{self, Sitemaps};
use url::Url;

use super::public::Listed;
use super::{SiteMonitor, catch_panic, inventory};

const MAX_SITEMAP_FILES: usize = 100;
/// A sitemap can be costly to make, so a larger one is read less often: a round for each file and
/// each thousand URLs, within these bounds.
const ROUNDS_BETWEEN_READS: std::ops::RangeInclusive<usize> = 5..=360;

impl SiteMonitor {
    pub(super) async fn discover(self: Arc<Self>) {
        self.watch_status.robots_read.notified().await;
        loop {
            let due = *self.watch_status.next_discovery.lock();
            tokio::time::sleep_until(due).await;
            let (rounds, is_whole) =
                catch_panic(&self.metrics, self.read_listings()).await.unwrap_or((1, false));
            self.findings.recall(|id| self.public.listed_path(id));
            inventory::mask_stored(self.clone(), is_whole).await;
            self.watch_status.has_discovered.store(true, Ordering::Relaxed);
            let pause = self.all_settings.audit.watch_every.saturating_mul(rounds as u32);
            *self.watch_status.next_discovery.lock() = tokio::time::Instant::now() + pause;
        }
    }

    /// Gives the watch rounds to wait before the next reading, and whether every file was read.
    async fn read_listings(&self) -> (usize, bool) {
        let sought: HashSet<_> = self.findings.all().iter().map(|it| it.key.path_id).collect();
        let fetcher = &self.fetchers.watch;
        // `merged` keeps what was known, in case a file cannot be read this time.
        let (mut fresh, mut merged) = (Listed::default(), self.public.listed());
        let mut add = |merged: &mut Listed, listed: &Url| {
            if let Some(url) = self.route().listed(listed) {
                fresh.add(&url, &sought);
                merged.add(&url, &sought);
            }
        };
        let (mut files_read, mut urls) = (0, 0);
        let robots = self.snapshot.load().robots.file.clone();
        // A robots.txt that cannot be read may name other sitemaps.
        let mut is_whole = matches!(
            robots,
            RobotsFile::Rules(_) | RobotsFile::Absent { .. } | RobotsFile::NotRobots { .. }
        );
        let mut sitemaps = Sitemaps::new(fetcher, &robots, MAX_SITEMAP_FILES);
        while let Some(sitemap) = sitemaps.next().await {
            let entries = sitemap.file.iter().flat_map(|file| &file.pages);
            entries
                .filter_map(|entry| sitemap.url.join(&entry.loc).ok())
                .for_each(|url| add(&mut merged, &url));
            files_read += 1;
            urls += sitemap.file.as_ref().map_or(0, |file| file.pages.len());
            is_whole &= !matches!(sitemap.file, Err(Problem::Unknown(_)));
            if !self.watch_status.has_discovered.load(Ordering::Relaxed) {
                self.public.set_listed(merged.clone());
            }
        }
        let llms_txt = files::llms_txt(fetcher).await;
        llms_txt
            .file
            .iter()
            .flat_map(|file| &file.links)
            .for_each(|link| add(&mut merged, &link.url));
        is_whole &= !matches!(llms_txt.file, Err(Problem::Unknown(_)));
        self.public.set_listed(if is_whole { fresh } else { merged });

        let was_down = !is_whole && urls == 0 && self.is_blind();
        let rounds = (files_read + urls / 1000)
            .clamp(*ROUNDS_BETWEEN_READS.start(), *ROUNDS_BETWEEN_READS.end());
        (if was_down { 1 } else { rounds }, is_whole)
    }
}
