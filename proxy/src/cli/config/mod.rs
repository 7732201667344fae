//! `crawlsight config`

mod init;

use std::path::{Path, PathBuf};

use crawlsight_config::{Overrides, Settings};
use rustix::fs::Access;

use super::{remark, say, serve};
use crate::app::Components;
use crate::util::failure::{Exit, Failure};

const DEFAULT_FILE: &str = "crawlsight.toml";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Say whether `serve` would accept the settings. It opens no port, and fetches and writes nothing
    Check {
        /// The settings file [default: crawlsight.toml]
        #[arg(conflicts_with = "config")]
        file: Option<PathBuf>,
        #[command(flatten)]
        flags: serve::Args,
    },
    /// Write a short, commented settings file for one way to run crawlsight
    Init(init::Args),
    /// Print nginx maps that set $crawlsight_agent to 1 for an agent's request
    NginxMap {
        /// The settings file, for the agents that it adds
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
}

pub fn run(args: Args) -> Result<Exit, Failure> {
    match args.action {
        Action::Check { file, mut flags } => {
            let file = file.or(flags.config.take()).unwrap_or_else(|| DEFAULT_FILE.into());
            flags.config = Some(file.clone());
            check(&file, &flags.settings()?)
        }
        Action::Init(args) => init::run(args),
        Action::NginxMap { config } => {
            let settings = super::load_settings(config.as_deref(), Overrides::default())?;
            say(super::nginx_map::of(&settings.registry));
            Ok(Exit::Good)
        }
    }
}

fn check(file: &Path, settings: &Settings) -> Result<Exit, Failure> {
    settings.check_files()?;
    Components::check(settings)?;
    say(format!("{} is valid. Its hash is {}.", file.display(), settings.fingerprint().hash()));
    for site in &settings.sites {
        let hosts = if site.hosts.is_empty() { "any host".into() } else { site.hosts.join(", ") };
        say(format!("  site {}: {hosts} -> {}", site.name, site.origin));
    }
    serve::grader_of(settings).inspect(|words| say(format!("  {words}")));
    for warning in warnings(settings) {
        remark(format!("warning: {warning}"));
    }
    Ok(Exit::Good)
}

/// What `serve` accepts, and its owner is unlikely to want.
fn warnings(settings: &Settings) -> Vec<String> {
    let mut warnings = crate::audit::fetch::shortfalls(settings);
    let agent_log = settings.agent_log.as_ref().filter(|path| *path != Path::new("-"));
    let written = [
        ("data_dir", Some(&settings.data_dir), true),
        ("agent_log", agent_log, false),
        ("pid_file", settings.pid_file.as_ref(), false),
    ];
    for (key, path, is_folder) in written {
        if let Some(path) = path.filter(|path| !is_writable(path, is_folder)) {
            warnings.push(format!("`{key}`: this user cannot write {}", path.display()));
        }
    }
    if settings.listen.is_some_and(|at| at.ip().is_loopback())
        && settings.trusted_proxies.is_empty()
    {
        warnings.push("`listen` is on loopback and `trusted_proxies` is empty, so no crawler's address can be verified. Add the address of the server in front to `trusted_proxies`".into());
    }
    if settings.trusted_proxies.iter().any(|network| network.prefix_len() == 0) {
        warnings.push(
            "`trusted_proxies` holds every address, so any client can pass for a verified crawler"
                .into(),
        );
    }
    warnings
}

/// What does not exist yet is judged by the nearest folder that does.
fn is_writable(path: &Path, is_folder: bool) -> bool {
    let nearest = path.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
    nearest.is_dir() == (is_folder || nearest != path)
        && rustix::fs::access(nearest, Access::WRITE_OK).is_ok()
}
