//! What the fetched replies say when they are taken together, one subject a module.

pub mod api;
pub mod commerce;
pub mod linked_docs;
pub mod mcp;
pub mod protocols;
pub mod takedown;
pub mod trust;
