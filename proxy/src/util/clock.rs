//! Wall-clock time as it is stored and shown: whole seconds since 1970.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// The end of the year 9999, past which RFC 3339 has no spelling.
const LATEST: u64 = 253_402_300_799;

pub fn now() -> u64 {
    seconds(SystemTime::now())
}

pub fn now_in_millis() -> u64 {
    millis(SystemTime::now())
}

pub fn millis(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

pub fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

pub fn rfc3339(seconds: u64) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds.min(LATEST)))
        .to_string()
}

/// Reads a time as a person gives it: how long ago, a date, or a date and time in UTC.
pub fn parse_moment(text: &str) -> Result<u64, String> {
    let ago = humantime::parse_duration(text).map(|ago| now().saturating_sub(ago.as_secs()));
    let exact = |text: &str| humantime::parse_rfc3339_weak(text).map(seconds);
    let moment = ago.or_else(|_| exact(text)).or_else(|_| exact(&format!("{text} 00:00:00")));
    moment.map_err(|_| "give a time such as 30d, 2026-03-01 or 2026-03-01T12:00:00Z".into())
}

/// Seconds that JSON has as RFC 3339.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(into = "String", try_from = "String")]
#[schemars(inline, description = "", extend("format" = "date-time"))]
pub struct Time(pub u64);

impl Time {
    pub fn now() -> Self {
        Self(now())
    }

    pub fn age(self) -> Duration {
        Duration::from_secs(now().saturating_sub(self.0))
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        rfc3339(time.0)
    }
}

impl TryFrom<String> for Time {
    type Error = humantime::TimestampError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        humantime::parse_rfc3339(&text).map(seconds).map(Self)
    }
}
