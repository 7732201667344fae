//! The Host under which the watch and grades ask for the site. Where the settings name none, it is a
//! guess until crawlers' visits have shown the right one.

use std::sync::atomic::{AtomicBool, Ordering};

use crawlsight_config::Site;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use url::Url;

use crate::store::{Pin, SiteStore};

pub const HOST_NOTE: &str = "watched_host";

pub struct WatchedHost {
    pub has_moved: Notify,
    is_named: bool,
    learnt: Mutex<LearntHost>,
    pub is_disallowed: AtomicBool,
    /// Of the first key page.
    pub is_noindexed: AtomicBool,
}

/// This is also the stored form.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LearntHost {
    /// None while the origin's own address stands in.
    pub root: Option<Url>,
    /// A verified crawler has been served a page under it.
    pub is_crawled: bool,
    /// The origin has answered it as a live site does, and not as it would a preview's name.
    pub was_open: bool,
    /// Versions of robots.txt up to this second are another host's.
    pub left_at: u64,
    /// The digest of that host's rules.
    pub left_rules: Option<u64>,
}

impl LearntHost {
    pub fn stored(store: &SiteStore, site: &Site) -> Self {
        store.note(HOST_NOTE).filter(|_| !names_its_host(site)).unwrap_or_default()
    }

    /// Whether a pin is only a copy of another host's file, and so not the owner's word.
    pub fn disowns(&self, pin: &Pin) -> bool {
        pin.at <= self.left_at && Some(pin.robots.rules_digest()) == self.left_rules
    }

    pub fn save(&self, store: &SiteStore) {
        store.queue_note(HOST_NOTE, self);
    }
}

impl WatchedHost {
    pub fn new(site: &Site, learnt: LearntHost) -> Self {
        let is_named = names_its_host(site);
        Self {
            has_moved: Notify::new(),
            is_named,
            learnt: Mutex::new(if is_named { LearntHost::default() } else { learnt }),
            is_disallowed: false.into(),
            is_noindexed: false.into(),
        }
    }

    pub fn is_named(&self) -> bool {
        self.is_named
    }

    pub fn learnt(&self) -> LearntHost {
        self.learnt.lock().clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut LearntHost)) {
        change(&mut self.learnt.lock());
    }

    /// Whether the origin keeps all crawlers off the site under this Host just now.
    pub fn is_closed(&self) -> bool {
        self.is_disallowed.load(Ordering::Relaxed) || self.is_noindexed.load(Ordering::Relaxed)
    }

    pub fn is_a_guess(&self) -> bool {
        let learnt = self.learnt.lock();
        // Crawlers also fetch the aliases that a site closes on purpose.
        let is_proved = learnt.was_open || (learnt.is_crawled && learnt.root.is_none());
        !self.is_named && !is_proved
    }

    pub fn carry_over(&mut self, before: &Self) {
        self.is_disallowed = before.is_disallowed.load(Ordering::Relaxed).into();
        self.is_noindexed = before.is_noindexed.load(Ordering::Relaxed).into();
    }
}

fn names_its_host(site: &Site) -> bool {
    site.first_host().is_some() || site.public_url.is_some() || site.origin_host.is_some()
}
