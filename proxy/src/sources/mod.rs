//! All that makes observations. A source knows nothing of what becomes of them.

pub mod dedup;
pub mod gateway;
pub mod ingest;
pub mod log_file;
pub mod marks;
