//! Values of the TOML tree that know their key and line, so that any mistake can name both.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use toml::Spanned;
use toml::de::DeValue;

use super::document::Document;
use super::keys::Schema;
use super::suggest::{for_unknown_key, nearest, shown};
use super::values::Mistake;
use crate::error::SettingsError;

pub(super) type Loaded<T> = Result<T, SettingsError>;

#[derive(Clone)]
pub(super) struct Node<'a> {
    document: &'a Document<'a>,
    pub value: &'a DeValue<'a>,
    /// Its offset in the text.
    at: usize,
    key: String,
    /// The suggestion of last resort.
    example: String,
}

impl<'a> Node<'a> {
    pub fn root(document: &'a Document<'a>, root: &'a Spanned<DeValue<'a>>) -> Self {
        Self { document, value: root.get_ref(), at: 0, key: String::new(), example: String::new() }
    }

    pub fn error(
        &self,
        problem: impl Into<String>,
        suggestion: impl Into<String>,
    ) -> SettingsError {
        self.document.error(self.at, &self.key, problem.into(), suggestion.into())
    }

    /// An error whose suggestion is the key's example.
    pub fn refuse(&self, problem: impl Into<String>) -> SettingsError {
        self.error(problem, format!("for example: {}", self.example))
    }

    pub fn wrong_type(&self, expected: &str) -> SettingsError {
        let found = match self.value {
            DeValue::String(_) => "text in quotes",
            DeValue::Integer(_) => "a whole number",
            DeValue::Float(_) => "a decimal number",
            DeValue::Boolean(_) => "true or false",
            DeValue::Datetime(_) => "a date or time",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
        };
        self.refuse(format!("expected {expected}, found {found}"))
    }

