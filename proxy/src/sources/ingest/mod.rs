//! Takes the logs that are pushed to crawlsight. `docs/reference/logs.md` gives the rules.
//!
//! A batch is received whole, then inspected, and only then read. So one that is cut, too large or
//! sent before adds nothing, and no more of it than a piece is in memory.

mod batch;
mod envelope;
mod inbox;
mod otlp;
mod receipts;
mod refusal;
mod routes;
mod token;
mod unproved;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crawlsight_config::Settings;

use self::inbox::Inbox;
pub use self::routes::router;
pub use self::token::Tokens;
use super::log_file::Followers;

/// What the listener uses under one version of the settings. A reload replaces it.
pub struct Receiver {
    settings: Arc<Settings>,
    /// One for each site that has `[site.ingest]`.
    inboxes: Vec<Arc<Inbox>>,
    is_retired: AtomicBool,
}

impl Receiver {
    pub fn new(
        settings: Arc<Settings>,
        tokens: Tokens,
        logs: &Followers,
        old: Option<&Self>,
    ) -> Self {
        let inbox = |(index, token): (usize, _)| {
            let before = old.and_then(|old| old.inbox(&settings.sites[index].name));
            Inbox::new(token, logs.forwarder(index)?, logs.gate(), before.as_deref()).map(Arc::new)
        };
        Self {
            inboxes: tokens.0.into_iter().filter_map(inbox).collect(),
            settings,
            is_retired: false.into(),
        }
    }

    /// The process is ending, so no batch should wait for an inbox to open.
    pub fn retire(&self) {
        self.is_retired.store(true, Ordering::Relaxed);
    }

    fn is_retired(&self) -> bool {
        self.is_retired.load(Ordering::Relaxed)
    }

    fn inbox(&self, site: &str) -> Option<Arc<Inbox>> {
        self.inboxes.iter().find(|inbox| inbox.input.site == site).cloned()
    }
}
