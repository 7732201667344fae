//! Requests that are more than a plain GET, and what they got.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::Answer;
use crate::http::events::Event;

/// A grade has no use for the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Method {
    Get,
    Head,
    Options,
    Post,
}

/// When to leave an event stream. It is also left after a few seconds, and at the size cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Until {
    Closed,
    FirstEvent,
    JsonRpcReply,
}

/// Equal requests are sent once, and a check finds an answer by building the request again.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    pub method: Method,
    pub url: Url,
    /// With their names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    pub until: Until,
}

#[derive(Clone, Debug)]
pub struct Exchange {
    pub request: Request,
    pub answer: Answer,
}

impl Method {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Head => "HEAD",
            Self::Options => "OPTIONS",
            Self::Post => "POST",
        }
    }
}

impl Until {
    pub fn is_met_by(self, event: &Event) -> bool {
        match self {
            Self::Closed => false,
            Self::FirstEvent => true,
            Self::JsonRpcReply => serde_json::from_str::<Value>(&event.data)
                .is_ok_and(|json| json.get("result").or(json.get("error")).is_some()),
        }
    }
}

impl Request {
    /// Accepts anything.
    pub fn new(method: Method, url: &Url) -> Self {
        let mut url = url.clone();
        url.set_fragment(None);
        // Credentials that a document spells out are not ours to use.
        let _ = (url.set_username(""), url.set_password(None));
        Self { method, url, headers: Vec::new(), body: None, until: Until::Closed }
            .header("accept", "*/*")
    }

    /// Sends and accepts JSON. It is for the caller to see that the message changes nothing.
    pub fn post_json(url: &Url, message: &Value) -> Self {
        Self { body: Some(message.to_string()), ..Self::new(Method::Post, url) }
            .header("accept", "application/json")
            .header("content-type", "application/json")
    }

    /// Replaces any header of that name.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        self.headers.push((name.to_ascii_lowercase(), value.to_owned()));
        self
    }

    pub fn until(self, until: Until) -> Self {
        Self { until, ..self }
    }

    /// Whether it may be sent on to where a redirect leads. A body goes only to another spelling
    /// of its endpoint, since nothing says what it would do elsewhere.
    pub fn may_follow(&self, status: u16, to: &Url) -> bool {
        let name =
            |url: &Url| url.path().rsplit('/').find(|part| !part.is_empty()).map(str::to_owned);
        self.method != Method::Post || matches!(status, 307 | 308) && name(&self.url) == name(to)
    }
}
