//! The records of a site's grades, deploys and disputes.

mod deploy;
mod dispute;
mod grade;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use deploy::{Deploy, Marker, Verdict};
pub use dispute::{Dispute, Reading};
pub use grade::{Coverage, Grade, State, Trigger};

use crate::util::clock;

static IDS: Mutex<Ids> = Mutex::new(Ids { least: 0, place: 0, replicas: 1 });

struct Ids {
    least: u64,
    place: u64,
    replicas: u64,
}

/// Its JSON is the stored form, so a field may be added only with a default.
pub trait Entry: Clone + Serialize + DeserializeOwned {
    const KIND: &str;

    fn id(&self) -> u64;

    fn state(&self) -> &'static str;
}

/// Milliseconds since 1970, and never the same twice.
pub fn new_id() -> u64 {
    let Ids { least, place, replicas } = &mut *IDS.lock();
    let id = clock::now_in_millis().max(*least).saturating_sub(*place).next_multiple_of(*replicas)
        + *place;
    *least = id + 1;
    id
}

/// Replicas may lead different sites, and each has its own ids: one in every so many.
pub fn interleave_ids(place: u64, replicas: u64) {
    let ids = &mut *IDS.lock();
    (ids.place, ids.replicas) = (place, replicas.max(1));
}

/// No later id is `highest` or lower.
pub fn reserve_ids(highest: u64) {
    let least = &mut IDS.lock().least;
    *least = (highest + 1).max(*least);
}
