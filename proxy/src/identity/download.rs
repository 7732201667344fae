//! Fetches feeds and key directories, under crawlsight's own name.

use std::sync::Arc;

use bytes::Bytes;
use crawlsight_config::Settings;
use crawlsight_facts::Persona;
use crawlsight_gather::{Fetcher, FixedRate, Options, Route};
use tokio::sync::OnceCell;
use url::{Host, Url};

use super::feed::{Kind, MAX_BYTES};

const USER_AGENT: &str = concat!("crawlsight/", env!("CARGO_PKG_VERSION"));

pub struct Downloader {
    options: Options,
    /// Made on first use, because it reads the system's certificates.
    fetcher: OnceCell<Fetcher>,
}

impl Downloader {
    pub fn new(settings: &Settings) -> Self {
        let options = Options {
            timeout: settings.timeouts.fetch,
            max_body: MAX_BYTES,
            offline: settings.offline,
            authorities: None,
        };
        Self { options, fetcher: OnceCell::new() }
    }

    pub async fn get(&self, url: &Url, kind: Kind) -> Result<Bytes, String> {
        let route = Route::direct(url, false);
        let pace = || Arc::new(FixedRate::new(None, self.options.timeout));
        let first = || async {
            pingora::tls::install_default_crypto_provider();
            Fetcher::new(route.clone(), &self.options, pace()).map_err(|error| error.to_string())
        };
        let fetcher = self.fetcher.get_or_try_init(first).await?.routed(route).paced(pace());
        let persona = |accept: &str| Persona {
            user_agent: USER_AGENT.into(),
            accept: Some(accept.into()),
            ..Persona::default()
        };
        // Operators move their lists between hosts. Keys count only from the host that was listed.
        let (last, answer) = match kind {
            Kind::Ranges => {
                fetcher.follow_anywhere(url, &persona("application/json, */*;q=0.5")).await
            }
            Kind::Keys => {
                let accept = "application/http-message-signatures-directory+json, */*;q=0.5";
                fetcher.follow(url, &persona(accept)).await
            }
        };
        if url.scheme() == "https" && last.scheme() != "https" {
            return Err("it redirects from https to http".into());
        }
        let reply = answer.reply.map_err(|gap| gap.to_string())?;
        if !reply.is_success() {
            return Err(format!("it answered with status {}", reply.status));
        }
        let body = reply.body().map_err(|gap| gap.to_string())?;
        if body.len() > MAX_BYTES {
            return Err(format!("it is larger than {} MiB", MAX_BYTES >> 20));
        }
        Ok(body.clone())
    }
}

/// Decided without DNS, which `offline` rules out.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}
