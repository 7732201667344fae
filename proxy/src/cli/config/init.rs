//! `crawlsight config init`

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use askama::Template;
use crawlsight_config::{Overrides, Settings};
use url::{Host, Url};

use super::DEFAULT_FILE;
use crate::cli::{print, remark};
use crate::util::failure::{Exit, Failure};

const DEFAULT_ORIGIN: &str = "http://127.0.0.1:3000";
const TOKEN_FILE: &str = "ingest.token";

#[derive(clap::Args)]
pub struct Args {
    /// How crawlsight is to see the site's traffic [default: proxy]
    #[arg(long, value_enum)]
    setup: Option<Setup>,
    /// The site's public host name, such as shop.example
    #[arg(long, value_name = "HOST", value_parser = host_name)]
    host: Option<String>,
    /// The server that has the site's pages [default: http://127.0.0.1:3000, or none for pushed logs with --host]
    #[arg(long, value_name = "URL")]
    origin: Option<String>,
    /// The file to write, or - for standard output [default: - with --setup, else crawlsight.toml]
    #[arg(long, visible_alias = "config", value_name = "FILE")]
    output: Option<PathBuf>,
    /// The same as --output
    #[arg(conflicts_with = "output")]
    file: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Setup {
    /// Visitors pass through crawlsight on their way to the site
    Proxy,
    /// The same, with a CDN in front
    BehindCdn,
    /// crawlsight follows an access log on this machine
    Logs,
    /// A CDN or a hosting service sends its log to crawlsight
    PushedLogs,
    /// Several proxies share one PostgreSQL database
    Replicas,
}

#[derive(Template)]
#[template(path = "settings.toml", escape = "none")]
struct SettingsFile {
    setup: Setup,
    origin: Option<String>,
    is_origin_guessed: bool,
    host: Option<String>,
    public_url: Option<String>,
    listen_port: u16,
    admin_port: u16,
    ingest_port: u16,
}

pub fn run(args: Args) -> Result<Exit, Failure> {
    let settings = SettingsFile::new(&args)?;
    let text = settings.text()?;
    let usual = args.setup.is_none().then(|| DEFAULT_FILE.into());
    let file = args.output.or(args.file).or(usual).filter(|file| file != Path::new("-"));
    let mut steps = Vec::new();
    match &file {
        Some(file) => {
            write(file, &text, args.force)?;
            remark(format!("Wrote {}.", file.display()));
        }
        None => {
            print(&text)?;
            steps.push(format!("Save these settings as {DEFAULT_FILE}."));
        }
    }
    if settings.setup == Setup::PushedLogs {
        match &file {
            Some(file) => make_token(&file.with_file_name(TOKEN_FILE))?,
            None => {
                steps.push(format!("Make the senders' token: openssl rand -hex 24 > {TOKEN_FILE}"))
            }
        }
    }
    steps.extend(settings.steps(file.as_deref().unwrap_or(Path::new(DEFAULT_FILE))));
    remark("Next:");
    steps.iter().zip(1..).for_each(|(step, nth)| remark(format!("  {nth}. {step}")));
    Ok(Exit::Good)
}

impl Setup {
    fn is_proxy(self) -> bool {
        !matches!(self, Self::Logs | Self::PushedLogs)
    }
}

impl SettingsFile {
    fn new(args: &Args) -> Result<Self, Failure> {
        let setup = args.setup.unwrap_or(Setup::Proxy);
        let has_cdn = matches!(setup, Setup::BehindCdn | Setup::PushedLogs);
        let usual = (setup != Setup::PushedLogs || args.host.is_none()).then_some(DEFAULT_ORIGIN);
        let origin = args.origin.as_deref().or(usual).map(origin_url).transpose()?;
        // The origin may have a listener's usual port.
        let taken = origin.as_ref().and_then(Url::port);
        let port = |usual, other| if taken == Some(usual) { other } else { usual };
        Ok(Self {
            setup,
            is_origin_guessed: args.origin.is_none() && origin.is_some(),
            origin: origin.map(|url| url.origin().ascii_serialization()),
            host: args.host.clone(),
            public_url: args.host.as_ref().filter(|_| has_cdn).map(|it| format!("https://{it}")),
            listen_port: port(8080, 8081),
            admin_port: port(9464, 9466),
            ingest_port: port(9465, 9467),
        })
    }

