//! Learns a site's public URLs from its sitemaps and llms.txt.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_gather::crawl::files::{self, Sitemaps};
use parking_lot::Mutex;
use tokio::time::Instant;
use url::Url;

use super::robots::RobotsReader;
use crate::audit::comparer::Comparer;
use crate::audit::rules::Event;
use crate::audit::site_state::public::Listed;
use crate::grading::history::History;
use crate::model::observation::Drops;
use crate::store::SiteStore;
use crate::util::clock;

const MAX_SITEMAP_FILES: usize = 100;
/// A sitemap can be costly to make, so a larger one is read less often: a round for each file and
/// each thousand URLs, within these bounds.
const ROUNDS_BETWEEN_READS: std::ops::RangeInclusive<usize> = 5..=360;
/// When a reading of the sitemaps first failed. It is stored, so that restarts do not add to the wait.
const UNREAD_SINCE: &str = "listings_unread_since";
const LONGEST_WAIT_SECONDS: u64 = 24 * 3600;

pub struct Discovery {
    pub comparer: Arc<Comparer>,
    pub history: Arc<History>,
    pub store: SiteStore,
    pub drops: Drops,
    pub due: Mutex<Instant>,
    pub has_run: AtomicBool,
}

impl Discovery {
    pub async fn run(self: Arc<Self>, robots: Arc<RobotsReader>) {
        robots.has_read.notified().await;
        loop {
            let due = *self.due.lock();
            tokio::time::sleep_until(due).await;
            let (rounds, is_whole) =
                self.drops.catch_panic(self.read()).await.unwrap_or((1, false));
            self.comparer.findings.submit(Event::UrlsListed);
            let discovery = self.clone();
            tokio::task::spawn_blocking(move || discovery.mask_stored(is_whole)).await.ok();
            self.has_run.store(true, Ordering::Relaxed);
            let every = self.comparer.state.all_settings.audit.watch_every;
            *self.due.lock() = Instant::now() + every.saturating_mul(rounds as u32);
        }
    }

    /// Masks what an earlier release stored. What is masked cannot be had back, so this waits for a
    /// reading that `is_whole`, but not for ever.
    fn mask_stored(&self, is_whole: bool) {
        if is_whole || self.has_waited_enough() {
            let findings = self.comparer.findings.mask_stored();
            if self.history.mask_stored(&*self.comparer.state) || findings {
                self.store.erase_deleted();
            }
        }
    }

    fn has_waited_enough(&self) -> bool {
        let Some(since) = self.store.note::<u64>(UNREAD_SINCE) else {
            self.store.queue_note(UNREAD_SINCE, &clock::now());
            return false;
        };
        clock::now().saturating_sub(since) >= LONGEST_WAIT_SECONDS
    }

    /// Gives the watch rounds to wait before the next reading, and whether every file was read.
    async fn read(&self) -> (usize, bool) {
        let Comparer { state, fetchers, findings, .. } = &*self.comparer;
        let sought: HashSet<_> = findings.read().open.all().map(|it| it.key.path_id).collect();
        let fetcher = &fetchers.watch;
        // `merged` keeps what was known, in case a file cannot be read this time.
        let (mut fresh, mut merged) = (Listed::default(), state.public.listed());
        let mut add = |merged: &mut Listed, listed: &Url| {
            if let Some(url) = state.route().listed(listed) {
                fresh.add(&url, &sought);
                merged.add(&url, &sought);
            }
        };
        let (mut files_read, mut urls) = (0, 0);
        let robots = state.snapshot().robots.file.clone();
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
            if !self.has_run.load(Ordering::Relaxed) {
                state.public.set_listed(merged.clone());
            }
        }
        let llms_txt = files::llms_txt(fetcher).await;
        llms_txt
            .file
            .iter()
            .flat_map(|file| &file.links)
            .for_each(|link| add(&mut merged, &link.url));
        is_whole &= !matches!(llms_txt.file, Err(Problem::Unknown(_)));
        state.public.set_listed(if is_whole { fresh } else { merged });

        let was_down = !is_whole && urls == 0 && state.is_unreachable();
        let rounds = (files_read + urls / 1000)
            .clamp(*ROUNDS_BETWEEN_READS.start(), *ROUNDS_BETWEEN_READS.end());
        (if was_down { 1 } else { rounds }, is_whole)
    }
}
