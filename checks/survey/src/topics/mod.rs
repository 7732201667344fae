//! What the fetched replies say when they are taken together, one subject a module.

pub mod api;
pub mod brand;
pub mod commerce;
pub mod linked_docs;
pub mod owner;
pub mod payment_demands;
pub mod pointers;
pub mod protocol_requests;
pub mod protocols;
mod safe_get;
pub mod takedown;
pub mod trust;
