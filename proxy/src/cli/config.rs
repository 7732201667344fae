//! `crawlsight config`

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use crawlsight_config::{Overrides, Settings};
use rustix::fs::Access;

use super::{say, serve};
use crate::app::Components;
use crate::util::failure::{Exit, Failure};

const TEMPLATE: &str = include_str!("../../templates/settings.toml");
const DEFAULT_FILE: &str = "crawlsight.toml";
const DEFAULT_ORIGIN: &str = "http://127.0.0.1:3000";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Say whether `serve` would accept the settings. Binds, fetches and writes nothing
    Check {
        /// The settings file [default: crawlsight.toml]
        #[arg(conflicts_with = "config")]
        file: Option<PathBuf>,
        #[command(flatten)]
        flags: serve::Args,
    },
    /// Write a commented settings file to start from
    Init {
        /// The file to write, or - for standard output [default: crawlsight.toml]
        file: Option<PathBuf>,
        /// The same as FILE
        #[arg(long, value_name = "FILE", conflicts_with = "file")]
        config: Option<PathBuf>,
        /// The site to stand in front of
        #[arg(long, value_name = "URL", default_value = DEFAULT_ORIGIN)]
        origin: String,
        /// Replace the file if it exists
        #[arg(long)]
        force: bool,
    },
    /// Print nginx maps that set $crawlsight_agent to 1 for an agent's request
    NginxMap {
        /// The settings file, for the agents that it adds
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
}

pub fn run(args: Args) -> Result<Exit, Failure> {
    let chosen = |file: Option<PathBuf>, flag| file.or(flag).unwrap_or_else(|| DEFAULT_FILE.into());
    match args.action {
        Action::Check { file, mut flags } => {
            let file = chosen(file, flags.config.take());
            flags.config = Some(file.clone());
            check(&file, &flags.settings()?)
        }
        Action::Init { file, config, origin, force } => init(&chosen(file, config), origin, force),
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
        writeln!(std::io::stderr(), "warning: {warning}").ok();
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
        warnings.push("`listen` is on loopback and `trusted_proxies` is empty, so no crawler's address can be verified. List the server in front".into());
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

fn init(file: &Path, origin: String, may_replace: bool) -> Result<Exit, Failure> {
    // The origin may have a listener's usual port.
    let [listen, admin] = ["none", "127.0.0.1:0"].map(|address| Some(address.to_owned()));
    let flags = Overrides { origin: Some(origin), listen, admin, ..Overrides::default() };
    let mut text = TEMPLATE.to_owned();
    for site in Settings::parse("", file, &flags)?.sites {
        for (port, other) in [(8080, 8081), (9464, 9465)] {
            if site.origin.port() == Some(port) {
                text = text.replace(&format!(":{port}"), &format!(":{other}"));
            }
        }
        // JSON's strings are TOML's too.
        let quoted = serde_json::Value::from(site.origin.origin().ascii_serialization());
        text = text.replace(&format!("\"{DEFAULT_ORIGIN}\""), &quoted.to_string());
    }
    if file == Path::new("-") {
        say(text.trim_end());
        return Ok(Exit::Good);
    }
    let created = if may_replace { File::create(file) } else { File::create_new(file) };
    let name = file.display();
    created.and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| {
        Failure::usage(match error.kind() {
            ErrorKind::AlreadyExists => {
                format!("{name} exists. Name another file, or pass --force")
            }
            _ => format!(
                "cannot write {name}: {error}. Name a file in a folder that you may write to"
            ),
        })
    })?;
    say(format!("Wrote {name}. Edit it, then run: crawlsight serve --config {name}"));
    Ok(Exit::Good)
}
