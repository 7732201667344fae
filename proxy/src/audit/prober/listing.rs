//! Gathers what one reading of the sitemaps and llms.txt lists.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Instant;

use crawlsight_facts::http::scope::{is_same_site, path_of};
use crawlsight_gather::Route;
use crawlsight_gather::crawl::inventory::InventoryBuilder;
use url::Url;

use crate::audit::site_state::public::{Extent, Listed};
use crate::model::finding::PathId;

const MAX_HOSTS: usize = 100;
/// What stands for a file, for pages that no file lists.
const SEEN: &str = "the pages that were visited";

#[derive(Clone)]
pub struct Listing<'a> {
    route: &'a Route,
    builder: InventoryBuilder,
    files: Vec<String>,
    hosts: BTreeMap<String, usize>,
    /// The open findings' URLs. Only these are kept by their ids.
    sought: HashSet<PathId>,
    found: Vec<(PathId, String)>,
}

impl<'a> Listing<'a> {
    pub fn new(route: &'a Route, sought: HashSet<PathId>) -> Self {
        let (builder, files, hosts, found) = Default::default();
        Self { route, builder, files, hosts, sought, found }
    }

    pub fn page_count(&self) -> usize {
        self.builder.page_count()
    }

    pub fn add_sitemap(&mut self, file: &Url, urls: Vec<Url>) {
        for host in urls.iter().filter_map(Url::host_str) {
            if let Some(count) = self.hosts.get_mut(host) {
                *count += 1;
            } else if self.hosts.len() < MAX_HOSTS {
                self.hosts.insert(host.to_owned(), 1);
            }
        }
        self.add(file, urls, |_| false);
    }

    /// A site whose hosts are not set takes any host's URL for its own, but a link to another site
    /// is no page of this one.
    pub fn add(&mut self, file: &Url, urls: Vec<Url>, is_own: impl Fn(&str) -> bool) {
        self.files.extend(self.route.is_own(file).then(|| path_of(file).to_owned()));
        let main = commonest(&self.hosts).unwrap_or_default();
        for written in urls {
            let Some(url) = self.route.listed(&written) else { continue };
            let (id, host) = (PathId::of(path_of(&url)), written.host_str().unwrap_or_default());
            match is_same_site(host, &main) || self.route.is_own(&written) || is_own(host) {
                true => self.builder.add(&url, file.path()),
                false => self.builder.add_without_section(&url),
            }
            self.found.extend(self.sought.remove(&id).then(|| (id, path_of(&url).to_owned())));
        }
    }

    /// What was known `earlier` stays, after a reading that could not get every file. `seen` are the
    /// ordinary pages of a site with no sitemap.
    pub fn finish(self, earlier: Option<&Listed>, seen: Option<BTreeSet<String>>) -> Listed {
        let Self { route, mut builder, mut files, hosts, mut found, .. } = self;
        if let Some(earlier) = earlier {
            builder.keep(&earlier.inventory, &route.root());
            found.extend(earlier.sought.clone());
            let lacking: Vec<_> = earlier.files.iter().filter(|it| !files.contains(it)).collect();
            files.extend(lacking.into_iter().cloned());
        }
        let with_seen = seen.map(|seen| {
            let mut builder = builder.clone();
            seen.iter().for_each(|path| builder.add(&route.url(path), SEEN));
            Arc::new(builder.build())
        });
        let inventory = Arc::new(builder.build());
        Listed {
            watched: with_seen.unwrap_or_else(|| inventory.clone()),
            inventory,
            files,
            host: commonest(&hosts).or_else(|| earlier?.host.clone()),
            kept_since: earlier.map(|earlier| earlier.kept_since.unwrap_or_else(Instant::now)),
            sought: found.into_iter().collect(),
            extent: Extent::Unread,
        }
    }
}

fn commonest(hosts: &BTreeMap<String, usize>) -> Option<String> {
    hosts.iter().max_by_key(|(_, count)| **count).map(|(host, _)| host.clone())
}
