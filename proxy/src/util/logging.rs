//! The program's own log, on standard error.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use crawlsight_config::LogFormat;
use crawlsight_facts::text::excerpt;
use prometheus::{IntCounterVec, Opts};
use tracing_subscriber::EnvFilter;

use crate::util::clock;
use crate::util::mask::mask_line;
use crate::util::non_blocking::NonBlockingWriter;

/// Pingora's lines hold query strings and raw headers, and the gateway logs what matters in them.
const DEFAULT_FILTER: &str = "off,crawlsight=info";
/// A line is written before its caller goes on, so that a crash loses none, unless the reader stalls.
const PATIENCE: Duration = Duration::from_millis(50);
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(1);

static WRITER: OnceLock<NonBlockingWriter> = OnceLock::new();

/// It is older than the other metrics, as the log is.
pub static DROPPED: LazyLock<prometheus::Result<IntCounterVec>> = LazyLock::new(|| {
    let help = "Lines of crawlsight's own logs that could not be written. `log` is main or agent.";
    let family = IntCounterVec::new(Opts::new("crawlsight_output_dropped_total", help), &["log"])?;
    for log in ["main", "agent"] {
        family.with_label_values(&[log]);
    }
    Ok(family)
});

pub fn start(format: LogFormat) {
    if let Ok(dropped) = &*DROPPED
        && let Ok(writer) =
            NonBlockingWriter::start("stderr", dropped.with_label_values(&["main"]), |lines| {
                std::io::stderr().write_all(lines).is_ok()
            })
    {
        WRITER.set(writer).ok();
    }
    let filter =
        EnvFilter::try_from_env("CRAWLSIGHT_LOG").unwrap_or_else(|_| DEFAULT_FILTER.into());
    let colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_target(false)
        .with_ansi(colour)
        .log_internal_errors(false)
        .with_writer(|| NonBlocking);
    match format {
        LogFormat::Text => log.init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
    log_panics();
}

/// Call before the process ends.
pub fn flush() {
    WRITER.get().inspect(|writer| writer.flush(PATIENCE_AT_EXIT));
}

/// In the log's format, and once a second at most: a page that trips a check may be a popular one.
fn log_panics() {
    static LOGGED_AT: AtomicU64 = AtomicU64::new(0);
    std::panic::set_hook(Box::new(|panic| {
        let now = clock::now();
        if LOGGED_AT.swap(now, Ordering::Relaxed) != now {
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            // A panic's message may quote the request that caused it.
            let cause = excerpt(&mask_line(panic.payload_as_str().unwrap_or_default()), 200);
            tracing::error!("a task panicked at {place}, which is a bug in crawlsight: {cause}");
        }
    }));
}

/// Each write is one whole line.
struct NonBlocking;

impl Write for NonBlocking {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        let Some(writer) = WRITER.get() else { return std::io::stderr().write(line) };
        writer.push(line);
        writer.flush_unless_behind(PATIENCE);
        Ok(line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
