//! The WebMCP tools that a page registered when a browser ran it.

use crawlsight_facts::Gap;
use crawlsight_facts::page::commerce::ScriptTool;
use crawlsight_facts::text::excerpt;
use serde_json::Value;
use url::Url;

const MAX_TOOLS: usize = 100;

#[derive(Clone, Debug)]
pub struct Browsed {
    pub url: Url,
    pub tools: Result<Vec<ScriptTool>, Gap>,
}

impl Browsed {
    /// `registered` is a list of `name`, `description`, `readOnly` and `retired`.
    pub fn new(url: Url, registered: Result<Value, Gap>) -> Self {
        let tool = |tool: &Value| ScriptTool {
            name: tool["name"].as_str().map(|it| excerpt(it, 200)),
            description: tool["description"].as_str().map(|it| excerpt(it, 500)),
            read_only: tool["readOnly"] == true,
            retired: ["provideContext", "navigator.modelContext"]
                .into_iter()
                .find(|it| tool["retired"] == *it),
        };
        let tools = registered
            .map(|list| list.as_array().into_iter().flatten().take(MAX_TOOLS).map(tool).collect());
        Self { url, tools }
    }
}
