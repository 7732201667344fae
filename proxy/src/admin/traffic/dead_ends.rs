//! URLs that give agents a 404, each with the listed URL that was most likely meant.

use crawlsight_facts::outcome::Outcome;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::table::{self, By};
use super::{Format, Record};
use crate::admin::problem::{ApiResult, Problem};

const USUAL_ROWS: usize = 20;
const MAX_ROWS: usize = 200;
/// Of the pages with the same start of a last part, and of those in the same folder.
const MAX_CANDIDATES: usize = 300;
const LEAST_LIKENESS: f64 = 0.6;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// Which site, if there are several.
    pub site: Option<String>,
    /// Agents' tokens, separated by commas.
    pub agent: Option<String>,
    /// Such as `30d`. By default the whole record.
    pub since: Option<String>,
    /// By default 20, and 200 at most.
    pub limit: Option<usize>,
    /// By default `json`.
    pub format: Option<Format>,
}

#[derive(Serialize, JsonSchema)]
pub struct DeadEnd {
    pub path: String,
    pub requests: u64,
    /// Null if no listed URL is much like it.
    pub likely: Option<String>,
}

impl Question {
    pub fn answer(&self, site: &dyn Record) -> ApiResult<Vec<DeadEnd>> {
        if self.limit.is_some_and(|limit| limit > MAX_ROWS) {
            return Err(Problem::bad_request(format!("`limit` must be 1 to {MAX_ROWS}")));
        }
        let not_found = table::Question {
            by: Some(By::Path),
            agent: self.agent.clone(),
            outcome: Some(Outcome::NotFound.label().into()),
            since: self.since.clone(),
            limit: self.limit.or(Some(USUAL_ROWS)),
            ..Default::default()
        };
        let inventory = site.inventory();
        let pages: Vec<_> = inventory.pages().map(|page| (page, split(page))).collect();
        let dead_end = |mut row: table::TrafficRow| {
            let path = row.key.pop_first().map(|(_, path)| path).unwrap_or_default();
            let likely =
                likeliest(&path, &pages).filter(|_| !path.contains('*')).map(str::to_owned);
            DeadEnd { path, requests: row.requests, likely }
        };
        Ok(not_found.answer(site)?.into_iter().map(dead_end).collect())
    }
}

/// A path's folder, and its last part with no ending.
fn split(path: &str) -> (&str, &str) {
    let (folder, last) = path.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
    (folder, last.rsplit_once('.').map_or(last, |(stem, _)| stem))
}

fn likeliest<'a>(dead: &str, pages: &[(&'a str, (&str, &str))]) -> Option<&'a str> {
    let lower = dead.to_lowercase();
    let (folder, last) = split(&lower);
    let start = &last[..last.floor_char_boundary(4)];
    let with = |is_near: &dyn Fn(&(&str, &str)) -> bool| -> Vec<_> {
        pages
            .iter()
            .filter(|(page, parts)| *page != dead && is_near(parts))
            .take(MAX_CANDIDATES)
            .collect()
    };
    let candidates =
        [with(&|it| it.1 == last), with(&|it| it.1.starts_with(start)), with(&|it| it.0 == folder)];
    let likeness = |(page, (own_folder, own_last)): &(&'a str, (&str, &str))| {
        let of_last = strsim::normalized_damerau_levenshtein(last, own_last);
        let of_folder = strsim::normalized_levenshtein(folder, own_folder);
        (of_last >= LEAST_LIKENESS).then_some((3.0 * of_last + of_folder, *page))
    };
    let scored = candidates.into_iter().flatten().filter_map(likeness);
    scored.max_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, page)| page)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typo_a_wrong_folder_or_an_ending_finds_the_page() {
        let pages = ["/docs/installation/", "/docs/upgrade/", "/blog/upgrade-notes", "/pricing"]
            .map(|it| (it, split(it)));
        let likely = |dead| likeliest(dead, &pages);
        assert_eq!(likely("/docs/instalation"), Some("/docs/installation/"));
        assert_eq!(likely("/guide/upgrade.html"), Some("/docs/upgrade/"));
        assert_eq!(likely("/en/Pricing"), Some("/pricing"));
        assert_eq!(likely("/docs/wp-login.php"), None);
    }
}
