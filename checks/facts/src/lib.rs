//! Bytes to facts. Everything that crawlsight parses is parsed here, with no I/O and no clock.

pub mod body;
pub mod gap;
pub mod reply;
pub mod text;

pub use body::Capture;
pub use gap::Gap;
pub use reply::Reply;
