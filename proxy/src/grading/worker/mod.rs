//! `serve` runs each grade in a child process, so that nothing a grade meets can end the proxy,
//! and all its memory goes back when it is over.

mod child;
mod memory_limit;
mod messages;
mod process;

pub use child::run;
pub use messages::{Graded, SiteJob, Task};
pub use process::{Listener, grade};

/// The hidden command that a child is started with.
pub const COMMAND: &str = "grade-worker";
