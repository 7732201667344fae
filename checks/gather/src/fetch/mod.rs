//! The fetcher: where a request goes, as whom, how fast, and within which bounds.

pub(crate) mod address_guard;
pub(crate) mod byte_budget;
mod curl;
pub(crate) mod fetcher;
pub(crate) mod link_guard;
pub mod mark;
mod memo;
pub(crate) mod network;
pub(crate) mod pace;
mod peer_policy;
pub mod personas;
pub mod recording;
pub(crate) mod route;
mod servers;
