//! The checks and agents whose probes the site treats as impostors. They are stored, or each restart
//! would raise the same false findings until the crawler came back.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::clock;
use crate::store::SiteStore;

const NOTE: &str = "overruled";
const SECONDS_KEPT: u64 = 6 * 3600;
/// A crawler's every request renews its entry, and not each needs a write.
const RENEWAL_SECONDS: u64 = 60;

pub struct DistrustedProbes {
    /// By check and agent, of which the catalogue and the registry have few.
    since: Mutex<BTreeMap<String, u64>>,
    site_store: SiteStore,
}

impl DistrustedProbes {
    pub fn restore(site_store: &SiteStore) -> Self {
        Self {
            since: Mutex::new(site_store.note(NOTE).unwrap_or_default()),
            site_store: site_store.clone(),
        }
    }

    /// At a reload the store may be behind, or missing.
    pub fn carry_over(&mut self, before: &Self) {
        self.since.get_mut().clone_from(&before.since.lock());
    }

    pub fn contains(&self, check: &str, token: &str) -> bool {
        let since = self.since.lock();
        !since.is_empty() && since.get(&key(check, token)).is_some_and(|at| age(*at) < SECONDS_KEPT)
    }

    pub fn set(&self, check: &str, token: &str, is_distrusted: bool) {
        let (mut since, key) = (self.since.lock(), key(check, token));
        match (is_distrusted, since.get(&key)) {
            (true, Some(at)) if age(*at) < RENEWAL_SECONDS => return,
            (false, None) => return,
            (true, _) => since.insert(key, clock::now()),
            (false, _) => since.remove(&key),
        };
        since.retain(|_, at| age(*at) < SECONDS_KEPT);
        self.site_store.queue_note(NOTE, &*since);
    }
}

fn key(check: &str, token: &str) -> String {
    format!("{check} {token}")
}

/// A clock that was set back must not keep probes muted.
fn age(at: u64) -> u64 {
    clock::now().abs_diff(at)
}
