//! Small conventions, each with an address or a header of its own.

use std::collections::{BTreeMap, HashSet};

use crawlsight_facts::formats::llms_txt::LlmsTxt;
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::formats::sitemap::Sitemap;
use crawlsight_facts::http::sniff::{self, Shape};
use crawlsight_facts::http::web_link::WebLink;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::Format;
use crawlsight_facts::page::commerce::amounts;
use crawlsight_facts::page::markdown::Document;
use crawlsight_facts::{Gap, Page, Reply};
use url::Url;

use super::guidance::file_at;
use super::links::{home, is_related, main_text};
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::{Resource, Variant};
use crate::crawl::well_known;
use crate::topics::protocols::{self, Found, Ping};

/// No site has it.
pub const MISSING_PATH: &str = "/crawlsight-no-such-page";
const MAX_TRIED: usize = 3;
#[rustfmt::skip]
const AGENT_RELATIONS: [&str; 12] = [
    "sitemap", "api-catalog", "service-desc", "service-doc", "service-meta", "describedby", "help",
    "ard", "ai-catalog", "llms-txt", "llms-full-txt", "https://api.w.org/",
];
/// A view that shares more of its words with the page is the page, with whatever rotates on it.
const SAME_PAGE_PERCENT: usize = 60;

/// An address, and whether an area's llms.txt is there.
pub type AreaGuide = (Url, Result<(), Problem>);

/// What the site answers at an address that it cannot have.
pub struct MissingPage<'a> {
    pub resource: &'a Resource,
    pub reply: &'a Reply,
}

/// The home page with `?mode=agent`.
pub enum AgentView {
    /// The site takes no notice of the parameter.
    Ignored,
    /// In this format, such as "Markdown".
    Own(&'static str),
    /// A predicate, such as "answers 500".
    Broken(String),
}

/// The list of feeds that robots.txt names.
pub struct SchemaMap<'a> {
    pub resource: &'a Resource,
    /// The first few.
    pub feeds: Result<Vec<Ping<'a>>, Problem>,
}

impl MissingPage<'_> {
    /// Whether it is Markdown, plain text or JSON.
    pub fn is_plain(&self) -> bool {
        let text = self.reply.captured_text();
        matches!(sniff::shape(text), Shape::Text | Shape::Json) && !sniff::holds_html(text)
    }

    /// Whether it gives an address to go on to, other than the one that was asked for.
    pub fn has_pointers(&self) -> bool {
        let is_other = |url: &Url| !url.path().contains(MISSING_PATH);
        let is_ours = |url: &Url| {
            let [one, other] =
                [url, &self.reply.url].map(|it| it.host_str().map(super::links::registered));
            // A server's stock page links to its vendor. A private copy links to its public name.
            one == other
                || self.reply.url.domain().is_none_or(|it| it == "localhost") && self.is_plain()
        };
        let links = self.reply.page().into_iter().flat_map(|page| &page.links);
        let mut linked = links.map(|link| link.url.clone());
        let words = self
            .reply
            .captured_text()
            .split(|c: char| c.is_whitespace() || "\"'`()<>,".contains(c));
        let is_address = |it: &&str| {
            it.starts_with("http")
                || it.strip_prefix('/').is_some_and(|it| it.starts_with(char::is_alphabetic))
        };
        let mut written =
            words.take(5000).filter(is_address).filter_map(|it| self.reply.url.join(it).ok());
        let leads_on = |url: Url| is_other(&url) && is_ours(&url);
        linked.any(leads_on) || self.is_plain() && written.any(leads_on)
    }
}

/// Asked for as an agent that prefers Markdown asks, unless the site cannot take that.
pub fn missing_page<'a>(lookup: &Lookup<'a>) -> Result<MissingPage<'a>, Gap> {
    let url = lookup.scope.beside_home(MISSING_PATH);
    let mut resource = lookup.get(&url, Variant::Markdown)?;
    if matches!(resource.answer.status(), Some(406 | 415 | 500)) {
        resource = lookup.get(&url, Variant::Browser)?;
    }
    Ok(MissingPage { resource, reply: resource.answer.reply.as_ref().map_err(Gap::clone)? })
}

pub fn agent_view<'a>(lookup: &Lookup<'a>) -> Result<(&'a Resource, AgentView), Gap> {
    let home = home(lookup)?;
    let mut url = home.url.clone();
    url.query_pairs_mut().append_pair("mode", "agent");
    let resource = lookup.get(&url, Variant::Browser)?;
    let view = match resource.answer.status() {
        Some(400 | 404 | 410) => AgentView::Ignored,
        Some(500) => AgentView::Broken("answers 500".into()),
        _ => view(resource.answer.served()?, home)?,
    };
    Ok((resource, view))
}

