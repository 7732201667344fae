//! Learns a site's public URLs from its sitemaps and llms.txt.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use crawlsight_facts::Gap;
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_gather::crawl::files::{self, Sitemaps};
use crawlsight_gather::crawl::inventory::MAX_URLS;
use crawlsight_survey::crawl::survey::Located;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::block_in_place;
use tokio::time::Instant;
use url::Url;

use super::listing::Listing;
use super::robots::RobotsReader;
use crate::audit::comparer::Comparer;
use crate::audit::rules::Event;
use crate::audit::site_state::public::{Extent, Listed};
use crate::audit::site_state::stored_listing::{LISTING_NOTE, StoredListing};
use crate::grading::history::History;
use crate::model::observation::Drops;
use crate::store::SiteStore;
use crate::util::clock;

const MAX_SITEMAP_FILES: usize = 100;
/// A sitemap can be costly to make, so a larger one is read less often: a round for each file and
/// each thousand URLs, within these bounds.
const ROUNDS_BETWEEN_READS: std::ops::RangeInclusive<usize> = 5..=360;
/// What a file listed stays listed for this long after it was last read.
const KEPT_FOR: Duration = Duration::from_hours(24);
/// When a reading of the sitemaps first failed. It is stored, so that restarts do not add to the wait.
const UNREAD_SINCE: &str = "listings_unread_since";
/// Whether the last reading that got an answer found pages in a sitemap.
const HAS_SITEMAP: &str = "has_sitemap";
const LONGEST_WAIT_SECONDS: u64 = 24 * 3600;

pub struct Discovery {
    pub comparer: Arc<Comparer>,
    pub history: Arc<History>,
    pub store: SiteStore,
    pub drops: Drops,
    pub due: Mutex<Instant>,
    pub has_run: watch::Sender<bool>,
    /// Held during a reading, and has when the last one began.
    pub reading: tokio::sync::Mutex<Option<Instant>>,
    /// A hash of the listing that was last stored.
    pub stored: Mutex<Option<u64>>,
}

impl Discovery {
    pub async fn run(self: Arc<Self>, robots: Arc<RobotsReader>) {
        robots.has_read.notified().await;
        loop {
            let due = *self.due.lock();
            tokio::time::sleep_until(due).await;
            // Another reading may have put it off.
            if *self.due.lock() == due {
                self.refresh(Instant::now()).await;
            }
        }
    }

