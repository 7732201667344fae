//! Keeps an origin's addresses in step with its names.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Weak};
use std::time::Duration;

use url::{Host, Url};

use super::{Origin, Server};

const REFRESH: Duration = Duration::from_secs(30);
/// Between lookups while connections fail.
const LEAST_PAUSE: Duration = Duration::from_secs(1);
const MAX_PER_NAME: usize = 64;

/// Empty if the lookup fails.
pub async fn look_up(name: String, port: u16) -> Vec<SocketAddr> {
    tokio::net::lookup_host((name, port)).await.map(Iterator::collect).unwrap_or_default()
}

pub async fn follow<Found: Future<Output = Vec<SocketAddr>>>(
    origin: Weak<Origin>,
    look_up: impl Fn(String, u16) -> Found,
) -> Option<()> {
    let (urls, doubt) =
        origin.upgrade().map(|it| (it.plan.upstream.origins.clone(), it.doubt.clone()))?;
    loop {
        let found = futures::future::join_all(urls.iter().map(|url| async {
            match (url.domain(), url.port_or_known_default()) {
                (Some(name), Some(port)) => look_up(name.to_owned(), port).await,
                _ => Vec::new(),
            }
        }));
        let found = found.await;
        origin.upgrade().map(|origin| {
            origin.set_addresses(&found);
            origin.lookups.send_modify(|done| *done += 1);
        })?;
        tokio::time::sleep(LEAST_PAUSE).await;
        tokio::time::timeout(REFRESH - LEAST_PAUSE, doubt.notified()).await.ok();
    }
}

impl Origin {
    /// Takes what was found for each URL. A name for which nothing was found keeps its addresses.
    pub(super) fn set_addresses(&self, found: &[Vec<SocketAddr>]) {
        let (before, mut servers) = (self.servers.load(), Vec::<Arc<Server>>::new());
        for (listed, url) in self.plan.upstream.origins.iter().enumerate() {
            let known = || before.iter().filter(|server| server.listed == listed);
            let addresses = match (literal(url), found.get(listed)) {
                (Some(address), _) => vec![address],
                (None, Some(found)) if !found.is_empty() => found.clone(),
                _ => known().map(|server| server.address).collect(),
            };
            for address in addresses.into_iter().take(MAX_PER_NAME) {
                if servers.iter().all(|server| server.address != address) {
                    let same = known().find(|server| server.address == address).cloned();
                    servers.push(same.unwrap_or_else(|| self.dialler.server(listed, url, address)));
                }
            }
        }
        servers.iter().for_each(|server| server.set_checked(servers.len() > 1));
        self.servers.store(Arc::new(servers));
    }
}

fn literal(url: &Url) -> Option<SocketAddr> {
    let address: IpAddr = match url.host()? {
        Host::Ipv4(address) => address.into(),
        Host::Ipv6(address) => address.into(),
        Host::Domain(_) => return None,
    };
    Some((address, url.port_or_known_default()?).into())
}

#[cfg(test)]
mod tests {
    use crawlsight_config::{Settings, Site};
    use parking_lot::Mutex;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_name_is_followed_and_outlives_a_failed_lookup() {
        let site = Site::for_origin("shop", "http://shop.internal:81".parse().unwrap());
        let origin = Origin::new(&site, &Settings::default(), &[]).unwrap();
        let at = |last: u8| SocketAddr::from(([127, 0, 0, last], 81));
        let records = Arc::new(Mutex::new(vec![at(1)]));
        let dns = records.clone();
        origin.spawn(follow(Arc::downgrade(&origin), move |_, _| {
            std::future::ready(dns.lock().clone())
        }));
        let mut lookups = origin.lookups.subscribe();
        let mut after = async |answer: Vec<SocketAddr>| {
            *records.lock() = answer;
            let began = tokio::time::Instant::now();
            lookups.changed().await.unwrap();
            (origin.health().0, began.elapsed())
        };
        assert_eq!(after(vec![at(1)]).await.0, [(0, at(1))]);
        let both = vec![(0, at(2)), (0, at(3))];
        assert_eq!(after(vec![at(2), at(3), at(2)]).await, (both.clone(), REFRESH));
        assert_eq!(after(vec![]).await.0, both);
        origin.doubt.notify_one();
        assert_eq!(after(vec![at(4)]).await, (vec![(0, at(4))], LEAST_PAUSE));
    }
}
