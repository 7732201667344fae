//! Faults that tests put into the audit of a debug build. A release build has none of this.

use std::sync::LazyLock;

static FAULT: LazyLock<String> =
    LazyLock::new(|| std::env::var("CRAWLSIGHT_FAILPOINT").unwrap_or_default());

pub fn before_a_page_check() {
    assert!(*FAULT != "panic", "the check was told to panic");
}

pub fn before_an_observation() {
    while *FAULT == "stall" && !std::path::Path::new("go-on").exists() {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}
