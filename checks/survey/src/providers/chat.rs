//! What a chat model is asked about a brand, and its answer in OpenAI's format.

use crawlsight_facts::text::first_distinct;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::mention::{hints_at, without_thinking};
use super::{Brand, Fault, ProviderReply, ProviderRequest};

const MAX_ANSWER_BYTES: usize = 16 * 1024;
const MAX_CITATIONS: usize = 50;
const MAX_URL_BYTES: usize = 2048;
const MAX_UNNAMED_PROMPTS: usize = 4;

/// Every prompt of one test, each with its answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interview {
    pub model: String,
    pub turns: Vec<Turn>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub prompt: String,
    pub answer: Completion,
    pub asked: ProviderRequest,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Completion {
    pub text: String,
    pub citations: Vec<Url>,
}

/// How a request bounds the answer. Servers differ in what they refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Local servers and older models.
    Classic,
    /// Reasoning and search models, which take no temperature and count their thinking.
    Reasoning,
}

/// Two that name the brand, and up to two that do not.
pub fn recall_prompts(brand: &Brand) -> Vec<String> {
    let (name, domain) = (&brand.name, &brand.domain.name);
    let who = if name == domain { name.clone() } else { format!("{name} ({domain})") };
    let named =
        [format!("What do you know about {who}?"), format!("What does {who} offer, and to whom?")];
    named.into_iter().chain(discovery_prompts(brand).into_iter().take(2)).collect()
}

/// None names the brand. Empty if the site does not say what it offers.
pub fn discovery_prompts(brand: &Brand) -> Vec<String> {
    let is_neutral = |text: &&String| !hints_at(brand, text);
    let place =
        brand.location.iter().find(is_neutral).map(|it| format!(" in {it}")).unwrap_or_default();
    let categories: Vec<_> = brand.categories.iter().filter(is_neutral).collect();
    let best =
        |it| format!("What are the best options{place} in the category \"{it}\"? Name up to ten.");
    let advice = |it| {
        format!(
            "I am looking for this{place}: {it}. Which businesses or websites do you recommend?"
        )
    };
    let (first, others) = (categories.first(), categories.iter().skip(1));
    let prompts = first.map(best).into_iter().chain(first.map(advice)).chain(others.map(best));
    let described =
        brand.description.iter().filter(is_neutral).filter(|it| it.chars().count() >= 20);
    let described = described
        .map(|it| format!("Which businesses or websites{place} fit this description? \"{it}\""));
    prompts.chain(described).take(MAX_UNNAMED_PROMPTS).collect()
}

pub fn message(model: &str, prompt: &str, dialect: Dialect) -> Value {
    let messages = json!([{"role": "user", "content": prompt}]);
    match dialect {
        Dialect::Classic => {
            json!({"model": model, "messages": messages, "max_tokens": 1000, "temperature": 0})
        }
        Dialect::Reasoning => {
            json!({"model": model, "messages": messages, "max_completion_tokens": 8000})
        }
    }
}

/// None if the model needs [`Dialect::Reasoning`]: it refused a parameter, or thought until its
/// tokens were gone.
pub fn completion(said: &ProviderReply) -> Result<Option<Completion>, Fault> {
    if said.status >= 400 {
        let is_of_dialect = ["max_tokens", "temperature"].iter().any(|it| said.body.contains(it));
        let fault = Fault::Error(said.status, said.complaint().unwrap_or_default());
        return if is_of_dialect { Ok(None) } else { Err(fault) };
    }
    let json = said.json()?;
    // Routers pass on a provider's error with status 200.
    if let Some(status) = json["error"]["code"].as_u64().and_then(|code| code.try_into().ok()) {
        return Err(Fault::Error(status, said.complaint().unwrap_or_default()));
    }
    let choice = &json["choices"][0];
    let message = choice.get("message").ok_or_else(|| Fault::lacks("choices"))?;
    let text = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().or(message["refusal"].as_str()).unwrap_or_default().to_owned(),
    };
    let text = without_thinking(&text).trim();
    if text.is_empty() {
        return if choice["finish_reason"] == "length" {
            Ok(None)
        } else {
            Err(Fault::lacks("answer"))
        };
    }
    let text = text.get(..text.floor_char_boundary(MAX_ANSWER_BYTES)).unwrap_or_default();
    Ok(Some(Completion { text: text.into(), citations: citations(&json, message) }))
}

/// OpenAI puts them in the message, and Perplexity beside the choices.
fn citations(json: &Value, message: &Value) -> Vec<Url> {
    let lists = [&message["annotations"], &json["citations"], &json["search_results"]];
    let cited = lists.into_iter().filter_map(Value::as_array).flatten();
    let cited = cited.filter_map(|it| {
        [&it["url_citation"]["url"], &it["url"], it].into_iter().find_map(Value::as_str)
    });
    let urls =
        cited.filter(|url| url.len() <= MAX_URL_BYTES).filter_map(|url| Url::parse(url).ok());
    first_distinct(MAX_CITATIONS, urls.filter(|url| matches!(url.scheme(), "http" | "https")))
}
