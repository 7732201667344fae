//! Knowledge Recall and Live Discovery, through an OpenAI-compatible endpoint.

use crawlsight_facts::Gap;
use crawlsight_facts::outcome::exchange::Request;
use crawlsight_survey::providers::chat::{self, Dialect, Interview, Turn};
use crawlsight_survey::providers::{ProviderResult, Sourced, below};

use super::{Inquiry, ProviderClient};

pub(super) async fn recall(site: &Inquiry<'_>) -> ProviderResult<Interview> {
    let (client, brand) = site.open("recall")?;
    interview(client, chat::recall_prompts(brand)).await
}

pub(super) async fn discovery(site: &Inquiry<'_>) -> ProviderResult<Interview> {
    let (client, brand) = site.open("discovery")?;
    interview(client, chat::discovery_prompts(brand)).await
}

/// A share of only some answers would move with each outage, so it is all or nothing. What was
/// answered is in the cache for the next grade.
async fn interview(client: ProviderClient<'_>, prompts: Vec<String>) -> ProviderResult<Interview> {
    let client = client.taking(&[400, 422]);
    let service = client.service();
    let model = service.model.clone().unwrap_or_default();
    let url = match service.url.path().trim_end_matches('/').ends_with("/chat/completions") {
        true => service.url.clone(),
        false => below(&service.url, &["chat", "completions"], &[]),
    };
    let (mut turns, mut dialect) = (Vec::new(), Dialect::Classic);
    for prompt in prompts.into_iter().take(service.max_calls) {
        let (answer, asked) = loop {
            let request = Request::post_json(&url, &chat::message(&model, &prompt, dialect));
            match client.ask(request, chat::completion).await? {
                Sourced { value: Some(answer), asked } => break (answer, asked),
                _ if dialect == Dialect::Classic => dialect = Dialect::Reasoning,
                _ => return Err(client.gap("gave no answer within its tokens")),
            }
        };
        turns.push(Turn { prompt, answer, asked });
    }
    let asked = turns.first().ok_or_else(no_category)?.asked.clone();
    Ok(Sourced { value: Interview { model, turns }, asked })
}

pub(super) fn no_category() -> Gap {
    let why = "the site's structured data does not say what it offers without naming it";
    Gap::Withheld(format!("{why}; set `site.brand.category`"))
}
