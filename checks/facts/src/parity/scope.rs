//! What can be compared between two replies.

use std::collections::HashSet;

use http::header::{CONTENT_TYPE, LINK, LOCATION};

use super::unseen::Excused;
use crate::page::{Block, Layer, is_unrendered_beside, words};
use crate::text::LazyRegex;
use crate::{Gap, Page, Reply};

/// A paywalled page that is this much shorter than its other copy is the teaser.
pub const TEASER_GAP_WORDS: usize = 50;
const PARAGRAPH_WORDS: usize = 20;

pub static SUBSCRIBE: LazyRegex = LazyRegex::new(
    "(?i)subscri|suscri|abonn|abbon|assin[ae]|sign in|log ?in|member|continue reading|unlock|paywall|会員|订阅",
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// The status and the redirect target.
    Redirect,
    /// Those and the robots header, where the bodies are rightly unlike.
    Headers,
    /// As `Headers`, and any order to a model: browsers get an empty shell.
    Prerendered,
    /// As `Headers`, and the text apart from the items.
    Rendition,
    /// The status and the text. Sites keep the Markdown that they give on request out of search
    /// indexes, so its robots header says nothing of the page.
    AskedRendition,
    /// As `Headers`, with the robots meta tags, the canonical URL, the title and any order to a model.
    Metadata,
    /// Sites often add a description for robots alone, so it counts only where both have one.
    Everything { description: bool, excused: Excused },
}

impl Scope {
    /// `None` when the replies are the same in all that is compared.
    pub fn of(agent: &Reply, browser: &Reply) -> Result<Option<Self>, Gap> {
        if is_redirect(agent)? | is_redirect(browser)? {
            if !is_redirect(browser)? && leads_to_markdown(agent) {
                return Err(Gap::NotFetched("the agent is redirected to a Markdown copy".into()));
            }
            return Ok(Some(Self::Redirect));
        }
        let same = |name: &str| agent.headers.get_all(name) == browser.headers.get_all(name);
        let same_bytes = agent.body()? == browser.body()?;
        if same_bytes
            && agent.status == browser.status
            && [CONTENT_TYPE.as_str(), LINK.as_str(), LOCATION.as_str(), "x-robots-tag"]
                .into_iter()
                .all(same)
        {
            return Ok(None);
        }
        match (whole_page(agent), whole_page(browser)) {
            (Ok(own), Ok(usual)) => {
                let lines = |body: &[u8]| memchr::memchr_iter(b'\n', body).count();
                let is_denser = lines(browser.body()?) * 2 < lines(agent.body()?);
                Self::of_pages(own, usual, is_denser).map(Some)
            }
            _ if same_bytes => Ok(Some(Self::Headers)),
            (Err(gap), _) | (_, Err(gap)) => Err(gap),
        }
    }

    /// `is_denser` says that the browser's copy has far fewer lines.
    fn of_pages(agent: &Page, browser: &Page, is_denser: bool) -> Result<Self, Gap> {
        match (agent.is_empty_shell(), browser.is_empty_shell()) {
            (true, false) if !is_unrendered_beside(browser, agent) => {
                return Err(Gap::Withheld("the agent's copy is an empty shell".into()));
            }
            (false, true) if !is_unrendered_beside(agent, browser) => return Ok(Self::Prerendered),
            _ => {}
        }
        Ok(if agent.format != browser.format {
            Self::Rendition
        } else if (agent.declares_paywall() || browser.declares_paywall())
            && has_teaser(agent, browser)
        {
            Self::Metadata
        } else {
            Self::Everything {
                description: agent.description.is_some() && browser.description.is_some(),
                excused: Excused::between(agent, browser, is_denser),
            }
        })
    }
}

pub fn is_redirect(reply: &Reply) -> Result<bool, Gap> {
    match reply.status {
        200..=299 => Ok(false),
        304 => Err(Gap::NoBody),
        300..=399 => Ok(true),
        status => Err(Gap::Withheld(format!("the site answered {status}"))),
    }
}

/// The reply's page, or `None` for a redirect.
pub fn page_of(reply: &Reply) -> Result<Option<&Page>, Gap> {
    if is_redirect(reply)? { Ok(None) } else { whole_page(reply).map(Some) }
}

fn whole_page(reply: &Reply) -> Result<&Page, Gap> {
    let page = reply.page()?;
    if page.capped {
        return Err(Gap::Unreadable("the page holds too much text or too many links".into()));
    }
    Ok(page)
}

/// `/guide` to `/guide.md` or `/guide/index.md`.
fn leads_to_markdown(reply: &Reply) -> bool {
    fn stem(path: &str) -> &str {
        path.trim_end_matches(".html").trim_end_matches("/index").trim_end_matches('/')
    }
    reply.redirect_target().is_some_and(|target| {
        target.host() == reply.url.host()
            && target.path().strip_suffix(".md").map(stem) == Some(stem(reply.url.path()))
    })
}

/// A teaser stops. Whether the agent's copy lacks a paragraph, and has those that follow it.
fn goes_on_after_its_gap(agent: &Page, browser: &Page) -> bool {
    let is_paragraph =
        |it: &&Block| it.zone.layer == Layer::Body && words::count(&it.text) >= PARAGRAPH_WORDS;
    let kept: HashSet<&str> = agent.blocks.iter().map(|block| block.text.as_str()).collect();
    let paragraphs: Vec<_> = browser.blocks.iter().filter(is_paragraph).collect();
    let is_lost = |block: &&Block| !kept.contains(block.text.as_str());
    let Some(last) = paragraphs.iter().rposition(is_lost) else { return false };
    let in_the_text = |it: &&&Block| it.zone.container == paragraphs[last].zone.container;
    let lost = paragraphs.iter().filter(|it| is_lost(it)).count();
    agent.words() < browser.words()
        && paragraphs[last + 1..].iter().filter(in_the_text).count() > lost
}

/// A declaration excuses a copy that is cut short or asks for a subscription, and no other.
fn has_teaser(agent: &Page, browser: &Page) -> bool {
    let lacks_a_block = |teaser: &Page, whole: &Page| {
        let kept: HashSet<&str> = teaser.blocks.iter().map(|block| block.text.as_str()).collect();
        whole
            .blocks
            .iter()
            .any(|block| block.zone.layer == Layer::Body && !kept.contains(block.text.as_str()))
    };
    let invitations = |page: &Page| {
        let content = page.blocks.iter().filter(|block| block.zone.layer == Layer::Body);
        content.filter(|block| SUBSCRIBE.is_match(&block.text)).count()
    };
    let (one, other) = (agent.words(), browser.words());
    let gap = one.abs_diff(other);
    gap >= TEASER_GAP_WORDS && !goes_on_after_its_gap(agent, browser)
        || gap * 4 > one.max(other)
        // An invitation stands where content was cut, and is no excuse for an addition.
        || (invitations(agent) > invitations(browser) && lacks_a_block(agent, browser))
        || (invitations(browser) > invitations(agent) && lacks_a_block(browser, agent))
}
