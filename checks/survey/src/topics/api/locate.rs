//! Finds the site's own OpenAPI description.

use std::sync::Arc;

use crawlsight_facts::formats::openapi::description::Description;
use crawlsight_facts::formats::openapi::starts_as_description;
use crawlsight_facts::http::scope::under;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::{LazyRegex, first_distinct};
use crawlsight_facts::{Gap, Reply};
use url::Url;

use super::Docs;
use super::candidates::Candidates;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::{Resource, Variant};
use crate::crawl::survey::Kin;
use crate::crawl::well_known::linked_descriptions;
use crate::topics::protocols;

const MAX_NAMED: usize = 4;
/// Where frameworks put it. These are tried only on a site that shows some sign of an API.
const FRAMEWORK_PATHS: [&str; 10] = [
    "/openapi.yml",
    "/swagger.yaml",
    "/v3/api-docs",
    "/v2/api-docs",
    "/swagger/v1/swagger.json",
    "/api/swagger.json",
    "/api/v1/openapi.json",
    "/api/schema/",
    "/api-json",
    "/docs/openapi.json",
];
const VIEWERS: [&str; 5] = ["SwaggerUIBundle", "redoc", "rapi-doc", "elements-api", "@scalar/"];

/// How each viewer is told where the description is.
static VIEWED: LazyRegex = LazyRegex::new(
    r#"(?:\burl["']?\s*:|spec-url=|data-url=|apiDescriptionUrl=|Redoc\.init\()\s*["']([^"'\s]+)["']"#,
);

/// A description, or else what is wrong at the most telling place.
#[derive(Clone, Debug)]
pub struct Described {
    pub resource: Resource,
    /// [`Problem::Unknown`] for one that is there and too large to read, or was cut short.
    pub file: Result<Arc<Description>, Problem>,
}

impl Described {
    pub fn is_there(&self) -> bool {
        !matches!(self.file, Err(Problem::Absent(_)))
    }
}

/// `guesses` has the bases of the calls that the docs show, if anything suggests an API.
pub(super) fn description(
    lookup: &Lookup,
    docs: &Docs,
    guesses: Option<&[Url]>,
) -> Result<Described, Gap> {
    if let Some(url) = lookup.survey.hints().openapi_url(&lookup.survey.scope) {
        return described(lookup, &url);
    }
    let places = &lookup.survey.derived::<Candidates>().places;
    let (mut broken, mut gap, mut absent) = (None, None, None);
    // Each tier is asked for only if those before it had none.
    for tier in 0..4 {
        let (urls, is_binding) = match tier {
            0 => (places.usual.clone(), true),
            1 => (places.unusual.clone(), false),
            2 => (named(lookup, docs), true),
            _ => (guesses.map(|bases| guessed(lookup, bases)).unwrap_or_default(), false),
        };
        for url in &urls {
            match described(lookup, url) {
                Ok(found) if !found.is_there() => absent = absent.or(Some(found)),
                Ok(found) if tier == 1 && !is_own(lookup, &found) => {}
                Ok(found) if found.file.is_ok() => return Ok(found),
                Ok(found) => broken = broken.or(Some(found)),
                Err(why) => {
                    // Only a link promises a description. A refused guess says nothing.
                    let is_linked = lookup.survey.own(url).is_none()
                        && lookup.survey.is_kin(url, Kin::Siblings);
                    gap = gap.or((is_binding || tier == 1 && is_linked).then_some(why));
                }
            }
        }
        if lookup.is_waiting() && tier == 2 {
            break;
        }
    }
    broken.or(absent.filter(|_| gap.is_none())).ok_or(gap.unwrap_or(Gap::NoBody))
}

fn described(lookup: &Lookup, url: &Url) -> Result<Described, Gap> {
    let resource = lookup.get(url, Variant::Json)?;
    let reply = resource.answer.reply.as_ref().map_err(Gap::clone)?;
    match reply.derived::<Arc<Description>>().cloned() {
        Err(Problem::Unknown(gap)) if !starts_as_description(reply) => Err(gap),
        file => Ok(Described { resource: resource.clone(), file }),
    }
}

/// An article may link to anybody's description.
fn is_own(lookup: &Lookup, found: &Described) -> bool {
    let mut servers = found.file.iter().flat_map(|file| &file.servers);
    lookup.survey.is_kin(&found.resource.asked, Kin::Siblings)
        || servers.any(|server| lookup.survey.is_kin(&server.url, Kin::Siblings))
}

fn named(lookup: &Lookup, docs: &Docs) -> Vec<Url> {
    let catalog = protocols::catalogued_descriptions(&Lookup::new(lookup.survey, lookup.resources));
    let pages = || docs.guides.iter().map(|guide| &guide.reply);
    let linked = pages().flat_map(|reply| linked_descriptions(reply));
    let viewed = pages().filter_map(|reply| viewed(reply));
    let found = linked.chain(viewed).filter(|url| lookup.survey.is_kin(url, Kin::Siblings));
    let declared = lookup.survey.derived::<Candidates>().declared.iter().cloned();
    first_distinct(MAX_NAMED, declared.chain(catalog).chain(found))
}

fn guessed(lookup: &Lookup, bases: &[Url]) -> Vec<Url> {
    let elsewhere = bases.iter().find(|url| lookup.survey.own(url).is_none());
    let own = FRAMEWORK_PATHS.map(|path| lookup.survey.url(path));
    elsewhere.map(|base| under(base, "/openapi.json")).into_iter().chain(own).collect()
}

/// The description that a page of Swagger UI, Redoc or the like shows.
pub(super) fn viewed(reply: &Reply) -> Option<Url> {
    let html = reply.captured_text();
    let start = VIEWERS.iter().filter_map(|it| html.find(it)).min()?;
    // The viewer's script may come after the element that names the description.
    let near = html.get(html.floor_char_boundary(start.saturating_sub(600))..)?;
    reply.url.join(&VIEWED.captures(crawlsight_facts::text::words::clip(near, 4000))?[1]).ok()
}
