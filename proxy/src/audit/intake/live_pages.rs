//! Runs the checks of a single page on what agents are really served.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crawlsight_catalog::Mark;
use crawlsight_catalog::checks::delivery::{redirects, status};
use crawlsight_config::Agent;
use crawlsight_facts::Reply;
use crawlsight_facts::http::kind::BodyKind;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_survey::crawl::survey::Visit;
use moka::sync::Cache;
use tokio::sync::Semaphore;

use crate::audit::comparer::baselines::{identity_of, without_parsed};
use crate::audit::cpu_throttle::CpuThrottle;
use crate::audit::findings::Outputs;
use crate::audit::live_checks;
use crate::audit::site_state::SiteState;
use crate::model::observation::{AgentRequest, Skipped};
use crate::sinks::JudgedCopy;
use crate::util::byte_budget::ByteBudget;

const REMEMBERED_PAGES: u64 = 10_000;
const REMEMBERED_FOR: Duration = Duration::from_secs(600);
const MAX_WAITING: usize = 256;
/// A larger page takes several places in the line, or all of them.
const PLACE_BYTES: usize = 16 * 1024;

pub struct LivePages {
    state: Arc<SiteState>,
    outputs: Outputs,
    bodies: ByteBudget,
    cpu_throttle: Arc<CpuThrottle>,
    /// A page that has not changed is not parsed again.
    results: Cache<u64, Arc<Judged>>,
    waiting: Arc<Semaphore>,
    /// One page at a time, so that the other audit thread stays free for refusals.
    parsing: Semaphore,
}

struct Judged {
    marks: Vec<Mark>,
    faults: Vec<&'static str>,
}

/// A verified agent, and when it came.
type Reader = Option<(Arc<Agent>, SystemTime)>;

impl LivePages {
    pub fn new(
        state: Arc<SiteState>,
        outputs: Outputs,
        bodies: ByteBudget,
        cpu_throttle: Arc<CpuThrottle>,
    ) -> Self {
        Self {
            state,
            outputs,
            bodies,
            cpu_throttle,
            results: Cache::builder()
                .max_capacity(REMEMBERED_PAGES)
                .time_to_live(REMEMBERED_FOR)
                .build(),
            waiting: Arc::new(Semaphore::new(MAX_WAITING)),
            parsing: Semaphore::new(1),
        }
    }

    /// Never waits: a page that finds the line full is counted as skipped.
    pub fn check(self: &Arc<Self>, request: &AgentRequest, is_anonymous: bool) {
        let answer = &request.answer;
        let reader =
            request.is_verified().then(|| (request.head.claim.agent.clone(), request.at()));
        // robots.txt and the like are plain text, and no page.
        let is_page = |reply: &Reply| matches!(reply.kind(), BodyKind::Html | BodyKind::Markdown);
        let Some(reply) = answer.served().ok().filter(|it| it.gap().is_none() && is_page(it))
        else {
            return;
        };
        let key = identity_of(reply);
        if let Some(results) = self.results.get(&key) {
            return self.count_page(&results, path_of(&reply.url), &reader);
        }
        let mut held = self.bodies.empty_permit();
        let places = (reply.length() / PLACE_BYTES).clamp(1, MAX_WAITING);
        let Ok(place) = self.waiting.clone().try_acquire_many_owned(places as u32) else {
            return self.outputs.skips.count(Skipped::PageChecks);
        };
        let (answer, weight) = without_parsed(answer);
        if !held.grow(weight, 0) {
            return self.outputs.skips.count(Skipped::PageChecks);
        }
        let (path, url) = (path_of(&reply.url).to_owned(), reply.url.clone());
        let visit = Visit {
            path,
            url,
            redirects: 0,
            is_key: false,
            answer,
            is_repeatable: false,
            trials: Vec::new(),
            offered: None,
        };
        let pages = self.clone();
        tokio::spawn(async move {
            let _turn = pages.parsing.acquire().await;
            let began = Instant::now();
            let judge = || Arc::new(pages.judge_page(&visit, is_anonymous));
            let judge = async { pages.results.get_with(key, judge) };
            if let Some(results) = pages.outputs.drops.catch_panic(judge).await {
                pages.count_page(&results, &visit.path, &reader);
            }
            drop((place, held, visit));
            pages.cpu_throttle.pause_after(began.elapsed()).await;
        });
    }

    /// [`LivePages::check`] sees only what was served. A URL that an assistant made up is no page.
    pub fn check_failure(&self, request: &AgentRequest) {
        let has_failed = request.answer.refusal().is_some_and(|it| {
            it.outcome == Outcome::NotFound
                || matches!(it.status, Some(500..600)) && it.outcome == Outcome::Error
        });
        let path = request.path();
        if has_failed && path != "/robots.txt" && self.state.is_public(path) {
            self.outputs.checks.count(status::CHECK.id, Mark::Fail);
        }
    }

    fn judge_page(&self, visit: &Visit, is_anonymous: bool) -> Judged {
        #[cfg(debug_assertions)]
        crate::audit::failpoints::before_a_page_check();
        // First, so that one pass over the HTML gives the page and its commerce.
        visit.answer.served().map(|reply| reply.commerce()).ok();
        let results =
            live_checks::on_traffic().map(|(id, judge)| match id == redirects::CHECK.id {
                // One request does not show the redirects that led to it.
                true => Mark::Unmeasured,
                false => Mark::of(&self.state.judge(|it| judge(visit, it))),
            });
        Judged { marks: results.collect(), faults: self.state.note_visit(visit, is_anonymous) }
    }

    fn count_page(&self, Judged { marks, faults }: &Judged, path: &str, reader: &Reader) {
        self.outputs.checks.count_page(marks);
        let Some((agent, at)) = reader else { return };
        let copy = JudgedCopy { at: *at, agent, path, faults };
        self.outputs.sinks.iter().for_each(|sink| sink.copy(&copy));
    }
}
