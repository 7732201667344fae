//! Plain zlib under the name of zlib-ng. The two crates share one API, and only this one builds
//! without CMake.

pub use libz_sys::*;
