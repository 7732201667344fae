//! Where a site says how to have content removed, and what it says there. English only.

use crawlsight_facts::page::{Layer, Link, SEAM};
use crawlsight_facts::text::words::{denies, sentences};
use crawlsight_facts::text::{LazyRegex, first_distinct};
use crawlsight_facts::{Page, Reply};
use regex::Regex;
use url::Url;

use crate::Survey;

const CUSTOMARY: [&str; 5] = ["/takedown", "/take-it-down", "/dmca", "/legal", "/terms"];
/// From the home page.
const MAX_LINKED: usize = 6;
/// From the pages that it leads to, since a legal page is often only a list.
const MAX_ONWARD: usize = 3;
/// A longer link is a headline, which may be about the law and is not the site's notice.
const MAX_LABEL_WORDS: usize = 6;

// ASCII classes (`-u`) keep the patterns quick to build and to run.
static REMOVAL_LABEL: LazyRegex = LazyRegex::new(
    r"(?i-u)\b(take[ ./-]?(it[ ./-]?)?down|ncii|dmca|abuse|intimate|removals?|report[ ./-](content|an?[ ./-]image))\b",
);
static LEGAL_LABEL: LazyRegex = LazyRegex::new(
    r"(?i-u)\b(legal|terms|tos|copyright|safety|guidelines|acceptable[ ./-]use|privacy|contact)\b",
);
static INTIMATE: LazyRegex = LazyRegex::new(
    r"(?i-u)take it down act|\bncii\b|revenge porn|non-?consensual (intimate|sexual|nud|porn|explicit)|intimate (visual|imag|photo|video|depiction)",
);
static TAKEDOWN: LazyRegex = LazyRegex::new(r"(?i-u)\bdmca\b|take-?down|report (abuse|illegal)");
static REMOVAL: LazyRegex = LazyRegex::new(r"(?i-u)removal requests?|request (the )?removal");
/// What is removed, in a notice. A privacy policy's right to erasure is about a person's data.
static POSTED: LazyRegex = LazyRegex::new(
    r"(?i-u)\b(content|images?|photos?|pictures?|videos?|posts?|posted|uploads?|uploaded|material)\b",
);
static PERSONAL_DATA: LazyRegex =
    LazyRegex::new(r"(?i-u)\b(personal|your) (data|information)\b|\berasure\b");
/// A firm that has content taken down elsewhere describes its work, and gives no notice.
static FOR_CLIENTS: LazyRegex = LazyRegex::new(
    r"(?i-u)\bclients?\b|on your behalf|\bwe (help|advise|represent|file|send|issue|draft)\b|\bour (lawyers|attorneys|solicitors|firm|practice)\b",
);
static PROCESS: LazyRegex =
    LazyRegex::new(r"(?i-u)\b(request|report|notif|notice|submit|send|write to|contact)");
static ADDRESS: LazyRegex =
    LazyRegex::new(r"(?i-u)[a-z0-9](@| ?[\[(]at[\])] ?)[a-z0-9-]+\.[a-z]{2}");
static FORM_LABEL: LazyRegex =
    LazyRegex::new(r"(?i-u)\bform\b|\b(submit|file|make|start) an? (\w+ )?(request|report|notice)");
static MESSAGE_BOX: LazyRegex = LazyRegex::new(r"(?i-u)<textarea[ \t\r\n>]");
static SIGNATURE: LazyRegex = LazyRegex::new(r"(?i-u)\bsignature|\bsigned\b");
static GOOD_FAITH: LazyRegex = LazyRegex::new(r"(?i-u)good[ -]faith");
static DEADLINE: LazyRegex = LazyRegex::new(
    r"(?i-u)\b(48|24|forty[ -]eight|twenty[ -]four)( \(\d\d\))?[ -]?(hours?|hrs?|h)\b|within (two|2) days",
);
static COPIES: LazyRegex =
    LazyRegex::new(r"(?i-u)(identical|known|duplicate) cop(y|ies)|\bduplicates\b|re-?uploads");

/// What one page says about removal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Notice {
    /// It covers intimate images, and not only copyright or abuse at large.
    pub covers_intimate_images: bool,
    /// An email address, a form, or a link to one.
    pub has_channel: bool,
    /// It asks for a signature and a statement of good faith.
    pub lists_contents: bool,
    /// It names 48 hours or less.
    pub has_deadline: bool,
    pub covers_copies: bool,
}

