//! Knowledge Recall and Live Discovery, through an OpenAI-compatible endpoint.

use crawlsight_facts::Gap;
use crawlsight_facts::outcome::exchange::Request;
use crawlsight_survey::providers::chat::{self, Dialect, Interview, Turn};
use crawlsight_survey::providers::{ProviderResult, Sourced};

use super::{Inquiry, ProviderClient};

pub(super) async fn recall(site: &Inquiry<'_>) -> ProviderResult<Interview> {
    let (client, brand) = site.open("recall")?;
    interview(client, chat::recall_prompts(brand), false).await
}

pub(super) async fn discovery(site: &Inquiry<'_>) -> ProviderResult<Interview> {
    let (client, brand) = site.open("discovery")?;
    interview(client, chat::discovery_prompts(brand), true).await
}

/// A share of only some answers would move with each outage, so it is all or nothing. What was
/// answered is in the cache for the next grade.
async fn interview(
    client: ProviderClient<'_>,
    prompts: Vec<String>,
    searches: bool,
) -> ProviderResult<Interview> {
    let client = client.taking(&[400, 422]);
    let service = client.service();
    let model = service.model.clone().unwrap_or_default();
    let (url, mut dialect) = Dialect::first(&service.url, &model, searches);
    let mut turns = Vec::new();
    for prompt in prompts.into_iter().take(service.max_calls) {
        let (answer, asked) = loop {
            let request = Request::post_json(&url, &chat::message(&model, &prompt, dialect));
            let said = client.ask(request, |said| chat::completion(said, dialect)).await?;
            if let Sourced { value: Some(answer), asked } = said {
                break (answer, asked);
            }
            dialect =
                dialect.next().ok_or_else(|| client.gap("gave no answer within its tokens"))?;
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
