//! Finds the robots.txt and the sitemaps that a log is read against.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crawlsight_config::{Settings, Site};
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::formats::sitemap::Sitemap;
use crawlsight_facts::http::scope::under;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Capture, Reply};
use crawlsight_gather::crawl::files::{self, Sitemaps};
use crawlsight_gather::crawl::inventory::InventoryBuilder;
use crawlsight_gather::{Fetcher, FixedRate, Route};
use url::Url;

use super::Rules;
use crate::cli::{robots, target};
use crate::grading;
use crate::util::failure::Failure;
use crate::util::mask::{mask_url, nothing_listed};
use crate::util::runtime::block_on;

const MAX_SITEMAP_FILES: usize = 100;
/// The sitemap protocol's limit.
const MAX_SITEMAP_BYTES: u64 = 50 << 20;

pub struct SiteFiles<'a> {
    settings: &'a Settings,
    pub listed: InventoryBuilder,
    /// The site's own sitemaps are read only if no file stands for them.
    has_files: bool,
}

impl<'a> SiteFiles<'a> {
    pub fn new(settings: &'a Settings, sitemaps: &[PathBuf]) -> Result<Self, Failure> {
        let mut new =
            Self { settings, listed: InventoryBuilder::default(), has_files: !sitemaps.is_empty() };
        for path in sitemaps {
            new.read_file(path).map_err(|cause| {
                Failure::usage(format!("cannot read the sitemap {}: {cause}", path.display()))
            })?;
        }
        Ok(new)
    }

    /// `source` is a file or a URL. The inner error says why there are no rules.
    pub fn rules_at(&mut self, source: &str) -> Result<Result<Rules, String>, Failure> {
        let is_url = source.contains("://");
        let name = if is_url { mask_url(source, &nothing_listed) } else { source.to_owned() };
        let (name, file) = (excerpt(&name, 200), robots::read(source, self.settings)?);
        if is_url {
            let fetcher = self.fetcher(Route::direct(&target::parse(source)?, false), None)?;
            block_on(async {
                self.read_sitemaps(&fetcher, &file).await;
                Ok(())
            })?;
        }
        Ok(rules_in(file, &name).map(|robots| Rules { source: name, robots, site: None }))
    }

    /// Crawlers go by the public copy, so that is tried first.
    pub async fn rules_of_site(&mut self, index: usize) -> Result<Result<Rules, String>, Failure> {
        let site = &self.settings.sites[index];
        let public = site.public_url.as_ref().map(|url| (url, Route::direct(url, false)));
        let origin = (&site.origin, Route::to_upstream(site, &self.settings.upstream(site)));
        let mut causes = Vec::new();
        for (root, route) in public.into_iter().chain([origin]) {
            let fetcher = self.fetcher(route, Some(site))?;
            let source = under(root, "/robots.txt").to_string();
            match files::robots(&fetcher).await.0.file {
                // An edge that refuses crawlsight may well show its rules to crawlers.
                RobotsFile::Absent { status: status @ (401 | 403) } if *root != site.origin => {
                    causes.push(format!("{source} answers {status}"));
                }
                file => match rules_in(file.clone(), &source) {
                    Ok(robots) => {
                        self.read_sitemaps(&fetcher, &file).await;
                        return Ok(Ok(Rules { source, robots, site: Some(index) }));
                    }
                    Err(cause) => causes.push(cause),
                },
            }
        }
        Ok(Err(causes.join(", and ")))
    }

    fn fetcher(&self, route: Route, site: Option<&Site>) -> Result<Fetcher, Failure> {
        let pace = Arc::new(FixedRate::new(None, Duration::from_mins(1)));
        Ok(Fetcher::new(route, &grading::options(self.settings, site), pace)?)
    }

    async fn read_sitemaps(&mut self, fetcher: &Fetcher, robots: &RobotsFile) {
        let mut walk = Sitemaps::new(fetcher, robots, MAX_SITEMAP_FILES);
        while !self.has_files
            && let Some(found) = walk.next().await
        {
            found.file.iter().for_each(|sitemap| self.add(&found.url, sitemap));
        }
    }

    fn read_file(&mut self, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MAX_SITEMAP_BYTES).read_to_end(&mut bytes)?;
        let mut url = Url::parse("https://site.invalid/")?;
        url.set_path(&path.file_name().unwrap_or_default().to_string_lossy());
        let body = Capture { bytes: bytes.into(), gap: None };
        let sitemap = Sitemap::read(&Reply::new(url.clone(), 200, Default::default(), body))
            .map_err(|problem| problem.to_string())?;
        if sitemap.pages.is_empty() {
            return Err("it lists no page. For an index, give each of its files".into());
        }
        self.add(&url, &sitemap);
        Ok(())
    }

    fn add(&mut self, file: &Url, sitemap: &Sitemap) {
        let urls = sitemap.pages.iter().filter_map(|entry| file.join(&entry.loc).ok());
        urls.for_each(|url| self.listed.add(&url, file.path()));
    }
}

fn rules_in(file: RobotsFile, source: &str) -> Result<Arc<Robots>, String> {
    match file {
        RobotsFile::Rules(rules) => Ok(rules),
        RobotsFile::Absent { .. } => Ok(Arc::default()),
        RobotsFile::ServerError { status } => Err(format!("{source} answers {status}")),
        RobotsFile::NotRobots { what, .. } => Err(format!("{source} is {what}")),
        RobotsFile::Unknown(gap) => Err(format!("{source} could not be read ({gap})")),
    }
}
