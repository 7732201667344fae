//! Wires one site's audit to its sinks.

use std::sync::Arc;

use crawlsight_config::Site;
use crawlsight_gather::Fetcher;

use super::services::Services;
use crate::audit::SiteAudit;
use crate::audit::comparer::Comparer;
use crate::audit::comparer::baselines::Baselines;
use crate::audit::comparer::workers::{UNVERIFIED, Workers};
use crate::audit::fetch::Fetchers;
use crate::audit::findings::{Findings, Outputs};
use crate::audit::grader::{Grader, Grades, Recorder, Runner, Scheduler};
use crate::audit::handover::Handover;
use crate::audit::intake::Intake;
use crate::audit::intake::live_pages::LivePages;
use crate::audit::intake::live_payments::LivePayments;
use crate::audit::live_checks::CheckCounts;
use crate::audit::prober::Prober;
use crate::audit::rules::Event;
use crate::audit::site_state::SiteState;
use crate::audit::site_state::stored_listing::StoredListing;
use crate::audit::site_state::watched_host::LearntHost;
use crate::model::observation::Skips;
use crate::sinks::Sink;
use crate::sinks::activity::Activities;
use crate::sinks::agent_log::SiteLog;
use crate::sinks::findings::FindingPublisher;
use crate::sinks::incidents::Incidents;
use crate::sinks::record::TrafficRecorder;
use crate::sinks::request_counts::RequestCounts;
use crate::store::SiteStore;
use crate::util::tasks::Tasks;

/// The site under the settings that a reload replaces.
#[derive(Clone, Copy, Default)]
pub struct Before<'a> {
    /// Its counts go on.
    pub same_name: Option<&'a SiteAudit>,
    /// Its rows in the store are the same too, so its findings and grades go on.
    pub same_store: Option<&'a SiteAudit>,
}

