//! The ways in which logs write a time.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use chrono::{DateTime, NaiveDate, NaiveDateTime, Utc};

use super::Flaw;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
/// In the year 5138. A larger count since 1970 is in a smaller unit.
const MAX_SECONDS: u64 = 100_000_000_000;

/// A time with no zone is taken as UTC.
pub(super) fn parse(text: &str) -> Result<SystemTime, Flaw> {
    let seconds =
        common_log(text).or_else(|| count(text)).or_else(|| Some(written(text)?.timestamp()));
    seconds
        .and_then(|seconds| u64::try_from(seconds).ok())
        .filter(|&seconds| seconds < MAX_SECONDS)
        .map(|seconds| UNIX_EPOCH + Duration::from_secs(seconds))
        .ok_or(Flaw::Unreadable("time"))
}

/// To the fraction of a second, where the two times have one.
pub(super) fn between(start: &str, end: &str) -> Option<Duration> {
    exact(end)?.checked_sub(exact(start)?)
}

/// Since 1970.
fn exact(text: &str) -> Option<Duration> {
    let seconds = parse(text).ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs();
    let nanos = match (text.parse::<u64>(), text.parse::<f64>()) {
        (Ok(count), _) => {
            let units = [1, 1_000, 1_000_000, 1_000_000_000];
            let in_a_second = units.into_iter().find(|units| count / units == seconds)?;
            count % in_a_second * (1_000_000_000 / in_a_second)
        }
        (_, Ok(count)) => (count.fract() * 1e9) as u64,
        _ => written(text)?.timestamp_subsec_nanos().into(),
    };
    Some(Duration::from_secs(seconds) + Duration::from_nanos(nanos))
}

/// `10/Oct/2026:13:55:36 -0700`, or with HAProxy's `.123` for a zone. It is on every combined line,
/// so it is read by position.
fn common_log(text: &str) -> Option<i64> {
    let number = |from: usize, to: usize| text.get(from..to)?.parse::<u32>().ok();
    let name = text.get(3..6).filter(|_| matches!(text.len(), 24 | 26))?;
    let month = MONTHS.iter().position(|month| month.eq_ignore_ascii_case(name))?;
    let date = NaiveDate::from_ymd_opt(number(7, 11)? as i32, month as u32 + 1, number(0, 2)?)?;
    let local = date.and_hms_opt(number(12, 14)?, number(15, 17)?, number(18, 20)?)?;
    if text.len() == 24 {
        return (text.get(20..21)? == ".").then(|| local.and_utc().timestamp());
    }
    let offset = i64::from(number(22, 24)? * 3600 + number(24, 26)? * 60);
    match text.get(20..22)? {
        " +" => Some(local.and_utc().timestamp() - offset),
        " -" => Some(local.and_utc().timestamp() + offset),
        _ => None,
    }
}

/// Seconds, milliseconds, microseconds or nanoseconds since 1970, with or without a fraction.
fn count(text: &str) -> Option<i64> {
    let mut count = text.parse().ok().or_else(|| {
        text.parse::<f64>().ok().filter(|count| (0.0..1e19).contains(count)).map(|it| it as u64)
    })?;
    while count >= MAX_SECONDS {
        count /= 1000;
    }
    count.try_into().ok()
}

fn written(text: &str) -> Option<DateTime<Utc>> {
    let zoned = ["%Y-%m-%dT%H:%M:%S%.f%#z", "%d/%b/%Y:%H:%M:%S%.f %z"];
    let plain = ["%Y-%m-%d %H:%M:%S%.f", "%Y/%m/%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f"];
    let with_zone = DateTime::parse_from_rfc3339(text)
        .ok()
        .or_else(|| zoned.iter().find_map(|form| DateTime::parse_from_str(text, form).ok()));
    with_zone.map(|time| time.to_utc()).or_else(|| {
        let time = plain.iter().find_map(|form| NaiveDateTime::parse_from_str(text, form).ok())?;
        Some(time.and_utc())
    })
}
