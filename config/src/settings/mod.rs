//! The settings, a file a table. After a change to a key, this rewrites `docs/settings.md`:
//! `UPDATE_DOCS=1 cargo test -p crawlsight-config reference`.

mod access;
mod audit;
mod brand;
mod category;
mod edge;
mod fingerprint;
mod grade;
mod identity;
mod ingest;
mod limits;
mod listeners;
mod load;
mod log_file;
mod peers;
#[cfg(test)]
mod reference;
mod site;
mod source_kinds;
mod sources;
mod store;
mod surfaces;
mod timeouts;
mod tls;
mod top_level;
mod upstream;
mod webhook;

pub use access::Access;
pub use audit::Audit;
pub use brand::Brand;
pub use category::Category;
pub use edge::Edge;
pub use fingerprint::Fingerprint;
pub use grade::Grade;
pub use identity::{Identity, Signer, Source};
pub use ingest::Ingest;
pub use limits::Limits;
pub use load::{Overrides, Written};
pub use log_file::{LogFile, LogLayout, LogSource};
pub use peers::{Peer, Peers};
pub use site::{Site, SiteType};
pub use sources::{KeyPlace, Service, Sources};
pub use store::{DatabaseUrl, Store};
pub use surfaces::Surfaces;
pub use timeouts::Timeouts;
pub use tls::{Certificate, Tls};
pub use top_level::{LogFormat, Settings};
pub use upstream::Upstream;
pub use webhook::{Webhook, WebhookFormat};
