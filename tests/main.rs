//! End-to-end tests: the real binary in front of mock sites, on loopback.

// A helper that fails is a test that fails.
#![allow(clippy::unwrap_used)]

mod harness;
mod identity;
mod incidents;
mod logs;
mod quiet;