/// The home page's `Link` headers that are of use to an agent, the first few with their targets.
pub fn header_links<'a>(lookup: &Lookup<'a>) -> Result<Vec<(WebLink, Ping<'a>)>, Gap> {
    let is_useful = |link: &WebLink| {
        AGENT_RELATIONS.iter().any(|relation| link.is(relation))
            || link.is("alternate") && link.media_type.as_deref() == Some("text/markdown")
    };
    let links = home(lookup)?.header_links().into_iter().filter(is_useful).take(MAX_TRIED);
    let tried = links.map(|link| {
        let is_page =
            ["service-doc", "help", "describedby", "alternate"].iter().any(|it| link.is(it));
        let ping = protocols::ping_target(lookup, link.url.clone(), is_page);
        (link, ping)
    });
    Ok(tried.collect())
}

/// The llms.txt files of the site's areas: those that its own links to, or else those that its
/// largest sections may have. None without an llms.txt.
pub fn area_guides(lookup: &Lookup) -> Result<Option<Vec<AreaGuide>>, Gap> {
    let Some((resource, root)) = llms_txt(lookup)? else { return Ok(None) };
    let ours = root.links.iter().filter(|link| is_related(lookup, &link.url));
    let ours: Vec<Url> = ours.map(|link| lookup.survey.scope.locate(&link.url)).collect();
    let mut seen = HashSet::from([&resource.asked]);
    let linked = ours.iter().filter(|url| is_area_guide(url) && seen.insert(url));
    let mut urls: Vec<Url> = linked.take(MAX_TRIED).cloned().collect();
    if urls.is_empty() {
        urls = likely_areas(lookup, &ours).filter(|url| *url != resource.asked).collect();
    }
    let read = |url: &Url| {
        let found = lookup.get(url, Variant::Glance)?;
        let reply = found.answer.reply.as_ref().map_err(Gap::clone)?;
        let (document, start) = (Document::read(reply)?, &reply.captured().bytes);
        let is_copy = resource.file().is_ok_and(|root| root.captured().bytes.starts_with(start));
        match () {
            () if is_copy => Err(Problem::Absent("it is a copy of the site's own".into())),
            () if document.links == 0 && document.headings.is_empty() => {
                Err(Problem::Malformed("it has no heading or link".into()))
            }
            () => Ok(()),
        }
    };
    Ok(Some(urls.into_iter().map(|url| (url.clone(), read(&url))).collect()))
}

fn likely_areas<'a>(lookup: &Lookup<'a>, links: &[Url]) -> impl Iterator<Item = Url> + use<'a> {
    let mut sizes = BTreeMap::<&str, usize>::new();
    let own = links.iter().filter(|url| lookup.survey.own(url).is_some());
    let inner = own.filter_map(|url| url.path().strip_prefix(&lookup.scope.home));
    for (section, _) in inner.filter_map(|path| path.split_once('/')) {
        *sizes.entry(section).or_default() += 1;
    }
    let mut sizes: Vec<_> = sizes.into_iter().filter(|(_, size)| *size > 1).collect();
    sizes.sort_by_key(|(_, size)| std::cmp::Reverse(*size));
    let urls =
        sizes.iter().take(2).map(|(it, _)| lookup.scope.beside_home(&format!("/{it}/llms.txt")));
    urls.collect::<Vec<_>>().into_iter()
}

pub(super) fn llms_txt<'a>(lookup: &Lookup<'a>) -> Result<Option<(&'a Resource, LlmsTxt)>, Gap> {
    let places = well_known::llms_txt(&lookup.survey.scope);
    for url in &places.usual {
        let resource = lookup.get(url, places.variant)?;
        if let Ok(file) = places.read(resource) {
            return Ok(Some((resource, file)));
        }
    }
    file_at(lookup, &places)
}

/// /pricing.md, and whether it has an amount with a currency.
pub fn pricing_md<'a>(lookup: &Lookup<'a>) -> Result<(&'a Resource, Result<bool, Problem>), Gap> {
    let resource = lookup.get(&lookup.scope.beside_home("/pricing.md"), Variant::Browser)?;
    let reply = resource.answer.reply.as_ref().map_err(Gap::clone)?;
    let states_prices = Document::read(reply).and_then(|document| {
        let text = reply.captured_text().replace(['*', '\\'], "");
        match amounts::with_currency(&text).is_empty() {
            true if !document.is_whole => Err(Gap::Cut.into()),
            is_empty => Ok(!is_empty),
        }
    });
    Ok((resource, states_prices))
}

