//! NLWeb, known by what its endpoint says when it is asked nothing.

use crawlsight_facts::http::scope::under;
use crawlsight_facts::outcome::file::{Problem, is_page};
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Gap, Reply};
use serde_json::Value;

use super::ai_catalog::catalogued_url;
use super::endpoint::{Role, is_as_anywhere, ping};
use super::fields::Field;
use super::{Document, Found, Liveness, Review};
use crate::crawl::lookup::Lookup;
use crate::wire::json_of;

pub fn nlweb<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    let named = catalogued_url(lookup, "nlweb").map(|url| under(&url, url.path()));
    let is_named = named.is_some();
    let ping = ping(lookup, named.unwrap_or_else(|| lookup.scope.url("/ask")), Role::Call);
    let reply = ping.resource.and_then(|resource| resource.answer.reply.as_ref().ok());
    if let Some((resource, review)) = ping.resource.zip(reply.and_then(|reply| review(reply)))
        && !is_as_anywhere(lookup, resource)
    {
        return Ok(Document::reviewed(resource, review));
    }
    let absent = |how: &str| Err(Problem::Absent(format!("/ask {how}")));
    let status = reply.map(|reply| reply.status);
    match (ping.liveness, ping.resource) {
        (Liveness::Live(_), Some(resource)) if is_named => {
            Ok(Document::reviewed(resource, Review::of("named in the AI catalog")))
        }
        (Liveness::Dead(how) | Liveness::Failing(how), Some(resource)) if is_named => {
            let mut review = Review::of("named in the AI catalog");
            review.fault(format!("it {how}"));
            Ok(Document::reviewed(resource, review))
        }
        (Liveness::Unknown(_), _) if !is_named && status == Some(404) => absent("answers 404"),
        (_, Some(resource)) if !is_named && resource.file().is_ok_and(is_page) => {
            absent("answers with an HTML page")
        }
        (Liveness::Unknown(gap), _) => Err(gap.into()),
        (Liveness::Dead(how), _) if status.is_some() => absent(&how),
        (Liveness::Live(_), _) if status.is_some_and(|status| status < 300) => {
            absent("answers with something else")
        }
        (Liveness::Live(how) | Liveness::Failing(how) | Liveness::Dead(how), _) => {
            Err(Gap::Withheld(format!("/ask {how}, and a grade puts no question to it")).into())
        }
    }
}

/// None if the reply is not NLWeb's.
fn review(reply: &Reply) -> Option<Review> {
    let is_stream = reply.media_type() == "text/event-stream";
    let json = if is_stream { first_event(reply.captured_text()) } else { json_of(reply) }?;
    let message = Field::root(&json);
    let (meta, results) = (message.at("_meta"), message.at("results"));
    if meta.at("response_type").exists() {
        let version = meta.at("version").text().unwrap_or("with `_meta`");
        let mut review = Review::of(format!("NLWeb {}", excerpt(version, 20)));
        review.texts(&meta, &["response_type", "version"]);
        review.demand(&results, !results.exists() || results.value.is_array(), "a list");
        return Some(review);
    }
    let has_items = results.items().any(|result| result.at("schema_object").exists());
    if has_items || message.at("message_type").exists() || message.at("query_id").exists() {
        let mut review = Review::of("the REST shape of 2025");
        for result in review.optional_list(&results) {
            review.texts(&result, &["url", "name"]);
        }
        return Some(review);
    }
    let wants_query = matches!(reply.status, 400 | 422)
        && reply.captured_text().to_ascii_lowercase().contains("query");
    wants_query.then(|| Review::of("it asks for a query"))
}

fn first_event(stream: &str) -> Option<Value> {
    stream.lines().find_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok())
}
