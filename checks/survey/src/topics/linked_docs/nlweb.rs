//! The one question that NLWeb is asked, where the owner allows it.

use crawlsight_facts::http::events;
use crawlsight_facts::outcome::exchange::{Exchange, Method, Request, Until};
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Gap, Reply};
use serde_json::{Value, json};
use url::Url;

use crate::crawl::lookup::Lookup;
use crate::topics::protocols;

const QUESTION: &str = "What does this site offer?";

#[derive(Clone, Debug)]
pub struct Question {
    endpoint: Url,
    streams: bool,
}

/// What NLWeb made of the question.
#[derive(Debug)]
pub enum AskResult {
    /// In NLWeb's shape, with so many results that have a name or an address.
    Answer { results: usize, is_stream: bool },
    /// A predicate, such as "answers 500".
    Nonsense(String),
}

/// Where NLWeb is, or may be. A question alone shows whether an `/ask` that takes only POST is it.
pub fn nlweb_endpoint(lookup: &Lookup) -> Result<Url, Problem> {
    match protocols::nlweb(lookup) {
        Ok(found) => Ok(found.resource.url.clone()),
        Err(problem) => {
            let url = lookup.survey.url("/ask");
            let ping = lookup.get(&url, crate::crawl::resource::Variant::Glance);
            let takes_post = ping.is_ok_and(|it| it.answer.status() == Some(405));
            if takes_post && lookup.survey.hints().ask_nlweb { Ok(url) } else { Err(problem) }
        }
    }
}

impl Question {
    pub fn new(endpoint: &Url, streams: bool) -> Self {
        Self { endpoint: endpoint.clone(), streams }
    }

    /// A GET, and for an endpoint that [wants it](Question::wants_post) a POST.
    pub fn requests(&self) -> [Request; 2] {
        let mut url = self.endpoint.clone();
        let streaming = self.streams.to_string();
        url.query_pairs_mut()
            .clear()
            .extend_pairs([("query", QUESTION), ("streaming", &streaming)]);
        let message = json!({"query": {"text": QUESTION}, "prefer": {"streaming": self.streams}});
        let accept = if self.streams { events::MEDIA_TYPE } else { "application/json" };
        // Streams end when the answer does, and are left after a few seconds otherwise.
        [Request::new(Method::Get, &url), Request::post_json(&self.endpoint, &message)]
            .map(|request| request.header("accept", accept).until(Until::Closed))
    }

    pub fn wants_post(get: &Exchange) -> bool {
        matches!(get.answer.status(), Some(400 | 404 | 405 | 415 | 422))
    }
}

impl AskResult {
    pub fn of(exchange: &Exchange) -> Result<Self, Gap> {
        let reply = match exchange.answer.status() {
            Some(status @ (400 | 404 | 405 | 406 | 415 | 422 | 500)) => {
                return Ok(Self::Nonsense(format!("answers {status}")));
            }
            _ => exchange.answer.served()?,
        };
        let is_stream = reply.media_type() == events::MEDIA_TYPE;
        let messages = messages(reply, is_stream)?;
        if let Some(error) = messages.iter().find(|it| is_failure(it)) {
            return Ok(Self::Nonsense(format!(
                "answers with an error: {}",
                excerpt(&error.to_string(), 120)
            )));
        }
        let results = messages.iter().map(results_in).sum();
        let marks = ["_meta", "message_type", "query_id", "results"];
        let is_nlweb = messages.iter().any(|it| marks.iter().any(|mark| it.get(mark).is_some()));
        match () {
            () if results == 0 && reply.body().is_err() => Err(Gap::Withheld(
                "the stream gave no result in the time that a grade waits".into(),
            )),
            () if results > 0 || is_nlweb => Ok(Self::Answer { results, is_stream }),
            () => Ok(Self::Nonsense("answers with something that is not NLWeb's".into())),
        }
    }
}

fn messages(reply: &Reply, is_stream: bool) -> Result<Vec<Value>, Gap> {
    if is_stream {
        return Ok(events::of(reply)
            .iter()
            .filter_map(|it| serde_json::from_str(&it.data).ok())
            .collect());
    }
    reply.body()?;
    Ok(match serde_json::from_str(reply.captured_text()) {
        Ok(Value::Array(messages)) => messages,
        other => other.into_iter().collect(),
    })
}

fn is_failure(message: &Value) -> bool {
    let kind = message["_meta"]["response_type"].as_str().or(message["message_type"].as_str());
    !message["error"].is_null()
        || kind.is_some_and(|it| it.eq_ignore_ascii_case("failure") || it == "error")
}

fn results_in(message: &Value) -> usize {
    let is_result = |it: &&Value| {
        ["url", "name", "schema_object", "@type"].iter().any(|key| it.get(key).is_some())
    };
    let lists = ["results", "content"].into_iter().filter_map(|key| message[key].as_array());
    lists.flatten().chain([message, &message["item"]]).filter(is_result).count()
}
