//! `crawlsight serve`

mod briefing;
mod changes;
mod signals;

use std::path::PathBuf;

use crawlsight_config::{LogFormat, Overrides, Settings};

use changes::Changes;
use signals::Event;
pub use signals::Signals;

use super::Format;
use crate::app::upgrade::Predecessor;
use crate::app::{Drain, Server, supervisor};
use crate::util::failure::{Exit, Failure};
use crate::util::logging;

#[derive(clap::Args)]
pub struct Args {
    /// The settings file. A flag overrides the same setting in the file
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,
    /// The server that has the site's pages, such as http://127.0.0.1:3000
    #[arg(long, value_name = "URL")]
    origin: Option<String>,
    /// Where visitors connect, or "none" to watch without proxying [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Where the web page, the API and metrics are served [default: 127.0.0.1:9464]
    #[arg(long, value_name = "ADDR")]
    admin: Option<String>,
    /// Where findings, grades and the record of traffic are kept [default: data]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Contact nothing but the origins and public URLs
    #[arg(long)]
    offline: bool,
    /// How crawlsight's own log is written [default: text]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    log_format: Option<Format>,
    /// This replica's name. Set `grader` to it to run the grades here [default: the host name]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    replica: Option<String>,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let mut changes = Changes::default();
    let settings = changes.load(args);
    let format = settings.as_ref().map(|settings| settings.log_format).ok();
    let format = format.or(args.log_format()).unwrap_or_default();
    logging::start(format);
    let ended = settings.and_then(|settings| serve(args, settings, &mut changes));
    let ended = match ended {
        Err(failure) if format == LogFormat::Json => {
            tracing::error!("{}", failure.message);
            Ok(failure.exit)
        }
        ended => ended,
    };
    logging::flush();
    ended
}

fn serve(args: &Args, settings: Settings, changes: &mut Changes) -> Result<Exit, Failure> {
    let signals = &mut Signals::catch()?;
    supervisor::raise_file_limit();
    let pid_file = settings.pid_file.clone();
    let (predecessor, sockets) = Predecessor::meet()?.unzip();
    let server = Server::start_on(settings, sockets.unwrap_or_default())?;
    if let Some(Err(failure)) = pid_file.as_deref().map(supervisor::write_pid) {
        server.stop();
        return Err(failure);
    }
    announce(&server);
    match predecessor {
        Some(predecessor) => predecessor.relieve(),
        None => supervisor::notify("READY=1"),
    }
    let drain = loop {
        let is_watching = server.components().audit.settings.reload_on_change;
        match signals.next(changes.settled(is_watching)) {
            Event::Reload | Event::Done => server.reload(changes.load(args)),
            Event::Upgrade => {
                let Some(successor) = server.upgrade() else { continue };
                supervisor::notify(&format!("MAINPID={successor}"));
                tracing::info!(
                    "upgraded: process {successor} serves, and this one exits once its open requests have finished"
                );
                break finish(Drain::make_way(server), signals, Drain::hurry);
            }
            Event::Stop => {
                supervisor::notify("STOPPING=1");
                tracing::info!("stopping");
                break finish(Drain::stop(server), signals, Drain::cut_short);
            }
        }
    };
    drain.finish();
    pid_file.inspect(|path| supervisor::remove_pid(path));
    Ok(Exit::Good)
}

/// Waits for the drain to end, or for a signal to stop, which does `on_stop` to it.
fn finish(mut drain: Drain, signals: &mut Signals, on_stop: fn(&mut Drain)) -> Drain {
    loop {
        match signals.next(drain.wait()) {
            Event::Done => return drain,
            Event::Stop => on_stop(&mut drain),
            Event::Reload | Event::Upgrade => {}
        }
    }
}

fn announce(server: &Server) {
    let settings = &server.components().audit.settings;
    for site in &settings.sites {
        let origins = settings.upstream(site).origins;
        let origins = origins.iter().map(url::Url::as_str).collect::<Vec<_>>().join(", ");
        if let Some(listener) = server.ingest.filter(|_| site.ingest.is_some()) {
            tracing::info!(site = %site.name, "taking pushed logs at http://{listener}/ingest/{}", site.name);
        }
        if !site.has_origin() {
            tracing::info!(site = %site.name, "watching {origins} from outside, with no origin");
            continue;
        }
        for (scheme, listener) in [("http", server.listen), ("https", server.listen_tls)] {
            let Some(listener) = listener else { continue };
            tracing::info!(site = %site.name, "proxying {scheme}://{listener} to {origins}");
        }
        if server.listen.or(server.listen_tls).is_none() {
            tracing::info!(site = %site.name, "watching {origins}, with no proxy listener");
        }
    }
    for site in &settings.sites {
        tracing::info!(site = %site.name, "{}", briefing::of_site(settings, site));
    }
    for line in grader_of(settings).into_iter().chain(briefing::advice(settings)) {
        tracing::info!("{line}");
    }
    tracing::info!("findings, grades and metrics are at http://{}", server.admin);
}

/// Who grades, in words, if the settings name a replica.
pub(super) fn grader_of(settings: &Settings) -> Option<String> {
    let (grader, replica) = (settings.grader.as_ref()?, settings.replica.as_ref()?);
    Some(match settings.leaves_grades_to_another() {
        true => format!("this replica is {replica}, and leaves the grades to {grader}"),
        false => format!("this replica is {replica}, the one that grades"),
    })
}

impl Args {
    /// The files that the settings name are not looked at.
    pub(super) fn settings(&self) -> Result<Settings, Failure> {
        let flags = Overrides {
            origin: self.origin.clone(),
            listen: self.listen.clone(),
            admin: self.admin.clone(),
            data_dir: self.data_dir.clone(),
            offline: self.offline,
            ..Overrides::default()
        };
        let mut settings = super::load_settings(self.config.as_deref(), flags)?;
        if settings.sites.is_empty() {
            return Err(Failure::usage(
                "there is no site to serve. Pass --origin http://127.0.0.1:3000, or name settings that have a [[site]], as in --config crawlsight.toml",
            ));
        }
        settings.log_format = self.log_format().unwrap_or(settings.log_format);
        let host_name = || rustix::system::uname().nodename().to_string_lossy().into_owned();
        settings.replica =
            Some(self.replica.clone().or(settings.replica).unwrap_or_else(host_name));
        if settings.leaves_grades_to_another() && settings.store.url.is_none() {
            settings.grade.every = None;
        }
        Ok(settings)
    }

    fn log_format(&self) -> Option<LogFormat> {
        self.log_format.map(|format| match format {
            Format::Text => LogFormat::Text,
            Format::Json => LogFormat::Json,
        })
    }
}
