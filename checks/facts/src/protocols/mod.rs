//! The documents and endpoints through which a site offers itself to agents.
//!
//! A [`Finder`] reads them from what was fetched, and notes each URL that it misses. The gatherer
//! fetches those until none is left, so it and the checks cannot disagree on where to look.

mod a2a;
mod agents_json;
mod ai_catalog;
mod api_catalog;
mod authenticate;
mod bot_directory;
mod catalog_review;
mod document;
mod endpoint;
mod fields;
mod finder;
mod mcp;
mod mcp_ui;
mod mpp;
mod nlweb;
mod oauth;
mod paid;
mod permissions;
mod skills;
mod ucp;
mod x402;

pub use self::catalog_review::{CatalogEntry, Identity};
pub use self::document::{Document, Found};
pub use self::endpoint::{Ping, Pulse};
pub use self::fields::Review;
pub use self::finder::Finder;
pub use self::paid::{Demand, Payments};
