//! `crawlsight demo`: a built-in site behind the real proxy, simulated crawlers, and a bad deploy.

mod history;
mod shop;

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crawlsight_config::{Overrides, Settings};
use http::header::USER_AGENT;
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::app::{self, Server};
use crate::audit::Audit;
use crate::cli::{Signals, say};
use crate::model::finding::{Confidence, Finding, Key};
use crate::util::failure::{Exit, Failure};

/// Each with an address from a range kept for documentation, which the demo's settings verify.
const CRAWLERS: [(&str, &str); 4] = [
    ("GPTBot", "192.0.2.10"),
    ("ClaudeBot", "198.51.100.10"),
    ("PerplexityBot", "203.0.113.10"),
    ("OAI-SearchBot", "192.0.2.140"),
];
const HISTORY: &str = "simulated.log";
const CRAWL_EVERY: Duration = Duration::from_millis(500);
const HEALTHY_FOR: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// How long to stay up after the findings [default: 10m on a terminal, else 10s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    linger: Option<Duration>,
    /// The demo is always offline
    #[arg(long, hide = true)]
    offline: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let trouble = |error: &dyn std::error::Error| {
        Failure::unmeasured(format!("cannot set up the demo: {error}"))
    };
    let mut signals = Signals::catch()?;
    let folder = tempfile::tempdir().map_err(|error| trouble(&error))?;
    let (socket, origin) = app::bind(([127, 0, 0, 1], 0).into(), "origin")?;
    let is_bad = Arc::new(AtomicBool::new(false));
    let stage = crate::util::runtime::start("demo", 1)?;
    let socket = stage
        .block_on(async { tokio::net::TcpListener::from_std(socket) })
        .map_err(|error| trouble(&error))?;
    stage.spawn(axum::serve(socket, shop::router(is_bad.clone())).into_future());

    write_ranges(folder.path()).map_err(|error| trouble(&error))?;
    let start = |listen, admin| Server::start(settings(folder.path(), origin, listen, admin)?);
    let server = start(8080, 9464).or_else(|_| start(0, 0))?;
    let (audit, admin) = (server.components().audit.clone(), server.admin);
    // A log that appears after the start is read from its first line.
    std::fs::write(folder.path().join(HISTORY), history::log(&audit.settings.registry))
        .map_err(|error| trouble(&error))?;
    let proxy = server.listen.unwrap_or(origin);
    let client = reqwest::Client::builder()
        .no_proxy()
        // The machine may have no authorities to read.
        .tls_certs_only([])
        .timeout(PATIENCE)
        .build()
        .map_err(|error| trouble(&error))?;
    stage.spawn(crawl(client, proxy, audit.clone()));

    say(format!(
        "crawlsight demo. The site is built in, and its crawler traffic is simulated, with {} days of history. The proxy and the audit are real.\n",
        history::DAYS
    ));
    say(format!(
        "  web page  http://{admin}/\n  site      http://{proxy}/\n  findings  http://{admin}/api/v1/findings"
    ));
    say(format!("  grades    http://{admin}/api/v1/grades\n  metrics   http://{admin}/metrics\n"));
    let on_terminal = std::io::stdout().is_terminal();
    let linger = args.linger.unwrap_or(Duration::from_secs(if on_terminal { 600 } else { 10 }));
    let mut ending = Ok(Exit::Good);
    signals.next(async {
        ending = narrate(&audit, &is_bad).await;
        if ending.is_ok() {
            say(format!(
                "\nSee the evidence at http://{admin}/, which stays up for {}. Ctrl-C stops the demo sooner.",
                humantime::format_duration(linger)
            ));
            say("Your own site: crawlsight serve --origin http://127.0.0.1:3000");
            sleep(linger).await;
        }
    });
    stage.shutdown_background();
    server.stop();
    ending
}