    pub fn text(&self) -> Loaded<&'a str> {
        let text = self.value.as_str().ok_or_else(|| self.wrong_type("text in quotes"))?.trim();
        if text.is_empty() {
            return Err(self.refuse("is empty"));
        }
        if text.contains('\u{fffd}') {
            return Err(self.error("holds bytes that are not UTF-8", "save the file as UTF-8"));
        }
        Ok(text)
    }

    /// The text, as `parse` reads it.
    pub fn parsed<T>(&self, parse: impl FnOnce(&'a str) -> Result<T, Mistake>) -> Loaded<T> {
        parse(self.text()?).map_err(|mistake| match mistake.suggestion {
            Some(suggestion) => self.error(mistake.problem, suggestion),
            None => self.refuse(mistake.problem),
        })
    }

    pub fn boolean(&self) -> Loaded<bool> {
        self.value.as_bool().ok_or_else(|| self.wrong_type("true or false"))
    }

    pub fn count(&self, range: RangeInclusive<usize>) -> Loaded<usize> {
        let integer = self.value.as_integer().ok_or_else(|| self.wrong_type("a whole number"))?;
        let count = usize::from_str_radix(integer.as_str(), integer.radix())
            .ok()
            .filter(|count| range.contains(count));
        count.ok_or_else(|| {
            self.refuse(format!("must be from {} to {}", range.start(), range.end()))
        })
    }

    pub fn number(&self, range: RangeInclusive<f64>) -> Loaded<f64> {
        let number = match self.value {
            DeValue::Integer(whole) => {
                u32::from_str_radix(whole.as_str(), whole.radix()).ok().map(f64::from)
            }
            DeValue::Float(decimal) => decimal.as_str().parse().ok(),
            _ => return Err(self.wrong_type("a number")),
        };
        let number = number.filter(|number| range.contains(number));
        number.ok_or_else(|| {
            self.refuse(format!("must be from {} to {}", range.start(), range.end()))
        })
    }

    /// The value of one of these words, in any letter case.
    pub fn word<T: Copy>(&self, words: &[(&'static str, T)]) -> Loaded<T> {
        let text = self.text()?;
        if let Some((_, value)) = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)) {
            return Ok(*value);
        }
        let words: Vec<_> = words.iter().map(|(word, _)| *word).collect();
        let problem = format!("\"{}\" is not one of {}", shown(text), words.join(", "));
        Err(match nearest(text, words) {
            Some(near) => self.error(problem, format!("did you mean \"{near}\"?")),
            None => self.refuse(problem),
        })
    }

    pub fn path(&self) -> Loaded<PathBuf> {
        let text = self.text()?;
        if text.contains(char::is_control) {
            let suggestion = "put text with backslashes in single quotes, such as 'C:\\temp'";
            return Err(self.error("holds a control character", suggestion));
        }
        Ok(self.document.resolve(text))
    }

    /// The items of a list. Text on its own is a list of one.
    pub fn list(&self, most: usize) -> Loaded<Vec<Self>> {
        match self.value {
            DeValue::String(_) => Ok(vec![self.clone()]),
            DeValue::Array(items) if items.len() > most => {
                Err(self
                    .error(format!("has {} entries", items.len()), format!("keep at most {most}")))
            }
            DeValue::Array(items) => Ok(items
                .iter()
                .map(|item| Self { value: item.get_ref(), at: item.span().start, ..self.clone() })
                .collect()),
            _ => Err(self.wrong_type("a list")),
        }
    }

    pub fn each<T>(&self, most: usize, read: impl FnMut(&Self) -> Loaded<T>) -> Loaded<Vec<T>> {
        self.list(most)?.iter().map(read).collect()
    }

    /// The keys and values of a table whose keys are free, in the order of the file.
    pub fn entries(&self) -> Loaded<Vec<(&'a str, Self)>> {
        let table = self.value.as_table().ok_or_else(|| self.wrong_type("a table"))?;
        let mut entries: Vec<_> = table
            .iter()
            .map(|(key, value)| {
                let name: &str = key.get_ref();
                let node = Self {
                    value: value.get_ref(),
                    at: key.span().start,
                    key: self.dotted(name),
                    ..self.clone()
                };
                (name, node)
            })
            .collect();
        entries.sort_by_key(|(_, node)| node.at);
        Ok(entries)
    }

    /// A table that has only the keys of `schema`.
    pub fn table(&self, schema: &'static Schema) -> Loaded<Table<'a>> {
        let mut entries = self.entries()?;
        for (key, node) in &mut entries {
            node.example = schema
                .example(key)
                .ok_or_else(|| node.error("unknown key", for_unknown_key(key, schema)))?;
        }
        Ok(Table { node: self.clone(), schema, entries })
    }

    pub fn tables(&self, schema: &'static Schema, most: usize) -> Loaded<Vec<Table<'a>>> {
        self.each(most, |item| item.table(schema))
    }

    fn dotted(&self, key: &str) -> String {
        if self.key.is_empty() { shown(key) } else { format!("{}.{}", self.key, shown(key)) }
    }
}

pub(super) struct Table<'a> {
    pub node: Node<'a>,
    schema: &'static Schema,
    entries: Vec<(&'a str, Node<'a>)>,
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        debug_assert!(
            self.schema.example(key).is_some(),
            "{key} is not a key of {}",
            self.schema.name
        );
        self.entries.iter().find(|(name, _)| *name == key).map(|(_, node)| node)
    }

    /// The key's node, or the table's own where the key is not set.
    pub fn blame(&self, key: &str) -> &Node<'a> {
        self.get(key).unwrap_or(&self.node)
    }

    pub fn require(&self, key: &str) -> Loaded<&Node<'a>> {
        self.get(key).ok_or_else(|| {
            let suggestion =
                format!("add it, for example: {}", self.schema.example(key).unwrap_or_default());
            SettingsError {
                key: self.node.dotted(key),
                ..self.node.error("is missing", suggestion)
            }
        })
    }

    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Node<'a>) -> Loaded<T>,
    ) -> Loaded<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// Replaces `target` if the key is set.
    pub fn set<T>(
        &self,
        key: &str,
        target: &mut T,
        read: impl FnOnce(&Node<'a>) -> Loaded<T>,
    ) -> Loaded<()> {
        if let Some(value) = self.read(key, read)? {
            *target = value;
        }
        Ok(())
    }
}
