//! Starts, reloads and stops the listeners and the audit. Each has threads of its own, so that a
//! busy audit delays neither a visitor nor a scrape.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use crawlsight_config::Settings;
use prometheus::IntGauge;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;

use crate::admin;
use crate::failure::Failure;
use crate::gateway::{self, Deployment, Socket};

const AUDIT_THREADS: usize = 2;
const DRAIN_POLL: Duration = Duration::from_millis(20);

pub struct Server {
    pub listen: Option<SocketAddr>,
    pub admin: SocketAddr,
    current: Arc<ArcSwap<Deployment>>,
    /// Of every deployment that may still have requests.
    in_flight: Vec<IntGauge>,
    stopping: watch::Sender<bool>,
    audit: Runtime,
    listeners: Vec<Runtime>,
}

impl Server {
    pub fn start(settings: Settings) -> Result<Self, Failure> {
        // Pingora retries a port in use for half a minute, and then runs on without it.
        let proxy_socket = settings.listen.map(|address| bind(address, "listen")).transpose()?;
        let (admin_socket, admin) = bind(settings.admin, "admin")?;
        let listen = proxy_socket.as_ref().map(|(_, address)| *address);
        let threads = settings.threads;

        let deployment = Arc::new(Deployment::new(settings, false)?);
        let audit = runtime("audit", AUDIT_THREADS)?;
        deployment.start(audit.handle());
        let in_flight = vec![deployment.monitor.metrics.in_flight.clone()];
        let current = Arc::new(ArcSwap::new(deployment));
        let (stopping, stop) = watch::channel(false);

        let mut listeners = vec![serve_admin(admin_socket, &current)?];
        if let Some((listener, _)) = proxy_socket {
            let proxy = runtime("proxy", threads)?;
            let sockets = vec![Socket { listener, is_tls: false }];
            proxy.spawn(gateway::serve(sockets, current.clone(), stop));
            listeners.push(proxy);
        }
        Ok(Self { listen, admin, current, in_flight, stopping, audit, listeners })
    }

    pub fn deployment(&self) -> Arc<Deployment> {
        self.current.load_full()
    }

    /// Puts new settings in force, or keeps the old ones and says why.
    pub fn reload(&mut self, settings: Result<Settings, Failure>) {
        match settings.and_then(|settings| self.replace(settings)) {
            Ok(()) => tracing::info!("settings reloaded"),
            Err(failure) => {
                tracing::error!(
                    "the settings were not reloaded, and the old ones stay: {}",
                    failure.message
                );
                self.deployment().monitor.metrics.reload_successful.set(0);
            }
        }
    }

    fn replace(&mut self, settings: Settings) -> Result<(), Failure> {
        let old = self.deployment();
        let fixed = |settings: &Settings| {
            (settings.listen, settings.admin, settings.threads, settings.log_format)
        };
        if fixed(&settings) != fixed(&old.monitor.settings) {
            return Err(Failure::usage(
                "`listen`, `admin`, `threads` and `log_format` change only with a restart",
            ));
        }
        let audit = runtime("audit", AUDIT_THREADS)?;
        old.monitor.flush();
        let new = Arc::new(Deployment::new(settings, true)?);
        old.logs.stop();
        old.monitor.flush();
        std::mem::replace(&mut self.audit, audit).shutdown_background();
        new.start(self.audit.handle());
        self.current.store(new.clone());
        self.in_flight.retain(|requests| requests.get() > 0);
        self.in_flight.push(new.monitor.metrics.in_flight.clone());
        Ok(())
    }

    /// Takes no more connections, and waits for the requests under way.
    pub fn stop(self) {
        let deployment = self.deployment();
        self.stopping.send_replace(true);
        let deadline = Instant::now() + deployment.monitor.settings.timeouts.shutdown;
        while self.in_flight.iter().any(|requests| requests.get() > 0) && Instant::now() < deadline
        {
            std::thread::sleep(DRAIN_POLL);
        }
        deployment.logs.stop();
        self.listeners.into_iter().chain([self.audit]).for_each(Runtime::shutdown_background);
        deployment.monitor.flush();
    }
}

pub fn runtime(name: &str, threads: usize) -> Result<Runtime, Failure> {
    let built =
        Builder::new_multi_thread().worker_threads(threads).thread_name(name).enable_all().build();
    built.map_err(|error| Failure::unmeasured(format!("cannot start the {name} threads: {error}")))
}

/// `key` is the setting that names the address.
pub fn bind(address: SocketAddr, key: &str) -> Result<(TcpListener, SocketAddr), Failure> {
    let bound = TcpListener::bind(address).and_then(|socket| {
        socket.set_nonblocking(true)?;
        let address = socket.local_addr()?;
        Ok((socket, address))
    });
    bound.map_err(|error| {
        Failure::usage(format!(
            "cannot listen on {address}: {error}. Free the port, or choose another with --{key} or `{key}` in the settings"
        ))
    })
}

fn serve_admin(
    socket: TcpListener,
    current: &Arc<ArcSwap<Deployment>>,
) -> Result<Runtime, Failure> {
    let threads = runtime("admin", 1)?;
    let socket =
        threads.block_on(async { tokio::net::TcpListener::from_std(socket) }).map_err(|error| {
            Failure::unmeasured(format!("cannot start the admin listener: {error}"))
        })?;
    threads.spawn(axum::serve(socket, admin::router(current.clone())).into_future());
    Ok(threads)
}
