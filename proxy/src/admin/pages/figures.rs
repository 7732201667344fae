//! Numbers as the pages write them.

use std::time::Duration;

pub trait Figure {
    fn number(&self) -> u64;

    /// "12,345"
    fn grouped(&self) -> String {
        let digits = self.number().to_string();
        let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
        groups.collect::<Vec<_>>().join(",")
    }

    /// "1 page", "2 pages"
    fn of(&self, noun: &str) -> String {
        format!("{} {noun}{}", self.grouped(), if self.number() == 1 { "" } else { "s" })
    }

    /// "1.2 MB"
    fn in_bytes(&self) -> String {
        let units = [("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)];
        let bytes = self.number() as f64;
        match units.iter().find(|(_, size)| bytes >= size * 0.99995) {
            Some((unit, size)) => format!("{:.1} {unit}", bytes / size),
            None => format!("{bytes} B"),
        }
    }

    /// Of milliseconds: "85 ms", "1.2 s", "3 h 20 min"
    fn in_time(&self) -> String {
        match self.number() {
            millis @ ..1000 => format!("{millis} ms"),
            millis @ ..60_000 => format!("{:.1} s", millis as f64 / 1000.0),
            millis => span(Duration::from_millis(millis)),
        }
    }
}

impl Figure for u64 {
    fn number(&self) -> u64 {
        *self
    }
}

impl Figure for usize {
    fn number(&self) -> u64 {
        *self as u64
    }
}

/// In its two largest units.
pub fn span(length: Duration) -> String {
    match length.as_secs() {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds @ ..172_800 => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{} days {} h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// Only none is "0%", and only all is "100%".
pub fn share(part: u64, whole: u64) -> String {
    match part as f64 / whole.max(1) as f64 * 100.0 {
        percent if part > 0 && percent < 1.0 => "<1%".into(),
        percent if part < whole && percent > 99.0 => ">99%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// "+12%", against an earlier period.
pub fn change(now: u64, before: u64) -> String {
    let percent = (now.abs_diff(before) as f64 / before.max(1) as f64 * 100.0).round() as u64;
    match now > before {
        true if before == 0 => "new".into(),
        // The two periods are as long as each other only to the nearest hour or day.
        _ if percent < 5 => "level".into(),
        true => format!("+{}%", percent.grouped()),
        false => format!("−{percent}%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_their_digits() {
        assert_eq!(
            [0u64, 999, 1499, 1_000_000].map(|it| it.grouped()),
            ["0", "999", "1,499", "1,000,000"]
        );
        assert_eq!([999u64, 1499, 999_990].map(|it| it.in_bytes()), ["999 B", "1.5 kB", "1.0 MB"]);
        assert_eq!(
            [85u64, 1240, 12_000_000].map(|it| it.in_time()),
            ["85 ms", "1.2 s", "3 h 20 min"]
        );
        assert_eq!(
            [0, 1, 500, 999, 1000].map(|it| share(it, 1000)),
            ["0%", "<1%", "50%", ">99%", "100%"]
        );
        assert_eq!(
            [(0, 0), (5, 0), (112, 100), (0, 7)].map(|(now, then)| change(now, then)),
            ["level", "new", "+12%", "−100%"]
        );
    }
}
