//! A site's documentation, and whether it is for developers.

use std::collections::HashSet;

use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::page::commerce::urls::names_article;
use crawlsight_facts::page::language;
use crawlsight_facts::text::LazyRegex;
use crawlsight_facts::text::language::Vocabulary;
use crawlsight_facts::{Gap, Page};
use url::Url;

use super::links::{
    Anchor, anchors, follow, home, is_among, is_hosted, is_related, knows_language, main_text,
    sees_home_links,
};
use super::{FollowedLink, State};
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Variant;
use crate::crawl::well_known::linked_descriptions;
use crate::text::words;

const MAX_PLACES: usize = 2;
const MAX_READ_BYTES: usize = 64 * 1024;
const DOCS_TEXTS: &str = "docs|documentation|read the docs|view docs|view the docs|view documentation|\
    dokumentation|documentación|documentação|documentazione|ドキュメント|文档|文檔|\
    documentatie|dokumentacja|документация|dokümantasyon|belgeler|문서";
const DEVELOPER_TEXTS: &str = "developers|developer|for developers|developer docs|developer portal|\
    developer documentation|developer hub|developer center|developer resources|dev docs|api|apis|api docs|\
    api documentation|api reference|rest api|graphql api|sdk|sdks|entwickler|développeurs|desarrolladores|開発者|开发者|\
    sviluppatori|desenvolvedores|ontwikkelaars|dla programistów|разработчикам|geliştiriciler|개발자";
const DOCS_PLACES: &str = "docs|doc|documentation";
const DEVELOPER_PLACES: &str = "developers|developer|dev-docs|api-docs|apidocs|api-reference|sdk|sdks|redoc|swagger|swagger-ui";
/// Words that a text for other readers has little use for.
static JARGON: LazyRegex = LazyRegex::new(
    "(?i-u)\\b(api|sdk|endpoint|webhook|oauth|cli|json|graphql|openapi|curl|npm|pip|http|library|typescript\
     |python|mcp|token)(?-i:s)?\\b",
);
const LEAST_JARGON: usize = 3;
/// A manual for developers has a program on one page in so many.
const PAGES_A_PROGRAM: usize = 4;
/// Programs that make manuals and nothing else, as their `generator` tags start.
const MANUAL_GENERATORS: [&str; 9] = [
    "docbook", "docutils", "sphinx", "publican", "mkdocs", "antora", "doxygen", "javadoc",
    "rustdoc",
];

/// Documentation that proved to be for developers.
#[derive(Debug)]
pub struct Portal<'a> {
    pub entrance: FollowedLink<'a>,
    /// For each of [`PortalPart::ALL`], the page that has it.
    pub parts: [Option<FollowedLink<'a>>; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortalPart {
    Reference,
    Guides,
    Keys,
}

impl PortalPart {
    pub const ALL: [Self; 3] = [Self::Reference, Self::Guides, Self::Keys];

    /// What its link, path or heading says, with spaces between words.
    fn names(self) -> &'static str {
        match self {
            Self::Reference => {
                "reference|references|api|rest api|graphql api|api docs|endpoints|openapi|swagger|redoc"
            }
            Self::Guides => {
                "guide|guides|tutorial|tutorials|quickstart|quickstarts|quick start|getting started|\
                 get started|how to|cookbook|examples|learn"
            }
            Self::Keys => {
                "api key|api keys|apikeys|access token|access tokens|api token|api tokens|authentication|\
                 credentials|sign up|signup|create an account|create account|console|dashboard"
            }
        }
    }

    fn is_named_in(self, text: &str) -> bool {
        let words: Vec<_> = words(text).take(7).collect();
        let spaced = format!(" {} ", words.join(" ").to_lowercase());
        // "API" alone names the reference, and "API keys" does not.
        let holds = |name: &str| match name {
            "api" => spaced == " api ",
            _ => spaced.match_indices(name).any(|(at, _)| {
                spaced[..at].ends_with(' ') && spaced[at + name.len()..].starts_with(' ')
            }),
        };
        words.len() <= 6 && self.names().split('|').any(holds)
    }
}

