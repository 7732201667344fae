//! `[[webhook]]`

use serde_json::Value;
use url::Url;

use crate::reader::{HIDDEN, table, values, words};

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Webhook in "[[webhook]]" {
        /// Where findings are posted as they open and close.
        #[key(example = "https://hooks.example/crawlsight", show = host_only)]
        pub url: Url => |it| it.parsed(values::http_url),
        /// `"json"` or `"slack"`.
        #[key(example = "slack")]
        pub format: WebhookFormat = "json" => |it| it.word(&WebhookFormat::WORDS),
        /// Whether suspected findings are sent as well as confirmed ones.
        #[key(example = false)]
        pub suspected: bool = true => |it| it.boolean(),
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WebhookFormat {
    #[default]
    Json,
    Slack,
}

words!(WebhookFormat { "json" => Json, "slack" => Slack });

/// A webhook's path is its password.
fn host_only(url: &Url) -> Value {
    format!("{}/{HIDDEN}", url.origin().ascii_serialization()).into()
}
