//! Finds a protocol's JSON document, and tells it from what sites answer in its place.

use crawlsight_facts::Reply;
use crawlsight_facts::http::sniff;
use crawlsight_facts::http::sniff::opens_as_json;
use crawlsight_facts::outcome::file::{self, Problem, is_page};
use crawlsight_facts::text::excerpt;
use serde_json::Value;
use url::Url;

use super::Review;
use super::discovery::control;
use super::fields::Field;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::{Resource, Variant};
use crate::wire::json_of;

pub(super) const JSON: &str = "application/json";
const ERROR_KEYS: &[&str] =
    &["error", "errors", "message", "msg", "detail", "code", "status", "statusCode", "success"];

/// A document that is there, sound or not. The problem is never `Malformed`.
pub type Found<'a> = Result<Document<'a>, Problem>;

#[derive(Clone, Debug)]
pub struct Document<'a> {
    pub resource: &'a Resource,
    pub review: Review,
    /// False when it does not parse, which the review's one fault then says.
    pub is_readable: bool,
    /// Says how the media type is wrong, if it is.
    pub mislabelled: Option<String>,
    pub(super) json: Value,
}

/// How to know and review one protocol's document.
pub(super) struct Kind {
    /// The first is the one to advise. Empty if any will do.
    pub media_types: &'static [&'static str],
    /// Top-level keys, any of which suggests this protocol.
    pub marks: &'static [&'static str],
    /// Whether unrelated formats go by the same file name.
    pub shares_name: bool,
    pub review: fn(&Field) -> Review,
}

/// The document at the first of the site's `paths` that has one.
pub(super) fn find<'a>(lookup: &Lookup<'a>, kind: &Kind, paths: &[&str]) -> Found<'a> {
    first(paths.iter().map(|path| read(lookup, kind, &lookup.scope.url(path))).collect())
}

pub(super) fn read<'a>(lookup: &Lookup<'a>, kind: &Kind, url: &Url) -> Found<'a> {
    let resource = lookup.get(url, Variant::Json)?;
    let reply = file_of(resource)?;
    let mut document = match serde_json::from_str(reply.captured_text()) {
        Ok(json) => Document::new(resource, kind, json),
        Err(error) => {
            rule_out_stand_in(lookup, reply)?;
            Document::unreadable(resource, format!("it is not valid JSON ({error})"))
        }
    };
    if document.is_readable && !document.review.faults.is_empty() {
        rule_out_other_json(lookup, kind, &document.json)?;
    }
    document.mislabelled = mislabelled(reply, kind.media_types);
    Ok(document)
}

/// Fails for a page or a message that a site gives in place of any file.
pub(super) fn rule_out_stand_in(lookup: &Lookup, reply: &Reply) -> Result<(), Problem> {
    let text = reply.captured_text();
    if is_page(reply) {
        return Err(Problem::catch_all("an HTML page"));
    }
    if file::says_not_found(text) {
        return Err(Problem::catch_all("a not-found message"));
    }
    let is_like = |other: &Reply| {
        other.digest() == reply.digest()
            || !opens_as_json(text) && sniff::shape(other.captured_text()) == sniff::shape(text)
    };
    match catch_all(lookup).is_some_and(is_like) {
        true => Err(Problem::catch_all("what it gives at any path")),
        false => Ok(()),
    }
}

fn rule_out_other_json(lookup: &Lookup, kind: &Kind, json: &Value) -> Result<(), Problem> {
    let is_marked = kind.marks.iter().any(|key| json.get(key).is_some());
    if !is_marked && is_error(json) {
        return Err(Problem::catch_all("a JSON message"));
    }
    if catch_all(lookup).and_then(json_of).is_some_and(|any| has_same_keys(&any, json)) {
        return Err(Problem::catch_all("the JSON that it gives at any path"));
    }
    let is_empty = json.as_object().is_some_and(|object| object.is_empty());
    match kind.shares_name && !is_marked && !is_empty {
        true => Err(Problem::catch_all("a file of another format")),
        false => Ok(()),
    }
}

fn catch_all<'a>(lookup: &Lookup<'a>) -> Option<&'a Reply> {
    control(lookup)?.file().ok()
}

impl<'a> Document<'a> {
    pub(super) fn new(resource: &'a Resource, kind: &Kind, json: Value) -> Self {
        let review = (kind.review)(&Field::root(&json));
        Self { json, ..Self::reviewed(resource, review) }
    }

    pub(super) fn reviewed(resource: &'a Resource, review: Review) -> Self {
        Self { resource, review, is_readable: true, mislabelled: None, json: Value::Null }
    }

    /// As it was served, so none of its text is safe to show without `text::excerpt`.
    pub fn json(&self) -> &Value {
        &self.json
    }

    fn unreadable(resource: &'a Resource, why: String) -> Self {
        let review = Review { faults: vec![why], ..Review::default() };
        Self { is_readable: false, ..Self::reviewed(resource, review) }
    }
}

/// The first document. Failing that a gap, which may hide one, and then the first absence.
pub(super) fn first(places: Vec<Found<'_>>) -> Found<'_> {
    let telling = places.into_iter().min_by_key(|found| match found {
        Ok(_) => 0,
        Err(Problem::Unknown(_)) => 1,
        Err(_) => 2,
    });
    telling.unwrap_or_else(|| Err(Problem::Absent("nothing names one".into())))
}

/// The reply, if it is served and whole. Of a catch-all page, the start is enough.
pub(super) fn file_of(resource: &Resource) -> Result<&Reply, Problem> {
    let reply = resource.file()?;
    if !is_page(reply) {
        reply.body()?;
    }
    Ok(reply)
}

pub(crate) fn is_error(json: &Value) -> bool {
    ERROR_KEYS.iter().any(|key| json.get(key).is_some())
        || json.as_str().is_some_and(file::says_not_found)
}

/// A catch-all may echo the path or the time, so its values say nothing.
pub(crate) fn has_same_keys(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Object(one), Value::Object(other)) => one.keys().eq(other.keys()),
        _ => std::mem::discriminant(one) == std::mem::discriminant(other),
    }
}

fn mislabelled(reply: &Reply, accepted: &[&str]) -> Option<String> {
    let advised = accepted.first()?;
    match reply.media_type().as_str() {
        found if accepted.contains(&found) => None,
        "" => Some(format!("it is served with no media type, not as {advised}")),
        found => Some(format!("it is served as {}, not {advised}", excerpt(found, 60))),
    }
}
