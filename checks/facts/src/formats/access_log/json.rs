//! A JSON line as borrowed names and values.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

/// Unlike `serde_json::Value` it borrows its strings. Numbers and booleans are held as text,
/// because logs write them both ways.
#[derive(Debug)]
pub(super) enum Value<'a> {
    Null,
    Text(Cow<'a, str>),
    List(Vec<Self>),
    Object(Vec<(Cow<'a, str>, Self)>),
}

impl<'a> Value<'a> {
    pub fn fields(&self) -> &[(Cow<'a, str>, Self)] {
        if let Self::Object(fields) = self { fields } else { &[] }
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        self.fields().iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// The field with this name, or else the one that its dots lead to.
    pub fn at(&self, path: &str) -> Option<&Self> {
        self.get(path).or_else(|| {
            let (outer, rest) = path.split_once('.')?;
            self.get(outer)?.at(rest)
        })
    }

    /// A field as text. A list's items are joined with commas.
    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        self.get(name)?.joined()
    }

    pub fn joined(&self) -> Option<Cow<'a, str>> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::List(items) => match items.as_slice() {
                [only] => only.joined(),
                _ => Some(
                    items.iter().filter_map(Self::joined).collect::<Vec<_>>().join(", ").into(),
                ),
            },
            Self::Null | Self::Object(_) => None,
        }
    }

    /// An object of header names and values.
    pub fn headers(&self, name: &str) -> Vec<(Cow<'a, str>, Cow<'a, str>)> {
        let fields = self.get(name).map(Self::fields).unwrap_or_default();
        fields.iter().filter_map(|(name, value)| Some((name.clone(), value.joined()?))).collect()
    }
}

impl<'de> Deserialize<'de> for Value<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Any)
    }
}

struct Any;

impl<'de> Visitor<'de> for Any {
    type Value = Value<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any JSON value")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Self::Value, E> {
        self.visit_borrowed_str(if value { "true" } else { "false" })
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Self::Value, E> {
        Ok(Value::Text(value.to_string().into()))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Self::Value, E> {
        Ok(Value::Text(value.to_string().into()))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Self::Value, E> {
        Ok(Value::Text(value.to_string().into()))
    }

    fn visit_borrowed_str<E: Error>(self, value: &'de str) -> Result<Self::Value, E> {
        Ok(Value::Text(value.into()))
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<Self::Value, E> {
        Ok(Value::Text(value.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((Value::Text(name), value)) = object.next_entry()? {
            fields.push((name, value));
        }
        Ok(Value::Object(fields))
    }
}
