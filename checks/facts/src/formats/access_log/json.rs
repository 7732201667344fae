//! A JSON line as borrowed names and values, and which format those names belong to.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::{Entry, Flaw, caddy, cloudflare, cloudfront};

pub(super) fn parse(line: &str) -> Result<Option<Entry<'_>>, Flaw> {
    let record: Value = serde_json::from_str(line)
        .map_err(|error| if error.is_eof() { Flaw::Cut } else { Flaw::NotJson })?;
    let has_any = |names: &[&str]| names.iter().any(|name| record.get(name).is_some());
    if has_any(&["EdgeResponseStatus", "EdgeStartTimestamp", "ClientRequestURI", "RayID"]) {
        cloudflare::read(&record)
    } else if has_any(&["sc-status", "cs-uri-stem"]) {
        cloudfront::read(|name| record.text(name)).map(Some)
    } else {
        caddy::read(&record)
    }
}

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
