//! Which of a log's lines a report is about.

use crate::util::clock;

pub struct Filter {
    /// A place in the settings.
    pub site: Option<usize>,
    /// Tokens.
    pub agents: Option<Vec<String>>,
    pub since: Option<u64>,
    pub until: Option<u64>,
}

impl Filter {
    pub fn has_time(&self, second: u64) -> bool {
        self.since.is_none_or(|since| second >= since) && self.until.is_none_or(|end| second < end)
    }

    pub fn has_agent(&self, token: &str) -> bool {
        self.agents.as_ref().is_none_or(|agents| agents.iter().any(|it| it == token))
    }

    /// As long a time before `since`.
    pub fn previous(&self) -> Option<std::ops::Range<u64>> {
        let since = self.since?;
        let length = self.until.unwrap_or_else(clock::now).saturating_sub(since);
        Some(since.saturating_sub(length)..since)
    }
}
