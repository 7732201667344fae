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

const NEXT_STEPS: &str = "\
They expect crawlsight at 127.0.0.1:9464. If it is elsewhere, change that address in prometheus.yml.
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
        /// Replace files that differ from this version's, and so lose any edits to them
        #[arg(long)]
        force: bool,
    },
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let Action::Write { dir, force } = &args.action;
    let mut kept = Vec::new();
    for (name, text) in FILES {
        let path = dir.join(name);
        let is_written = write(&path, text, *force).map_err(|error| {
            Failure::usage(format!(
                "cannot write {}: {error}. Name a folder that you may write to",
                path.display()
            ))
        })?;
        kept.extend((!is_written).then_some(*name));
    }
    say(format!("Wrote {} files to {}.", FILES.len() - kept.len(), dir.display()));
    if !kept.is_empty() {
        say(format!(
            "These differ from this version's files, and were left as they are: {}. --force replaces them.",
            kept.join(", ")
        ));
    }
    say(NEXT_STEPS);
    Ok(Exit::Good)
}

/// Gives whether the file now holds `text`.
fn write(path: &Path, text: &str, may_replace: bool) -> std::io::Result<bool> {
    match std::fs::metadata(path) {
        Ok(found) if !may_replace => {
            return Ok(found.len() == text.len() as u64 && std::fs::read(path)? == text.as_bytes());
        }
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, text).map(|()| true)
}
