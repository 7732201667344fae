//! The worker: makes the one grade that `serve` sends it.

use std::io::Write;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use crawlsight_catalog::checks;
use crawlsight_config::{Overrides, Settings};
use crawlsight_facts::formats::robots::Robots;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_gather::crawl::plain_links;
use crawlsight_gather::fetch::mark::MarkKey;
use crawlsight_gather::providers::{Cache, Contact, Entry, Providers};
use crawlsight_gather::{Fetcher, FixedRate, Route};
use crawlsight_survey::crawl::survey::Visit;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

use super::memory_limit;
use super::messages::{FromWorker, Graded, Job, SiteJob, Task, Visited};
use crate::grading::{self, Baseline, Grading};
use crate::util::failure::{Exit, Failure};

/// As many as a site remembers.
const MAX_LINKS: usize = 50_000;
const MAX_LINK_BYTES: usize = 512;
/// Once `serve` has let go, for removing what a browser has left on disk.
const TIME_TO_CLEAN_UP: Duration = Duration::from_millis(250);

/// The way to `serve`.
struct Parent {
    lines: Mutex<mpsc::Receiver<String>>,
}

pub fn run() -> Result<Exit, Failure> {
    let (parent, gone) = Parent::listen().map_err(Failure::unmeasured)?;
    let Job { settings, task } =
        parent.receive().ok_or_else(|| Failure::usage("only `crawlsight serve` runs this"))?;
    let flags = Overrides { checks: checks::all().map(|it| it.id).collect(), ..settings.flags };
    let settings = Settings::parse(&settings.text, Path::new(&settings.file_name), &flags)?;
    memory_limit::enforce(memory_limit::of(&settings)).map_err(Failure::unmeasured)?;
    let grade = async {
        match task {
            Task::Site(job) => grade_site(*job, &settings, &parent).await,
            Task::Peer(url) => grading::grade_peer(&url, &settings).await.map(|report| Graded {
                report,
                comparison: None,
                visited: Visited::default(),
                source_pauses: Default::default(),
            }),
        }
    };
    crate::util::runtime::block_on(async {
        // A reload or an upgrade may be sent to every process of this name.
        let _ignored = [SignalKind::hangup(), SignalKind::user_defined2()].map(signal);
        tokio::select! {
            ended = grade => parent.tell(&FromWorker::Ended(ended.map(Box::new))),
            _ = gone => {}
        }
        Ok(Exit::Good)
    })
}

async fn grade_site(
    job: SiteJob,
    settings: &Settings,
    parent: &Arc<Parent>,
) -> Result<Graded, String> {
    let site = settings.sites.iter().find(|site| site.name == job.name).ok_or("it has no site")?;
    let route = Route::to_upstream(site, &settings.upstream(site));
    route.prefer(job.preferred_servers);
    route.move_to(&job.root);
    let pace = FixedRate::new(Some(settings.grade.fetches_per_second), settings.grade.time_budget);
    let fetcher = Fetcher::new(route, &grading::options(settings, Some(site)), Arc::new(pace));
    let fetcher = fetcher.map_err(|it| it.to_string())?.marking(MarkKey::new(job.mark_secret));
    let sources = Providers::new(settings, parent.clone());
    sources.pause(&job.source_pauses);
    let contact = if job.may_ask_sources { Contact::Allowed } else { Contact::CacheOnly };
    let pinned = job.pinned_robots.map(|text| Robots::parse(text.as_bytes()));
    let grading = Grading {
        settings,
        site,
        pinned: pinned.as_ref(),
        vantage: grading::vantage_of(site),
        left_out: Vec::new(),
        fetcher: &fetcher,
        probes: job.probes.into_iter().filter_map(|it| it.receive(&settings.registry)).collect(),
        sources: Some((&sources, contact)),
        records: job.records,
    };
    let visited = Mutex::new(Visited::default());
    let note = |page: &Visit| note_visit(&mut visited.lock(), page, &fetcher);
    let traffic = || parent.ask(&FromWorker::AskTraffic).unwrap_or_default();
    let url = &fetcher.route().root();
    let (report, comparison) = match &job.baseline {
        Some(report) => {
            let rubric = report.rubrics.first().map_or("", |first| &first.id);
            let baseline = Baseline { report, rubric };
            let early = |regressed| parent.tell(&FromWorker::Glance(Box::new(regressed)));
            let (report, comparison) =
                grading.against(baseline, url, Some(&early), note, traffic).await;
            (report, Some(comparison))
        }
        None => (grading.run(url, note, traffic).await, None),
    };
    Ok(Graded {
        report,
        comparison,
        visited: visited.into_inner(),
        source_pauses: sources.pauses(),
    })
}

fn note_visit(visited: &mut Visited, page: &Visit, fetcher: &Fetcher) {
    let asks_to_sign_in = page.answer.refusal().is_some_and(|refusal| {
        refusal.status == Some(401) || refusal.outcome == Outcome::Redirected
    });
    visited.met_sign_in |= page.is_key && asks_to_sign_in;
    if !page.answer.is_admitted() || !page.path.starts_with('/') {
        return;
    }
    visited.repeatable.insert(path_of(&page.url).to_owned(), page.is_repeatable);
    let links = plain_links(fetcher, &page.answer).filter(|_| page.is_repeatable);
    let paths = links.map(|link| link.path().to_owned()).filter(|it| it.len() <= MAX_LINK_BYTES);
    let room = MAX_LINKS.saturating_sub(visited.links.len());
    visited.links.extend(paths.take(room));
}

impl Parent {
    /// The receiver ends when `serve` has let go or died.
    fn listen() -> std::io::Result<(Arc<Self>, oneshot::Receiver<()>)> {
        let ((heard, lines), (listening, gone)) = (mpsc::sync_channel(1), oneshot::channel());
        std::thread::Builder::new().spawn(move || {
            std::io::stdin().lines().map_while(Result::ok).try_for_each(|it| heard.send(it)).ok();
            drop((heard, listening));
            std::thread::sleep(TIME_TO_CLEAN_UP);
            std::process::exit(0);
        })?;
        Ok((Arc::new(Self { lines: Mutex::new(lines) }), gone))
    }

    /// A parent that has gone closes the input too, which ends this process.
    fn tell(&self, message: &FromWorker) {
        let mut output = std::io::BufWriter::new(std::io::stdout().lock());
        if serde_json::to_writer(&mut output, message).is_ok() {
            writeln!(output).and_then(|()| output.flush()).ok();
        }
    }

    fn ask<T: DeserializeOwned>(&self, question: &FromWorker) -> Option<T> {
        self.tell(question);
        self.receive()
    }

    fn receive<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.lines.lock().recv().ok()?).ok()
    }
}

impl Cache for Parent {
    fn get(&self, key: &str) -> Option<Entry> {
        self.ask(&FromWorker::AskCache(key.to_owned()))?
    }

    fn put(&self, key: &str, entry: Entry) {
        self.tell(&FromWorker::Cache(key.to_owned(), entry));
    }
}
