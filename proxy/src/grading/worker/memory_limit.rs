//! Ends a worker that outgrows its memory, before the system ends the proxy beside it. The byte
//! budget keeps any usual grade far below this.

use std::time::Duration;

use crawlsight_config::Settings;

pub const EXIT_STATUS: i32 = 75;
const BYTES: usize = 200 << 20;
/// A page's results stay until the report is made.
const BYTES_FOR_A_PAGE: usize = 32 << 10;
const POLL: Duration = Duration::from_millis(5);

pub fn of(settings: &Settings) -> usize {
    crawlsight_gather::scale_for(settings.audit.max_body) * BYTES
        + settings.grade.pages * BYTES_FOR_A_PAGE
}

/// Only Linux says what a process holds. A resource limit would not do: it counts what the
/// allocator reserves, and passes on to Chromium.
pub fn enforce(limit: usize) -> std::io::Result<()> {
    std::fs::write("/proc/self/oom_score_adj", "1000").ok();
    let watch = move || {
        while let Some(held) = private_bytes() {
            if held > limit {
                std::process::exit(EXIT_STATUS);
            }
            std::thread::sleep(POLL);
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// Resident, less the program's own pages, which `serve` has too.
fn private_bytes() -> Option<usize> {
    let pages = std::fs::read_to_string("/proc/self/statm").ok()?;
    let mut pages = pages.split(' ').skip(1).map(str::parse::<usize>);
    let (resident, shared) = (pages.next()?.ok()?, pages.next()?.ok()?);
    Some(resident.saturating_sub(shared) * rustix::param::page_size())
}
