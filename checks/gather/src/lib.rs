//! The one fetcher of crawlsight, and the gatherers that use it.

pub mod browsers;
mod byte_budget;
mod curl;
mod fetcher;
pub mod files;
mod gatherers;
mod guard;
mod guest;
mod link_guard;
pub mod mark;
mod network;
mod pace;
mod probes;
pub mod recording;
mod revisit;
mod route;
mod sample;
mod servers;
pub mod sources;
pub mod survey;
pub mod trial;

pub use byte_budget::{let_go, scale_for};
pub use fetcher::{Canned, CannedExchanges, Fetcher};
pub use guard::is_private;
pub use link_guard::fetched_once;
pub use network::{Options, SetupError, read_authorities};
pub use pace::{FixedRate, Pace, retry_after};
pub use route::Route;
pub use sample::may_be_page;
