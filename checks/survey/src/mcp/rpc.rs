//! JSON-RPC replies, in a JSON body or in an event stream.

use crawlsight_facts::http::events;
use crawlsight_facts::outcome::{Outcome, is_login_url};
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Answer, Gap, Reply};
use serde_json::Value;

use super::text;
use crate::wire::{asks_for_bearer, is_json_rpc};

/// Why a request brought no result.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    Error(RpcError),
    SignIn,
    /// With a predicate, such as "answers 404".
    Broken(String),
    Unknown(Gap),
}

#[derive(Clone, Debug, PartialEq)]
pub struct RpcError {
    pub code: Option<i64>,
    pub message: Option<String>,
    /// Whether it says `"jsonrpc": "2.0"` and repeats the request's id.
    pub is_addressed: bool,
    pub(super) data: Value,
}

impl Failure {
    /// A predicate that is the same at each grade, or the gap if nothing is known to be wrong.
    pub fn fault(&self) -> Result<String, Gap> {
        match self {
            Self::Error(RpcError { code: Some(code), .. }) => {
                Ok(format!("answers with error {code}"))
            }
            Self::Error(_) => Ok("answers with an error".into()),
            Self::Broken(how) => Ok(how.clone()),
            Self::SignIn => Err(Gap::Withheld("the MCP server asks for sign-in first".into())),
            Self::Unknown(gap) => Err(gap.clone()),
        }
    }

    /// For a check that needs what `subject` failed to give.
    pub fn gap(&self, subject: &str) -> Gap {
        self.fault().map_or_else(|gap| gap, |how| Gap::Withheld(format!("{subject} {how}")))
    }
}

/// `shares_stream` is whether the replies to all requests come in one stream.
pub(super) fn result(answer: &Answer, id: u32, shares_stream: bool) -> Result<Value, Failure> {
    let reply = match &answer.reply {
        Ok(reply) => reply,
        Err(gap) => return Err(Failure::Unknown(gap.clone())),
    };
    let status = reply.status;
    let refusal = answer.refusal();
    let is_wall = refusal.is_some_and(|refusal| refusal.outcome == Outcome::Challenged);
    if !is_wall && (status == 401 || status == 403 && asks_for_bearer(reply)) {
        return Err(Failure::SignIn);
    }
    let withheld = || {
        let what = refusal.map_or_else(|| format!("status {status}"), ToString::to_string);
        Err(Failure::Unknown(Gap::Withheld(format!("the MCP endpoint gave {what}"))))
    };
    if matches!(status, 402 | 403 | 408 | 429 | 502..=599) {
        return withheld();
    }
    if let Some(mut message) = message(reply) {
        let error = &message["error"];
        if error.is_null() {
            delivered(reply, &message, id, shares_stream)?;
            return Ok(message["result"].take());
        }
        return Err(Failure::Error(RpcError {
            code: error["code"].as_i64(),
            message: text(&error["message"]),
            is_addressed: message["jsonrpc"] == "2.0" && message["id"] == id,
            data: error["data"].clone(),
        }));
    }
    if reply.redirect_target().is_some_and(|target| is_login_url(&target)) {
        return Err(Failure::SignIn);
    }
    if is_wall || refusal.is_some_and(|refusal| refusal.vendor.is_some()) {
        return withheld();
    }
    let is_stream = reply.media_type() == events::MEDIA_TYPE;
    Err(match reply.body() {
        _ if !reply.is_success() || status == 204 => Failure::Broken(format!("answers {status}")),
        _ if reply.media_type() == "text/html" => {
            Failure::Broken("answers with an HTML page".into())
        }
        Err(Gap::Cut | Gap::Oversized(_)) if is_stream => Failure::Unknown(Gap::Withheld(
            "the MCP server's event stream went on without a reply, and was left".into(),
        )),
        Err(gap) => Failure::Unknown(gap),
        Ok(_) if is_stream => Failure::Broken("ends its event stream without a reply".into()),
        Ok(_) => Failure::Broken(format!("answers {status} with no JSON-RPC reply")),
    })
}

/// Whether a client would take a result for the reply to its request.
fn delivered(reply: &Reply, message: &Value, id: u32, shares_stream: bool) -> Result<(), Failure> {
    let media_type = reply.media_type();
    // The official client puts up with an id that comes back as a string.
    let given = message["id"].as_u64().or_else(|| message["id"].as_str()?.parse().ok());
    let how = if !["application/json", events::MEDIA_TYPE].contains(&media_type.as_str()) {
        let named = if media_type.is_empty() { "no media type" } else { &media_type };
        format!("answers with {}, not application/json or an event stream", excerpt(named, 60))
    } else if message["jsonrpc"] != "2.0" {
        "answers without `\"jsonrpc\": \"2.0\"`".into()
    } else if given == Some(id.into()) {
        return Ok(());
    } else if shares_stream && given.is_some_and(|given| given < id.into()) {
        let why = "the MCP server's reply to an earlier request came late";
        return Err(Failure::Unknown(Gap::Withheld(why.into())));
    } else {
        "answers with an `id` that is not the request's".into()
    };
    Err(Failure::Broken(how))
}

/// Whether a reply is meant for an MCP client, however it is sent.
pub(super) fn is_meant(reply: &Reply) -> bool {
    let is_one = |it: Value| it["jsonrpc"] == "2.0" || it["result"]["protocolVersion"].is_string();
    is_json_rpc(reply) || message(reply).is_some_and(is_one)
}

/// An ordinary API says `result` or `error` too, but not beside `jsonrpc` or `id`.
fn message(reply: &Reply) -> Option<Value> {
    let is_reply = |json: &Value| {
        json.get("result").or(json.get("error")).is_some()
            && json.get("jsonrpc").or(json.get("id")).is_some()
    };
    let parse = |text: &str| match serde_json::from_str(text).ok()? {
        Value::Array(batch) => batch.into_iter().find(is_reply),
        json => Some(json).filter(is_reply),
    };
    match reply.media_type() == events::MEDIA_TYPE {
        true => events::of(reply).iter().find_map(|event| parse(&event.data)),
        false => parse(reply.captured_text()),
    }
}

/// Where a server of the HTTP+SSE transport says to send messages.
pub(crate) fn legacy_endpoint(reply: &Reply) -> Option<String> {
    let is_stream = reply.is_success() && reply.media_type() == events::MEDIA_TYPE;
    let first = is_stream.then(|| events::of(reply))?.into_iter().next()?;
    (first.name == "endpoint").then_some(first.data)
}
