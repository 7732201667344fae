//! Values of the TOML tree that know their key and line, so that any mistake can name both.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use toml::de::DeValue;

use super::suggest::for_unknown_key;
use super::{
    Context, Document, Key, Mistake, Schema, Section, Setting, SettingsError, excerpt, nearest,
    values,
};

pub(crate) type Loaded<T> = Result<T, SettingsError>;

#[derive(Clone)]
pub(crate) struct Node<'a> {
    pub document: &'a Document<'a>,
    pub value: &'a DeValue<'a>,
    /// Its offset in the text.
    at: usize,
    key: String,
    /// The suggestion of last resort.
    example: String,
}

impl<'a> Node<'a> {
    pub fn root(document: &'a Document<'a>, root: &'a DeValue<'a>) -> Self {
        Self { document, value: root, at: 0, key: String::new(), example: String::new() }
    }

    pub fn context(&self) -> &'a Context {
        &self.document.context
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
        let problem = format!("\"{}\" is not one of {}", excerpt(text), words.join(", "));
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
            let unknown =
                || node.error("unknown key", for_unknown_key(key, schema, self.document.top));
            node.example = schema.key(key).ok_or_else(unknown)?.example();
        }
        Ok(Table { node: self.clone(), schema, entries })
    }

    pub fn tables(&self, schema: &'static Schema, most: usize) -> Loaded<Vec<Table<'a>>> {
        self.each(most, |item| item.table(schema))
    }

    pub fn section<T: Section>(&self) -> Loaded<T> {
        T::read(&self.table(T::schema())?, None)
    }

    /// A list of tables, no two of which have the same value of `key`.
    pub fn distinct<T: Section, V: PartialEq>(
        &self,
        most: usize,
        (key, value): (&str, fn(&T) -> &V),
        (problem, suggestion): (&str, &str),
    ) -> Loaded<Vec<T>> {
        let mut sections = Vec::new();
        for table in self.tables(T::schema(), most)? {
            let section = T::read(&table, None)?;
            if sections.iter().any(|earlier| value(earlier) == value(&section)) {
                return Err(table.blame(key).error(problem, suggestion));
            }
            sections.push(section);
        }
        Ok(sections)
    }

    /// The known spelling of an agent's token.
    pub fn agent(&self) -> Loaded<String> {
        self.parsed(|text| self.known_token(text))
    }

    /// A table whose keys are agents' tokens, under their known spelling.
    pub fn by_agent<T>(&self, read: impl Fn(&Self) -> Loaded<T>) -> Loaded<BTreeMap<String, T>> {
        let mut values = BTreeMap::new();
        for (key, entry) in self.entries()? {
            let token = self.known_token(key).map_err(|mistake| {
                let misplaced =
                    self.document.top.places_of(key).map(|places| format!("it belongs {places}"));
                let split_at_dot = entry
                    .value
                    .is_table()
                    .then(|| "put a token that holds a dot in quotes".to_owned());
                let suggestion = misplaced.or(split_at_dot).or(mistake.suggestion);
                entry.error(mistake.problem, suggestion.unwrap_or_default())
            })?;
            if values.insert(token, read(&entry)?).is_some() {
                return Err(entry.error(
                    "this agent is named twice, in different letter case",
                    "name it only once",
                ));
            }
        }
        Ok(values)
    }

    pub fn known_token(&self, text: &str) -> Result<String, Mistake> {
        values::token(text, self.context().agents.borrow().iter().map(String::as_str))
    }

    fn dotted(&self, key: &str) -> String {
        if self.key.is_empty() { excerpt(key) } else { format!("{}.{}", self.key, excerpt(key)) }
    }
}

pub(crate) struct Table<'a> {
    pub node: Node<'a>,
    schema: &'static Schema,
    entries: Vec<(&'a str, Node<'a>)>,
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        debug_assert!(self.schema.key(key).is_some(), "{key} is not in {}", self.schema.header);
        self.entries.iter().find(|(name, _)| *name == key).map(|(_, node)| node)
    }

    /// The key's node, or the table's own where the key is not set.
    pub fn blame(&self, key: &str) -> &Node<'a> {
        self.get(key).unwrap_or(&self.node)
    }

    pub fn require(&self, key: &str) -> Loaded<&Node<'a>> {
        self.get(key).ok_or_else(|| self.missing(key))
    }

    pub fn missing(&self, key: &str) -> SettingsError {
        let example = self.schema.key(key).map(Key::example).unwrap_or_default();
        let error = self.node.error("is missing", format!("add it, for example: {example}"));
        SettingsError { key: self.node.dotted(key), ..error }
    }

    /// The key's value, else `fallback`, else its default, else what its type is when not set.
    pub fn setting<T: Setting, Read: Into<T>>(
        &self,
        key: &str,
        fallback: Option<T>,
        read: impl FnOnce(&Node) -> Loaded<Read>,
    ) -> Loaded<T> {
        let default = self.schema.key(key).and_then(|key| DeValue::parse(key.default?).ok());
        match (self.get(key), fallback, &default) {
            (Some(node), ..) => read(node).map(Into::into),
            (None, Some(value), _) => Ok(value),
            (None, None, Some(default)) => {
                read(&Node::root(self.node.document, default.get_ref())).map(Into::into)
            }
            (None, None, None) => T::unset().ok_or_else(|| self.missing(key)),
        }
    }
}
