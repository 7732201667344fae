//! Compares a site's public URL with its origin, to see what a CDN does before a request arrives.

use std::sync::Arc;
use std::time::Duration;

use crawlsight_catalog::checks::access::edge_parity;
use crawlsight_catalog::checks::robots::rules_of;
use crawlsight_catalog::{Context, Departure, EVERYONE, Evidence, Judgement, Mark, Vantage};
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::parity::trial::{Access, Cause};
use crawlsight_facts::{Gap, Persona, Trial};
use crawlsight_gather::Fetcher;
use crawlsight_gather::compare::{self, Known, Request};
use crawlsight_gather::crawl::files;
use crawlsight_gather::fetch::personas::browser;
use parking_lot::Mutex;
use prometheus::IntGauge;
use tokio::time::Instant;
use url::Url;

use super::robots::is_alike;
use crate::audit::comparer::Comparer;
use crate::audit::findings::Findings;
use crate::audit::rules::{EDGE, Event, edge_probe_key};
use crate::audit::site_state::SiteState;
use crate::model::PROOF_PATH;
use crate::model::finding::Key;
use crate::util::clock;
use crate::util::metrics::Metrics;

const PROOF_META: &str = "crawlsight-verification";
/// A host can change hands.
const PROOF_LASTS: Duration = Duration::from_secs(3600);

pub struct Edge {
    state: Arc<SiteState>,
    findings: Arc<Findings>,
    public: Fetcher,
    origin: Fetcher,
    proof: Mutex<Proof>,
    /// None unless probes are on.
    verified: Option<IntGauge>,
}

#[derive(Clone, Copy)]
enum Proof {
    Unasked,
    Missing,
    Seen(Instant),
}

impl Edge {
    /// None for a site with no `public_url`.
    pub fn new(
        Comparer { state, fetchers, findings, .. }: &Comparer,
        metrics: &Metrics,
    ) -> Option<Self> {
        let help = "1 once control of the public host is proved. Absent unless edge probes are on.";
        let verified = metrics.int_gauge("edge_verified", help, &[]);
        verified.clear();
        Some(Self {
            verified: state.settings().edge.probe.then(|| verified.with(&[])),
            state: state.clone(),
            findings: findings.clone(),
            public: fetchers.edge.clone()?,
            origin: fetchers.watch.clone(),
            proof: Mutex::new(Proof::Unasked),
        })
    }

    /// Whether the public URL shows the owner's token.
    pub fn is_claimed(&self) -> bool {
        matches!(*self.proof.lock(), Proof::Seen(_))
    }

    /// For the replica that has not asked by itself.
    pub fn export_claim(&self, is_claimed: bool) {
        self.verified.iter().for_each(|gauge| gauge.set(is_claimed.into()));
    }

    pub async fn read_robots(&self) {
        let (public, _) = files::robots(&self.public).await;
        let rules = match &public.file {
            RobotsFile::Rules(rules) => Some(rules.clone()),
            RobotsFile::Absent { .. } => Some(Arc::default()),
            _ => None,
        };
        self.state.change_snapshot(|snapshot| snapshot.public_robots = rules);
        let mut departures = self.judge(|context| edge_parity::robots_departures(&public, context));
        let is_new =
            |it: &Departure| !self.findings.read().open.has(&Key::new(EDGE, &it.agent, &it.path));
        if departures.as_ref().is_ok_and(|found| found.iter().any(is_new)) {
            // A deploy between the two fetches would look the same.
            let (origin, _) = files::robots(&self.origin).await;
            if !is_alike(&origin.file, &self.state.snapshot().robots.file) {
                departures = Err(Gap::Withheld("robots.txt is changing".into()));
            }
        }
        if let RobotsFile::ServerError { status: 500.. } = public.file
            && rules_of(&self.state.snapshot().robots.file).is_ok()
        {
            departures = self.confirm_failure().await;
        }
        self.findings.submit(Event::EdgeRobotsJudged(departures));
    }

