//! `[sources]`: services that a grade may ask about a site, each off until it is named.
//! A key may have been pasted anywhere, so no message quotes a value.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::source_kinds::{KINDS, Kind};
use crate::reader::values::{self, days, duration, short_period};
use crate::reader::{Key, Loaded, Mistake, Schema, Section, Setting, Table, table};

const MAX_PHRASE_CHARS: usize = 100;

table! {
    #[derive(Clone, Debug)]
    pub struct Sources: Default in "[sources]" {
        /// How long a reply is used in place of asking again, from `"0s"` to `"365d"`.
        pub cache_for: Duration = "7d" => |it| duration(it, Duration::ZERO..=days(365)),
        /// For all that one grade asks, up to `"1d"`. It is apart from the grade's own.
        pub time_budget: Duration = "3m" => short_period,
        /// An email address or URL for the User-Agent. Wikimedia allows more requests with one.
        #[key(example = "web@shop.example")]
        pub contact: Option<String> => |it| it.parsed(contact),
        /// Those that are on, by their key.
        pub on: Services,
    }
}

table! {
    #[derive(Clone, Debug)]
    pub struct Service
    in "[sources.NAME]" or "under one source's table, such as [sources.tranco]" {
        /// The base URL, with no credentials or query.
        #[key(unset = "the service's own, if it has one", example = "http://127.0.0.1:8081/v1")]
        pub url: Url => |it| it.parsed(base_url),
        /// The environment variable that holds the key. Its name is in capitals.
        #[key(example = "SOURCE_KEY")]
        key_env: Option<String> => |it| it.parsed(variable),
        /// Or a file that holds the key alone. It is read anew for each request.
        #[key(example = "source.key")]
        key_file: Option<PathBuf> => |it| it.path(),
        /// The rate, shared by all sites.
        #[key(unset = "the service's published limit", example = 60)]
        pub per_minute: f64 => values::rate,
        /// The most requests in one grade, retries and redirects included. 1 to 1,000.
        #[key(
            unset = "`10`, `20` for `wikidata`, and `30` for a [listing](reference/sources.md#listings)",
            example = 10
        )]
        pub max_calls: usize => |it| it.count(1..=1000),
        /// For one request, up to `"1d"`.
        #[key(unset = r#"`"30s"`, `"1m"` for `wayback`, `"90s"` for a model"#, example = "30s")]
        pub timeout: Duration => short_period,
        /// For `recall` and `discovery`: the model's name.
        #[key(unset = "required", example = "gpt-5.6-luna")]
        pub model: Option<String> => |it| it.parsed(phrase),
        /// For `tranco`: a downloaded list to read in place of the API. CSV, gzip or zip.
        #[key(example = "top-1m.csv.zip")]
        pub list: Option<PathBuf> => |it| it.polled_file(),
    } derived {
        /// What messages call it.
        pub title: &'static str = "",
        pub key: Option<KeyPlace> =
            key_env.clone().map(KeyPlace::Variable).or(key_file.clone().map(KeyPlace::File)),
    }
}

/// Where a key is. Settings never hold the key itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeyPlace {
    Variable(String),
    File(PathBuf),
}

/// It has a key for each of [`KINDS`].
type Services = BTreeMap<&'static str, Service>;

impl Section for Services {
    fn schema() -> &'static Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
            let off = Key { unset: Some("off"), ..Key::of::<Service>() };
            let keys = KINDS.iter().map(|it| Key { name: it.name, doc: it.doc, ..off.clone() });
            Schema { header: "[sources]", place: None, keys: keys.collect() }
        });
        &SCHEMA
    }

    fn read(table: &Table, _: Option<&Self>) -> Loaded<Self> {
        let has_contact = table.get("contact").is_some();
        let on = KINDS.iter().filter_map(|kind| Some((kind, table.get(kind.name)?)));
        on.map(|(kind, node)| {
            Ok((kind.name, service(kind, &node.table(Service::schema())?, has_contact)?))
        })
        .collect()
    }
}

impl Setting for Services {
    fn show(&self) -> Value {
        KINDS.iter().map(|kind| (kind.name, self.get(kind.name).map(Service::show))).collect()
    }
}

fn service(kind: &Kind, table: &Table, has_contact: bool) -> Loaded<Service> {
    let mut others = KINDS.iter().flat_map(|it| it.takes).filter(|key| !kind.takes.contains(key));
    if let Some(node) = others.find_map(|key| table.get(key)) {
        return Err(node.error(format!("is not a setting of {}", kind.title), "remove it"));
    }
    let url = match (table.get("url"), kind.url.and_then(|url| url.parse().ok())) {
        (None, Some(usual)) => usual,
        _ => table.require("url")?.parsed(base_url)?,
    };
    if kind.takes.contains(&"model") {
        table.require("model")?;
    }
    match (table.get("key_env"), table.get("key_file")) {
        (Some(_), Some(file)) => {
            return Err(file.error("is set beside key_env", "keep one of them"));
        }
        (None, None) if kind.needs_key => return Err(table.missing("key_env")),
        _ => {}
    }
    let per_minute = kind.per_minute[usize::from(has_contact)];
    let Kind { title, max_calls, timeout, .. } = *kind;
    let usual = Service {
        url,
        per_minute,
        max_calls,
        timeout,
        title,
        key_env: None,
        key_file: None,
        key: None,
        model: None,
        list: None,
    };
    Ok(Service { title, ..Service::read(table, Some(&usual))? })
}

fn contact(text: &str) -> Result<String, Mistake> {
    match text.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => phrase(text),
        false => Err(Mistake::new("is not one email address or URL in ASCII")),
    }
}

/// Capitals only, which tells a name from nearly every key.
fn variable(text: &str) -> Result<String, Mistake> {
    match text.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')) {
        true => Ok(text.to_owned()),
        false => Err(Mistake::new("is not the name of a variable, in capitals, digits and `_`")),
    }
}

/// Reports show it, so it must hold no secret.
pub(super) fn base_url(text: &str) -> Result<Url, Mistake> {
    let url = values::http_url(text)?;
    let is_plain = url.username().is_empty() && url.password().is_none() && url.query().is_none();
    match is_plain && url.fragment().is_none() {
        true => Ok(url),
        false => Err(Mistake::new("cannot have credentials, a query or a fragment")
            .suggest("give a key through key_env or key_file")),
    }
}

pub(super) fn phrase(text: &str) -> Result<String, Mistake> {
    match text.chars().count() <= MAX_PHRASE_CHARS && !text.contains(char::is_control) {
        true => Ok(text.to_owned()),
        false => {
            Err(Mistake::new(format!("is not one line of {MAX_PHRASE_CHARS} characters or fewer")))
        }
    }
}
