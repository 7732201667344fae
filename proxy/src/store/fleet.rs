//! This replica's place among those that share a PostgreSQL store.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use arc_swap::ArcSwap;
use crawlsight_config::Settings;
use parking_lot::{Condvar, Mutex};

use super::heartbeat::Heartbeat;
use super::lease::Lease;
use super::postgres::Postgres;
use super::postgres::members::{Announcement, Members};
use super::postgres::messages::Messages;

pub struct Fleet {
    pub(super) members: Members,
    pub(super) messages: Messages,
    /// None once it has left.
    member: Mutex<Option<Member>>,
    wake: Condvar,
    is_started: AtomicBool,
    is_in_touch: AtomicBool,
    is_stalled: AtomicBool,
    mark_keys: ArcSwap<Vec<[u8; 32]>>,
}

/// What the next heartbeat says and asks.
#[derive(Clone, Default)]
pub(super) struct Member {
    pub announcement: Announcement,
    pub leases: BTreeMap<Arc<str>, Arc<Lease>>,
    pub may_lead: bool,
}

impl Fleet {
    pub(super) fn new(database: &Postgres) -> Self {
        let id = rand::random_range(1..i64::MAX);
        Self {
            members: Members { connections: database.connections(), id },
            messages: Messages { connections: database.connections(), id },
            member: Some(Member { may_lead: true, ..Member::default() }).into(),
            wake: Condvar::new(),
            is_started: false.into(),
            is_in_touch: false.into(),
            is_stalled: false.into(),
            mark_keys: ArcSwap::default(),
        }
    }

    /// Call once the settings are in force. `sites` are their names in the store.
    pub fn join(self: &Arc<Self>, settings: &Settings, sites: &[&str]) {
        self.change(|member| {
            // An undecided term would hold up its writes, and all behind them, for good.
            for (_, gone) in member.leases.extract_if(.., |site, _| !sites.contains(&&**site)) {
                gone.standing().term.inspect(|term| term.end());
            }
            member.announcement.name = settings.replica.clone().unwrap_or_default();
            member.announcement.is_grader =
                settings.grader.is_some() && !settings.leaves_grades_to_another();
        });
        self.wake.notify_one();
        if !self.is_started.swap(true, Ordering::Relaxed) {
            let fleet = self.clone();
            let thread = std::thread::Builder::new().name("heartbeat".into());
            if let Err(error) = thread.spawn(move || Heartbeat::default().run(&fleet)) {
                tracing::error!("cannot start the heartbeat: {error}. Check the limit on threads");
            }
        }
    }

    /// For a process that is ending.
    pub fn stop_leading(&self) {
        self.change(|member| (member.may_lead, member.announcement.is_grader) = (false, false));
        self.wake.notify_one();
    }

    /// What only this replica knows, as a JSON object by site. The others show it too.
    pub fn set_counts(&self, json: String) {
        self.change(|member| member.announcement.counts = json.into());
    }

    pub fn set_own_mark_key(&self, secret: [u8; 32]) {
        self.change(|member| member.announcement.mark_key = Some(secret));
    }

    /// Those with which any replica has signed its fetches lately.
    pub fn mark_keys(&self) -> Arc<Vec<[u8; 32]>> {
        self.mark_keys.load_full()
    }

    pub(super) fn is_in_touch(&self) -> bool {
        self.is_in_touch.load(Ordering::Relaxed)
    }

    pub(super) fn set_in_touch(&self, is_in_touch: bool) {
        self.is_in_touch.store(is_in_touch, Ordering::Relaxed);
    }

    pub(super) fn is_stalled(&self) -> bool {
        self.is_stalled.load(Ordering::Relaxed)
    }

    pub(super) fn set_stalled(&self, is_stalled: bool) {
        self.is_stalled.store(is_stalled, Ordering::Relaxed);
    }

    pub(super) fn set_mark_keys(&self, keys: Vec<[u8; 32]>) {
        self.mark_keys.store(keys.into());
    }

    pub(super) fn lease(&self, site: &Arc<str>) -> Arc<Lease> {
        let new = || Arc::new(Lease::new());
        let mut member = self.member.lock();
        member
            .as_mut()
            .map_or_else(new, |it| it.leases.entry(site.clone()).or_insert_with(new).clone())
    }

    pub(super) fn member(&self) -> Option<Member> {
        self.member.lock().clone()
    }

    pub(super) fn rest_until(&self, deadline: Instant) {
        self.wake.wait_until(&mut self.member.lock(), deadline);
    }

    /// Frees its leases, so that no other replica has to wait for them to lapse.
    pub(super) fn leave(&self) {
        if self.member.lock().take().is_some() && self.is_in_touch() {
            self.members.leave().ok();
        }
    }

    fn change(&self, change: impl FnOnce(&mut Member)) {
        self.member.lock().as_mut().map(change);
    }
}
