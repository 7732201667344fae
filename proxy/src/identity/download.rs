//! Fetches feeds and key directories.

use bytes::Bytes;
use crawlsight_config::Settings;
use url::{Host, Url};

use super::feed::Kind;

pub struct Downloader;

impl Downloader {
    pub fn new(_: &Settings) -> Self {
        Self
    }

    pub async fn get(&self, _: &Url, _: Kind) -> Result<Bytes, String> {
        Err("this build reads feeds from files only".into())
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