    /// A public robots.txt that fails again, between pages that are served, bans every crawler.
    async fn confirm_failure(&self) -> Result<Vec<Departure>, Gap> {
        self.public.follow(&self.public.route().root(), &browser(0, None)).await.1.served()?;
        let (again, _) = files::robots(&self.public).await;
        rules_of(&files::robots(&self.origin).await.0.file)?;
        let RobotsFile::ServerError { status: status @ 500.. } = again.file else {
            return Err(Gap::Withheld("the public robots.txt fails some of the time".into()));
        };
        let evidence = self.judge(|context| Evidence::at(&again.url, context));
        let reason = format!(
            "the public robots.txt answers {status}, which crawlers take as a ban on the whole site, and the origin's does not"
        );
        let judgement =
            Judgement::fail(reason).with(Evidence { browser_status: Some(status), ..evidence });
        Ok(vec![Departure { agent: EVERYONE.into(), path: "/robots.txt".into(), judgement }])
    }

    pub async fn prove_control(&self) {
        let Some(token) = &self.state.settings().edge.token else { return };
        let before = *self.proof.lock();
        if matches!(before, Proof::Seen(at) if at.elapsed() < PROOF_LASTS) {
            return;
        }
        let is_proved = self.shows(token).await;
        *self.proof.lock() = if is_proved { Proof::Seen(Instant::now()) } else { Proof::Missing };
        let Some(verified) = &self.verified else { return };
        verified.set(is_proved.into());
        if !is_proved && !matches!(before, Proof::Missing) {
            let url = self.public.route().url(PROOF_PATH);
            tracing::warn!(site = %self.state.name(), "edge probes wait for proof that the host is yours. Serve the token at {url}, or as <meta name=\"{PROOF_META}\"> on the home page");
        }
    }

    async fn shows(&self, token: &str) -> bool {
        let (route, persona) = (self.public.route(), browser(0, None));
        let (_, file) = self.public.follow(&route.url(PROOF_PATH), &persona).await;
        // A whole line, so that a page which echoes what it is sent proves nothing.
        if file.served().is_ok_and(|it| it.captured_text().lines().any(|line| line.trim() == token))
        {
            return true;
        }
        let (_, home) = self.public.follow(&route.root(), &persona).await;
        let meta = home.served().ok().and_then(|reply| reply.page().ok()?.meta(PROOF_META));
        meta.is_some_and(|content| content.trim() == token)
    }

    /// Asks the public URL as each agent that the origin has just admitted at `url`.
    pub async fn probe(&self, url: &Url, at_origin: &[Trial]) {
        if !self.state.settings().edge.probe || !self.is_claimed() {
            return;
        }
        let (fetcher, path) = (self.public.bypassing_caches(), path_of(url));
        for admitted in at_origin.iter().filter(|trial| matches!(trial.access, Access::Admitted)) {
            let token = &admitted.token;
            let refusal = self.known_refusal(token, path);
            let persona = Persona { address: None, ..admitted.persona.clone() };
            let request = Request {
                known: Known { refusal, ..Known::default() },
                compares: false,
                ..Request::new(fetcher.route().url(path), token, persona)
            };
            let trial = compare::run(&fetcher, request).await.trial;
            let mut judged = self.state.judge_from(fetcher.route(), Vantage::Public, |context| {
                edge_parity::judge_access(&trial, context)
            });
            // The origin may have begun to refuse it since, and then the edge is not to blame.
            if refusal.is_none() && Mark::of(&judged) == Mark::Fail {
                let again = Request::new(url.clone(), token, admitted.persona.clone());
                let again = compare::run(&self.origin, Request { compares: false, ..again }).await;
                if !matches!(again.trial.access, Access::Admitted) {
                    judged = Err(Gap::Withheld("the origin is changing".into()).into());
                }
            }
            self.findings.submit(Event::EdgeProbed { token, path, judged });
        }
    }

    fn known_refusal(&self, token: &str, path: &str) -> Option<Cause> {
        let rules = self.findings.read();
        let cause =
            rules.open.get(&edge_probe_key(token, path)).and_then(|it| it.evidence.first()?.cause);
        cause.or(rules.distrusted.contains(EDGE, token, clock::now()).then_some(Cause::Unknown))
    }

    fn judge<T>(&self, judge: impl FnOnce(&Context) -> T) -> T {
        self.state.judge_from(self.public.route(), Vantage::Public, judge)
    }
}
