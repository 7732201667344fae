//! What an owner says of lines that do not tell their own format.

use std::sync::Arc;

use super::columns::Columns;
use super::fields::{FIELDS, Field};
use super::template::Template;

/// Lines that do not fit it are still read in the known formats.
#[derive(Clone, Debug, Default)]
pub struct Layout(pub(super) Arc<Parts>);

#[derive(Debug, Default)]
pub(super) struct Parts {
    pub template: Option<Template>,
    pub columns: Columns,
    pub fields: Vec<(Field, String)>,
}

impl Layout {
    /// `line_format` is an nginx `log_format`, or a `#Fields:` line. `fields` has pairs of a meaning,
    /// such as `user_agent`, and the JSON field that holds it. An error says what to change.
    pub fn new<'a>(
        line_format: Option<&str>,
        fields: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, String> {
        let mut parts = Parts::default();
        match line_format.map(|text| (text, text.strip_prefix("#Fields:"))) {
            Some((_, Some(names))) => parts.columns = Columns::named(names),
            Some((text, None)) => parts.template = Some(Template::new(text)?),
            None => {}
        }
        for (meaning, name) in fields {
            let Some((field, ..)) = FIELDS.iter().find(|row| row.1 == meaning) else {
                let known = FIELDS.map(|row| row.1).join(", ");
                return Err(format!("no field is called {meaning:?}. Choose from: {known}"));
            };
            parts.fields.push((*field, name.to_owned()));
        }
        Ok(Self(Arc::new(parts)))
    }
}
