//! One site's audit on a replica that shares its store. It leads the site or follows the replica
//! that does, as the lease says. `docs/reference/replicas.md` gives the rules in words.

mod hearing;
mod mirror;
mod shared_state;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::task::block_in_place;

use super::SiteAudit;
use super::findings::GOOD_PAGES_NOTE;
use super::rules::Event;
use crate::model::finding::{CloseCondition, Confidence, Finding};
use crate::store::{SiteChannel, Standing, Term, checking_reads};
use crate::util::clock;
use crate::util::tasks::Tasks;
use mirror::Mirror;
use shared_state::Publisher;

const EVERY: Duration = Duration::from_secs(1);
/// Without the database for this long, a follower cannot count on the leader being alive.
const WATCH_AFTER: Duration = Duration::from_mins(5);

#[derive(Clone)]
enum Duty {
    Follow,
    /// The database is away or takes no writes, so it judges its own traffic. It writes and sends nothing.
    Judge {
        since: Instant,
        watches: bool,
    },
    Lead(Arc<Term>),
}

struct Replica {
    site: Arc<SiteAudit>,
    channel: SiteChannel,
    duty: Duty,
    /// Those of the duty.
    tasks: Tasks,
    mirror: Mirror,
    publisher: Publisher,
    /// What it has found under a presumed term may still wait to be written.
    has_presumed: bool,
}

pub async fn run(site: Arc<SiteAudit>, channel: SiteChannel) {
    let mut changes = channel.lease.watch();
    let (tasks, mirror, publisher) = Default::default();
    let mut replica = Replica {
        site,
        channel,
        duty: Duty::Follow,
        tasks,
        mirror,
        publisher,
        has_presumed: false,
    };
    // After a reload it goes on with what it has in memory.
    match replica.channel.lease.term() {
        Some(term) => replica.start_leading(term),
        None => replica.follow(),
    }
    loop {
        let standing = changes.borrow_and_update().clone();
        let drops = replica.site.intake.outputs.drops.clone();
        drops.catch_panic(replica.step(&standing)).await;
        tokio::time::timeout(EVERY + EVERY / 5, changes.changed()).await.ok();
    }
}

impl Replica {
    async fn step(&mut self, standing: &Standing) {
        let is_partial = standing.is_alone() && standing.others > 0;
        if self.site.state.sees_only_a_part.swap(is_partial, Ordering::Relaxed) && !is_partial {
            self.forget_evidence();
        }
        self.change_duty(standing);
        let since = self.channel.lease.alone_since.lock().unwrap_or_else(clock::now);
        *self.channel.lease.alone_since.lock() = standing.is_alone().then_some(since);
        match &self.duty {
            Duty::Follow if !standing.is_cut_off => {
                self.mirror.follow(&self.site, &standing.revisions)
            }
            Duty::Lead(term) if !term.is_presumed => {
                self.publisher.publish(&self.site);
                if standing.has_messages {
                    block_in_place(|| {
                        self.channel.answer_commands(|json| self.site.grader.answer(json))
                    });
                    hearing::hear(&self.site, &self.channel).await;
                }
            }
            _ => {}
        }
        self.site.intake.judge_held().await;
        self.site.intake.handover.iter().for_each(|handover| handover.send_if_idle());
    }

    fn change_duty(&mut self, standing: &Standing) {
        let term = standing.term.as_ref().filter(|term| !term.is_over());
        match (self.duty.clone(), term) {
            (Duty::Lead(_), Some(_)) if standing.is_asked_for && !standing.is_cut_off => {
                tracing::info!(site = %self.site.name(), "handing the site to the replica that `grader` names");
                self.stop_tasks();
                block_in_place(|| self.site.resign("another replica took over"));
                self.follow();
            }
            (Duty::Lead(held), Some(term)) if Arc::ptr_eq(&held, term) => {}
            (_, Some(term)) if term.is_presumed || !standing.is_cut_off => self.take_over(term),
            (Duty::Lead(held), _) => {
                if !held.is_presumed {
                    tracing::warn!(site = %self.site.name(), "another replica now leads the site, and this one follows it");
                }
                self.follow();
            }
            (Duty::Follow, _) if standing.is_alone() => self.judge(Instant::now(), false),
            (Duty::Judge { .. }, _) if !standing.is_alone() => self.follow(),
            (Duty::Judge { since, watches: false }, _)
                if standing.is_cut_off && since.elapsed() > WATCH_AFTER =>
            {
                self.judge(since, true)
            }
            _ => {}
        }
    }

