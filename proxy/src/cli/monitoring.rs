//! `crawlsight monitoring`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::say;
use crate::util::failure::{Exit, Failure};

macro_rules! embedded {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../dashboards/", $path)))),*]
    };
}

/// Each file's path under `dashboards/`, and its text.
pub(super) const FILES: &[(&str, &str)] = embedded![
    "alertmanager.tmpl",
    "alertmanager.yml",
    "compose.yml",
    "grafana/agents.json",
    "grafana/health.json",
    "grafana/readiness.json",
    "grafana/traffic.json",
    "prometheus.yml",
    "provisioning/dashboards/crawlsight.yml",
    "provisioning/datasources/prometheus.yml",
    "rules/findings.yml",
    "rules/grades.yml",
    "rules/load.yml",
    "rules/monitor.yml",
    "rules/replicas.yml",
    "rules/silence.yml",
];

/// Under the path by which the alerts name it.
const RUNBOOK: (&str, &str) = ("docs/alerts.md", include_str!("../../../docs/alerts.md"));

/// These hold a user's own addresses and receivers, and are never replaced.
const SETTINGS: [&str; 3] = ["alertmanager.yml", "compose.yml", "prometheus.yml"];

const NEXT_STEPS: &str = "\
They expect crawlsight at 127.0.0.1:9464. If it is elsewhere, change both places in prometheus.yml.
Next, in that folder:
  1. In alertmanager.yml, give the receivers `page` and `ticket` a destination. Until then they send nothing.
  2. Start Prometheus (port 9090), Alertmanager (9093) and Grafana (3001):
       docker compose up -d
     Or run the first two without Docker. Debian calls the second prometheus-alertmanager:
       prometheus --config.file=prometheus.yml --storage.tsdb.path=prometheus-data --web.listen-address=127.0.0.1:9090
       alertmanager --config.file=alertmanager.yml --storage.path=alertmanager-data --web.listen-address=127.0.0.1:9093 --cluster.listen-address=
If you already run them, add rules/*.yml and the scrape job to your Prometheus, copy the route and the
inhibit rules to your Alertmanager, and import grafana/*.json.";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write the alert rules, the dashboards, and settings for Prometheus, Alertmanager and Grafana
    Write {
        /// The folder to write them to. It is created if need be
        dir: PathBuf,
        /// Replace rules and dashboards that differ from this version's, and so lose any edits to them
        #[arg(long)]
        force: bool,
    },
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let Action::Write { dir, force } = &args.action;
    let (mut written, mut kept, mut set_beside) = (0, Vec::new(), Vec::new());
    for (name, text) in FILES.iter().chain([&RUNBOOK]) {
        let mut path = dir.join(name);
        match Found::at(&path, text).map_err(|error| unwritable(&path, &error))? {
            Found::Same => continue,
            Found::Other if SETTINGS.contains(name) => {
                path = dir.join(format!("{name}.new"));
                set_beside.push(*name);
            }
            Found::Other if !force => {
                kept.push(*name);
                continue;
            }
            Found::Other | Found::Nothing => {}
        }
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        folder.and_then(|()| std::fs::write(&path, text)).map_err(|it| unwritable(&path, &it))?;
        written += 1;
    }
    say(format!("Wrote {written} of {} files to {}.", FILES.len() + 1, dir.display()));
    for name in set_beside {
        say(format!("Kept your {name}. This version's is beside it, as {name}.new."));
    }
    if !kept.is_empty() {
        say(format!(
            "These differ from this version's files, and were left as they are: {}. --force replaces them, and any edits that you made to them.",
            kept.join(", ")
        ));
    }
    say(NEXT_STEPS);
    Ok(Exit::Good)
}

/// What is in a file's place already.
enum Found {
    Nothing,
    Same,
    Other,
}

impl Found {
    fn at(path: &Path, text: &str) -> std::io::Result<Self> {
        match std::fs::metadata(path) {
            Ok(found) if found.len() != text.len() as u64 => Ok(Self::Other),
            Ok(_) if std::fs::read(path)? == text.as_bytes() => Ok(Self::Same),
            Ok(_) => Ok(Self::Other),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::Nothing),
            Err(error) => Err(error),
        }
    }
}

fn unwritable(path: &Path, error: &std::io::Error) -> Failure {
    let path = path.display();
    Failure::usage(format!("cannot write {path}: {error}. Name a folder that you may write to"))
}
