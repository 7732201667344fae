//! Runs Pingora on sockets that are already bound.

use std::net::TcpListener;
use std::os::fd::IntoRawFd;
use std::sync::Arc;

use arc_swap::ArcSwap;
use pingora::listeners::ListenerConfig;
use pingora::protocols::l4::stream::L4BufferSettings;
use pingora::server::Fds;
use pingora::server::configuration::ServerConf;
use pingora::services::{Service, listening};
use tokio::sync::watch;

use super::drain::{Connections, Draining};
use super::{Deployment, Gateway, MAX_ATTEMPTS};

const READ_BUFFER: usize = 4096;

/// A bound socket that does not block.
pub struct Socket {
    pub listener: TcpListener,
    #[expect(dead_code)]
    pub is_tls: bool,
}

/// Takes connections until `stop` turns true. Those already taken live as long as the runtime.
pub async fn serve(
    sockets: Vec<Socket>,
    current: Arc<ArcSwap<Deployment>>,
    connections: Connections,
    stop: watch::Receiver<bool>,
) {
    let threads = current.load().monitor.settings.threads;
    let conf = ServerConf { threads, max_retries: MAX_ATTEMPTS, ..ServerConf::default() };
    let proxy = pingora::proxy::http_proxy(&Arc::new(conf), Gateway::new(current));
    let mut service = listening::Service::new("proxy".into(), Draining::new(proxy, connections));
    let mut bound = Fds::new();
    for Socket { listener, .. } in sockets {
        let Ok(address) = listener.local_addr() else { continue };
        // With a write buffer, the headers of a slow reply wait for its body.
        let buffers = L4BufferSettings::new(READ_BUFFER, 0);
        service.add_listener(ListenerConfig::tcp(address.to_string()).l4_buffer(buffers));
        bound.add(address.to_string(), listener.into_raw_fd());
    }
    Service::start_service(&mut service, Some(Arc::new(parking_lot::Mutex::new(bound))), stop, 1)
        .await;
}
