//! Checks the addresses of an origin that has several.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use crawlsight_gather::fetch::mark::MARK_HEADER;
use http::header::{HOST, USER_AGENT};
use pingora::http::RequestHeader;
use pingora::{Error, ErrorType, OkOrErr, Result};
use pingora_load_balancing::discovery::ServiceDiscovery;
use pingora_load_balancing::health_check::HealthCheck;
use pingora_load_balancing::{Backend, Backends};

use super::{Event, Link, Need, Origin, Server};
use crate::sources::gateway::headers;

/// In a row, before an address that was up is down. One good check brings it back.
const FAILURES: usize = 2;
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub async fn check_forever(origin: Weak<Origin>) -> Option<()> {
    let (mut lookups, every) =
        origin.upgrade().map(|it| (it.lookups.subscribe(), it.plan.upstream.health_every))?;
    lookups.wait_for(|done| *done > 0).await.ok()?;
    let mut backends = Backends::new(Box::new(Checker(origin.clone())));
    backends.set_health_check(Box::new(Checker(origin.clone())));
    loop {
        // A lone address gets every request whatever its health.
        if origin.upgrade()?.servers.load().len() > 1 && backends.update(|_| {}).await.is_ok() {
            backends.run_health_check(true).await;
        }
        origin.upgrade()?.awaits_a_check.send_replace(false);
        tokio::time::sleep(every).await;
    }
}

struct Checker(Weak<Origin>);

impl Checker {
    fn find(&self, backend: &Backend) -> Option<(Arc<Origin>, Arc<Server>)> {
        let (origin, address) = (self.0.upgrade()?, backend.addr.as_inet()?);
        let server = origin.servers.load().iter().find(|it| it.address == *address)?.clone();
        Some((origin, server))
    }
}

#[async_trait]
impl ServiceDiscovery for Checker {
    async fn discover(&self) -> Result<(BTreeSet<Backend>, HashMap<u64, bool>)> {
        let servers = self.0.upgrade().map(|origin| origin.servers.load_full()).unwrap_or_default();
        let backends = servers.iter().map(|server| Backend::new(&server.address.to_string()));
        Ok((backends.collect::<Result<_>>()?, HashMap::new()))
    }
}

#[async_trait]
impl HealthCheck for Checker {
    async fn check(&self, backend: &Backend) -> Result<()> {
        let (origin, server) = self.find(backend).or_err(ErrorType::ConnectError, "it is gone")?;
        let mut link = server.connect(Need { fresh: true, ..Need::default() }).await?;
        let checked = match &origin.plan.upstream.health_path {
            Some(path) => {
                let asking = ask(&mut link, path, &origin.plan.public_host);
                let late = || Error::explain(ErrorType::ReadTimedout, "it did not answer in time");
                tokio::time::timeout(origin.plan.connect, asking)
                    .await
                    .unwrap_or_else(|_| Err(late()))
            }
            None => Ok(()),
        };
        link.release(false);
        server.note_check(&checked);
        if checked.is_ok() {
            origin.awaits_a_check.send_replace(false);
        }
        checked
    }

    async fn health_status_change(&self, backend: &Backend, is_healthy: bool) {
        if let Some((_, server)) = self.find(backend).filter(|_| !is_healthy) {
            server.mark_down("it fails its health checks");
        }
    }

    fn health_threshold(&self, is_success: bool) -> usize {
        if is_success { 1 } else { FAILURES }
    }
}

async fn ask(link: &mut Link, path: &str, host: &str) -> Result<()> {
    let mut from = RequestHeader::build("GET", path.as_bytes(), None)?;
    from.insert_header(HOST, host)?;
    from.insert_header(USER_AGENT, format!("crawlsight/{VERSION} (health check)"))?;
    from.insert_header(MARK_HEADER, VERSION)?;
    let mut request = Box::new(from.clone());
    if link.is_http2() {
        headers::for_http2(&mut request, &from, link.is_tls())?;
    }
    link.write_head(request, false).await?;
    loop {
        let Event::Head(head, _) = link.next().await? else { continue };
        match head.status.as_u16() {
            100 | 102..200 => {}
            200..400 => return Ok(()),
            status => {
                return Error::e_explain(
                    ErrorType::HTTPStatus(status),
                    format!("{path} answers {status}"),
                );
            }
        }
    }
}
