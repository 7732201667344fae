//! The registry against the User-Agent lists of the corpus.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crawlsight_config::Registry;

fn list(name: &str) -> String {
    let corpus = PathBuf::from(
        std::env::var_os("CRAWLSIGHT_CORPUS").expect("CRAWLSIGHT_CORPUS names the corpus"),
    );
    let text = std::fs::read_to_string(corpus.join("user-agents").join(name))
        .expect("the list is in the corpus");
    assert!(text.lines().count() > 100, "{name} is cut short");
    text
}

#[test]
#[ignore = "needs the corpus"]
fn ai_agents_are_recognised_under_their_own_token() {
    let (registry, rows) = (Registry::built_in(), list("ai.tsv"));
    let missed: Vec<_> = rows
        .lines()
        .map(|row| row.split_once('\t').unwrap())
        .filter(|(token, value)| {
            registry
                .by_user_agent(value.as_bytes())
                .is_none_or(|claim| !claim.agent.token.eq_ignore_ascii_case(token))
        })
        .collect();
    let total = rows.lines().count();
    println!("AI rows recognised: {} of {total}; missed: {missed:#?}", total - missed.len());
    assert!(missed.len() * 20 <= total);
}

#[test]
#[ignore = "needs the corpus"]
fn no_browser_is_an_agent() {
    let (registry, rows) = (Registry::built_in(), list("not-ai.txt"));
    let claimed: Vec<_> =
        rows.lines().filter(|value| registry.by_user_agent(value.as_bytes()).is_some()).collect();
    println!("browsers claimed: {} of {}", claimed.len(), rows.lines().count());
    assert!(claimed.is_empty(), "{claimed:#?}");
}

#[test]
#[ignore = "needs the corpus"]
fn few_other_bots_are_agents() {
    let (registry, rows) = (Registry::built_in(), list("other-bots.txt"));
    let mut claimed = BTreeMap::new();
    for claim in rows.lines().filter_map(|value| registry.by_user_agent(value.as_bytes())) {
        *claimed.entry(claim.agent.token.clone()).or_insert(0) += 1;
    }
    let total = rows.lines().count();
    println!("other bots claimed: {} of {total}: {claimed:?}", claimed.values().sum::<usize>());
    // The list holds these two on purpose, and they feed AI answers.
    claimed.retain(|token, _| !["Googlebot", "bingbot"].contains(&token.as_str()));
    assert!(claimed.values().sum::<usize>() * 200 <= total, "{claimed:?}");
}
