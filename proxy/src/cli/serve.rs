//! `crawlsight serve`

use std::path::PathBuf;

use crawlsight_config::{Overrides, Settings};
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::failure::{Exit, Failure};
use crate::logging;
use crate::server::Server;

#[derive(clap::Args)]
pub struct Args {
    /// The settings file. Flags win over it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The site to stand in front of, such as http://127.0.0.1:3000
    #[arg(long, value_name = "URL")]
    origin: Option<String>,
    /// Where visitors connect, or "none" to watch without proxying [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Where metrics and the API are served [default: 127.0.0.1:9464]
    #[arg(long, value_name = "ADDR")]
    admin: Option<String>,
    /// Where findings and the pinned policy are kept [default: data]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Contact nothing but the origins and public URLs
    #[arg(long)]
    offline: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let settings = load(args)?;
    logging::start(settings.log_format);
    let mut signals = Signals::catch()?;
    let mut server = Server::start(settings)?;
    for site in &server.deployment().monitor.settings.sites {
        match server.listen {
            Some(listen) => {
                tracing::info!(site = %site.name, "proxying http://{listen} to {}", site.origin)
            }
            None => {
                tracing::info!(site = %site.name, "watching {}, with no proxy listener", site.origin)
            }
        }
    }
    tracing::info!("findings, grades and metrics are at http://{}", server.admin);
    while signals.wait_for_reload(std::future::pending()) {
        server.reload(load(args));
    }
    tracing::info!("stopping");
    server.stop();
    Ok(Exit::Good)
}

fn load(args: &Args) -> Result<Settings, Failure> {
    let flags = Overrides {
        origin: args.origin.clone(),
        listen: args.listen.clone(),
        admin: args.admin.clone(),
        data_dir: args.data_dir.clone(),
        offline: args.offline,
        ..Overrides::default()
    };
    let settings = super::load_settings(args.config.as_deref(), flags)?;
    if settings.sites.is_empty() {
        return Err(Failure::usage(
            "there is no site to serve. Pass --origin http://127.0.0.1:3000, or a --config with a [[site]]",
        ));
    }
    settings.check_files()?;
    Ok(settings)
}

pub struct Signals {
    hangup: Signal,
    interrupt: Signal,
    terminate: Signal,
    runtime: Runtime,
}

impl Signals {
    pub fn catch() -> Result<Self, Failure> {
        let caught = Builder::new_current_thread().enable_all().build().and_then(|runtime| {
            let [hangup, interrupt, terminate] = {
                let _inside = runtime.enter();
                [SignalKind::hangup(), SignalKind::interrupt(), SignalKind::terminate()].map(signal)
            };
            Ok(Self { hangup: hangup?, interrupt: interrupt?, terminate: terminate?, runtime })
        });
        caught.map_err(|error| Failure::unmeasured(format!("cannot listen for signals: {error}")))
    }

    /// Runs `work` until it ends or a signal comes. True if that signal asks for a reload.
    pub fn wait_for_reload(&mut self, work: impl Future<Output = ()>) -> bool {
        self.runtime.block_on(async {
            tokio::select! {
                _ = self.hangup.recv() => true,
                _ = self.interrupt.recv() => false,
                _ = self.terminate.recv() => false,
                () = work => false,
            }
        })
    }
}
