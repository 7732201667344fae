//! What a check knows beside the thing that it judges.

use crawlsight_config::SiteType;
use crawlsight_facts::Persona;
use crawlsight_facts::formats::host_list::HostList;
use crawlsight_facts::http::scope::path_of;
use url::Url;

use crate::Intent;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub intent: Intent<'a>,
    /// The key paths, and the paths that they redirect to.
    pub key_paths: &'a [String],
    pub vantage: Vantage,
    pub options: &'a Options,
    /// Writes the command that repeats a fetch, as a persona or as anyone.
    pub curl: &'a (dyn Fn(&Url, Option<&Persona>) -> String + Sync),
}

/// What the owner has said about how to grade.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// None leaves it to be detected.
    pub site_type: Option<SiteType>,
    /// The configured hosts file, or why it could not be read.
    pub host_list: Option<Result<HostList, String>>,
}

/// Where crawlsight stands when it asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vantage {
    /// At a configured, loopback or private address.
    Origin,
    /// On the internet, where a firewall that refuses a borrowed name may only be refusing
    /// impostors.
    Public,
}

impl Context<'_> {
    pub fn is_key(&self, url: &Url) -> bool {
        self.key_paths.iter().any(|key| key == path_of(url))
    }
}