/// The first pages of the site's docs.
pub fn docs<'a>(lookup: &Lookup<'a>) -> Vec<FollowedLink<'a>> {
    let listed = lookup.survey.llms_txt.file.iter().flat_map(|file| &file.links).take(1000);
    let listed = listed.map(|link| Anchor::new(&link.url, &link.text));
    let visited = lookup.survey.pages.iter().filter(|visit| visit.answer.served().is_ok());
    let visited = visited.map(|visit| Anchor::new(&visit.url, ""));
    entrances(lookup, anchors(lookup).chain(listed).chain(visited))
}

/// Those of [`docs`] that the home page links to, or is.
pub fn docs_on_home<'a>(lookup: &Lookup<'a>) -> Result<Vec<FollowedLink<'a>>, Gap> {
    let home = home(lookup)?;
    let own = Anchor::new(&home.url, if is_manual(lookup) { "docs" } else { "" });
    let mut found = entrances(lookup, home.page().into_iter().flat_map(Anchor::on).chain([own]));
    if found.is_empty() {
        // Docs by any name have code in them.
        let links = || home.page().into_iter().flat_map(Anchor::on);
        let linked: HashSet<Url> = links().filter_map(|it| lookup.survey.own(it.url)).collect();
        let sampled = lookup.survey.pages.iter().filter(|visit| {
            visit.url != home.url
                && !names_article(visit.url.path())
                && linked.contains(&lookup.survey.url(&visit.path))
        });
        let has_code = |it: &FollowedLink| it.page().is_some_and(|it| !it.code_blocks.is_empty());
        let mut followed = sampled.map(|visit| follow(lookup, &visit.url));
        found.extend(followed.find(|it| has_code(it) && it.is_technical()));
    }
    if found.is_empty() {
        sees_home_links(lookup)?;
        knows_language(lookup, "the words for documentation")?;
    }
    Ok(found)
}

/// The API description that the home page links to. One of the site's own is fetched.
pub fn description_on_home(lookup: &Lookup) -> Option<Url> {
    let url = lookup.survey.scope.locate(&linked_descriptions(home(lookup).ok()?).next()?);
    if lookup.survey.own(&url).is_some() && !lookup.survey.is_disallowed(&url) {
        let _ = lookup.get(&url, Variant::Json);
    }
    Some(url)
}

/// Whether the whole site is documentation, by what made its home page or by that page's title.
pub fn is_manual(lookup: &Lookup) -> bool {
    let Some(page) = home(lookup).ok().and_then(|reply| reply.page().ok()) else { return false };
    let generator = page.meta("generator").unwrap_or_default().to_ascii_lowercase();
    let title = page.title.as_deref().unwrap_or_default().to_lowercase();
    // In the middle of a title, documentation is what a firm sells.
    let is_titled =
        title.split(['|', '–', '—', '·', ':']).flat_map(|it| it.split(" - ")).any(|part| {
            let is_docs = |word: Option<&str>| word.is_some_and(|it| is_among(DOCS_TEXTS, it));
            is_docs(words(part).last())
                || is_docs(words(part).next()) && part.contains(char::is_numeric)
        });
    is_titled || MANUAL_GENERATORS.iter().any(|it| generator.starts_with(it))
}

/// The sampled pages under a docs path, whether or not they were served.
pub fn sampled_docs<'a>(lookup: &Lookup<'a>) -> Vec<FollowedLink<'a>> {
    let asked =
        lookup.survey.pages.iter().filter_map(|it| lookup.survey.scope.root.join(&it.path).ok());
    let docs = asked.filter(|url| promise(lookup, &Anchor::new(url, "")).is_some());
    docs.map(|url| follow(lookup, &url)).collect()
}

