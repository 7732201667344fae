//! A reply as HTTP gives it: its head, its body and its URL.

pub mod body;
pub mod caching;
mod deferred;
pub mod derived;
pub mod events;
pub mod gap;
pub mod head;
pub mod kind;
pub mod reply;
pub mod scope;
pub mod side_effects;
pub mod sniff;
pub mod web_link;
