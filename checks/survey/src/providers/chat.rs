//! What a chat model is asked about a brand, and its answer in either of OpenAI's formats.

use crawlsight_facts::http::scope::under;
use crawlsight_facts::text::first_distinct;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::mention::{hints_at, without_thinking};
use super::{Brand, Fault, ProviderReply, ProviderRequest, below};

const MAX_ANSWER_BYTES: usize = 16 * 1024;
const MAX_CITATIONS: usize = 50;
const MAX_URL_BYTES: usize = 2048;
const MAX_UNNAMED_PROMPTS: usize = 4;
/// The providers whose models search the web through the Responses API.
const SEARCH_BY_TOOL: [&str; 2] = ["api.openai.com", "api.perplexity.ai"];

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

/// The form of a request. Servers differ in what they refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Chat Completions, for local servers and older models.
    Classic,
    /// Chat Completions, for reasoning and search models, which take no temperature and count
    /// their thinking.
    Reasoning,
    Responses(Search),
}

/// Whether a model behind the Responses API gets the web search tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    Off,
    Offered,
    /// A model that may choose often answers from memory.
    Required,
}

impl Dialect {
    /// Where to ask, and the dialect to try first. `url` is a base or a whole endpoint.
    pub fn first(url: &Url, model: &str, searches: bool) -> (Url, Self) {
        let responses = Self::Responses(if searches { Search::Required } else { Search::Off });
        let path = url.path().trim_end_matches('/');
        // OpenAI's models with "search" in their name do so by themselves, in Chat Completions.
        let needs_tool = searches
            && url.host_str().is_some_and(|host| SEARCH_BY_TOOL.contains(&host))
            && !model.contains("-search");
        if path.ends_with("/responses") {
            (url.clone(), responses)
        } else if path.ends_with("/chat/completions") {
            (url.clone(), Self::Classic)
        } else if needs_tool {
            (under(url, "/v1/responses"), responses)
        } else {
            (below(url, &["chat", "completions"], &[]), Self::Classic)
        }
    }

    /// The one to try when this one gave no answer.
    pub fn next(self) -> Option<Self> {
        match self {
            Self::Classic => Some(Self::Reasoning),
            Self::Responses(Search::Required) => Some(Self::Responses(Search::Offered)),
            _ => None,
        }
    }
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
        Dialect::Responses(search) => {
            let mut message =
                json!({"model": model, "input": prompt, "max_output_tokens": 8000, "store": false});
            if search != Search::Off {
                message["tools"] = json!([{"type": "web_search"}]);
            }
            if search == Search::Required {
                message["tool_choice"] = "required".into();
            }
            message
        }
    }
}

/// None if the model needs the [next dialect](Dialect::next): it refused a parameter, or thought
/// until its tokens were gone.
pub fn completion(said: &ProviderReply, dialect: Dialect) -> Result<Option<Completion>, Fault> {
    if said.status >= 400 {
        let dropped_next: &[&str] = match dialect {
            Dialect::Classic | Dialect::Reasoning => &["max_tokens", "temperature"],
            Dialect::Responses(Search::Required) => &["tool_choice"],
            Dialect::Responses(_) => &[],
        };
        let fault = Fault::Error(said.status, said.complaint().unwrap_or_default());
        return if dropped_next.iter().any(|it| said.body.contains(it)) {
            Ok(None)
        } else {
            Err(fault)
        };
    }
    let json = said.json()?;
    // Routers pass on a provider's error with status 200.
    if let Some(status) = json["error"]["code"].as_u64().and_then(|code| code.try_into().ok()) {
        return Err(Fault::Error(status, said.complaint().unwrap_or_default()));
    }
    let Said { text, sources, is_cut } = match dialect {
        Dialect::Responses(_) if json["status"] == "failed" => {
            return Err(Fault::Error(said.status, said.complaint().unwrap_or_default()));
        }
        Dialect::Responses(_) => of_response(&json)?,
        _ => of_choice(&json)?,
    };
    let text = without_thinking(&text).trim();
    if text.is_empty() {
        return if is_cut { Ok(None) } else { Err(Fault::lacks("answer")) };
    }
    let text = text.get(..text.floor_char_boundary(MAX_ANSWER_BYTES)).unwrap_or_default();
    Ok(Some(Completion { text: text.into(), citations: citations(&sources) }))
}

struct Said<'a> {
    text: String,
    /// Lists of citations or of search results.
    sources: Vec<&'a Value>,
    is_cut: bool,
}

fn of_choice(json: &Value) -> Result<Said<'_>, Fault> {
    let choice = &json["choices"][0];
    let message = choice.get("message").ok_or_else(|| Fault::lacks("choices"))?;
    let text = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().or(message["refusal"].as_str()).unwrap_or_default().to_owned(),
    };
    // OpenAI puts them in the message, and Perplexity beside the choices.
    let sources = vec![&message["annotations"], &json["citations"], &json["search_results"]];
    Ok(Said { text, sources, is_cut: choice["finish_reason"] == "length" })
}

fn of_response(json: &Value) -> Result<Said<'_>, Fault> {
    let output = json["output"].as_array().ok_or_else(|| Fault::lacks("output"))?;
    let items = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
    let parts = items("message").filter_map(|item| item["content"].as_array()).flatten();
    let texts = parts.clone().filter_map(|it| it["text"].as_str().or(it["refusal"].as_str()));
    // Perplexity's answers cite its search results by number.
    let results = items("search_results").map(|item| &item["results"]);
    Ok(Said {
        text: texts.collect::<Vec<_>>().join("\n"),
        sources: parts.map(|part| &part["annotations"]).chain(results).collect(),
        is_cut: json["status"] == "incomplete",
    })
}

fn citations(lists: &[&Value]) -> Vec<Url> {
    let cited = lists.iter().filter_map(|list| list.as_array()).flatten();
    let cited = cited.filter_map(|it| {
        [&it["url_citation"]["url"], &it["url"], it].into_iter().find_map(Value::as_str)
    });
    let urls =
        cited.filter(|url| url.len() <= MAX_URL_BYTES).filter_map(|url| Url::parse(url).ok());
    first_distinct(MAX_CITATIONS, urls.filter(|url| matches!(url.scheme(), "http" | "https")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_goes_where_the_provider_has_one() {
        for (base, model, searches, path) in [
            ("https://api.openai.com/v1", "gpt-5.6-luna", true, "/v1/responses"),
            ("https://api.openai.com/v1", "gpt-5.6-luna", false, "/v1/chat/completions"),
            ("https://api.openai.com/v1", "gpt-5-search-api", true, "/v1/chat/completions"),
            ("https://api.perplexity.ai", "perplexity/sonar", true, "/v1/responses"),
            ("https://router.example/v1", "any", true, "/v1/chat/completions"),
            ("https://router.example/v1/responses", "any", true, "/v1/responses"),
        ] {
            let (url, dialect) = Dialect::first(&base.parse().unwrap(), model, searches);
            assert_eq!(url.path(), path, "{model} at {base}");
            assert_eq!(dialect == Dialect::Classic, path.ends_with("completions"));
        }
    }
}
