//! Compares a site's public URL with its origin, to see what a CDN does before a request arrives.

use std::sync::Arc;
use std::time::Duration;

use crawlsight_catalog::checks::access::edge_parity;
use crawlsight_catalog::checks::robots::rules_of;
use crawlsight_catalog::{Departure, EVERYONE, Evidence, Judgement, Mark, Vantage, Verdict};
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::parity::trial::{Access, Cause};
use crawlsight_facts::{Gap, Persona, Trial};
use crawlsight_gather::Fetcher;
use crawlsight_gather::compare::{self, Known, Request};
use crawlsight_gather::crawl::files;
use crawlsight_gather::fetch::personas::browser;
use parking_lot::Mutex;
use tokio::time::Instant;
use url::Url;

use super::SiteMonitor;
use super::robots::is_alike;
use crate::findings::{CloseCondition, Confidence, Finding, Key};
use crate::gateway::PROOF_PATH;

const PROOF_META: &str = "crawlsight-verification";
/// A host can change hands.
const PROOF_LASTS: Duration = Duration::from_secs(3600);
const EDGE: &str = edge_parity::CHECK.id;

pub struct Edge {
    fetcher: Fetcher,
    proof: Mutex<Proof>,
}

#[derive(Clone, Copy)]
enum Proof {
    Unasked,
    Missing,
    Seen(Instant),
}

impl Edge {
    pub fn new(fetcher: Fetcher) -> Self {
        Self { fetcher, proof: Mutex::new(Proof::Unasked) }
    }

    async fn shows(&self, token: &str) -> bool {
        let (route, persona) = (self.fetcher.route(), browser(0, None));
        let (_, file) = self.fetcher.follow(&route.url(PROOF_PATH), &persona).await;
        // A whole line, so that a page which echoes what it is sent proves nothing.
        if file
            .served()
            .is_ok_and(|reply| reply.captured_text().lines().any(|line| line.trim() == token))
        {
            return true;
        }
        let (_, home) = self.fetcher.follow(route.root(), &persona).await;
        home.served()
            .ok()
            .and_then(|reply| reply.page().ok()?.meta(PROOF_META))
            .is_some_and(|content| content.trim() == token)
    }
}

impl SiteMonitor {
    /// Whether the public URL shows the owner's token.
    pub fn is_claimed(&self) -> bool {
        self.edge.as_ref().is_some_and(|edge| matches!(*edge.proof.lock(), Proof::Seen(_)))
    }

    pub(super) async fn watch_edge_robots(&self) {
        let Some(edge) = &self.edge else {
            return self
                .findings
                .close_where("the site has no `public_url`", |open| open.key.check == EDGE);
        };
        let (public, _) = files::robots(&edge.fetcher).await;
        let rules = match &public.file {
            RobotsFile::Rules(rules) => Some(rules.clone()),
            RobotsFile::Absent { .. } => Some(Arc::default()),
            _ => None,
        };
        self.change_snapshot(|snapshot| snapshot.public_robots = rules);
        let mut departures = self.judge_from(edge.fetcher.route(), Vantage::Public, |context| {
            edge_parity::robots_departures(&public, context)
        });
        let is_new = |agent: &str, path: &str| !self.findings.is_open(&Key::new(EDGE, agent, path));
        if departures
            .as_ref()
            .is_ok_and(|found| found.iter().any(|one| is_new(&one.agent, &one.path)))
        {
            // A deploy between the two fetches would look the same.
            let (origin, _) = files::robots(&self.fetchers.watch).await;
            if !is_alike(&origin.file, &self.snapshot.load().robots.file) {
                departures = Err(Gap::Withheld("robots.txt is changing".into()));
            }
        }
        if let RobotsFile::ServerError { status: 500.. } = public.file
            && rules_of(&self.snapshot.load().robots.file).is_ok()
        {
            departures = self.failing_at_the_edge(edge).await;
        }
        self.report_departures(
            EDGE,
            departures,
            "the public robots.txt agrees with the origin's",
            |_| true,
        );
        self.prove_control(edge).await;
    }

