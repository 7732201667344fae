//! The checks and agents whose probes the site treats as impostors. They are stored, or each restart
//! would raise the same false findings until the crawler came back.

use std::collections::BTreeMap;

const SECONDS_KEPT: u64 = 6 * 3600;
/// A crawler's every request renews its entry, and not each needs a write.
const RENEWAL_SECONDS: u64 = 60;

/// Since when, by check and agent, of which the catalogue and the registry have few. Ages count
/// both ways, since a clock that was set back must not keep probes muted.
#[derive(Default)]
pub struct DistrustedProbes(pub(super) BTreeMap<String, u64>);

impl DistrustedProbes {
    pub fn contains(&self, check: &str, token: &str, now: u64) -> bool {
        !self.0.is_empty()
            && self.0.get(&key(check, token)).is_some_and(|at| now.abs_diff(*at) < SECONDS_KEPT)
    }

    pub fn all(&self) -> BTreeMap<String, u64> {
        self.0.clone()
    }

    /// Gives whether that changed anything.
    pub(super) fn set(&mut self, check: &str, token: &str, is_distrusted: bool, now: u64) -> bool {
        let key = key(check, token);
        match (is_distrusted, self.0.get(&key)) {
            (true, Some(at)) if now.abs_diff(*at) < RENEWAL_SECONDS => return false,
            (false, None) => return false,
            (true, _) => self.0.insert(key, now),
            (false, _) => self.0.remove(&key),
        };
        self.0.retain(|_, at| now.abs_diff(*at) < SECONDS_KEPT);
        true
    }
}

fn key(check: &str, token: &str) -> String {
    format!("{check} {token}")
}
