//! The hosts that a site's canonical URLs may name, beside those in its settings: those by which it
//! named itself when it was first seen, and those at which verified agents find it.

use crawlsight_facts::http::scope::is_same_site;
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

pub const HOSTS_NOTE: &str = "own_hosts";
const MAX_HOSTS: usize = 16;

#[derive(Default)]
pub struct OwnHosts(RwLock<Hosts>);

/// This is also the stored form.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hosts {
    names: Vec<String>,
    has_named_one: bool,
    /// A whole round has been seen, and the site's own word adds no more.
    is_settled: bool,
}

impl OwnHosts {
    pub fn contains(&self, host: &str) -> bool {
        self.0.read().names.iter().any(|own| is_same_site(own, host))
    }

    pub fn add(&self, host: &str) {
        if !self.contains(host) {
            let names = &mut self.0.write().names;
            names.extend((names.len() < MAX_HOSTS).then(|| host.to_owned()));
        }
    }

    /// What the site says of itself. A later release may name a staging host in the same places.
    pub fn add_first<'a>(&self, hosts: impl Iterator<Item = &'a str>) {
        if !self.0.read().is_settled {
            for host in hosts {
                self.add(host);
                self.0.write().has_named_one = true;
            }
        }
    }

    /// After a whole round. A site that has named no host yet is still believed when it does.
    pub fn settle(&self) {
        let hosts = &mut *self.0.write();
        hosts.is_settled |= hosts.has_named_one;
    }

    pub fn get(&self) -> Hosts {
        self.0.read().clone()
    }

    pub fn set(&self, hosts: Hosts) {
        *self.0.write() = hosts;
    }
}
