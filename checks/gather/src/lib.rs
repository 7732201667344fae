//! The one fetcher of crawlsight, and the gatherers that use it.

pub mod browsers;
mod curl;
mod fetcher;
pub mod files;
mod gatherers;
mod guard;
mod guest;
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

pub use fetcher::{Canned, CannedExchanges, Fetcher};
pub use guard::is_private;
pub use network::{MARKER, Options, SetupError, read_authorities};
pub use pace::{Pace, Steady, retry_after};
pub use route::Route;
pub use sample::may_be_page;
