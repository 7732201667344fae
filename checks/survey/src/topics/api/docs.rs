//! The developer docs that a grade reads.

use std::sync::Arc;

use crawlsight_facts::outcome::is_login_url;
use crawlsight_facts::page::{Format, Layer, SEAM};
use crawlsight_facts::text::words::{clip, has_word, key};
use crawlsight_facts::{Answer, Gap, Reply};
use url::Url;

use super::candidates::Candidates;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Variant;
use crate::crawl::survey::Kin;

const MAX_TEXT_BYTES: usize = 200_000;
const MAX_SAMPLED: usize = 20;
#[rustfmt::skip]
const FOLDERS: [&str; 20] = [
    "api", "apis", "apidocs", "apireference", "restapi", "docs", "doc", "documentation", "developer",
    "developers", "dev", "reference", "quickstart", "gettingstarted", "getstarted", "authentication",
    "sandbox", "swagger", "swaggerui", "redoc",
];
const EDITORIAL: [&str; 8] =
    ["blog", "news", "posts", "articles", "tag", "tags", "category", "forum"];
/// What is looked for among the links, and how many pages on each are read. Until an API is found,
/// only the first is.
#[rustfmt::skip]
const TOPICS: [(&[&str], usize); 5] = [
    (&["api", "apis", "developer", "developers", "swagger", "redoc", "graphql"], 2),
    (&["quickstart", "quick", "started", "onboarding"], 1),
    (&["authentication", "auth", "keys", "credentials"], 1),
    (&["sandbox", "testing", "environments"], 1),
    (&["docs", "documentation"], 1),
];

#[derive(Clone, Debug, Default)]
pub struct Docs {
    /// The home page and llms.txt are among them.
    pub guides: Vec<Guide>,
    /// Why a page of the docs could not be read, if one could not.
    pub gap: Option<Gap>,
    /// The same, of a page that is about an API by its name.
    pub(super) api_gap: Option<Gap>,
}

#[derive(Clone, Debug)]
pub struct Guide {
    pub reply: Arc<Reply>,
    /// A line to a block, without navigation and hidden text. Not safe to show.
    pub text: String,
    /// False for the home page and llms.txt, which are about much else.
    pub is_docs: bool,
}

pub(super) fn is_docs_url(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let mut is_docs = ["docs.", "developer.", "developers."].iter().any(|it| host.starts_with(it));
    for segment in url.path().split('/').take(4).filter(|it| !it.is_empty()) {
        let (stem, extension) = segment.split_once('.').unwrap_or((segment, "html"));
        let is_page = ["html", "htm", "md", "php"].contains(&extension)
            || extension.starts_with(|first: char| first.is_ascii_digit());
        if EDITORIAL.contains(&stem) || !is_page {
            return false;
        }
        is_docs |= stem.len() < 20 && FOLDERS.contains(&key(stem).as_str());
    }
    is_docs
}

pub(super) fn docs(lookup: &Lookup, has_api: bool) -> Docs {
    let mut docs = Docs::default();
    if lookup.survey.hints().rules_out(crate::crawl::capability::Capability::Api) {
        return docs;
    }
    let sampled = lookup.survey.pages.iter().filter(|it| it.path == "/" || is_docs_url(&it.url));
    for visit in sampled.take(MAX_SAMPLED) {
        docs.add(&visit.url, &visit.answer, is_docs_url(&visit.url));
    }
    if lookup.survey.llms_txt.file.is_ok()
        && let Ok(file) = lookup.get(&lookup.survey.llms_txt.url, Variant::Browser)
    {
        docs.add(&file.url, &file.answer, false);
    }
    let mut chosen: Vec<Url> = Vec::new();
    for (topic, count) in TOPICS.iter().take(if has_api { TOPICS.len() } else { 1 }) {
        // A docs portal's own links lead to the pages that the sample lacks.
        let portals = docs.guides.iter().filter(|guide| has_api && guide.is_docs);
        let onward = portals.filter_map(|guide| guide.reply.page().ok());
        let onward = onward.flat_map(|page| page.links.iter().take(500));
        let onward = onward.filter(|link| {
            is_docs_url(&link.url) && lookup.survey.is_kin(&link.url, Kin::Siblings)
        });
        let links =
            lookup.survey.derived::<Candidates>().docs.iter().map(|(url, text)| (url, text));
        let mut links: Vec<Url> = links
            .chain(onward.map(|link| (&link.url, &link.text)))
            .filter(|(url, text)| is_about(url, text, topic) && may_read(lookup, url))
            .map(|(url, _)| lookup.survey.scope.locate(url))
            .collect();
        links.sort_by_cached_key(|url| (url.path().matches('/').count(), url.to_string()));
        links.dedup();
        for url in links.into_iter().take(*count) {
            let is_sampled = lookup.survey.pages.iter().any(|visit| visit.url == url);
            if !is_sampled && !chosen.contains(&url) {
                match lookup.get(&url, Variant::Browser) {
                    Ok(page) => docs.add(&url, &page.answer, true),
                    Err(gap) => docs.miss(&url, gap),
                }
                chosen.push(url);
            }
        }
        // The later topics are chosen from these pages too.
        if lookup.is_waiting() {
            break;
        }
    }
    docs
}

fn may_read(lookup: &Lookup, url: &Url) -> bool {
    // Below `/api/` a link is as likely to be a call as a page.
    let may_act =
        url.path().starts_with("/api/") && crate::topics::safe_get::sounds_active(url.path());
    !lookup.survey.is_disallowed(url) && !may_act && url.query().is_none() && !is_login_url(url)
}

fn is_about(url: &Url, text: &str, topic: &[&str]) -> bool {
    let name = url.path().rsplit('/').find(|it| !it.is_empty()).or(url.host_str());
    has_word(name.unwrap_or_default(), topic) || text.len() < 40 && has_word(text, topic)
}

impl Docs {
    fn miss(&mut self, url: &Url, gap: Gap) {
        if is_about(url, "", TOPICS[0].0) {
            self.api_gap.get_or_insert_with(|| gap.clone());
        }
        self.gap.get_or_insert(gap);
    }

    fn add(&mut self, url: &Url, answer: &Answer, is_docs: bool) {
        match answer.served().and_then(|reply| Ok((reply, reply.page()?))) {
            Ok((reply, page)) => {
                // A viewer shows only the description, which is read for itself.
                let is_viewer = || super::locate::viewed(reply).is_some();
                if is_docs && page.is_empty_shell() && !is_viewer() {
                    let path = crawlsight_facts::text::excerpt(reply.url.path(), 120);
                    self.miss(url, Gap::Withheld(format!("{path} shows nothing without scripts")));
                }
                self.guides.push(Guide { reply: reply.clone(), text: text_of(reply), is_docs });
            }
            Err(Gap::NotAPage(_)) => {}
            Err(_) if matches!(answer.status(), Some(404 | 410)) || !is_docs => {}
            Err(gap) => self.miss(url, gap),
        }
    }
}

fn text_of(reply: &Reply) -> String {
    let Some(page) = reply.page().ok().filter(|page| page.format == Format::Html) else {
        return clip(reply.captured_text(), MAX_TEXT_BYTES).to_owned();
    };
    let mut text = String::new();
    for block in &page.blocks {
        let zone = block.zone;
        if zone.layer == Layer::Body && !zone.chrome && !zone.hidden && text.len() < MAX_TEXT_BYTES
        {
            text.extend(clip(&block.text, MAX_TEXT_BYTES).split(SEAM));
            text.push('\n');
        }
    }
    text
}
