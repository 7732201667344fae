//! Links, and what was found at their ends.

use std::collections::HashSet;

use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::{Outcome, file, is_login_url};
use crawlsight_facts::page::language;
use crawlsight_facts::text::language::Vocabulary;
use crawlsight_facts::{Answer, Gap, Page, Reply};
use url::Url;

use super::conventions::missing_page;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Variant;

/// Menus and footers repeat, so further pages would add work and no links.
const LINKING_PAGES: usize = 4;
const MAX_LINKS_A_PAGE: usize = 3000;
/// A sign-in page has fewer words than these outside its menus.
const SIGN_IN_WORDS: usize = 40;
pub(super) const MAX_PHRASE_BYTES: usize = 64;

/// A link that was followed.
#[derive(Clone, Debug)]
pub struct FollowedLink<'a> {
    pub url: Url,
    pub answer: Option<&'a Answer>,
    pub state: State<'a>,
}

/// Each text is a predicate, such as "answers 404".
#[derive(Clone, Debug)]
pub enum State<'a> {
    Open(&'a Reply),
    SignIn(String),
    Dead(String),
    Unknown(Gap),
}

/// A link's target, and its words in lower case.
pub(super) struct Anchor<'a> {
    pub url: &'a Url,
    pub text: String,
}

impl<'a> FollowedLink<'a> {
    pub(super) fn page(&self) -> Option<&'a Page> {
        match self.state {
            State::Open(reply) => reply.page().ok(),
            _ => None,
        }
    }

    /// Whether it is a page that only scripts fill.
    pub fn is_shell(&self) -> bool {
        self.page().is_some_and(Page::is_empty_shell)
    }

    /// Open, then hidden, then shut, then dead.
    pub(super) fn rank(&self) -> u8 {
        match self.state {
            State::Open(_) => 0,
            State::Unknown(_) => 1,
            State::SignIn(_) => 2,
            State::Dead(_) => 3,
        }
    }
}

impl<'a> Anchor<'a> {
    pub fn new(url: &'a Url, text: &str) -> Self {
        let text = text.to_lowercase();
        Self { url, text: text.trim_matches(|c: char| !c.is_alphanumeric()).to_owned() }
    }

    pub fn on(page: &'a Page) -> impl Iterator<Item = Self> {
        // A footer comes last, and is where many of these links are.
        let skipped = page.links.len().saturating_sub(MAX_LINKS_A_PAGE);
        let half = MAX_LINKS_A_PAGE / 2;
        let links = page.links.iter().take(half).chain(page.links.iter().skip(half + skipped));
        links.map(|link| Self::new(&link.url, &link.text))
    }

    /// Whether its whole text is one of `phrases`, which bars divide.
    pub fn reads(&self, phrases: &str) -> bool {
        is_among(phrases, &self.text)
    }

    /// The segments of its path, less any extension and any language in front.
    pub fn segments(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let is_language =
            |it: &&str| it.len() == 2 || it.len() == 5 && it.find(['-', '_']) == Some(2);
        let all = self.url.path().split('/').filter(|it| !it.is_empty()).skip_while(is_language);
        all.map(|it| it.split('.').next().unwrap_or(it)).filter(|it| *it != "index")
    }
}

/// The links of the home page, and then of a few more.
pub(super) fn anchors<'a>(lookup: &Lookup<'a>) -> impl Iterator<Item = Anchor<'a>> {
    let home = lookup.survey.home().ok();
    let others =
        lookup.survey.pages.iter().filter(move |it| Some(&it.url) != home.map(|it| &it.url));
    let pages =
        home.into_iter().chain(others).filter_map(|it| it.answer.served().ok()?.page().ok());
    let mut seen = HashSet::new();
    let all = pages.take(LINKING_PAGES).flat_map(Anchor::on);
    all.filter(move |it| seen.insert((it.url, it.text.clone())))
}

pub(super) fn home<'a>(lookup: &Lookup<'a>) -> Result<&'a Reply, Gap> {
    Ok(lookup.survey.home()?.answer.served()?)
}

/// Why the home page's links may not be all that a visitor gets.
pub(crate) fn sees_home_links(lookup: &Lookup) -> Result<(), Gap> {
    match home(lookup)?.page() {
        Ok(page) if page.is_empty_shell() => Err(Gap::Withheld(
            "the home page is an empty shell, whose links only a script shows".into(),
        )),
        Ok(_) | Err(Gap::NotAPage(_)) => Ok(()),
        Err(gap) => Err(gap),
    }
}

/// Why the names of the home page's links may not be among those that are looked for.
pub(super) fn knows_language(lookup: &Lookup, what: &str) -> Result<(), Gap> {
    home(lookup)?.page().map_or(Ok(()), |page| language::require(Vocabulary::Common, page, what))
}

/// Whether a URL is on the site or under its domain, as docs.shop.example is.
pub(super) fn is_related(lookup: &Lookup, url: &Url) -> bool {
    let domain = url.domain().map(registered);
    lookup.survey.own(url).is_some() || domains(lookup).any(|own| Some(own) == domain)
}

/// Whether another company hosts it under the site's name, as in shop.readme.example.
pub(super) fn is_hosted(lookup: &Lookup, url: &Url) -> bool {
    let first = |name: &'_ str| name.split('.').next().unwrap_or_default().to_owned();
    url.domain().is_some_and(|host| domains(lookup).any(|own| first(own) == first(host)))
}

