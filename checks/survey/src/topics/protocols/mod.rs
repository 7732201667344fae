//! The documents and endpoints through which a site offers itself to agents.
//!
//! A [`Finder`] reads them from what was fetched, and notes each URL that it misses. The gatherer
//! fetches those until none is left, so it and the checks cannot disagree on where to look.

mod a2a;
mod acp;
mod agents_json;
mod ai_catalog;
mod api_catalog;
mod authenticate;
mod bot_directory;
mod branding;
mod catalog_review;
mod document;
mod endpoint;
mod extensions;
mod fields;
mod finder;
mod leads;
mod mcp;
mod mcp_leads;
mod mcp_sign_in;
mod mcp_ui;
mod mpp;
mod nlweb;
mod oauth;
mod paid;
mod payment_demands;
mod permissions;
mod skills;
mod ucp;
mod x402;

pub use self::acp::AcpService;
pub(crate) use self::authenticate::challenges;
pub use self::branding::Branding;
pub use self::catalog_review::{CatalogEntry, Identity};
pub use self::document::{Document, Found};
pub(crate) use self::document::{has_same_keys, is_error};
pub(crate) use self::endpoint::is_json_rpc;
pub use self::endpoint::{Ping, Pulse};
pub use self::fields::Review;
pub(crate) use self::finder::resolve;
pub use self::finder::{Finder, is_local};
pub(crate) use self::leads::Leads;
pub use self::mcp_sign_in::McpSignIn;
pub(crate) use self::mcp_sign_in::asks_for_bearer;
pub use self::paid::{Demand, Payments};
pub use self::payment_demands::{Charge, Charges};
pub(crate) use self::x402::BASE64;
