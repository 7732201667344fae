//! Starts, reloads and stops the listeners and the audit. Each has threads of its own, so that a
//! busy audit delays neither a visitor nor a scrape.

mod components;
mod drain;
mod metrics;
mod reload;
mod services;
mod site;
mod sockets;
pub mod supervisor;
pub mod upgrade;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use arc_swap::ArcSwap;
use crawlsight_config::Settings;
use tokio::runtime::Runtime;
use tokio::sync::watch;

pub use components::Components;
pub use drain::Drain;
pub use sockets::{Sockets, bind};

use crate::admin::{self, Backend};
use crate::sources::gateway::{self, Gateway, Socket};
use crate::util::connections::Connections;
use crate::util::failure::Failure;
use crate::util::runtime;
use metrics::ProcessMetrics;

const AUDIT_THREADS: usize = 2;

pub struct Server {
    pub listen: Option<SocketAddr>,
    pub listen_tls: Option<SocketAddr>,
    pub admin: SocketAddr,
    current: ArcSwap<Components>,
    /// This and the next are the parts of `current` that the listeners read.
    gateway: Arc<ArcSwap<Gateway>>,
    backend: Arc<ArcSwap<Backend>>,
    metrics: ProcessMetrics,
    sockets: Sockets,
    connections: Connections,
    stop_proxy: watch::Sender<bool>,
    stop_admin: watch::Sender<bool>,
    audit: Runtime,
    listeners: Vec<Runtime>,
}

impl Server {
    pub fn start(settings: Settings) -> Result<Self, Failure> {
        Self::start_on(settings, Sockets::default())
    }

    /// Binds only what `sockets` does not have already.
    pub fn start_on(settings: Settings, mut sockets: Sockets) -> Result<Self, Failure> {
        let proxy_socket = settings.listen.map(|at| sockets.bind(at, "listen")).transpose()?;
        let tls =
            settings.tls.as_ref().map(|tls| sockets.bind(tls.listen, "tls.listen")).transpose()?;
        let (admin_socket, admin) = sockets.bind(settings.admin, "admin")?;
        let [listen, listen_tls] =
            [&proxy_socket, &tls].map(|it| it.as_ref().map(|(_, address)| *address));
        let proxy_sockets: Vec<_> = [(proxy_socket, false), (tls, true)]
            .into_iter()
            .filter_map(|(bound, is_tls)| Some(Socket { listener: bound?.0, is_tls }))
            .collect();
        let threads = settings.threads;

        let components = Components::new(settings, None, sockets.close_unclaimed())?;
        let metrics = ProcessMetrics::new(&components.services.metrics, &components.audit.settings);
        let audit = runtime::start("audit", AUDIT_THREADS)?;
        components.start(audit.handle());
        let gateway = Arc::new(ArcSwap::new(components.gateway.clone()));
        let backend = Arc::new(ArcSwap::new(components.admin.clone()));
        let (stop_proxy, stop_admin) = (watch::Sender::new(false), watch::Sender::new(false));
        let connections = Connections::default();

        let mut listeners = vec![serve_admin(admin_socket, &backend, stop_admin.subscribe())?];
        if !proxy_sockets.is_empty() {
            let proxy = runtime::start("proxy", threads)?;
            let stop = stop_proxy.subscribe();
            proxy.spawn(gateway::serve(proxy_sockets, gateway.clone(), connections.clone(), stop));
            listeners.push(proxy);
        }
        Ok(Self {
            listen,
            listen_tls,
            admin,
            current: ArcSwap::from_pointee(components),
            gateway,
            backend,
            metrics,
            sockets,
            connections,
            stop_proxy,
            stop_admin,
            audit,
            listeners,
        })
    }

    pub fn components(&self) -> Arc<Components> {
        self.current.load_full()
    }

    /// Puts new settings in force, or keeps the old ones and says why.
    pub fn reload(&self, settings: Result<Settings, Failure>) {
        let replaced = settings.and_then(|settings| self.replace(settings));
        let components = self.components();
        components.admin.is_outdated.store(replaced.is_err(), Ordering::Relaxed);
        // No scrape sees half of the change.
        let _changing = components.services.dispatcher.latest.write();
        match replaced {
            Ok(()) => {
                let settings = &components.audit.settings;
                tracing::info!(hash = %settings.fingerprint().hash(), "settings reloaded");
                self.metrics.reloaded(settings);
            }
            Err(Failure { message, .. }) => {
                tracing::error!("the settings were not reloaded, and the old ones stay: {message}");
                self.metrics.refused_a_reload();
            }
        }
    }

    fn replace(&self, settings: Settings) -> Result<(), Failure> {
        let old = self.components();
        let (now, was) = (&settings, &old.audit.settings);
        let tls_listener = |settings: &Settings| settings.tls.as_ref().map(|tls| tls.listen);
        let fixed = [
            ("listen", now.listen == was.listen),
            ("tls.listen", tls_listener(now) == tls_listener(was)),
            ("admin", now.admin == was.admin),
            ("threads", now.threads == was.threads),
            ("log_format", now.log_format == was.log_format),
            ("pid_file", now.pid_file == was.pid_file),
        ];
        if let Some((key, _)) = fixed.iter().find(|(_, is_same)| !is_same) {
            return Err(Failure::usage(format!(
                "`{key}` changes only with a restart, or with an upgrade (SIGUSR2), which drops no request"
            )));
        }
        let new = Components::new(settings, Some(&old), false)?;
        // Each follower goes on from where the store says that the old one stopped.
        old.logs.stop();
        old.audit.flush();
        new.start(self.audit.handle());
        self.gateway.store(new.gateway.clone());
        self.backend.store(new.admin.clone());
        self.current.store(Arc::new(new));
        Ok(())
    }

    /// Takes no more connections, and waits for the requests under way.
    pub fn stop(self) {
        Drain::stop(self).finish();
    }
}

fn serve_admin(
    socket: TcpListener,
    current: &Arc<ArcSwap<Backend>>,
    stop: watch::Receiver<bool>,
) -> Result<Runtime, Failure> {
    let threads = runtime::start("admin", 1)?;
    let socket =
        threads.block_on(async { tokio::net::TcpListener::from_std(socket) }).map_err(|error| {
            Failure::unmeasured(format!("cannot start the admin listener: {error}"))
        })?;
    threads.spawn(admin::serve(socket, admin::router(current.clone()), stop));
    Ok(threads)
}
