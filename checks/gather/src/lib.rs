//! The one fetcher of crawlsight, and what uses it.

pub mod compare;
pub mod crawl;
pub mod fetch;
pub mod providers;

pub use crawl::sample::may_be_page;
pub use fetch::address_guard::is_private;
pub use fetch::byte_budget::{let_go, scale_for};
pub use fetch::fetcher::{Canned, CannedExchanges, Fetcher};
pub use fetch::link_guard::fetched_once;
pub use fetch::network::{Options, SetupError, read_authorities};
pub use fetch::pace::{FixedRate, Pace, retry_after};
pub use fetch::route::Route;
