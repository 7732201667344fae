//! The records of a site's grades, deploys and disputes.

mod deploy;
mod dispute;
mod grade;

use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use deploy::{Deploy, Marker, Verdict};
pub use dispute::{Dispute, Reading};
pub use grade::{Coverage, Grade, State, Trigger};

use crate::util::clock;

static LAST_ID: AtomicU64 = AtomicU64::new(0);

/// Its JSON is the stored form, so a field may be added only with a default.
pub trait Entry: Clone + Serialize + DeserializeOwned {
    const KIND: &str;

    fn id(&self) -> u64;

    fn state(&self) -> &'static str;
}

/// Milliseconds since 1970, and never the same twice.
pub fn new_id() -> u64 {
    LAST_ID.fetch_max(clock::now_in_millis(), Ordering::Relaxed);
    LAST_ID.fetch_add(1, Ordering::Relaxed)
}

/// No later id is `highest` or lower.
pub fn reserve_ids(highest: u64) {
    LAST_ID.fetch_max(highest + 1, Ordering::Relaxed);
}
