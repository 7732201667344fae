//! A server's tools and resources.

use std::collections::HashSet;

use base64::Engine;
use crawlsight_facts::outcome::exchange::Exchange;
use serde_json::Value;

use super::{Failure, client_rules, text};
use crate::wire::BASE64;

const MAX_PAGES: usize = 40;
const MAX_ITEMS: usize = 2000;
/// Over all the pages of one list.
const MAX_BYTES: usize = 4 * 1024 * 1024;

#[derive(Clone, Debug)]
pub struct Listing<T> {
    /// The first page, or the one at which the list broke off.
    pub exchange: Exchange,
    pub items: Vec<T>,
    pub pages: usize,
    /// Why the items may not be all.
    pub failure: Option<Failure>,
    /// Whether the server names the list among its capabilities.
    pub is_declared: bool,
    /// Why the official client drops the whole list, such as "no valid `resultType`".
    pub rejected: Option<String>,
    is_stateless: bool,
    cursors: HashSet<String>,
    bytes: usize,
}

/// As the server gave it, so none of its text is safe to show without `text::excerpt`.
#[derive(Clone, Debug, Default)]
pub struct Tool {
    /// Empty if it has none.
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    /// This and the rest are null if left out.
    pub input_schema: Value,
    pub output_schema: Value,
    pub annotations: Value,
    pub meta: Value,
}

/// A listed resource, or a template of some.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Empty if it has none.
    pub uri: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub media_type: Option<String>,
    pub meta: Value,
    /// In bytes, if the server says.
    pub size: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct ResourceRead {
    pub uri: String,
    pub exchange: Exchange,
    /// The first of its contents that holds anything.
    pub content: Result<Content, Failure>,
}

#[derive(Clone, Debug)]
pub struct Content {
    pub media_type: Option<String>,
    pub bytes: Vec<u8>,
    pub meta: Value,
}

impl<T> Listing<T> {
    pub(super) fn new(exchange: &Exchange, is_declared: bool, is_stateless: bool) -> Self {
        let (exchange, items, cursors) = (exchange.clone(), Vec::new(), HashSet::new());
        Self {
            exchange,
            items,
            pages: 0,
            failure: None,
            is_declared,
            rejected: None,
            is_stateless,
            cursors,
            bytes: 0,
        }
    }

    /// Takes in a page, and gives the cursor of the next if that is to be asked for.
    pub(super) fn add(
        &mut self,
        exchange: &Exchange,
        page: Result<Value, Failure>,
        (key, read): (&str, fn(Value) -> T),
    ) -> Option<String> {
        self.bytes +=
            exchange.answer.reply.as_ref().map_or(0, |reply| reply.captured().bytes.len());
        page.and_then(|page| self.read(page, key, read)).unwrap_or_else(|failure| {
            (self.exchange, self.failure) = (exchange.clone(), Some(failure));
            None
        })
    }

    fn read(
        &mut self,
        mut page: Value,
        key: &str,
        read: fn(Value) -> T,
    ) -> Result<Option<String>, Failure> {
        let broken = |how: String| Err(Failure::Broken(how));
        if self.rejected.is_none() {
            self.rejected = client_rules::page(&page, key, self.is_stateless);
        }
        let cursor = page["nextCursor"].as_str().filter(|next| !next.is_empty()).map(str::to_owned);
        let Value::Array(items) = take(&mut page, key) else {
            return broken(format!("answers with no `{key}` list"));
        };
        // A server that ignores the cursor gives its first page again, which must not count twice.
        if cursor.as_ref().is_some_and(|cursor| !self.cursors.insert(cursor.clone())) {
            return broken("gives a cursor that it gave before, so the list never ends".into());
        }
        let room = MAX_ITEMS - self.items.len();
        let overflows = items.len() > room;
        self.items.extend(items.into_iter().take(room).map(read));
        self.pages += 1;
        match cursor {
            _ if overflows => broken(format!("goes on past {MAX_ITEMS} entries")),
            Some(_) if self.pages == MAX_PAGES => {
                broken(format!("has not ended after {MAX_PAGES} pages"))
            }
            Some(_) if self.bytes > MAX_BYTES => {
                broken(format!("has not ended after {} MiB", MAX_BYTES >> 20))
            }
            cursor => Ok(cursor),
        }
    }
}

