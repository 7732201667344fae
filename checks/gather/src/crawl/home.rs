//! Finds the folder that a site is in, and the files that describe it.
//!
//! Most sites have a host to themselves. A project's pages on a shared host, or a blog in a
//! subfolder, do not, and the host's root says nothing about them.

use crawlsight_facts::formats::llms_txt::LlmsTxt;
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::formats::sitemap::Sitemap;
use crawlsight_facts::http::scope::{is_folder, is_within};
use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::distinct;
use crawlsight_survey::crawl::survey::{Located, Visit, has_enough_sitemaps};
use url::Url;

use super::files::{self, Sitemaps};
use super::visit;
use crate::Fetcher;

const MAX_DEPTH: usize = 3;
/// With those that cannot be read.
const MAX_SITEMAP_FILES: usize = 120;
/// Once the sitemaps have given this many URLs, a further file keeps only its first ones.
const KEPT_ENTRIES: usize = 100_000;
const KEPT_ENTRIES_OF_A_FURTHER_FILE: usize = 2000;

type SitemapFile = Located<Result<Sitemap, Problem>>;

pub(super) struct Home {
    /// With both slashes.
    pub folder: String,
    pub sitemaps: Vec<SitemapFile>,
    pub llms_txt: Located<Result<LlmsTxt, Problem>>,
}

impl Home {
    pub async fn of_host(
        fetcher: &Fetcher,
        robots: &RobotsFile,
        llms_txt: Located<Result<LlmsTxt, Problem>>,
    ) -> Self {
        let sitemaps = read(Sitemaps::new(fetcher, robots, MAX_SITEMAP_FILES)).await;
        Self { folder: "/".into(), sitemaps, llms_txt }
    }

    /// The outermost folder around the key pages that is a site of its own, or else the host.
    ///
    /// The pages of an `earlier` grade settle it, so that a release which loses its home page is
    /// not taken for a smaller site.
    pub async fn narrowed(self, fetcher: &Fetcher, keys: &[Visit], earlier: &[String]) -> Self {
        let links = linked_paths(fetcher, keys);
        let folders = folders(keys, &links);
        let was_home = |folder: &str| earlier.iter().any(|path| is_folder(folder, path));
        if was_home("/") {
            return self;
        }
        if let Some(folder) = folders.iter().find(|folder| was_home(folder)) {
            let inner = self.files_in(fetcher, folder).await;
            return self.around(inner);
        }
        let mut is_in_a_section = false;
        for folder in folders {
            let inner = self.files_in(fetcher, &folder).await;
            if inner.llms_txt.file.is_err() && self.has_section(&folder) {
                is_in_a_section = true;
                continue;
            }
            let has_files =
                inner.llms_txt.file.is_ok()
                    || self.sitemaps.iter().chain(&inner.sitemaps).any(|sitemap| {
                        sitemap.file.is_ok() && is_within(&folder, sitemap.url.path())
                    });
            let outside: Vec<_> = links.iter().filter(|it| !is_within(&folder, it)).collect();
            let stays_inside = !is_in_a_section && outside.is_empty();
            // A site that was built for another host keeps a few links to that host's pages.
            let has_strays =
                !is_in_a_section && 2 * outside.len() < links.len() && !outside.contains(&&"/");
            // A configured origin is watched as a whole, for as long as it has a root.
            let is_plain =
                !fetcher.route().is_to_origin() && (has_files || stays_inside && !links.is_empty());
            if (has_files || stays_inside || has_strays)
                && (is_plain || lacks_root(fetcher).await)
                && has_page(fetcher, keys, &folder).await
            {
                return self.around(inner);
            }
        }
        self
    }

    /// Whether the host's own sitemaps list the folder's pages among others.
    fn has_section(&self, folder: &str) -> bool {
        let outer = self.sitemaps.iter().filter(|it| !is_within(folder, it.url.path()));
        let lists = |is_inside| {
            outer.clone().flat_map(pages).any(|url| is_within(folder, url.path()) == is_inside)
        };
        lists(true) && lists(false)
    }