/// `index` is the site's place in the settings.
pub fn wire(index: usize, services: &Services, fetcher: Fetcher, before: Before) -> SiteAudit {
    let (Services { settings, drops, cpu_throttle, .. }, Before { same_name, same_store }) =
        (services, before);
    let (site, registry) = (&settings.sites[index], &settings.registry);
    let (metrics, store) =
        (&services.metrics.of_site(&site.name), SiteStore::new(&services.store, site));

    let key_pages = services.key_pages.for_new_site();
    let learnt =
        same_store.map_or_else(|| LearntHost::stored(&store, site), |it| it.state.host.learnt());
    let mut state =
        SiteState::new(settings.clone(), index, fetcher.route().clone(), key_pages, learnt);
    state.read_stored(&store);
    if let Some(listed) = same_store.is_none().then(|| StoredListing::read(&store, site)).flatten()
    {
        state.public.set_listed(listed);
    }
    state.set_unreachable(same_store.is_some_and(|it| it.state.is_unreachable()));
    // What it learnt at the origin is still true.
    let same_origin = same_store.filter(|it| state.has_origin_of(&it.state));
    same_origin.inspect(|it| state.carry_over(&it.state));
    let state = Arc::new(state);

    let requests =
        Arc::new(RequestCounts::new(metrics, registry, same_name.map(|it| &*it.requests)));
    let activity =
        Activities::restore(metrics, registry, store.clone(), same_store.map(|it| &*it.activity));
    let webhooks = services.webhooks.clone();
    let record = same_store.map(|it| &*it.record);
    let record =
        Arc::new(TrafficRecorder::new(state.clone(), store.clone(), metrics, registry, record));
    let incidents = same_store.map(|it| &*it.incidents);
    let incidents = Arc::new(Incidents::restore(state.clone(), &store, metrics, incidents));
    let publisher = FindingPublisher::new(
        &site.name,
        metrics,
        registry,
        store.clone(),
        incidents.clone(),
        webhooks,
    );
    let mut sinks: Vec<Arc<dyn Sink>> = Vec::new();
    if let Some(log) = services.agent_log.clone() {
        sinks.push(Arc::new(SiteLog { log, site: site.name.clone(), inventory: state.clone() }));
    }
    sinks.extend([
        requests.clone() as Arc<dyn Sink>,
        record.clone(),
        incidents.clone(),
        Arc::new(publisher),
    ]);
    let earlier = same_store.and_then(|it| it.intake.handover.as_deref());
    let handover = store.channel().map(|it| Arc::new(Handover::new(state.clone(), it, earlier)));
    sinks.extend(handover.clone().map(|handover| handover as Arc<dyn Sink>));
    let checks = CheckCounts::new(metrics, same_name.map(|it| &it.intake.outputs.checks));
    let outputs =
        Outputs { sinks, store, checks, skips: Skips::new(metrics), drops: drops.clone() };

    let findings =
        Findings::restore(state.clone(), outputs.clone(), same_store.map(|it| &*it.findings));
    if same_origin.is_none() {
        findings.submit(Event::NewOrigin { last_served: activity.last_successes() });
    }
    if same_store.is_none() && outputs.store.leads() {
        incidents.keep_only(&findings.all());
    }
    let (findings, activity) = (Arc::new(findings), Arc::new(activity));

    let (budgets, verifier) = (&services.budgets, services.identities.verifier.clone());
    let earlier = same_origin.map(|it| &*it.comparer.fetchers);
    let fetchers =
        Arc::new(Fetchers::new(fetcher, (settings, site), budgets, verifier, metrics, earlier));
    let comparer = Arc::new(Comparer {
        state: state.clone(),
        fetchers: fetchers.clone(),
        findings: findings.clone(),
        baselines: Baselines::new(
            services.copies.clone(),
            same_origin.map(|it| &it.comparer.baselines),
        ),
    });

    let (bodies, losses) = (&services.waiting_bodies, (outputs.skips.clone(), drops.clone()));
    let pages = LivePages::new(
        state.clone(),
        outputs.clone(),
        bodies[UNVERIFIED].clone(),
        cpu_throttle.clone(),
    );
    let intake = Intake {
        state: state.clone(),
        fetchers,
        findings: findings.clone(),
        workers: Arc::new(Workers::new(
            comparer.clone(),
            bodies.clone(),
            cpu_throttle.clone(),
            losses,
        )),
        activity: activity.clone(),
        bodies: services.known_bodies.clone(),
        held: same_origin.map(|it| it.intake.held.clone()).unwrap_or_default(),
        own_copies: comparer.baselines.own_copies.clone(),
        pages: Arc::new(pages),
        payments: Arc::new(LivePayments::new(state.clone(), outputs.checks.clone())),
        outputs: outputs.clone(),
        handover,
    };

    let grades = same_store.map_or_else(|| Grades::open(&outputs.store), |it| it.grades.clone());
    let grader = Arc::new(Grader {
        state: state.clone(),
        grades: grades.clone(),
        recorder: Recorder::new(state.clone(), grades.clone(), findings.clone(), metrics),
        comparer: comparer.clone(),
        store: outputs.store.clone(),
    });
    let runner = Runner {
        grader: grader.clone(),
        sources: services.sources.clone(),
        checks: outputs.checks.clone(),
        payments: intake.payments.clone(),
    };
    let (queue, drops) = (services.grade_queue.clone(), drops.clone());
    let scheduler = Arc::new(Scheduler { grader: grader.clone(), runner, queue, drops });

    let (history, room) = (grades.history.clone(), services.watched_bytes.clone());
    let earlier = same_origin.map(|it| &it.prober);
    SiteAudit {
        prober: Prober::new(comparer.clone(), &outputs, history, room, metrics, earlier),
        state,
        intake,
        comparer,
        findings,
        grader,
        grades,
        scheduler,
        requests,
        record,
        incidents,
        activity,
        webhooks: services.webhooks.clone(),
        leader: metrics.int_gauge(
            "leader",
            "1 on the replica that leads the site, 0 on the others. Absent with SQLite.",
            &[],
        ),
        authorities: authorities_of(site),
        tasks: Tasks::default(),
    }
}

/// A checksum of `origin_ca`, which can change while the settings do not.
pub fn authorities_of(site: &Site) -> Option<u64> {
    let path = site.origin_ca.as_ref().filter(|path| path.is_file())?;
    std::fs::read(path).ok().map(|bytes| xxhash_rust::xxh3::xxh3_64(&bytes))
}
