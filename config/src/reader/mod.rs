//! Reads TOML into the structs that [`table!`] declares, or finds the first mistake in it.
//!
//! It walks the parsed tree in place of a serde derive, so that every check, those across keys
//! included, knows its line and can suggest a fix.

mod document;
mod error;
mod files;
mod node;
mod schema;
mod setting;
mod suggest;
mod table;
pub(crate) mod values;

pub(crate) use document::{Context, Document, read_text};
pub use error::SettingsError;
pub(crate) use files::NamedFile;
pub(crate) use node::{Loaded, Node, Table};
pub(crate) use schema::{Key, Schema};
pub use setting::HIDDEN;
pub(crate) use setting::{Setting, hide_query, words};
pub(crate) use suggest::excerpt;
pub use suggest::nearest;
pub(crate) use table::{Section, defaults, table};
pub(crate) use values::Mistake;
