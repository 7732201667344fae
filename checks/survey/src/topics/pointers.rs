//! The links that each page is asked to have, and which of their targets a grade fetches.

use crawlsight_facts::Page;
use crawlsight_facts::page::commerce::urls::names_article;
use crawlsight_facts::page::{Link, language, words};
use crawlsight_facts::text::LazyRegex;
use crawlsight_facts::text::language::Vocabulary;
use url::Url;

use crate::crawl::resource::Variant;
use crate::crawl::survey::Visit;
use crate::crawl::well_known::{linked_descriptions, page_scope};

/// A longer link is a headline.
const MAX_LABEL_WORDS: usize = 5;
const MAX_BLOCKS: usize = 5000;
#[rustfmt::skip]
const API_SEGMENTS: [&str; 5] = ["api", "api-reference", "api-docs", "swagger", "openapi"];
/// A language or a library has these too.
const REFERENCE_SEGMENTS: [&str; 3] = ["reference", "endpoint", "endpoints"];

static GLOSSARY: LazyRegex = LazyRegex::new(
    "(?i)gloss?[aá]i?r|terminolo|woordenlijst|begrippen|słowni[kc]|глоссари|термин|sözlü[kğ]|terimler|用語|术语|術語|词汇|詞彙|용어",
);
/// These are written alike in any language.
static HTTP: LazyRegex = LazyRegex::new(
    r"(?-u)\b(?:GET|POST|PUT|PATCH|DELETE)[ \x1f]+(?:/|https?:)|\bcurl[ \x1f]|\bREST(?:ful)?\b|\b(?i:endpoints?|openapi|swagger)\b",
);

/// Each target that is worth a fetch. All are on the page's own site.
pub fn targets(visit: &Visit) -> impl Iterator<Item = (Url, Variant)> {
    let pages = [canonical(visit), glossary(visit)].into_iter().flatten();
    pages.map(|url| (url, Variant::Browser)).chain(schema(visit).map(|url| (url, Variant::Json)))
}

/// Another page on the same host. A copy's canonical URLs name production, where paths may differ.
pub fn canonical(visit: &Visit) -> Option<Url> {
    let named = page(visit)?.canonical.clone();
    named.filter(|url| url.origin() == visit.url.origin() && *url != visit.url)
}

pub fn glossary(visit: &Visit) -> Option<Url> {
    page_scope(visit).own(&glossary_link(page(visit)?)?.url)
}

pub fn glossary_link(page: &Page) -> Option<&Link> {
    let is_named =
        |link: &&Link| words::count(&link.text) <= MAX_LABEL_WORDS && GLOSSARY.is_match(&link.text);
    // A path may keep the original's word, or have the usual one under a rarer label.
    let by_path = || {
        let is_at = |link: &&Link| {
            let mut segments = link.url.path().split('/');
            segments.any(|it| it.split(['-', '_']).count() <= 2 && GLOSSARY.is_match(it))
        };
        page.links.iter().find(is_at).filter(|_| !language::covers(Vocabulary::English, page))
    };
    page.links.iter().find(is_named).or_else(by_path)
}

pub fn schema(visit: &Visit) -> Option<Url> {
    page_scope(visit).own(&schema_link(visit).filter(|_| is_api_reference(visit))?)
}

pub fn schema_link(visit: &Visit) -> Option<Url> {
    let mut links = page(visit)?.links.iter().map(|link| &link.url);
    let described = linked_descriptions(visit.answer.served().ok()?).next();
    described.or_else(|| links.find(|url| url.path().ends_with("/schema.json")).cloned())
}

/// Whether a page is about an API that is called over HTTP, and not about a library's.
pub fn documents_http_api(visit: &Visit) -> bool {
    is_at(visit, &API_SEGMENTS) && speaks_of_http(visit)
}

/// The same, or of any reference.
pub fn is_api_reference(visit: &Visit) -> bool {
    (is_at(visit, &API_SEGMENTS) || is_at(visit, &REFERENCE_SEGMENTS)) && speaks_of_http(visit)
}

fn speaks_of_http(visit: &Visit) -> bool {
    let blocks = page(visit).into_iter().flat_map(|page| &page.blocks).take(MAX_BLOCKS);
    schema_link(visit).is_some()
        || blocks.filter(|block| !block.zone.chrome).any(|block| HTTP.is_match(&block.text))
}

/// Whether a segment of its path, less any extension, is one of `names`. In an article's path
/// the word is only a subject.
fn is_at(visit: &Visit, names: &[&str]) -> bool {
    let path = visit.url.path();
    let mut stems = path.split('/').filter_map(|segment| segment.split('.').next());
    !names_article(path) && stems.any(|stem| names.iter().any(|it| stem.eq_ignore_ascii_case(it)))
}

fn page(visit: &Visit) -> Option<&Page> {
    visit.answer.served().ok()?.page().ok()
}
