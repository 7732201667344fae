//! Gathers the files in which a site describes itself.

use std::collections::{HashSet, VecDeque};

use crawlsight_facts::formats::llms_txt::LlmsTxt;
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::formats::sitemap::Sitemap;
use crawlsight_facts::http::reply::MAX_INFLATED_BYTES;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::{Answer, Gap};
use crawlsight_survey::crawl::survey::Located;
use url::Url;

use crate::Fetcher;
use crate::fetch::byte_budget::Use;
use crate::fetch::personas::browser;

/// Where a sitemap is when robots.txt names none.
const CUSTOMARY_SITEMAPS: [&str; 2] = ["sitemap.xml", "sitemap_index.xml"];

/// Fetches robots.txt as a browser. Also gives the answer that it was read from.
pub async fn robots(fetcher: &Fetcher) -> (Located<RobotsFile>, Answer) {
    robots_at(fetcher, fetcher.route().url("/robots.txt")).await
}

pub async fn robots_at(fetcher: &Fetcher, url: Url) -> (Located<RobotsFile>, Answer) {
    let (_, answer) = fetcher.wanting(Use::File).follow_anywhere(&url, &browser(0, None)).await;
    let file = match &answer.reply {
        Ok(reply) => RobotsFile::read(reply),
        Err(gap) => RobotsFile::Unknown(gap.clone()),
    };
    (Located { url, file }, answer)
}

pub async fn llms_txt(fetcher: &Fetcher) -> Located<Result<LlmsTxt, Problem>> {
    llms_txt_in(fetcher, "/").await
}

pub(super) async fn llms_txt_in(
    fetcher: &Fetcher,
    folder: &str,
) -> Located<Result<LlmsTxt, Problem>> {
    let url = fetcher.route().url(&format!("{folder}llms.txt"));
    let (_, answer) = fetcher.wanting(Use::File).follow_anywhere(&url, &browser(0, None)).await;
    let file = answer.reply.map_err(Problem::Unknown).and_then(|reply| LlmsTxt::read(&reply));
    Located { url, file }
}

/// Walks a site's sitemaps and their indexes one file at a time, so that only one is in memory.
pub struct Sitemaps {
    fetcher: Fetcher,
    queue: VecDeque<Url>,
    seen: HashSet<Url>,
    max_files: usize,
    /// Tried in turn while none has been found.
    fallbacks: Vec<Url>,
}

impl Sitemaps {
    pub fn new(fetcher: &Fetcher, robots: &RobotsFile, max_files: usize) -> Self {
        let mut walk = Self::in_folder(fetcher, "/", max_files);
        if let RobotsFile::Rules(rules) = robots {
            walk.enqueue(&fetcher.route().root(), rules.sitemaps());
        }
        walk
    }

    /// Starts from the customary names.
    pub(super) fn in_folder(fetcher: &Fetcher, folder: &str, max_files: usize) -> Self {
        let url = |name| fetcher.route().url(&format!("{folder}{name}"));
        Self {
            fetcher: fetcher.capped(MAX_INFLATED_BYTES).wanting(Use::File),
            queue: VecDeque::new(),
            seen: HashSet::new(),
            max_files,
            fallbacks: CUSTOMARY_SITEMAPS.iter().rev().map(url).collect(),
        }
    }

    pub async fn next(&mut self) -> Option<Located<Result<Sitemap, Problem>>> {
        self.fallbacks.retain(|url| !self.seen.contains(url));
        let url = self.queue.pop_front().or_else(|| self.fallbacks.pop())?;
        self.seen.insert(url.clone());
        let (last, answer) = self.fetcher.follow_anywhere(&url, &browser(0, None)).await;
        self.fetcher.let_go(&last);
        let file = answer.reply.map_err(Problem::Unknown).and_then(|reply| Sitemap::read(&reply));
        if let Ok(sitemap) = &file {
            self.enqueue(&url, &sitemap.children);
        }
        if matches!(file, Ok(_) | Err(Problem::Unknown(Gap::Unreachable(_)))) {
            self.fallbacks.clear();
        }
        Some(Located { url, file })
    }

    fn enqueue(&mut self, base: &Url, locations: &[String]) {
        for listed in locations.iter().filter_map(|location| base.join(location).ok()) {
            let url = self.fetcher.route().listed(&listed).unwrap_or(listed);
            if self.seen.len() < self.max_files && self.seen.insert(url.clone()) {
                self.queue.push_back(url);
            }
        }
    }
}