pub(super) fn domains<'a>(lookup: &Lookup<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    lookup.survey.domains().map(registered)
}

pub(crate) fn follow<'a>(lookup: &Lookup<'a>, url: &Url) -> FollowedLink<'a> {
    let url = lookup.survey.scope.locate(url);
    let is_own = lookup.survey.own(&url).is_some();
    let mut visits = lookup.survey.pages.iter();
    let visited = visits.find(|it| it.url == url || is_own && it.path == path_of(&url));
    let answer = match visited {
        Some(visit) => Ok(&visit.answer),
        None if is_login_url(&url) => {
            return FollowedLink {
                url,
                answer: None,
                state: State::SignIn("is a sign-in page".into()),
            };
        }
        None if lookup.survey.is_disallowed(&url) => {
            Err(Gap::NotFetched("robots.txt disallows it".into()))
        }
        None => lookup.get(&url, Variant::Browser).map(|resource| &resource.answer),
    };
    let state = answer.clone().map_or_else(State::Unknown, |answer| state(lookup, &url, answer));
    FollowedLink { url, answer: answer.ok(), state }
}

fn state<'a>(lookup: &Lookup<'a>, asked: &Url, answer: &'a Answer) -> State<'a> {
    let reply = match &answer.reply {
        Ok(reply) => reply,
        Err(gap) => return State::Unknown(gap.clone()),
    };
    let is_wall =
        answer.refusal().is_some_and(|it| it.vendor.is_some() && it.outcome != Outcome::Redirected);
    match (answer.outcome(), answer.served()) {
        (Outcome::NotFound, _) if reply.is_success() => {
            State::Dead("says that it is not found".into())
        }
        (Outcome::NotFound, _) => State::Dead(format!("answers {}", reply.status)),
        (Outcome::Redirected, _) if answer.refusal().is_some() => {
            State::SignIn("redirects to a sign-in page".into())
        }
        _ if reply.status == 401 && !is_wall => State::SignIn("answers 401".into()),
        (_, Err(gap)) => State::Unknown(gap),
        _ if is_login_url(&reply.url) => State::SignIn("redirects to a sign-in page".into()),
        _ if asks_for_password(reply) => State::SignIn("shows only a sign-in form".into()),
        _ if is_stand_in(lookup, asked, reply) => {
            State::Dead("gives the page that any address gets".into())
        }
        _ => State::Open(reply),
    }
}

/// An empty shell is the same at every path, and a script may still fill it with the page.
fn is_stand_in(lookup: &Lookup, asked: &Url, reply: &Reply) -> bool {
    let Some(page) = reply.page().ok().filter(|page| !page.is_empty_shell()) else {
        return false;
    };
    let is_same = |other: &Reply| {
        other.page().is_ok_and(|other| other.title == page.title && other.blocks == page.blocks)
    };
    let name = asked.path().strip_prefix(&lookup.scope.home).unwrap_or_default();
    let is_home = name.starts_with("index.") && !name.contains('/')
        || lookup.survey.home().is_ok_and(|it| it.url == *asked || it.path == path_of(asked));
    let headings = page.headings.iter().take(1).map(|heading| heading.text.as_str());
    page.title.as_deref().into_iter().chain(headings).any(file::says_not_found)
        || !is_home
            && lookup.scope.is_home(reply.url.path())
            && lookup.survey.own(&reply.url).is_some()
        || !is_home
            && home(lookup).is_ok_and(is_same)
            && home(lookup).is_ok_and(|home| home.url != reply.url)
        || missing_page(lookup)
            .is_ok_and(|it| it.reply.is_success() && it.reply.url != reply.url && is_same(it.reply))
}

/// A password field in the header of a page with content shuts nobody out.
fn asks_for_password(reply: &Reply) -> bool {
    let has_field = || {
        let forms = reply.commerce().into_iter().flat_map(|front| &front.forms);
        forms.flat_map(|form| &form.controls).any(|control| control.kind == "password")
    };
    reply.page().is_ok_and(|page| page.code_blocks.is_empty() && main_words(page) < SIGN_IN_WORDS)
        && has_field()
}

/// The page's text less its menus and footers, a block at a time.
pub(super) fn main_text(page: &Page) -> impl Iterator<Item = &str> {
    let blocks = page
        .blocks
        .iter()
        .filter(|it| !it.zone.chrome && it.zone.layer == crawlsight_facts::page::Layer::Body);
    blocks.map(|block| block.text.as_str())
}

pub(super) fn main_words(page: &Page) -> usize {
    main_text(page).map(crawlsight_facts::page::words::count).sum()
}

pub(super) fn is_among(phrases: &str, text: &str) -> bool {
    text.len() <= MAX_PHRASE_BYTES
        && phrases.split('|').any(|phrase| phrase.eq_ignore_ascii_case(text))
}

/// The part of a host name that its owner holds, by the Public Suffix List.
pub(super) fn registered(host: &str) -> &str {
    let host = host.trim_end_matches('.');
    let is_address = host.parse::<std::net::Ipv4Addr>().is_ok();
    psl::domain_str(host).filter(|_| !is_address).unwrap_or(host)
}