    fn text(&self) -> Result<String, Failure> {
        let text = self.render().map_err(|error| {
            Failure::usage(format!("cannot write settings, which is a bug in crawlsight: {error}"))
        })?;
        Settings::parse(&text, Path::new(DEFAULT_FILE), &Overrides::default())?;
        Ok(text)
    }

    fn steps(&self, file: &Path) -> Vec<String> {
        let Self { listen_port, admin_port, ingest_port, .. } = self;
        let edit = match self.setup {
            Setup::Proxy => "List your most important pages in `key_paths`.",
            Setup::BehindCdn => "Add your CDN's address ranges to `trusted_proxies`.",
            Setup::Logs => "Set `path` under [[site.log]] to your server's access log.",
            Setup::PushedLogs => {
                "Put HTTPS in front of the `ingest` listener, for a hosted sender."
            }
            Setup::Replicas => {
                "Create the database, set `url` under [store], and export CRAWLSIGHT_STORE_PASSWORD."
            }
        };
        let send = match self.setup {
            Setup::Logs => None,
            Setup::PushedLogs => Some(format!(
                "Have the log posted to 127.0.0.1:{ingest_port}/ingest/main, with the header `Authorization: Bearer TOKEN`."
            )),
            _ => Some(match &self.host {
                Some(host) => format!(
                    "Send the site's traffic to 127.0.0.1:{listen_port}. It takes only requests for {host}."
                ),
                None => format!("Send the site's traffic to 127.0.0.1:{listen_port}."),
            }),
        };
        let start = format!("Run: crawlsight serve --config {}", file.display());
        let look = format!("Open http://127.0.0.1:{admin_port}/");
        let origin = self.is_origin_guessed.then(|| {
            let server = match self.setup {
                Setup::Logs => "that writes the log, and not to an application behind it",
                _ => "that has your pages",
            };
            format!("Set `origin` to the server {server}. It now says {DEFAULT_ORIGIN}.")
        });
        origin.into_iter().chain([edit.to_owned(), start]).chain(send).chain([look]).collect()
    }
}

fn host_name(text: &str) -> Result<String, &'static str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_[]:".contains(&byte);
    let host = Host::parse(text).map(|host| host.to_string()).ok();
    host.filter(|host| host.bytes().all(is_plain))
        .ok_or("write one name with no scheme, port or path, such as shop.example. A port goes in --origin")
}

/// Read as `serve --origin` reads it, for the same errors.
fn origin_url(text: &str) -> Result<Url, Failure> {
    let [listen, admin] = ["none", "127.0.0.1:0"].map(|address| Some(address.to_owned()));
    let flags = Overrides { origin: Some(text.to_owned()), listen, admin, ..Overrides::default() };
    let site = Settings::parse("", Path::new(DEFAULT_FILE), &flags)?.sites.pop();
    site.map(|site| site.origin).ok_or_else(|| Failure::usage("--origin names no site"))
}

fn write(file: &Path, text: &str, may_replace: bool) -> Result<(), Failure> {
    let created = if may_replace { File::create(file) } else { File::create_new(file) };
    created.and_then(|mut file| writeln!(file, "{text}")).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Failure::usage(format!("{} exists. Name another file, or pass --force", file.display()))
        }
        _ => unwritable(file, &error),
    })
}

/// A token that exists may be in use, and so stays even with --force.
fn make_token(file: &Path) -> Result<(), Failure> {
    let token = hex::encode(rand::random::<[u8; 24]>());
    let created = File::options().write(true).create_new(true).mode(0o600).open(file);
    match created.and_then(|mut file| writeln!(file, "{token}")) {
        Ok(()) => remark(format!("Wrote a new token for senders to {}.", file.display())),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            remark(format!("Kept the senders' token in {}.", file.display()))
        }
        Err(error) => return Err(unwritable(file, &error)),
    }
    Ok(())
}

fn unwritable(file: &Path, error: &std::io::Error) -> Failure {
    Failure::usage(format!(
        "cannot write {}: {error}. Name a file in a folder that you may write to",
        file.display()
    ))
}