    fn follow(&mut self) {
        self.stop_tasks();
        self.channel.lease.follow(false);
        self.site.intake.workers.abandon();
        self.hand_over_findings();
        self.site.prober.mirror(self.site.prober.status());
        self.site.grader.recorder.export_role(false);
        (self.duty, self.mirror) = (Duty::Follow, Mirror::default());
    }

    fn judge(&mut self, since: Instant, watches: bool) {
        self.stop_tasks();
        if !self.channel.lease.judges() {
            self.forget_evidence();
        }
        self.channel.lease.follow(true);
        let (SiteAudit { prober, grades, .. }, runtime) = (&*self.site, Handle::current());
        match watches {
            true => prober.start(&self.tasks, &runtime, grades.deploys()),
            false => prober.start_rechecks(&self.tasks, &runtime, grades.deploys()),
        }
        self.duty = Duty::Judge { since, watches };
    }

    /// It goes on from what the last leader has stored, and tries again if it cannot read all of that.
    fn take_over(&mut self, term: &Arc<Term>) {
        self.follow();
        if term.is_presumed {
            tracing::warn!(site = %self.site.name(), "the database has not answered yet, so this replica watches the site");
            return self.start_leading(term.clone());
        }
        let site = self.site.clone();
        let store = site.store();
        // What a presumed term has found is to be read back with the rest.
        if self.has_presumed && !block_in_place(|| store.flush()) {
            return;
        }
        let ((stored, good), is_whole) = checking_reads(|| {
            Mirror::default().read_all(&site);
            site.grades.history.reopen();
            (site.findings.stored(), store.note::<String>(GOOD_PAGES_NOTE))
        });
        if !is_whole {
            return;
        }
        tracing::info!(site = %site.name(), "this replica leads the site");
        site.findings.submit(Event::GoodPagesRead(&good.unwrap_or_default()));
        self.forget_evidence();
        self.channel.lease.lead(term.clone());
        // Once more, now that the incidents follow it.
        let distrusted = site.findings.read().distrusted.all();
        site.findings.submit(Event::Mirrored { stored, distrusted });
        site.incidents.keep_only(&site.findings.all());
        site.webhooks.resume(site.name(), term);
        block_in_place(|| site.grades.take_over());
        self.start_leading(term.clone());
    }

    fn start_leading(&mut self, term: Arc<Term>) {
        self.channel.lease.lead(term.clone());
        self.has_presumed = term.is_presumed;
        self.site.grader.recorder.export_role(true);
        self.site.start_leading(&self.tasks, &Handle::current());
        (self.duty, self.publisher) = (Duty::Lead(term), Publisher::default());
    }

    /// What real traffic has proved here, while the leader could not hear of it.
    fn hand_over_findings(&self) {
        let Some(since) = self.channel.lease.alone_since.lock().take() else { return };
        let is_news = |it: &Finding| {
            it.confidence == Confidence::Confirmed
                && it.last_seen >= since
                && !matches!(it.closer, CloseCondition::Watch)
        };
        self.site
            .intake
            .handover
            .iter()
            .for_each(|it| it.findings(self.site.findings.all().into_iter().filter(is_news)));
    }

    /// After a time in which it has missed requests, the refusals that it remembers would seem unbroken.
    fn forget_evidence(&self) {
        let last_served = self.site.activity.last_successes();
        self.site.findings.submit(Event::NewOrigin { last_served });
    }

    fn stop_tasks(&self) {
        if self.tasks.are_running() {
            block_in_place(|| Tasks::stop([&self.tasks]));
        }
    }
}
