//! Access logs: a report on one, and following some into the monitor. `docs/logs.md` gives the rules.

pub mod follow;
pub mod report;
mod visitor;

const CHUNK_BYTES: usize = 64 * 1024;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
