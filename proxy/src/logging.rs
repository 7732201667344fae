//! The program's own log, on standard error.

use std::io::IsTerminal;

use crawlsight_config::LogFormat;
use tracing_subscriber::EnvFilter;

/// Pingora's lines hold query strings and raw headers, and the gateway logs what matters in them.
const DEFAULT_FILTER: &str = "off,crawlsight=info";

pub fn start(format: LogFormat) {
    let filter =
        EnvFilter::try_from_env("CRAWLSIGHT_LOG").unwrap_or_else(|_| DEFAULT_FILTER.into());
    let colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_target(false)
        .with_ansi(colour)
        .log_internal_errors(false)
        .with_writer(std::io::stderr);
    match format {
        LogFormat::Text => log.init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
}
