//! The one fetcher of crawlsight, and the gatherers that use it.

pub mod browsers;
mod curl;
mod fetcher;
pub mod files;
mod guard;
mod pace;
mod route;
mod sample;
pub mod survey;
pub mod trial;

pub use fetcher::{Fetcher, MARKER, Options, SetupError};
pub use guard::is_private;
pub use pace::{Pace, Steady, retry_after};
pub use route::Route;
