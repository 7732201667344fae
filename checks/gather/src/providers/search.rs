//! Searches for the brand, its developer resources and its category.

use crawlsight_facts::Gap;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::providers::search::{self, Results, Search, TOP};
use crawlsight_survey::providers::{ProviderResult, Sourced, search_off};

use super::models::no_category;
use super::{Inquiry, ProviderClient};

const MAX_PAGES: usize = 2;

#[derive(Clone, Copy)]
enum Engine {
    Searxng,
    Brave,
}

/// Brave charges for a search, so it is asked only for what SearXNG does not answer.
pub(super) async fn searches(site: &Inquiry<'_>) -> [ProviderResult<Vec<Search>>; 3] {
    let mut told = [(); 3].map(|()| Err(search_off()));
    for (engine, source) in [(Engine::Searxng, "searxng"), (Engine::Brave, "brave")] {
        if !site.providers.states.contains_key(source) {
            continue;
        }
        let (client, brand) = match site.open(source) {
            Ok(opened) => opened,
            Err(gap) => return [(); 3].map(|()| Err(gap.clone())),
        };
        let client = match engine {
            Engine::Searxng => client.taking(&[403]),
            Engine::Brave => client.with_key_in("x-subscription-token"),
        };
        let topics = [
            Ok(search::brand_queries(brand)),
            site.needs(Capability::Developers).map(|()| search::developer_queries(brand)),
            Ok(search::category_queries(brand)),
        ];
        let mut failure: Option<Gap> = None;
        for (told, queries) in told.iter_mut().zip(topics).filter(|(told, _)| told.is_err()) {
            *told = match (queries, failure.clone()) {
                (Ok(queries), _) if queries.is_empty() => Err(no_category()),
                (Err(gap), _) | (_, Some(gap)) => Err(gap),
                (Ok(queries), None) => {
                    let told = engine.search_all(&client, queries).await;
                    failure = told.as_ref().err().cloned();
                    told
                }
            };
        }
    }
    told
}

impl Engine {
    async fn search_all(
        self,
        client: &ProviderClient<'_>,
        queries: Vec<String>,
    ) -> ProviderResult<Vec<Search>> {
        let mut searches = Vec::new();
        for query in queries {
            let Sourced { value: Results { mut hits, mut may_have_more, .. }, asked } =
                self.page(client, &query, 0).await?;
            for page in 1..MAX_PAGES {
                if may_have_more && hits.len() < TOP {
                    let mut next = self.page(client, &query, page).await?.value;
                    next.hits.retain(|hit| hits.iter().all(|earlier| earlier.url != hit.url));
                    hits.append(&mut next.hits);
                    may_have_more = next.may_have_more;
                }
            }
            hits.truncate(TOP);
            searches.push(Search { query, hits, asked });
        }
        let asked = searches.first().ok_or_else(|| client.gap("was not asked"))?.asked.clone();
        Ok(Sourced { value: searches, asked })
    }

    /// `page` counts from 0.
    async fn page(
        self,
        client: &ProviderClient<'_>,
        words: &str,
        page: usize,
    ) -> ProviderResult<Results> {
        match self {
            Self::Searxng => {
                let query = [("q", words), ("format", "json"), ("pageno", &(page + 1).to_string())];
                let is_whole = client.service().url.path().ends_with("/search");
                let request = client.get(if is_whole { &[] } else { &["search"] }, &query);
                client.ask(request, |said| search::from_searxng(said, page == 0)).await
            }
            Self::Brave => {
                let (count, offset) = (TOP.to_string(), page.to_string());
                #[rustfmt::skip]
                let query = [
                    ("q", words), ("count", &count), ("offset", &offset),
                    ("text_decorations", "false"),
                ];
                client.ask(client.get(&["web", "search"], &query), search::from_brave).await
            }
        }
    }
}
