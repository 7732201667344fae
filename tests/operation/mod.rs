//! Running the process: reloads, stops, upgrades, logs, replicas, and faults under steady load.

mod config;
mod faults;
mod load;
mod logs;
mod recipes;
mod reloads;
mod upgrades;

use crate::harness::{Proxy, eventually};

/// Settings that only a signal reloads, with no fetches after the first round but for traffic's.
fn by_signal() -> crate::harness::Setup {
    let mut setup = crate::harness::Setup::without_watch();
    setup.top += "\nreload_on_change = false";
    setup
}

/// Writes the settings, signals, and waits for the answer.
async fn reload(proxy: &Proxy, text: &str) {
    let answers = || proxy.log().matches(" reloaded").count();
    let before = answers();
    std::fs::write(proxy.file("settings.toml"), text).unwrap();
    proxy.signal("HUP");
    eventually("the reload is answered", async || answers() > before).await;
}

async fn logs(proxy: &Proxy, words: &str) {
    let found = crate::harness::poll(async || proxy.log().contains(words).then_some(())).await;
    assert!(found.is_some(), "no {words:?} in:\n{}", proxy.log());
}
