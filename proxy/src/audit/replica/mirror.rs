//! Keeps a follower's memory as the leader's is, by reading each part of the store that has changed.

use std::collections::BTreeMap;

use super::shared_state::{LINKS_NOTE, ROBOTS_NOTE, RobotsNote, WATCH_NOTE, WatchNote};
use crate::audit::SiteAudit;
use crate::audit::findings::DISTRUSTED_NOTE;
use crate::audit::rules::Event;
use crate::audit::site_state::own_hosts::HOSTS_NOTE;
use crate::audit::site_state::stored_listing::{LISTING_NOTE, StoredListing};
use crate::audit::site_state::watched_host::{HOST_NOTE, LearntHost};
use crate::grading::history::SUMMARY;
use crate::model::history::{Deploy, Entry, Grade};
use crate::model::incident::Incident;
use crate::store::{ACTIVITY, FINDINGS, checking_reads};

/// The names that the leader's writes are revised under, and how to read what they have changed.
type Part = (&'static [&'static str], fn(&SiteAudit));

/// The watch comes last, since it says that the site is ready.
const PARTS: [Part; 10] = [
    (&[ROBOTS_NOTE, HOST_NOTE, HOSTS_NOTE], robots),
    (&[LISTING_NOTE], listing),
    (&[LINKS_NOTE], |site| {
        site.state.public.add_shared_links(site.store().note(LINKS_NOTE).unwrap_or_default())
    }),
    (&[Incident::KIND], |site| site.incidents.read_again()),
    (&[FINDINGS, DISTRUSTED_NOTE], findings),
    (&[ACTIVITY], |site| site.activity.read_again(&site.state.all_settings.registry)),
    (&[SUMMARY], |site| site.grades.history.read_summary_again()),
    (&[Grade::KIND], |site| site.grader.recorder.export_last_finished()),
    (&[Deploy::KIND], |site| site.grader.recorder.note_last_deploy()),
    (&[WATCH_NOTE], watch),
];

#[derive(Default)]
pub struct Mirror {
    /// For each part, the revisions at which it was last read.
    read: [Option<Vec<Option<u64>>>; PARTS.len()],
}

impl Mirror {
    /// A part that cannot be read is tried again at the next call.
    pub fn follow(&mut self, site: &SiteAudit, revisions: &BTreeMap<String, u64>) {
        for ((names, read), last) in PARTS.iter().zip(&mut self.read) {
            let now = Some(names.iter().map(|name| revisions.get(*name).copied()).collect());
            if *last != now {
                let ((), is_read) = checking_reads(|| read(site));
                if !is_read {
                    return;
                }
                *last = now;
            }
        }
    }

    pub fn read_all(mut self, site: &SiteAudit) {
        self.follow(site, &BTreeMap::new());
    }
}

fn robots(site: &SiteAudit) {
    let (state, store) = (&site.state, site.store());
    let read =
        || (LearntHost::stored(store, state.settings()), store.note::<RobotsNote>(ROBOTS_NOTE));
    let ((learnt, note), true) = checking_reads(read) else { return };
    learnt.root.iter().for_each(|root| state.route().move_to(root));
    state.host.change(|host| *host = learnt);
    state.read_stored(store);
    if let Some(note) = note {
        state.change_snapshot(|snapshot| note.apply_to(snapshot));
        site.prober.export_policy();
    }
}

fn listing(site: &SiteAudit) {
    let listed =
        tokio::task::block_in_place(|| StoredListing::read(site.store(), site.state.settings()));
    listed.into_iter().for_each(|listed| site.state.public.set_listed(listed));
}

fn findings(site: &SiteAudit) {
    let read = || (site.findings.stored(), site.store().note(DISTRUSTED_NOTE).unwrap_or_default());
    if let ((stored, distrusted), true) = checking_reads(read) {
        site.findings.submit(Event::Mirrored { stored, distrusted });
    }
}

fn watch(site: &SiteAudit) {
    if let Some(WatchNote { watch, answers }) = site.store().note(WATCH_NOTE) {
        site.activity.set_last_answers(&answers);
        site.prober.mirror(watch);
    }
}
