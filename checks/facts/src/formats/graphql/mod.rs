//! GraphQL schemas, from an introspection or an SDL file.

pub mod introspection;
mod schema;
mod sdl;

use std::sync::Arc;

pub use self::schema::{Field, Kind, Schema, Type};
use crate::http::derived::Derived;
use crate::outcome::file::is_page;
use crate::{Gap, Reply};

impl Derived for Arc<Schema> {
    type Error = Gap;

    fn read(reply: &Reply) -> Result<Self, Gap> {
        reply.body()?;
        let text = reply.captured_text();
        let schema = match text.trim_start().starts_with('{') {
            true => introspection::read(text),
            false if is_page(reply) => Err("it is an HTML page".into()),
            false => sdl::read(text),
        };
        let rooted = |schema: Schema| match schema.get(&schema.query) {
            Some(_) => Ok(Self::new(schema)),
            None => Err("it has no query type".into()),
        };
        schema.and_then(rooted).map_err(Gap::Unreadable)
    }
}
