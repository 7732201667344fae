//! How a command ends.

use std::fmt::Display;

use crawlsight_config::SettingsError;
use crawlsight_gather::SetupError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Good = 0,
    /// Under the threshold, or disallowed.
    Failed = 1,
    /// Wrong usage or settings.
    Usage = 2,
    Unmeasured = 3,
}

/// Why a command could not do its work. The message names the cause and what to do.
#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    pub message: String,
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self { exit: Exit::Usage, message: message.to_string() }
    }

    pub fn unmeasured(message: impl Display) -> Self {
        Self { exit: Exit::Unmeasured, message: message.to_string() }
    }
}

impl From<SettingsError> for Failure {
    fn from(error: SettingsError) -> Self {
        Self::usage(error)
    }
}

impl From<SetupError> for Failure {
    fn from(error: SetupError) -> Self {
        Self::usage(error)
    }
}

impl From<prometheus::Error> for Failure {
    fn from(error: prometheus::Error) -> Self {
        Self::unmeasured(format!(
            "cannot set up the metrics, which is a bug in crawlsight: {error}"
        ))
    }
}