/// The docs that read as developers' docs, with the parts that they lead to.
pub fn portal<'a>(lookup: &Lookup<'a>) -> Option<Portal<'a>> {
    let (mut entrances, plain): (Vec<_>, Vec<_>) =
        docs(lookup).into_iter().partition(FollowedLink::is_technical);
    if entrances.is_empty() {
        // A table of contents has no code, though the chapters that it leads to have.
        let has_chapters = || sampled_docs(lookup).iter().any(FollowedLink::is_technical);
        let contents = plain.into_iter().filter(|it| it.page().is_some() && !it.is_shell());
        entrances.extend(contents.take(1).filter(|_| has_chapters()));
    }
    if entrances.is_empty() && is_manual(lookup) {
        let contents = follow(lookup, &home(lookup).ok()?.url);
        entrances.extend(Some(contents).filter(|it| it.page().is_some() && !it.is_shell()));
    }
    let entrance = entrances.first()?.clone();
    Some(Portal {
        entrance,
        parts: PortalPart::ALL.map(|part| find_part(lookup, part, &entrances)),
    })
}

/// A page that shows the site to serve developers.
pub(crate) fn developer_docs(lookup: &Lookup) -> Result<Option<Url>, Gap> {
    let docs = docs(lookup);
    if let Some(followed) =
        docs.iter().chain(&sampled_docs(lookup)).find(|followed| followed.is_technical())
    {
        return Ok(Some(followed.url.clone()));
    }
    if let Some(url) = manual_for_developers(lookup) {
        return Ok(Some(url));
    }
    for followed in docs {
        let path = crawlsight_facts::text::excerpt(path_of(&followed.url), 120);
        match &followed.state {
            State::Unknown(gap) => return Err(gap.clone()),
            State::SignIn(how) => return Err(Gap::Withheld(format!("{path} {how}"))),
            _ if followed.is_shell() => {
                return Err(Gap::Withheld(format!("{path} is an empty shell")));
            }
            _ => {}
        }
    }
    sees_home_links(lookup).map(|()| None)
}

/// The home page of a site that is one manual, and has no path or link that is called "docs".
fn manual_for_developers(lookup: &Lookup) -> Option<Url> {
    let home = home(lookup).ok().filter(|_| is_manual(lookup))?;
    let served = lookup.survey.pages.iter().filter_map(|visit| visit.answer.served().ok());
    let pages: Vec<_> = served.filter_map(|reply| reply.page().ok()).collect();
    // A manual for users shows commands too, and seldom says what language they are in.
    let has_a_program = |page: &Page| page.code_blocks.iter().any(|it| it.language.is_some());
    let with_programs = pages.iter().filter(|page| has_a_program(page)).count();
    let is_for_developers =
        with_programs * PAGES_A_PROGRAM >= pages.len() || follow(lookup, &home.url).is_technical();
    (with_programs > 0 && is_for_developers).then(|| home.url.clone())
}

fn entrances<'a>(
    lookup: &Lookup<'a>,
    anchors: impl Iterator<Item = Anchor<'a>>,
) -> Vec<FollowedLink<'a>> {
    let mut promising: Vec<_> = anchors
        .filter_map(|it| Some(((promise(lookup, &it)?, it.segments().count()), it.url)))
        .collect();
    // For each host and first segment, the plainest link and the shortest. So a long menu
    // costs two requests.
    let firsts = |promising: &[(_, &Url)]| {
        let mut places = HashSet::new();
        let urls = promising.iter().map(|(_, url)| lookup.survey.scope.locate(url));
        let firsts = urls.filter(|url| {
            let first = Anchor::new(url, "").segments().next().map(str::to_owned);
            places.insert((url.host_str().map(str::to_owned), first))
        });
        firsts.take(MAX_PLACES).collect::<Vec<_>>()
    };
    promising.sort_by_key(|((rank, depth), _)| (*depth, *rank));
    let mut urls = firsts(&promising);
    promising.sort_by_key(|(rank_and_depth, _)| *rank_and_depth);
    let plainest: Vec<_> = firsts(&promising).into_iter().filter(|it| !urls.contains(it)).collect();
    urls.extend(plainest);
    urls.iter().map(|url| follow(lookup, url)).collect()
}