    /// A public robots.txt that fails again, between pages that are served, bans every crawler.
    async fn failing_at_the_edge(&self, edge: &Edge) -> Result<Vec<Departure>, Gap> {
        edge.fetcher.follow(edge.fetcher.route().root(), &browser(0, None)).await.1.served()?;
        let (again, _) = files::robots(&edge.fetcher).await;
        rules_of(&files::robots(&self.fetchers.watch).await.0.file)?;
        let RobotsFile::ServerError { status: status @ 500.. } = again.file else {
            return Err(Gap::Withheld("the public robots.txt fails some of the time".into()));
        };
        let evidence = self.judge_from(edge.fetcher.route(), Vantage::Public, |context| {
            Evidence::at(&again.url, context)
        });
        let reason = format!(
            "the public robots.txt answers {status}, which crawlers take as a ban on the whole site, and the origin's does not"
        );
        let judgement =
            Judgement::fail(reason).with(Evidence { browser_status: Some(status), ..evidence });
        Ok(vec![Departure { agent: EVERYONE.into(), path: "/robots.txt".into(), judgement }])
    }

    async fn prove_control(&self, edge: &Edge) {
        let settings = &self.settings().edge;
        if !settings.probe {
            self.findings.close_where("edge probes are off", |open| {
                matches!(open.closer, CloseCondition::EdgeProbe)
            });
        }
        let Some(token) = &settings.token else { return };
        let before = *edge.proof.lock();
        if matches!(before, Proof::Seen(at) if at.elapsed() < PROOF_LASTS) {
            return;
        }
        let is_proved = edge.shows(token).await;
        *edge.proof.lock() = if is_proved { Proof::Seen(Instant::now()) } else { Proof::Missing };
        if !settings.probe {
            return;
        }
        self.metrics.edge_verified.with_label_values(&[self.name()]).set(is_proved.into());
        if !is_proved && !matches!(before, Proof::Missing) {
            let url = edge.fetcher.route().url(PROOF_PATH);
            tracing::warn!(site = %self.name(), "edge probes wait for proof that the host is yours. Serve the token at {url}, or as <meta name=\"{PROOF_META}\"> on the home page");
        }
    }

    /// Asks the public URL as each agent that the origin has just admitted at `url`.
    pub(super) async fn probe_edge(&self, url: &Url, at_origin: &[Trial]) {
        let may_probe = self.settings().edge.probe && self.is_claimed();
        let Some(edge) = self.edge.as_ref().filter(|_| may_probe) else { return };
        let (fetcher, path) = (edge.fetcher.bypassing_caches(), path_of(url));
        for admitted in at_origin.iter().filter(|trial| matches!(trial.access, Access::Admitted)) {
            let token = &admitted.token;
            // Apart from the finding that robots.txt may open for the same agent and path.
            let key = Key::new(EDGE, token, &format!("probe {path}"));
            let is_distrusted = self.distrusted.contains(EDGE, token);
            let cause = self.findings.get(&key).and_then(|open| open.evidence.first()?.cause);
            let request = Request {
                known: Known {
                    refusal: cause.or(is_distrusted.then_some(Cause::Unknown)),
                    ..Known::default()
                },
                compares: false,
                ..Request::new(
                    fetcher.route().url(path),
                    token,
                    Persona { address: None, ..admitted.persona.clone() },
                )
            };
            let trial = compare::run(&fetcher, request).await.trial;
            let mut judged = self.judge_from(fetcher.route(), Vantage::Public, |context| {
                edge_parity::judge_access(&trial, context)
            });
            // The origin may have begun to refuse it since, and then the edge is not to blame.
            if cause.is_none() && !is_distrusted && Mark::of(&judged) == Mark::Fail {
                let again = Request {
                    compares: false,
                    ..Request::new(url.clone(), token, admitted.persona.clone())
                };
                if !matches!(
                    compare::run(&self.fetchers.watch, again).await.trial.access,
                    Access::Admitted
                ) {
                    judged = Err(Gap::Withheld("the origin is changing".into()).into());
                }
            }
            self.count(EDGE, Mark::of(&judged));
            match judged {
                Ok(judgement) if judgement.verdict == Verdict::Pass => {
                    self.distrusted.set(EDGE, token, false);
                    self.findings.close(&key, "the public URL serves the agent's name again");
                }
                Ok(judgement) if !self.distrusted.contains(EDGE, token) => {
                    self.findings.report(
                        self,
                        Finding::new(
                            key,
                            path,
                            judgement,
                            Confidence::Suspected,
                            CloseCondition::EdgeProbe,
                        ),
                    );
                }
                Ok(_) | Err(_) => {}
            }
        }
    }
}
