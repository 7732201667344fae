//! Where the files that are written for agents may be, and which of them a grade found.

use std::collections::HashSet;

use crawlsight_facts::formats::llms_txt::LlmsTxt;
use crawlsight_facts::formats::openapi::{OpenApi, is_description_url};
use crawlsight_facts::http::scope::{Scope, under};
use crawlsight_facts::http::web_link::WebLink;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::Format;
use crawlsight_facts::page::markdown::{Document, is_markdown_url};
use crawlsight_facts::text::distinct;
use crawlsight_facts::{Gap, Reply};
use url::Url;

use crate::crawl::resource::{Resource, Resources, Variant};
use crate::crawl::survey::Visit;

const SAMPLED_LINKS: usize = 10;
const MAX_LINKED_DESCRIPTIONS: usize = 2;

/// The places of one file, best first.
pub struct Places<T> {
    /// The file is absent only if all of these say so.
    pub usual: Vec<Url>,
    /// A file here counts, and a refusal or no fetch at all says nothing.
    pub unusual: Vec<Url>,
    pub variant: Variant,
    read: fn(&Reply) -> Result<T, Problem>,
}

/// The file, or else what is wrong at the most telling place.
pub struct Found<'a, T> {
    pub resource: &'a Resource,
    /// Never [`Problem::Unknown`].
    pub file: Result<T, Problem>,
}

impl<T> Places<T> {
    fn at(
        scope: &Scope,
        paths: &[&str],
        variant: Variant,
        read: fn(&Reply) -> Result<T, Problem>,
    ) -> Self {
        let inner = paths.first().filter(|_| scope.home != "/").map(|path| scope.beside_home(path));
        let usual = distinct(inner.into_iter().chain(paths.iter().map(|path| scope.url(path))));
        Self { usual, unusual: Vec::new(), variant, read }
    }

    pub fn read(&self, resource: &Resource) -> Result<T, Problem> {
        (self.read)(resource.answer.reply.as_ref().map_err(Gap::clone)?)
    }

    pub fn find<'a>(&self, resources: &'a Resources) -> Result<Found<'a, T>, Gap> {
        let (mut malformed, mut unknown, mut absent) = (None, None, None);
        for (nth, url) in self.usual.iter().chain(&self.unusual).enumerate() {
            let fetched = resources.get(url, self.variant);
            match fetched.map(|resource| Found { resource, file: self.read(resource) }) {
                Ok(found @ Found { file: Ok(_), .. }) => return Ok(found),
                Err(gap) | Ok(Found { file: Err(Problem::Unknown(gap)), .. }) => {
                    unknown = unknown.or((nth < self.usual.len()).then_some(gap));
                }
                Ok(found @ Found { file: Err(Problem::Malformed(_)), .. }) => {
                    malformed = malformed.or(Some(found));
                }
                Ok(found) => absent = absent.or(Some(found)),
            }
        }
        malformed.or(absent.filter(|_| unknown.is_none())).ok_or(unknown.unwrap_or(Gap::NoBody))
    }
}

pub fn llms_txt(scope: &Scope) -> Places<LlmsTxt> {
    let paths = ["/llms.txt", "/.well-known/llms.txt", "/docs/llms.txt"];
    Places::at(scope, &paths, Variant::Browser, LlmsTxt::read)
}

/// The file may hold a whole site, so only its start is read.
pub fn llms_full_txt(scope: &Scope) -> Places<Document> {
    let paths = ["/llms-full.txt", "/.well-known/llms-full.txt", "/docs/llms-full.txt"];
    Places::at(scope, &paths, Variant::Glance, Document::read)
}

pub fn sitemap_md(scope: &Scope) -> Places<Document> {
    let paths = ["/sitemap.md", "/docs/sitemap.md", "/.well-known/sitemap.md"];
    Places::at(scope, &paths, Variant::Browser, Document::read)
}

pub fn agents_md(scope: &Scope) -> Places<Document> {
    let paths = ["/AGENTS.md", "/agents.md", "/.well-known/agents.md", "/docs/AGENTS.md"];
    // Many servers refuse any dotfile, whether or not it is there.
    let unusual = ["/CLAUDE.md", "/.cursor/rules", "/.cursorrules"].map(|path| scope.url(path));
    Places {
        unusual: unusual.into(),
        ..Places::at(scope, &paths, Variant::Browser, Document::read)
    }
}

/// The customary paths, then the descriptions that pages link to.
pub fn openapi(scope: &Scope, pages: &[Visit]) -> Places<OpenApi> {
    let mut places =
        Places::at(scope, &["/openapi.json", "/openapi.yaml"], Variant::Json, OpenApi::read);
    let mut seen: HashSet<Url> = places.usual.iter().cloned().collect();
    let linked = pages.iter().filter_map(|visit| visit.answer.served().ok());
    let linked = linked.flat_map(|reply| linked_descriptions(reply)).map(|url| scope.locate(&url));
    places.unusual =
        linked.filter(|url| seen.insert(url.clone())).take(MAX_LINKED_DESCRIPTIONS).collect();
    let others = ["/swagger.json", "/.well-known/openapi.json", "/api/openapi.json"];
    places
        .unusual
        .extend(others.map(|path| scope.url(path)).into_iter().filter(|url| !seen.contains(url)));
    places
}

