//! Open PageRank, Wikidata, Tranco, the Wayback Machine and RDAP.

use std::collections::BTreeSet;
use std::io::BufReader;
use std::path::Path;

use crawlsight_facts::outcome::exchange::{Method, Request};
use crawlsight_survey::providers::authority::{self, Age, Registration};
use crawlsight_survey::providers::tranco::{self, Rank};
use crawlsight_survey::providers::wikidata::{self, Item};
use crawlsight_survey::providers::{
    ProviderReply, ProviderRequest, ProviderResult, Sourced, below,
};
use serde_json::json;
use url::Url;

use super::{Inquiry, now};

const MAX_SEARCH_PAGES: usize = 3;
/// The most that `wbgetentities` takes.
const ITEMS_A_CALL: usize = 50;

pub(super) async fn page_rank(site: &Inquiry<'_>) -> ProviderResult<Option<f64>> {
    let (client, brand) = site.open("open_pagerank")?;
    let (base, domain) = (&client.service().url, &brand.domain.name);
    let read = |said: &ProviderReply| authority::page_rank(said, domain);
    if base.path().trim_end_matches('/').ends_with("/api/v1.0") {
        let request = client.get(&["getPageRank"], &[("domains[]", domain)]);
        return client.with_key_in("api-opr").ask(request, read).await;
    }
    let message = json!({"domains": [domain], "include_history": false});
    client.ask(Request::post_json(&below(base, &["domains", "bulk"], &[]), &message), read).await
}

/// Those with the most articles come first.
pub(super) async fn wikidata(site: &Inquiry<'_>) -> ProviderResult<Vec<Item>> {
    let (client, brand) = site.open("wikidata")?;
    let (mut ids, mut first) = (BTreeSet::new(), None);
    for search in wikidata::searches(&brand.domain) {
        let mut offset = 0;
        for _ in 0..MAX_SEARCH_PAGES {
            let (limit, from) = (ITEMS_A_CALL.to_string(), offset.to_string());
            #[rustfmt::skip]
            let query = [
                ("action", "query"), ("list", "search"), ("format", "json"), ("srprop", ""),
                ("srsearch", &search), ("srlimit", &limit), ("sroffset", &from),
            ];
            let Sourced { value, asked } =
                client.ask(client.get(&[], &query), wikidata::hits).await?;
            if first.is_none() || (ids.is_empty() && !value.ids.is_empty()) {
                first = Some(asked);
            }
            ids.extend(value.ids.into_iter().take(ITEMS_A_CALL));
            let Some(next) = value.next.filter(|next| *next > offset) else { break };
            offset = next;
        }
    }
    let mut items = Vec::new();
    for some in Vec::from_iter(ids).chunks(ITEMS_A_CALL) {
        let ids = some.join("|");
        let query = [
            ("action", "wbgetentities"),
            ("format", "json"),
            ("props", "sitelinks"),
            ("ids", &ids),
        ];
        items.extend(client.ask(client.get(&[], &query), wikidata::items).await?.value);
    }
    items.sort_by_key(|item| std::cmp::Reverse(item.languages.len()));
    Ok(Sourced { value: items, asked: first.ok_or_else(|| client.gap("was not asked"))? })
}

pub(super) async fn tranco(site: &Inquiry<'_>) -> ProviderResult<Rank> {
    let (client, brand) = site.open("tranco")?;
    let domain = brand.domain.name.clone();
    let request = client.get(&["ranks", "domain", &domain], &[]);
    let Some(list) = client.service().list.clone() else {
        return client.ask(request, tranco::from_api).await;
    };
    let read = tokio::task::spawn_blocking(move || look_up(&list, &domain)).await;
    let value = read.map_err(|error| error.to_string()).flatten();
    let value =
        value.map_err(|why| client.gap(&format!("has a `list` that cannot be used: {why}")))?;
    Ok(Sourced { value, asked: ProviderRequest { request, key_header: None } })
}

fn look_up(list: &Path, domain: &str) -> Result<Rank, String> {
    // Opening a pipe would wait for its writer.
    if !std::fs::metadata(list).map_err(|cause| cause.to_string())?.is_file() {
        return Err("it is not a file".into());
    }
    let file = std::fs::File::open(list).map_err(|cause| cause.to_string())?;
    tranco::from_list(BufReader::new(file), domain)
}

pub(super) async fn first_seen(site: &Inquiry<'_>) -> ProviderResult<Option<Age>> {
    let (client, brand) = site.open("wayback")?;
    let query =
        [("url", &*brand.domain.name), ("output", "json"), ("fl", "timestamp"), ("limit", "1")];
    let request = client.get(&["cdx", "search", "cdx"], &query);
    client.ask(request, |said| authority::first_capture(said, now())).await
}

/// The base URL is a bootstrap file if it ends in `.json`, and otherwise a server.
pub(super) async fn registration(site: &Inquiry<'_>) -> ProviderResult<Registration> {
    let (client, brand) = site.open("rdap")?;
    let (base, domain) = (&client.service().url, &brand.domain.name);
    let at = |server: &Url| {
        Request::new(Method::Get, &below(server, &["domain", domain], &[]))
            .header("accept", "application/rdap+json")
    };
    if brand.domain.is_hosted {
        let asked = ProviderRequest { request: at(base), key_header: None };
        return Ok(Sourced { value: Registration::Hosted, asked });
    }
    let mut request = at(base);
    if base.path().ends_with(".json") {
        let found =
            client.ask(client.get(&[], &[]), |said| authority::rdap_server(said, domain)).await?;
        let Some(server) = &found.value else { return Ok(found.map(|_| Registration::NoServer)) };
        request = at(server);
    }
    client.taking(&[404]).ask(request, |said| authority::registration(said, now())).await
}