    /// With no sitemaps if those of the host already list the folder's pages.
    async fn files_in(&self, fetcher: &Fetcher, folder: &str) -> Self {
        let sitemaps = match self.sitemaps.iter().any(|sitemap| covers(sitemap, folder)) {
            true => Vec::new(),
            false => read(Sitemaps::in_folder(fetcher, folder, MAX_SITEMAP_FILES)).await,
        };
        let llms_txt = files::llms_txt_in(fetcher, folder).await;
        Self { folder: folder.into(), sitemaps, llms_txt }
    }

    /// `inner`, with the host's files where it has none of its own.
    fn around(self, mut inner: Self) -> Self {
        if inner.sitemaps.is_empty() {
            let is_own = |it: &SitemapFile| {
                is_within(&inner.folder, it.url.path()) || covers(it, &inner.folder)
            };
            inner.sitemaps = self.sitemaps.into_iter().filter(is_own).collect();
        }
        if matches!(inner.llms_txt.file, Err(Problem::Absent(_))) && self.llms_txt.file.is_ok() {
            inner.llms_txt = self.llms_txt;
        }
        inner
    }
}

fn pages(sitemap: &SitemapFile) -> impl Iterator<Item = Url> {
    let entries = sitemap.file.iter().flat_map(|file| &file.pages);
    entries.filter_map(|entry| sitemap.url.join(&entry.loc).ok())
}

fn covers(sitemap: &SitemapFile, folder: &str) -> bool {
    pages(sitemap).any(|url| is_within(folder, url.path()))
}

/// Where the key pages link to on their host, themselves aside.
fn linked_paths<'a>(fetcher: &Fetcher, keys: &'a [Visit]) -> Vec<&'a str> {
    let read = keys.iter().filter_map(|key| key.answer.served().ok()?.page().ok());
    let urls = read.flat_map(|page| &page.links).map(|link| &link.url);
    let paths = urls.filter(|url| fetcher.route().is_own(url)).map(Url::path);
    distinct(paths.filter(|path| keys.iter().all(|key| key.url.path() != *path)))
}

/// The folders that hold every key page, the outermost first. `/docs` is one if links lead below it.
fn folders(keys: &[Visit], links: &[&str]) -> Vec<String> {
    let Some(first) = keys.first() else { return Vec::new() };
    let mut path = first.url.path().to_owned();
    let below = format!("{path}/");
    if links.iter().any(|link| link.starts_with(&below)) {
        path = below;
    }
    let ends = path.match_indices('/').skip(1).take(MAX_DEPTH);
    let holds = |folder: &&str| {
        keys.iter().all(|key| {
            let asked = key.path.split('?').next().unwrap_or_default();
            is_within(folder, asked) && is_within(folder, key.url.path()) && !acts(&key.url)
        })
    };
    ends.map(|(end, _)| &path[..=end]).filter(holds).map(str::to_owned).collect()
}

/// A folder with no index is often forbidden.
async fn lacks_root(fetcher: &Fetcher) -> bool {
    let root = visit(fetcher, "/".into(), false).await;
    matches!(root.answer.outcome(), Outcome::NotFound | Outcome::Blocked)
}

async fn has_page(fetcher: &Fetcher, keys: &[Visit], folder: &str) -> bool {
    if keys.iter().any(|key| is_folder(folder, &key.path)) {
        return true;
    }
    let page = visit(fetcher, folder.into(), false).await;
    page.answer.served().is_ok() && is_within(folder, page.url.path())
}

async fn read(mut walk: Sitemaps) -> Vec<SitemapFile> {
    let (mut sitemaps, mut entries) = (Vec::new(), 0);
    while let Some(mut sitemap) = walk.next().await {
        if let Ok(file) = &mut sitemap.file {
            if entries >= KEPT_ENTRIES && file.pages.len() > KEPT_ENTRIES_OF_A_FURTHER_FILE {
                file.pages.truncate(KEPT_ENTRIES_OF_A_FURTHER_FILE);
                file.pages.shrink_to_fit();
                file.complete = false;
            }
            entries += file.pages.len();
        }
        sitemaps.push(sitemap);
        if has_enough_sitemaps(sitemaps.iter().filter(|it| it.file.is_ok()).count(), entries) {
            break;
        }
    }
    sitemaps
}
