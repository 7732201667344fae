//! What a grade fetched, and what it should fetch next. No I/O and no clock.

pub mod capabilities;
pub mod crawl;
pub mod providers;
pub mod topics;

pub use crawl::survey::Survey;
