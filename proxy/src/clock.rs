//! Wall-clock time as it is stored and shown: whole seconds since 1970.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The end of the year 9999, past which RFC 3339 has no spelling.
const LATEST: u64 = 253_402_300_799;

pub fn now() -> u64 {
    seconds(SystemTime::now())
}

pub fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

pub fn rfc3339(seconds: u64) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds.min(LATEST)))
        .to_string()
}