    /// Ends when the inventory is from a reading that began `after` that time.
    pub async fn refresh(self: &Arc<Self>, after: Instant) {
        let mut began = self.reading.lock().await;
        if began.is_some_and(|began| began >= after) {
            return;
        }
        *began = Some(Instant::now());
        let (rounds, is_whole) = self.drops.catch_panic(self.read()).await.unwrap_or((1, false));
        self.comparer.findings.submit(Event::UrlsListed);
        let discovery = self.clone();
        tokio::task::spawn_blocking(move || discovery.mask_stored(is_whole)).await.ok();
        self.has_run.send_replace(true);
        let every = self.comparer.state.all_settings.audit.watch_every;
        *self.due.lock() = Instant::now() + every.saturating_mul(rounds as u32);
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

    fn store_listing(&self) {
        let state = &self.comparer.state;
        let Some(listing) = StoredListing::of(&state.public.listed(), state.settings()) else {
            return;
        };
        let mut hash = DefaultHasher::new();
        listing.hash(&mut hash);
        if self.stored.lock().replace(hash.finish()) != Some(hash.finish()) {
            self.store.queue_note(LISTING_NOTE, &listing);
        }
    }

    fn has_waited_enough(&self) -> bool {
        let Some(since) = self.store.note::<u64>(UNREAD_SINCE) else {
            self.store.queue_note(UNREAD_SINCE, &clock::now());
            return false;
        };
        clock::now().saturating_sub(since) >= LONGEST_WAIT_SECONDS
    }

    /// Many sites answer 403 for a sitemap that they do not have.
    fn expects_sitemap(&self, robots: &RobotsFile) -> bool {
        match robots {
            RobotsFile::Rules(rules) if !rules.sitemaps().is_empty() => true,
            RobotsFile::ServerError { .. } | RobotsFile::Unknown(_) => true,
            _ => self.store.note(HAS_SITEMAP).unwrap_or(false),
        }
    }

    /// Gives the watch rounds to wait before the next reading, and whether every file was read.
    async fn read(&self) -> (usize, bool) {
        let Comparer { state, fetchers, findings, .. } = &*self.comparer;
        let sought = findings.read().open.all().map(|it| it.key.path_id).collect();
        let (fetcher, earlier) = (&fetchers.watch, state.public.listed());
        let mut listing = Listing::new(state.route(), sought);
        let (mut files_read, mut published) = (0, earlier.inventory.page_count());
        let robots = state.snapshot().robots.file.clone();
        // A robots.txt that cannot be read may name other sitemaps.
        let mut is_whole = matches!(
            robots,
            RobotsFile::Rules(_) | RobotsFile::Absent { .. } | RobotsFile::NotRobots { .. }
        );
        // A file that has never been read, as a 403 for a missing llms.txt, hides nothing.
        let was_read = |url: &Url| earlier.files.iter().any(|file| file == path_of(url));
        let (mut has_lost_a_file, mut has_failed) = (!is_whole, !is_whole);
        let mut sitemaps = Sitemaps::new(fetcher, &robots, MAX_SITEMAP_FILES);
        while let Some(Located { url, file }) = sitemaps.next().await {
            files_read += 1;
            is_whole &= !matches!(file, Err(Problem::Unknown(_)));
            has_lost_a_file |= matches!(file, Err(Problem::Unknown(_))) && was_read(&url);
            has_failed |=
                matches!(&file, Err(Problem::Unknown(gap)) if !matches!(gap, Gap::NotFetched(_)));
            let Ok(file) = file else { continue };
            block_in_place(|| {
                let urls = file.pages.iter().filter_map(|entry| url.join(&entry.loc).ok());
                listing.add_sitemap(&url, urls.collect());
                // Traffic need not wait for the last file of a first reading.
                if !*self.has_run.borrow() && listing.page_count() > 2 * published {
                    published = listing.page_count();
                    state.public.set_listed(listing.clone().finish(None, None));
                }
            });
        }
        let urls = listing.page_count();
        let Located { url, file } = files::llms_txt(fetcher).await;
        is_whole &= !matches!(file, Err(Problem::Unknown(_)));
        has_lost_a_file |= matches!(file, Err(Problem::Unknown(_))) && was_read(&url);
        if let Ok(file) = file {
            let links = file.links.into_iter().map(|link| link.url).collect();
            listing.add(&url, links, |host| state.own_hosts.contains(host));
        }
        let keeps = has_lost_a_file && earlier.kept_since.is_none_or(|it| it.elapsed() < KEPT_FOR);
        let seen = (urls == 0 && !(keeps && earlier.host.is_some()))
            .then(|| state.public.ordinary_pages());
        let listed = block_in_place(|| listing.finish(keeps.then_some(&earlier), seen));
        let extent = if has_failed && listed.host.is_none() && self.expects_sitemap(&robots) {
            Extent::Unread
        } else if files_read >= MAX_SITEMAP_FILES || urls >= MAX_URLS {
            Extent::Cut
        } else {
            Extent::Whole
        };
        if !has_failed || urls > 0 {
            self.store.queue_note(HAS_SITEMAP, &(urls > 0));
        }
        state.public.set_listed(Listed { extent, ..listed });
        block_in_place(|| self.store_listing());

        let was_down = !is_whole && urls == 0 && state.is_unreachable();
        let rounds = (files_read + urls / 1000)
            .clamp(*ROUNDS_BETWEEN_READS.start(), *ROUNDS_BETWEEN_READS.end());
        // Sooner, at no more than a file a round.
        let rounds = if extent == Extent::Unread { files_read.max(1) } else { rounds };
        (if was_down { 1 } else { rounds }, is_whole)
    }
}
