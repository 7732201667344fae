//! What a grade fetched, and what it should fetch next. No I/O and no clock.
//!
//! `mcp` and `providers` read single replies, `crawl` holds all that was fetched, `topics` look
//! things up in it, and `capabilities` and `uptime` sum the topics up.

mod capabilities;
pub mod crawl;
pub mod mcp;
pub mod providers;
mod text;
pub mod topics;
pub mod uptime;
mod wire;

pub use crawl::survey::Survey;
