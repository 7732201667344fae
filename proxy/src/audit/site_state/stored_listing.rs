//! What the site lists, as the store keeps it. A restart and other replicas go by it, until the
//! sitemaps have been read again.

use std::io::{BufReader, BufWriter};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crawlsight_config::Site;
use crawlsight_gather::crawl::inventory::Inventory;
use serde::{Deserialize, Serialize};
use url::Url;

use super::public::{Extent, Listed};
use crate::store::SiteStore;

pub const LISTING_NOTE: &str = "listing";

#[derive(Hash, Serialize, Deserialize)]
pub struct StoredListing {
    /// It says nothing of another origin, or of other hosts.
    origin: Url,
    hosts: Vec<String>,
    inventory: String,
    /// None where it is the inventory.
    watched: Option<String>,
    files: Vec<String>,
    host: Option<String>,
    extent: Extent,
}

impl StoredListing {
    pub fn of(listed: &Listed, site: &Site) -> Option<Self> {
        let differs = !Arc::ptr_eq(&listed.watched, &listed.inventory);
        Some(Self {
            origin: site.origin.clone(),
            hosts: site.hosts.clone(),
            inventory: packed(&listed.inventory)?,
            watched: if differs { Some(packed(&listed.watched)?) } else { None },
            files: listed.files.clone(),
            host: listed.host.clone(),
            extent: listed.extent,
        })
    }

    pub fn read(store: &SiteStore, site: &Site) -> Option<Listed> {
        let is_of_site = |it: &Self| it.origin == site.origin && it.hosts == site.hosts;
        let Self { inventory, watched, files, host, extent, .. } =
            store.note(LISTING_NOTE).filter(is_of_site)?;
        let inventory = unpacked(&inventory)?;
        let watched = watched.as_deref().map_or_else(|| Some(inventory.clone()), unpacked)?;
        Some(Listed { inventory, watched, files, host, extent, ..Listed::default() })
    }
}

fn packed(inventory: &Inventory) -> Option<String> {
    let mut out = BufWriter::new(zstd::Encoder::new(Vec::new(), 1).ok()?);
    inventory.write(&mut out).ok()?;
    Some(STANDARD.encode(out.into_inner().ok()?.finish().ok()?))
}

fn unpacked(text: &str) -> Option<Arc<Inventory>> {
    let bytes = STANDARD.decode(text).ok()?;
    Inventory::read(BufReader::new(zstd::Decoder::new(&bytes[..]).ok()?)).map(Arc::new)
}

#[cfg(test)]
mod tests {
    use crawlsight_gather::crawl::inventory::InventoryBuilder;

    use super::*;

    #[test]
    fn an_inventory_comes_back_with_its_sections_and_its_other_urls() {
        let mut builder = InventoryBuilder::default();
        for path in ["/docs/a", "/docs/b c", "/docs/é?q=#x", "/post", "/file.pdf"] {
            builder.add(&format!("https://shop.example{path}").parse().unwrap(), "/posts-1.xml");
        }
        let before = builder.build();
        let after = unpacked(&packed(&before).unwrap()).unwrap();
        let names = |it: &Inventory| {
            Vec::from_iter(it.pages().map(|path| it.section_of(path).unwrap().name()))
        };
        assert_eq!(names(&after), ["/docs/*", "/docs/*", "/docs/*", "/* in /posts-.xml"]);
        assert!(after.pages().eq(before.pages()));
        assert!(after.lists("/file.pdf") && after.lists("/docs/b%20c") && !after.lists("/docs/d"));
        assert!(unpacked("AAAA").is_none());
    }
}
