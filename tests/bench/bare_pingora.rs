//! The least proxy that Pingora makes, for the benchmark: one thread, mimalloc, no work stealing.
//!
//! `bare-pingora ORIGIN LISTEN TLS_LISTEN CHAIN KEY`

use std::error::Error;
use std::net::SocketAddr;

use async_trait::async_trait;
use pingora::listeners::tls::TlsSettings;
use pingora::prelude::{HttpPeer, ProxyHttp, Server, Session, http_proxy_service};
use pingora::server::configuration::ServerConf;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

struct Bare(SocketAddr);

#[async_trait]
impl ProxyHttp for Bare {
    type CTX = ();

    fn new_ctx(&self) {}

    fn init_downstream_modules(&self, _: &mut pingora::modules::http::HttpModules) {}

    async fn upstream_peer(&self, _: &mut Session, (): &mut ()) -> pingora::Result<Box<HttpPeer>> {
        Ok(Box::new(HttpPeer::new(self.0, false, String::new())))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [origin, listen, tls_listen, chain, key] = &arguments[..] else {
        return Err("usage: bare-pingora ORIGIN LISTEN TLS_LISTEN CHAIN KEY".into());
    };
    let conf = ServerConf { threads: 1, work_stealing: false, ..ServerConf::default() };
    let mut server = Server::new_with_opt_and_conf(None, conf);
    let mut proxy = http_proxy_service(&server.configuration, Bare(origin.parse()?));
    proxy.add_tcp(listen);
    proxy.add_tls_with_settings(tls_listen, None, TlsSettings::intermediate(chain, key)?);
    server.add_service(proxy);
    server.run_forever()
}