/// How plainly a link leads to docs. Lower is plainer.
fn promise(lookup: &Lookup, anchor: &Anchor) -> Option<u8> {
    let label = anchor.url.domain().and_then(|host| host.split('.').next());
    let is_at =
        |places| label.into_iter().chain(anchor.segments().take(1)).any(|it| is_among(places, it));
    let by_text = [DEVELOPER_TEXTS, DOCS_TEXTS].iter().position(|it| anchor.reads(it));
    let by_text = by_text.filter(|_| !names_article(anchor.url.path()));
    let by_place = || Some(2 + [DEVELOPER_PLACES, DOCS_PLACES].into_iter().position(is_at)?);
    let rank = by_text.or_else(by_place)?;
    let ending = anchor.url.path().rsplit_once('.').unwrap_or_default().1;
    let is_download = is_among("pdf|doc|docx|xls|xlsx|zip|png|jpg|svg|txt", ending);
    let is_ours =
        is_related(lookup, anchor.url) || by_text.is_some() && is_hosted(lookup, anchor.url);
    (is_ours && !is_download).then_some(rank as u8)
}

fn find_part<'a>(
    lookup: &Lookup<'a>,
    part: PortalPart,
    entrances: &[FollowedLink<'a>],
) -> Option<FollowedLink<'a>> {
    let has_section = |followed: &&FollowedLink| {
        let headings = followed.page().into_iter().flat_map(|page| &page.headings);
        headings.take(200).any(|heading| part.is_named_in(&heading.text))
    };
    if let Some(followed) = entrances.iter().find(has_section) {
        return Some(followed.clone());
    }
    let is_named = |it: &Anchor| {
        part.is_named_in(&it.text)
            || it
                .segments()
                .take(3)
                .any(|segment| is_among(part.names(), &segment.replace(['-', '_'], " ")))
    };
    let is_ours = |it: &Anchor| is_related(lookup, it.url) || is_hosted(lookup, it.url);
    let contents = home(lookup).ok().filter(|_| is_manual(lookup)).and_then(|it| it.page().ok());
    let pages = entrances.iter().filter_map(FollowedLink::page).chain(contents);
    let anchors = pages.flat_map(Anchor::on);
    let link =
        anchors.filter(is_named).filter(is_ours).min_by_key(|it| !part.is_named_in(&it.text))?;
    Some(follow(lookup, link.url))
}

impl FollowedLink<'_> {
    /// Fails for a page in another language than English.
    pub fn require_english(&self, what: &str) -> Result<(), Gap> {
        self.page().map_or(Ok(()), |page| language::require(Vocabulary::English, page, what))
    }

    /// Whether it is a page with code on it, or in programmers' words.
    pub fn is_technical(&self) -> bool {
        let Some(page) = self.page() else { return false };
        let mut room = MAX_READ_BYTES;
        let blocks = main_text(page).take_while(|text| {
            room = room.saturating_sub(text.len());
            room > 0
        });
        let links = page.links.iter().take(300).map(|link| link.text.as_str());
        let texts = page.title.as_deref().into_iter().chain(blocks).chain(links);
        let terms = texts.flat_map(|text| JARGON.captures_iter(text));
        let mut terms = terms.map(|term| term[1].to_ascii_lowercase());
        let mut found = HashSet::new();
        let needed = if page.code_blocks.is_empty() { LEAST_JARGON } else { 1 };
        page.code_blocks.iter().any(|block| block.language.is_some())
            || terms.any(|term| found.insert(term) && found.len() >= needed)
    }
}