/// None where robots.txt names none.
pub fn schema_map<'a>(lookup: &Lookup<'a>) -> Result<Option<SchemaMap<'a>>, Gap> {
    let Some(url) = named_in_robots(lookup, "schemamap")?.into_iter().next() else {
        return Ok(None);
    };
    let resource = lookup.get(&url, Variant::Browser)?;
    let map = Sitemap::read(resource.answer.reply.as_ref().map_err(Gap::clone)?);
    let feeds = map.map(|map| {
        let listed = map.pages.iter().map(|entry| &entry.loc).chain(&map.children);
        let urls = listed.filter_map(|loc| resource.url.join(loc).ok()).take(MAX_TRIED);
        urls.map(|url| protocols::ping_target(lookup, url, false)).collect()
    });
    Ok(Some(SchemaMap { resource, feeds }))
}

/// The catalog at AI Catalog's address, or where the home page or robots.txt says.
pub fn ai_catalog<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    let links = home(lookup).map(Reply::web_links).unwrap_or_default().into_iter();
    let linked = links.filter(|link| link.is("ai-catalog") || link.is("ard")).map(|link| link.url);
    let named = linked.chain(named_in_robots(lookup, "agentmap").unwrap_or_default());
    protocols::ai_catalog(lookup, &named.take(2).collect::<Vec<_>>())
}

/// Whichever catalog can be read.
pub fn any_catalog<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    match (protocols::ard_catalog(lookup), ai_catalog(lookup)) {
        (Ok(ard), _) if ard.is_readable => Ok(ard),
        (_, Ok(other)) => Ok(other),
        (Err(Problem::Absent(_)), unknown @ Err(Problem::Unknown(_))) => unknown,
        (ard, _) => ard,
    }
}

fn named_in_robots(lookup: &Lookup, key: &str) -> Result<Vec<Url>, Gap> {
    let robots = &lookup.survey.robots;
    match &robots.file {
        RobotsFile::Rules(rules) => Ok(rules
            .values_of(key)
            .filter_map(|it| robots.url.join(it).ok())
            .take(MAX_TRIED)
            .collect()),
        RobotsFile::Absent { .. } | RobotsFile::NotRobots { status: 200, .. } => Ok(Vec::new()),
        RobotsFile::Unknown(gap) => Err(gap.clone()),
        _ => Err(Gap::Withheld("robots.txt could not be read".into())),
    }
}

fn is_area_guide(url: &Url) -> bool {
    let path = url.path();
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_abridgement = ["full", "small", "medium", "ctx"].iter().any(|it| name.contains(it));
    name.ends_with(".txt") && (name.contains("llms") || path.contains("/llms/")) && !is_abridgement
}

fn view(reply: &Reply, home: &Reply) -> Result<AgentView, Gap> {
    if reply.body()?.is_empty() {
        return Ok(AgentView::Broken("is empty".into()));
    }
    if reply.digest() == home.digest() {
        return Ok(AgentView::Ignored);
    }
    let format = |reply: &Reply| match reply.page().map(|page| page.format) {
        Ok(Format::Html) => "HTML",
        Ok(Format::Markdown) => "Markdown",
        Ok(Format::Text) => "plain text",
        Err(_) if sniff::shape(reply.captured_text()) == Shape::Json => "JSON",
        Err(_) => "another format",
    };
    Ok(match (reply.page(), home.page()) {
        _ if format(reply) != format(home) => AgentView::Own(format(reply)),
        (Ok(page), Ok(usual)) if is_rewritten(page, usual) => AgentView::Own(format(reply)),
        _ => AgentView::Ignored,
    })
}

/// A feed is all new at each request too, so the view must also speak to agents.
fn is_rewritten(view: &Page, page: &Page) -> bool {
    let vocabulary = |page| -> HashSet<String> {
        let words = main_text(page).flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        words.take(20_000).filter(|word| word.len() > 2).map(str::to_lowercase).collect()
    };
    let (new, old) = (vocabulary(view), vocabulary(page));
    let shared = new.intersection(&old).count();
    let is_for_agents =
        ["agent", "agents", "api", "mcp", "llms", "openapi"].iter().any(|it| new.contains(*it));
    is_for_agents && 100 * shared < SAME_PAGE_PERCENT * new.len().max(old.len())
}
