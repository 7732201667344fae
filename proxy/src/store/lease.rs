//! Which replica leads a site. Only the leader writes its findings, incidents and history.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use tokio::sync::watch;

/// A leader that has not been heard from for this long loses its sites.
pub const LEASE: Duration = Duration::from_secs(12);
/// Well within the lease, so that a process which was paused asks before it acts.
const SURE_FOR: Duration = Duration::from_secs(8);
const POLL: Duration = Duration::from_millis(100);
/// Of the fetch budget, while the database is away. The other replicas share the rest.
const LEADERS_SHARE: f64 = 2.0 / 3.0;

/// One site's lease, as this replica knows it.
pub struct Lease {
    pub(super) standing: watch::Sender<Standing>,
    /// The term for which the audit has read the site's state, and may write it.
    term: ArcSwapOption<Term>,
    judges: AtomicBool,
    /// The second since which this replica has found things that the leader may not have heard of.
    pub alone_since: Mutex<Option<u64>>,
}

/// What the last heartbeat found.
#[derive(Clone, Default)]
pub struct Standing {
    /// Some while this replica has the lease.
    pub term: Option<Arc<Term>>,
    /// The name of the replica that has it.
    pub leader: Option<String>,
    pub is_cut_off: bool,
    /// The heartbeat gets through, but this replica's writes do not.
    pub is_stalled: bool,
    /// The replica that `grader` names is waiting for the lease.
    pub is_asked_for: bool,
    /// Other replicas have left evidence or commands for the leader.
    pub has_messages: bool,
    /// How many other replicas serve the site.
    pub others: usize,
    /// Each part of the site's state has a new number when the leader has written it.
    pub revisions: BTreeMap<String, u64>,
}

/// One replica's unbroken hold on a lease. The database ignores writes under any but the last term.
pub struct Term {
    pub(super) site: Arc<str>,
    /// Unset while a presumed term waits for the database, and None if it then was not the leader's.
    pub(super) number: OnceLock<Option<i64>>,
    /// The database has never answered this process, which leads so that the site is watched.
    pub is_presumed: bool,
    is_over: AtomicBool,
    checked_at: Mutex<Instant>,
}

impl Standing {
    /// Whether other replicas hear nothing from this one.
    pub fn is_alone(&self) -> bool {
        self.is_cut_off || self.is_stalled
    }
}

impl Lease {
    pub(super) fn new() -> Self {
        let standing = watch::Sender::default();
        Self {
            standing,
            term: ArcSwapOption::empty(),
            judges: false.into(),
            alone_since: None.into(),
        }
    }

    pub fn watch(&self) -> watch::Receiver<Standing> {
        self.standing.subscribe()
    }

    pub fn standing(&self) -> Standing {
        self.standing.borrow().clone()
    }

    pub fn others(&self) -> usize {
        self.standing.borrow().others
    }

    /// Whether it leads other replicas, whose evidence comes a little late.
    pub fn hears_others(&self) -> bool {
        let standing = self.standing.borrow();
        standing.others > 0 && !standing.is_cut_off && self.term().is_some()
    }

    pub fn term(&self) -> Option<Arc<Term>> {
        self.term.load_full().filter(|term| !term.is_over())
    }

    /// Whether this replica judges its own traffic, as the leader or for lack of one.
    pub fn judges(&self) -> bool {
        self.judges.load(Ordering::Relaxed)
    }

    pub fn lead(&self, term: Arc<Term>) {
        self.term.store(Some(term));
        self.judges.store(true, Ordering::Relaxed);
    }

    pub fn follow(&self, judges: bool) {
        self.judges.store(judges, Ordering::Relaxed);
        self.term.store(None);
    }

    /// The part of the site's fetch budget that this replica may use.
    pub fn share_of_budget(&self) -> f64 {
        let standing @ Standing { term, others, .. } = &*self.standing.borrow();
        match (term.is_some(), standing.is_alone() && *others > 0) {
            (true, false) => 1.0,
            (true, true) => LEADERS_SHARE,
            (false, true) => (1.0 - LEADERS_SHARE) / *others as f64,
            (false, false) => 0.0,
        }
    }
}

impl Term {
    /// With no number it is presumed.
    pub(super) fn new(site: Arc<str>, number: Option<i64>) -> Arc<Self> {
        Arc::new(Self {
            site,
            number: number.map_or_else(OnceLock::new, |number| Some(number).into()),
            is_presumed: number.is_none(),
            is_over: false.into(),
            checked_at: Instant::now().into(),
        })
    }

    pub fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    pub(super) fn end(&self) {
        self.number.get_or_init(|| None);
        self.is_over.store(true, Ordering::Relaxed);
    }

    /// As of `at`, the database has confirmed it or could not be reached.
    pub(super) fn checked(&self, at: Instant) {
        *self.checked_at.lock() = at;
    }

    /// For what the database cannot refuse, such as a webhook. After a pause it waits for a heartbeat.
    pub async fn still_holds(&self) -> bool {
        while !self.is_over() && self.checked_at.lock().elapsed() > SURE_FOR {
            tokio::time::sleep(POLL).await;
        }
        !self.is_over()
    }
}
