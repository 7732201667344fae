//! Starts, reloads and stops the listeners and the audit. Each has threads of its own, so that a
//! busy audit delays neither a visitor nor a scrape.

mod components;
mod drain;
mod metrics;
#[cfg(test)]
mod reference;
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
use crate::sources::ingest::{self, Receiver};
use crate::util::connections::{Connections, file_limit};
use crate::util::failure::Failure;
use crate::util::listener::Listener;
use crate::util::runtime;
use metrics::ProcessMetrics;

const AUDIT_THREADS: usize = 2;
/// Of the admin listener, and of the one for pushed logs.
const MAX_CONNECTIONS: usize = 128;

pub struct Server {
    pub listen: Option<SocketAddr>,
    pub listen_tls: Option<SocketAddr>,
    pub admin: SocketAddr,
    pub ingest: Option<SocketAddr>,
    current: ArcSwap<Components>,
    /// This and the next two are the parts of `current` that the listeners read.
    gateway: Arc<ArcSwap<Gateway>>,
    backend: Arc<ArcSwap<Backend>>,
    receiver: Arc<ArcSwap<Receiver>>,
    metrics: ProcessMetrics,
    sockets: Sockets,
    connections: Connections,
    stop_proxy: watch::Sender<bool>,
    stop_admin: watch::Sender<bool>,
    audit: Runtime,
    listeners: Vec<Runtime>,
    proxy: Option<runtime::Detached>,
}

impl Server {
    pub fn start(settings: Settings) -> Result<Self, Failure> {
        Self::start_on(settings, Sockets::default())
    }

    /// Binds only what `sockets` does not have already.
    pub fn start_on(settings: Settings, mut sockets: Sockets) -> Result<Self, Failure> {
        let proxy_socket = settings.listen.map(|at| sockets.bind(at, "listen")).transpose()?;
        let tls = tls_listener(&settings).map(|at| sockets.bind(at, "tls.listen")).transpose()?;
        let (admin_socket, admin) = sockets.bind(settings.admin, "admin")?;
        let (ingest_socket, ingest) =
            settings.ingest.map(|at| sockets.bind(at, "ingest")).transpose()?.unzip();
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
        let receiver = Arc::new(ArcSwap::new(components.ingest.clone()));
        let (stop_proxy, stop_admin) = (watch::Sender::new(false), watch::Sender::new(false));
        let connections = Connections::default();

        let for_admin = Listener {
            router: admin::router(backend.clone()),
            max_connections: MAX_CONNECTIONS.min(file_limit() / 10),
            tls: None,
            stop: stop_admin.subscribe(),
        };
        let mut listeners = vec![serve("admin", for_admin, admin_socket)?];
        listeners[0].spawn(gateway::renew_certificates(gateway.clone()));
        if let Some(socket) = ingest_socket {
            let tls = gateway::tls_acceptor(gateway.clone(), &["http/1.1"]);
            let for_senders = Listener {
                router: ingest::router(receiver.clone()),
                max_connections: MAX_CONNECTIONS.min(file_limit() / 20),
                tls: Some(tls.map_err(Failure::unmeasured)?),
                stop: stop_proxy.subscribe(),
            };
            listeners.push(serve("ingest", for_senders, socket)?);
        }
        let proxy = (!proxy_sockets.is_empty()).then(|| {
            let stop = stop_proxy.subscribe();
            let serving = gateway::serve(proxy_sockets, gateway.clone(), connections.clone(), stop);
            runtime::detach("proxy", threads, serving)
        });
        Ok(Self {
            listen,
            listen_tls,
            admin,
            ingest,
            current: ArcSwap::from_pointee(components),
            gateway,
            backend,
            receiver,
            metrics,
            sockets,
            connections,
            stop_proxy,
            stop_admin,
            audit,
            listeners,
            proxy: proxy.transpose()?,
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
        let fixed = [
            ("listen", now.listen == was.listen),
            ("tls.listen", tls_listener(now) == tls_listener(was)),
            ("admin", now.admin == was.admin),
            ("ingest", now.ingest == was.ingest),
            ("threads", now.threads == was.threads),
            ("log_format", now.log_format == was.log_format),
            ("pid_file", now.pid_file == was.pid_file),
            ("store.url", now.store.url == was.store.url),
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
        self.receiver.store(new.ingest.clone());
        self.current.store(Arc::new(new));
        Ok(())
    }

    /// Takes no more connections, and waits for the requests under way.
    pub fn stop(self) {
        Drain::stop(self).finish();
    }
}

fn tls_listener(settings: &Settings) -> Option<SocketAddr> {
    settings.tls.as_ref()?.listen
}

/// On a thread of its own.
fn serve(name: &str, listener: Listener, socket: TcpListener) -> Result<Runtime, Failure> {
    let threads = runtime::start(name, 1)?;
    let socket =
        threads.block_on(async { tokio::net::TcpListener::from_std(socket) }).map_err(|error| {
            Failure::unmeasured(format!("cannot start the {name} listener: {error}"))
        })?;
    threads.spawn(listener.serve(socket));
    Ok(threads)
}
