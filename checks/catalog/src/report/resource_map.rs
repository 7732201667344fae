//! What a grade read of a site.

use std::collections::BTreeSet;

use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::{Answer, BodyKind};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::survey::Visit;
use serde::{Deserialize, Serialize};
use url::Url;

const MAX_LINKS_SHOWN: usize = 20;
const MAX_LINK_BYTES: usize = 300;
/// Further pages are listed without their links.
const MAX_PAGES_WITH_LINKS: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MappedResource {
    /// A path, or the URL of something on another host.
    pub path: String,
    pub kind: ResourceKind,
    /// None where there was no reply.
    pub status: Option<u16>,
    /// Where its redirects ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub landed_on: Option<String>,
    /// How many of the site's URLs it links to or lists.
    pub links: usize,
    /// The first of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links_to: Vec<String>,
    /// The agents that it was asked for as.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub agents: Vec<String>,
    /// Where it landed is listed or was plainly an ordinary page, and so is safe to fetch again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repeatable: bool,
    /// The site has a sitemap, and that or llms.txt lists this page.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub listed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResourceKind {
    KeyPage,
    Page,
    Sitemap,
    /// Anything else that was served and is not HTML.
    File,
}

impl MappedResource {
    /// `nth` is its place among the grade's pages.
    pub(crate) fn page(page: &Visit, nth: usize, survey: &Survey) -> Self {
        let kind = if page.is_key { ResourceKind::KeyPage } else { ResourceKind::Page };
        let read = page.answer.served().ok().and_then(|reply| reply.page().ok());
        let links = read.into_iter().flat_map(|read| &read.links).map(|link| link.url.clone());
        let mut mapped = Self::new(page.path.clone(), kind, &page.answer).linking(links, survey);
        if nth >= MAX_PAGES_WITH_LINKS {
            mapped.links_to = Vec::new();
        }
        Self {
            landed_on: (page.redirects > 0).then(|| place_of(&page.url, survey)),
            agents: page.trials.iter().map(|trial| trial.token.clone()).collect(),
            repeatable: page.is_repeatable,
            listed: survey.listing.sampled.contains_key(&page.path) && survey.has_sitemap(),
            ..mapped
        }
    }

    /// The sitemaps, then the other files by path.
    pub(crate) fn files(survey: &Survey) -> Vec<Self> {
        let mut files: Vec<Self> = Vec::new();
        for resource in survey.resources.all() {
            let is_file = resource.file().is_ok_and(|reply| reply.kind() != BodyKind::Html);
            let path = place_of(&resource.asked, survey);
            // A page's Markdown copy has the page's own path.
            if is_file && !survey.pages.iter().any(|page| page.path == path) {
                files.push(Self::new(path, ResourceKind::File, &resource.answer));
            }
        }
        let llms_txt = place_of(&survey.llms_txt.url, survey);
        let listed = || survey.llms_txt.file.iter().flat_map(|file| &file.links);
        for file in files.iter_mut().filter(|file| file.path == llms_txt) {
            *file = file.clone().linking(listed().map(|link| link.url.clone()), survey);
        }
        files.sort_by(|one, next| (&one.path, one.status).cmp(&(&next.path, next.status)));
        files.dedup_by(|one, next| one.path == next.path);

        let sitemaps = survey.sitemaps.iter().filter_map(|sitemap| {
            let (pages, path) =
                (&sitemap.file.as_ref().ok()?.pages, place_of(&sitemap.url, survey));
            let first = pages.iter().take(MAX_LINKS_SHOWN);
            let first = first.filter_map(|entry| sitemap.url.join(&entry.loc).ok());
            let shown = first.map(|url| place_of(&url, survey));
            Some(Self {
                path,
                kind: ResourceKind::Sitemap,
                status: Some(200),
                landed_on: None,
                links: pages.len(),
                links_to: shown.filter(|path| path.len() <= MAX_LINK_BYTES).collect(),
                agents: Vec::new(),
                repeatable: false,
                listed: false,
            })
        });
        let sitemaps: Vec<_> = sitemaps.collect();
        files.retain(|file| !sitemaps.iter().any(|sitemap| sitemap.path == file.path));
        let mut files = [sitemaps, files].concat();
        for file in &mut files {
            let tried = survey.agent_files.iter().filter(|tried| tried.path == file.path);
            file.agents = tried.flat_map(|it| &it.trials).map(|it| it.token.clone()).collect();
        }
        files
    }

    pub fn is_page(&self) -> bool {
        matches!(self.kind, ResourceKind::KeyPage | ResourceKind::Page)
    }

    fn new(path: String, kind: ResourceKind, answer: &Answer) -> Self {
        let (status, links_to, agents) = (answer.status(), Vec::new(), Vec::new());
        Self {
            path,
            kind,
            status,
            landed_on: None,
            links: 0,
            links_to,
            agents,
            repeatable: false,
            listed: false,
        }
    }

    fn linking(self, links: impl Iterator<Item = Url>, survey: &Survey) -> Self {
        let own: BTreeSet<String> =
            links.filter_map(|link| survey.own(&link)).map(|url| url.path().to_owned()).collect();
        let links = own.len();
        let shown = own.into_iter().filter(|path| path.len() <= MAX_LINK_BYTES);
        Self { links, links_to: shown.take(MAX_LINKS_SHOWN).collect(), ..self }
    }
}

fn place_of(url: &Url, survey: &Survey) -> String {
    survey.own(url).map_or_else(|| url.to_string(), |own| path_of(&own).to_owned())
}