impl Tool {
    pub(super) fn read(mut json: Value) -> Self {
        Self {
            name: json["name"].as_str().unwrap_or_default().to_owned(),
            title: text(&json["title"]).or_else(|| text(&json["annotations"]["title"])),
            description: text(&json["description"]),
            input_schema: take(&mut json, "inputSchema"),
            output_schema: take(&mut json, "outputSchema"),
            annotations: take(&mut json, "annotations"),
            meta: take(&mut json, "_meta"),
        }
    }

    /// The address of the MCP App view that shows its results.
    pub fn view(&self) -> Option<&str> {
        let meta = &self.meta;
        let places =
            [&meta["ui"]["resourceUri"], &meta["ui/resourceUri"], &meta["openai/outputTemplate"]];
        places.into_iter().find_map(Value::as_str).filter(|uri| !uri.starts_with("a2ui://"))
    }
}

impl Entry {
    pub(super) fn read(mut json: Value) -> Self {
        Self {
            uri: text(&json["uri"]).or_else(|| text(&json["uriTemplate"])).unwrap_or_default(),
            name: text(&json["name"]),
            description: text(&json["description"]),
            media_type: media_type(&json),
            size: json["size"].as_u64(),
            meta: take(&mut json, "_meta"),
        }
    }

    pub fn is_view(&self) -> bool {
        let has_type = self.media_type.as_deref().is_some_and(super::view::is_view_type);
        has_type || self.uri.starts_with("ui://") && !self.is_a2ui()
    }

    pub fn is_a2ui(&self) -> bool {
        self.uri.starts_with("a2ui://")
            || matches!(
                self.media_type.as_deref(),
                Some("application/a2ui+json" | "application/json+a2ui")
            )
    }
}

impl Content {
    pub(super) fn read(mut result: Value, is_stateless: bool) -> Result<Self, Failure> {
        let broken = |how: &str| Failure::Broken(how.into());
        if let Some(fault) = client_rules::envelope(&result).filter(|_| is_stateless) {
            return Err(Failure::Broken(format!("answers with {fault}")));
        }
        let Value::Array(contents) = take(&mut result, "contents") else {
            return Err(broken("answers with no `contents` list"));
        };
        for mut content in contents {
            let bytes = match (text(&content["text"]), text(&content["blob"])) {
                (Some(text), _) => text.into_bytes(),
                (None, Some(blob)) => BASE64
                    .decode(blob.replace(['\r', '\n'], ""))
                    .map_err(|_| broken("has a `blob` that is not base64"))?,
                (None, None) => continue,
            };
            return Ok(Self {
                media_type: media_type(&content),
                bytes,
                meta: take(&mut content, "_meta"),
            });
        }
        Err(broken("is empty"))
    }

    /// Whether it holds A2UI messages, as JSON or as JSON lines.
    pub fn is_a2ui(&self) -> bool {
        const MESSAGES: [&str; 4] =
            ["createSurface", "updateComponents", "beginRendering", "surfaceUpdate"];
        let is_message = |json: &Value| MESSAGES.iter().any(|key| json[key].is_object());
        serde_json::Deserializer::from_slice(&self.bytes)
            .into_iter::<Value>()
            .map_while(Result::ok)
            .any(|json| {
                is_message(&json)
                    || json
                        .as_array()
                        .or(json["messages"].as_array())
                        .into_iter()
                        .flatten()
                        .any(is_message)
            })
    }

    /// Whether it claims to be JSON and is not.
    pub fn is_broken_json(&self) -> bool {
        let bare = self.media_type.as_deref().and_then(|whole| whole.split(';').next());
        bare.is_some_and(|bare| bare == "application/json" || bare.ends_with("+json"))
            && !self.is_a2ui()
            && serde_json::from_slice::<serde::de::IgnoredAny>(&self.bytes).is_err()
    }
}

/// In lower case, without spaces or quotes.
fn media_type(json: &Value) -> Option<String> {
    Some(text(&json["mimeType"])?.to_ascii_lowercase().replace([' ', '"'], ""))
}

fn take(json: &mut Value, key: &str) -> Value {
    json.get_mut(key).map(Value::take).unwrap_or_default()
}
