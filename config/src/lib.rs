//! Settings, policy and the agent registry of crawlsight.

mod access;
mod error;
mod fingerprint;
mod in_force;
mod load;
mod pattern;
mod peers;
mod policy;
mod proxy;
mod registry;
mod settings;
mod site;
mod sources;

pub use access::Access;
pub use error::SettingsError;
pub use fingerprint::Fingerprint;
pub use in_force::HIDDEN;
pub use load::nearest;
pub use pattern::{PathPattern, PatternError};
pub use peers::{Category, Peer, Peers};
pub use policy::{Declared, FINDING_CHECKS, PathRule, Policy, Stance, Stances, Waiver};
pub use proxy::{Certificate, Limits, Tls, Upstream};
pub use registry::{Agent, Claim, ClaimedBy, Obeys, Purpose, Registry, prefers_markdown};
pub use settings::{
    Audit, Grade, Identity, LogFormat, Overrides, Settings, Signer, Source, Store, Timeouts,
    Webhook, WebhookFormat, Written,
};
pub use site::{Edge, LogFile, LogSource, Site, SiteType, Surfaces};
pub use sources::{Brand, KeyPlace, Service, Sources};
