//! What limits how much the pages can know of a site just now.

use crawlsight_config::LogSource;
use crawlsight_facts::http::caching::{Freshness, freshness};

use super::figures::Figure;
use crate::audit::SiteAudit;
use crate::audit::comparer::workers::{UNVERIFIED, VERIFIED};
use crate::audit::site_state::public::Extent;

pub fn of_audit(site: &SiteAudit) -> Vec<String> {
    let workers = &site.intake.workers;
    let waiting = workers.waiting(VERIFIED) + workers.waiting(UNVERIFIED);
    let waiting = (waiting > 0).then(|| {
        let count = waiting.of("request");
        format!(
            "Waiting to be compared with a browser's copy: {count}. A fault there is not known yet."
        )
    });
    waiting.into_iter().chain(of_record(site)).collect()
}

pub fn of_record(site: &SiteAudit) -> Vec<String> {
    let unwritten = (!site.store().is_healthy()).then(|| {
        match site.store().lease() {
            Some(_) => "The database cannot be used, so this page lacks the history, and what other replicas see. The log names the cause.",
            None => "The data directory cannot be written, so history is not being kept. The log names the cause.",
        }.into()
    });
    let unread = (site.state.public.listed().extent == Extent::Unread).then(|| {
        "The site's sitemaps have not been read, so its listed pages are neither watched nor counted by section.".into()
    });
    unwritten.into_iter().chain(unread).chain(cache_in_front(site)).collect()
}

/// Something stands in front, may keep a key page, and gives us no log.
fn cache_in_front(site: &SiteAudit) -> Option<String> {
    let (state, settings) = (&site.state, site.state.settings());
    let is_behind = settings.public_url.is_some() || !state.all_settings.trusted_proxies.is_empty();
    let pushed = settings.ingest.iter().map(|ingest| ingest.written_by);
    let mut writers = settings.logs.iter().map(|log| log.written_by).chain(pushed);
    if !is_behind || writers.any(|writer| writer == LogSource::Edge) {
        return None;
    }
    state.snapshot().key_paths.iter().find_map(|path| {
        let Freshness::Stated(header) = freshness(&*state.key_pages.get(path)?)? else {
            return None;
        };
        Some(format!(
            "A cache in front may hide most requests: {path} is sent with “{header}”. What the cache answers is neither counted nor compared. To see it, follow the CDN's log or have it pushed."
        ))
    })
}
