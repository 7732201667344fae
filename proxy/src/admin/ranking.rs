//! The sites and their peers, ranked within each category.

use crawlsight_catalog::Rubric;
use crawlsight_config::Category;
use schemars::JsonSchema;
use serde::Serialize;

use crate::audit::peers::PEERS_RUBRIC;
use crate::audit::{Audit, SiteAudit};
use crate::util::clock::Time;

#[derive(Serialize, JsonSchema)]
pub struct Ranking {
    pub rubric: &'static str,
    pub max: u32,
    /// Why peers are not being graded, if they are not.
    pub off: Option<&'static str>,
    /// Those with a site of one's own come first.
    pub categories: Vec<League>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct League {
    pub id: &'static str,
    pub title: &'static str,
    /// Best first, then those with no score.
    pub sites: Vec<Ranked>,
}

#[derive(Serialize, JsonSchema)]
pub struct Ranked {
    /// One more than the number that score higher.
    pub rank: Option<usize>,
    pub name: String,
    pub url: String,
    pub own: bool,
    pub score: Option<u32>,
    pub graded_at: Option<Time>,
    /// Why the last try gave no score.
    pub cause: Option<String>,
}

impl Ranking {
    pub fn of(audit: &Audit) -> Self {
        let peers = audit.peers.all().map(|(peer, standing)| {
            let (name, url) = (peer.name.clone(), peer.url.to_string());
            let (score, graded_at, cause) = (standing.score, standing.graded_at, standing.cause);
            (peer.category, Ranked { rank: None, name, url, own: false, score, graded_at, cause })
        });
        let mut all: Vec<_> = audit.sites.iter().map(|site| own(site)).chain(peers).collect();
        all.sort_by_key(|(_, site)| (std::cmp::Reverse(site.score), !site.own, site.name.clone()));
        let league = |(id, category): (_, Category)| {
            let members = all.extract_if(.., |(its, _)| *its == category);
            let mut sites: Vec<_> = members.map(|(_, site)| site).collect();
            let scores: Vec<_> = sites.iter().map(|site| site.score).collect();
            for site in sites.iter_mut().filter(|site| site.score.is_some()) {
                site.rank = Some(1 + scores.iter().filter(|other| **other > site.score).count());
            }
            (!sites.is_empty()).then(|| League { id, title: category.title(), sites })
        };
        let mut categories: Vec<_> = Category::WORDS.into_iter().filter_map(league).collect();
        categories.sort_by_key(|league| !league.sites.iter().any(|site| site.own));
        let rubric = Rubric::all().iter().find(|rubric| rubric.id == PEERS_RUBRIC);
        let max = rubric.map_or(0, |rubric| rubric.max);
        Self { rubric: PEERS_RUBRIC, max, off: audit.peers.are_off(), categories }
    }
}

fn own(site: &SiteAudit) -> (Category, Ranked) {
    let (root, latest) = (&site.state.route().root(), site.grades.history.finished(1).pop());
    let guess = || Category::guess(root.host_str().unwrap_or_default());
    let ranked = Ranked {
        rank: None,
        name: site.name().to_owned(),
        url: root.to_string(),
        own: true,
        score: latest.as_ref().and_then(|grade| grade.scores.get(PEERS_RUBRIC).copied()),
        graded_at: latest.and_then(|grade| grade.ended_at),
        cause: None,
    };
    (site.state.settings().category.unwrap_or_else(guess), ranked)
}