impl Notice {
    /// None for a page that describes no way to have content removed.
    pub fn read(reply: &Reply) -> Option<Self> {
        let page = reply.page().ok()?;
        let text = own_text(page);
        let covers_intimate_images = INTIMATE.is_match(&text);
        let removes_posts =
            |it: &str| REMOVAL.is_match(it) && POSTED.is_match(it) && !PERSONAL_DATA.is_match(it);
        let is_own = |it: &&str| {
            let is_subject = |word: &str| matches!(word, "dmca" | "takedown");
            !FOR_CLIENTS.is_match(it) && !denies(it, is_subject)
        };
        let is_on_removal = sentences(&text)
            .filter(is_own)
            .any(|it| INTIMATE.is_match(it) || TAKEDOWN.is_match(it) || removes_posts(it));
        let is_notice = is_on_removal && PROCESS.is_match(&text);
        is_notice.then(|| Self {
            covers_intimate_images,
            has_channel: ADDRESS.is_match(&text)
                || page.contacts.iter().any(|contact| contact.starts_with("mailto:"))
                || page.links.iter().any(|link| FORM_LABEL.is_match(&link.text))
                || MESSAGE_BOX.is_match(reply.captured_text()),
            lists_contents: SIGNATURE.is_match(&text) && GOOD_FAITH.is_match(&text),
            has_deadline: DEADLINE.is_match(&text),
            covers_copies: COPIES.is_match(&text),
        })
    }
}

/// The home page's links to the site's own removal and legal pages, the likeliest first.
pub fn linked(survey: &Survey) -> Vec<Url> {
    let home = survey.home().ok().and_then(|home| home.answer.served().ok()?.page().ok());
    let links = || home.into_iter().flat_map(|page| &page.links);
    let labelled = [&REMOVAL_LABEL, &LEGAL_LABEL]
        .into_iter()
        .flat_map(|label| links().filter(|link| is_labelled(link, label)));
    first_own(survey, labelled.map(|link| link.url.clone()), &[], MAX_LINKED)
}

/// The linked pages, and then the customary ones.
pub fn places(survey: &Survey) -> Vec<Url> {
    let urls = linked(survey).into_iter().chain(CUSTOMARY.map(|path| survey.url(path)));
    first_own(survey, urls, &[], MAX_LINKED + CUSTOMARY.len())
}

/// The removal pages that the replies from `places` link to.
pub fn onward<'a>(
    survey: &Survey,
    places: &[Url],
    replies: impl Iterator<Item = &'a Reply>,
) -> Vec<Url> {
    let links = replies.filter_map(|reply| reply.page().ok()).flat_map(|page| &page.links);
    let urls = links.filter(|link| is_labelled(link, &REMOVAL_LABEL)).map(|link| link.url.clone());
    first_own(survey, urls, places, MAX_ONWARD)
}

/// Whether a reply is only the home page again, as a catch-all route gives it.
pub fn repeats(reply: &Reply, home: &Reply) -> bool {
    matches!((reply.page(), home.page()), (Ok(page), Ok(home)) if own_text(page) == own_text(home))
}

fn first_own(
    survey: &Survey,
    urls: impl Iterator<Item = Url>,
    known: &[Url],
    most: usize,
) -> Vec<Url> {
    // A link with a query may report something rather than show a page.
    let own = urls.filter(|url| url.query().is_none()).filter_map(|url| survey.own(&url));
    let mut found = first_distinct(most, own.filter(|url| !known.contains(url)));
    found.retain(|url| !survey.is_disallowed(url));
    found
}

fn is_labelled(link: &Link, label: &Regex) -> bool {
    let name = link.url.path().rsplit('/').find(|segment| !segment.is_empty()).unwrap_or_default();
    [link.text.as_str(), name].into_iter().any(|text| {
        text.split([' ', '-', '_']).count() <= MAX_LABEL_WORDS
            && label.is_match(&text.replace('_', "-"))
    })
}

/// Less menus and footers, whose "DMCA" link is on every page.
fn own_text(page: &Page) -> String {
    let blocks = page.blocks.iter().filter(|block| {
        block.zone.layer == Layer::Body && !block.zone.chrome && !block.zone.linked
    });
    let words = blocks.flat_map(|block| block.text.split_whitespace());
    words.collect::<Vec<_>>().join(" ").replace(SEAM, "")
}