/// The API descriptions that a page links to, by relation (RFC 8631) or by file name.
pub fn linked_descriptions(reply: &Reply) -> impl Iterator<Item = Url> {
    let is_one = |link: &WebLink| link.is("service-desc") || is_description_url(&link.url);
    let typed = reply.web_links().into_iter().filter(is_one).map(|link| link.url);
    let anchors = reply.page().into_iter().flat_map(|page| &page.links).map(|link| &link.url);
    typed.chain(anchors.filter(|url| is_description_url(url)).cloned())
}

/// Only an HTML page has a mirror.
pub fn may_have_mirror(visit: &Visit) -> bool {
    visit
        .answer
        .served()
        .is_ok_and(|reply| reply.page().is_ok_and(|page| page.format == Format::Html))
}

/// A page's Markdown mirror: the one that it names, and those that its URL suggests.
pub fn mirror(visit: &Visit) -> Places<Document> {
    let path = visit.url.path();
    let stem = [".html", ".htm", ".php"].iter().find_map(|extension| path.strip_suffix(extension));
    let forms = match (path.strip_suffix('/'), stem) {
        (Some(""), _) => vec!["/index.md".into(), "/index.html.md".into(), "/index.mdx".into()],
        (Some(bare), _) => ["/index.md", ".md", "/index.html.md", ".mdx", "/index.mdx"]
            .map(|ending| format!("{bare}{ending}"))
            .into(),
        (None, Some(stem)) => {
            vec![format!("{stem}.md"), format!("{path}.md"), format!("{stem}.mdx")]
        }
        (None, None) => [".md", ".mdx", "/index.md"].map(|ending| format!("{path}{ending}")).into(),
    };
    let named = named_mirror(visit);
    let guesses = forms.iter().map(|form| under(&visit.url, form));
    let mut usual: Vec<Url> = guesses.filter(|url| Some(url) != named.as_ref()).collect();
    usual.splice(..0, named);
    let unusual = usual.split_off(1);
    Places { usual, unusual, variant: Variant::Browser, read: Document::read }
}

/// The mirror that a page names. A page that names itself offers negotiation, not a mirror.
pub fn named_mirror(visit: &Visit) -> Option<Url> {
    let named = markdown_alternate(visit.answer.served().ok()?)?;
    Some(page_scope(visit).locate(&named)).filter(|url| *url != visit.url)
}

/// A staging copy's links may name the production host, as its canonical URL then does.
pub(crate) fn page_scope(visit: &Visit) -> Scope {
    let page = visit.answer.served().ok().and_then(|reply| reply.page().ok());
    let host = page.and_then(|page| page.canonical.as_ref()?.host_str());
    Scope { aliases: host.into_iter().map(str::to_owned).collect(), ..Scope::new(&visit.url) }
}

/// The target of `rel=alternate` with the type `text/markdown`.
pub fn markdown_alternate(reply: &Reply) -> Option<Url> {
    let is_one = |link: &WebLink| {
        link.is("alternate") && link.media_type.as_deref() == Some("text/markdown")
    };
    reply.web_links().into_iter().find(is_one).map(|link| link.url)
}

/// The links of llms.txt to try, evenly spaced through the file. The site's own come first.
pub fn sampled_links(file: &LlmsTxt, scope: &Scope) -> Vec<Url> {
    let mut seen = HashSet::new();
    let distinct = file.links.iter().filter_map(|link| {
        let mut url = scope.locate(&link.url);
        url.set_fragment(None);
        seen.insert(url.clone()).then_some(url)
    });
    let (own, foreign): (Vec<_>, Vec<_>) = distinct.partition(|url| scope.own(url).is_some());
    let mut sample = Vec::new();
    for urls in [own, foreign] {
        let count = urls.len().min(SAMPLED_LINKS - sample.len());
        let last = urls.len().saturating_sub(1);
        sample.extend((0..count).map(|nth| urls[nth * last / (count - 1).max(1)].clone()));
    }
    sample
}

/// Whether llms.txt shows that the site keeps Markdown copies of its pages.
pub fn lists_mirrors(file: &LlmsTxt, scope: &Scope) -> bool {
    file.links.iter().any(|link| is_markdown_url(&link.url) && scope.own(&link.url).is_some())
}

/// The root under the other of `http` and `https`. A port of its own speaks only one of them.
pub fn other_scheme(root: &Url) -> Option<Url> {
    let mut twin = root.clone();
    twin.set_scheme(if root.scheme() == "https" { "http" } else { "https" }).ok()?;
    root.port().is_none().then_some(twin)
}