async fn narrate(audit: &Audit, is_bad: &AtomicBool) -> Result<Exit, Failure> {
    let Some(site) = audit.sites.first() else { return Ok(Exit::Good) };
    sleep(HEALTHY_FOR).await;
    let (started, first_score) = (Instant::now(), || site.grades.history.finished(1).pop()?.score);
    while first_score().is_none() && started.elapsed() < PATIENCE {
        sleep(POLL).await;
    }
    let score = first_score();
    let graded = score.map(|score| format!(", readiness {score} of 100")).unwrap_or_default();
    say(format!(
        "The site is healthy: {} requests, {} findings{graded}.\n",
        site.requests.everyone.total(),
        site.findings.all().len()
    ));

    say("Shipping a bad deploy:");
    shop::BAD_RELEASE.iter().for_each(|fault| say(format!("  - {fault}")));
    is_bad.store(true, Ordering::Relaxed);
    site.grader.mark_deploy("v1.4.0", false);
    let deployed = Instant::now();
    let mut told: BTreeSet<Key> = BTreeSet::new();
    while told.iter().map(|key| &key.check).collect::<BTreeSet<_>>().len() < shop::BAD_RELEASE.len()
    {
        if deployed.elapsed() > PATIENCE {
            return Err(Failure::unmeasured(
                "the audit did not find every fault within a minute, which is a bug in crawlsight",
            ));
        }
        sleep(POLL).await;
        // The watch may suspect a fault a moment before a crawler confirms it.
        let confirmed = site
            .findings
            .all()
            .into_iter()
            .filter(|finding| finding.confidence == Confidence::Confirmed);
        confirmed
            .filter(|finding| told.insert(finding.key.clone()))
            .for_each(|finding| tell(&finding, deployed.elapsed()));
    }
    Ok(Exit::Good)
}

fn tell(finding: &Finding, after: Duration) {
    let Finding { key, confidence, reason, .. } = finding;
    say(format!(
        "\n+{:.1}s finding: {} ({}), {} {}",
        after.as_secs_f64(),
        key.check,
        confidence.label(),
        key.agent,
        finding.path
    ));
    say(format!("      {reason}"));
}

/// Runs until the demo ends.
async fn crawl(client: reqwest::Client, proxy: SocketAddr, audit: Arc<Audit>) {
    loop {
        for (token, address) in CRAWLERS {
            let user_agent =
                audit.settings.registry.get(token).and_then(|agent| agent.user_agent.as_deref());
            // A crawler that obeys robots.txt would not go on to /pricing.
            for path in shop::PAGES
                .into_iter()
                .filter(|path| (token, *path) != ("PerplexityBot", "/pricing"))
            {
                let request =
                    client.get(format!("http://{proxy}{path}")).header("x-forwarded-for", address);
                if let Ok(reply) =
                    request.header(USER_AGENT, user_agent.unwrap_or(token)).send().await
                {
                    reply.bytes().await.ok();
                }
            }
        }
        sleep(CRAWL_EVERY).await;
    }
}

fn write_ranges(folder: &Path) -> std::io::Result<()> {
    CRAWLERS.iter().try_for_each(|(token, address)| {
        let feed = json!({"prefixes": [{"ipv4Prefix": format!("{address}/32")}]});
        std::fs::write(folder.join(format!("{token}.json")), feed.to_string())
    })
}

fn settings(
    folder: &Path,
    origin: SocketAddr,
    listen: u16,
    admin: u16,
) -> Result<Settings, Failure> {
    let ranges = CRAWLERS.map(|(token, _)| format!("{token} = \"{token}.json\"\n")).concat();
    let text = format!(
        r#"listen = "127.0.0.1:{listen}"
admin = "127.0.0.1:{admin}"
data_dir = "data"
threads = 1
offline = true
trusted_proxies = ["127.0.0.1"]
site = [{{ name = "demo", origin = "http://{origin}", key_paths = ["/", "/pricing"], log = [{{ path = "{HISTORY}" }}] }}]
audit = {{ fetches_per_second = 100, watch_every = "2s" }}
grade = {{ every = "10s", fetches_per_second = 200 }}
[identity.ranges]
{ranges}"#
    );
    Ok(Settings::parse(&text, &folder.join("demo.toml"), &Overrides::default())?)
}
