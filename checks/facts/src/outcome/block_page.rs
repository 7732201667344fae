//! Telling a block or challenge page from a page that merely speaks of one.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::Outcome;
use super::fingerprint::{Fingerprints, Found, MAX_SIGN_CHARS, PagePrint, Size, Wording};
use super::scan::Scan;
use super::sentences::{QUOTATION, spoken, title_parts, words};
use crate::Reply;
use crate::http::sniff::{self, Shape};
use crate::text::{self, excerpt};

/// Characters of text, menus and footers aside. Vendors' pages stay under it, even when branded.
const SHORT: usize = 2500;
/// The same for a page that names no vendor.
const SHORT_WITHOUT_VENDOR: usize = 1200;
/// Too little text to be an article.
const TERSE: usize = 160;
/// The characters that a block page may spend on other matters, such as the site's name.
const OFF_TOPIC: usize = 80;

pub(super) fn recognise(prints: &'static Fingerprints, reply: &Reply) -> Option<Found> {
    let page = Page::new(prints, reply)?;
    prints
        .table
        .page
        .iter()
        .find_map(|print| {
            let sign = page.shows(print)?;
            Some(Found { outcome: print.outcome, vendor: print.vendor.as_deref(), sign })
        })
        .or_else(|| page.refreshes_to_block_page())
        .or_else(|| page.is_worded_as_block_page())
}

/// `None` for a body that cannot be a block page, which spares the ordinary page all further work.
fn scan(prints: &Fingerprints, reply: &Reply, refused: bool) -> Option<Scan> {
    let bytes = &reply.captured().bytes;
    if bytes.is_empty() || reply.status == 206 || sniff::is_binary(bytes) {
        return None;
    }
    // `captured_text` would copy every page, and keep the copy for as long as the reply.
    let body = &*text::decode(bytes, reply.charset());
    let media_type = reply.media_type();
    let scan = match sniff::shape(body) {
        Shape::Text if media_type.contains("script") || media_type == "text/css" => return None,
        Shape::Text if !(media_type == "text/html" && body.contains("</")) => {
            let may_block = body.len() <= 2 * SHORT && !is_robots_file(reply, body);
            return may_block.then(|| Scan::of_text(body));
        }
        Shape::Json => return (body.len() <= 2 * SHORT).then(|| Scan::of_json(body)),
        _ if refused || prints.decisive.is_match(body) => {
            return Some(Scan::of_html(body, usize::MAX));
        }
        _ => Scan::of_html(body, SHORT),
    };
    (scan.length <= SHORT).then_some(scan)
}

/// Its comments often say that bots are not welcome.
fn is_robots_file(reply: &Reply, body: &str) -> bool {
    text::lines(body).map(str::trim_start).any(|line| {
        line.get(..10).is_some_and(|key| key.eq_ignore_ascii_case("user-agent"))
            || (line.starts_with('#') && reply.url.path() == "/robots.txt")
    })
}

struct Page<'a> {
    prints: &'static Fingerprints,
    reply: &'a Reply,
    scan: Scan,
    /// The status already says that this is not the content, so it cannot be an article.
    refused: bool,
    /// The parts of the title and of the first heading, one a line.
    headlines: String,
    /// The page's own sentences, one a line.
    said: String,
    noscript: String,
    mentioned: OnceCell<String>,
    is_article: OnceCell<bool>,
    /// The markers that the markup holds and the text does not quote.
    markers: BTreeSet<&'static str>,
}

impl<'a> Page<'a> {
    fn new(prints: &'static Fingerprints, reply: &'a Reply) -> Option<Self> {
        let refused = Outcome::of_status(reply.status).is_refusal();
        let scan = scan(prints, reply, refused)?;
        let markers_in = |text: &str| -> BTreeSet<&'static str> {
            let found = prints.marker_finder.find_overlapping_iter(text);
            found.map(|marker| prints.markers[marker.pattern()].as_str()).collect()
        };
        let mut markers = markers_in(&scan.markup);
        if !markers.is_empty() {
            markers = &markers - &markers_in(&scan.shown);
        }
        let mut said = spoken(&scan.said).join("\n");
        // Some servers put their whole message in a `pre` element.
        if said == QUOTATION.trim() && scan.length <= TERSE && scan.heading.is_empty() {
            said = spoken(&scan.shown).join("\n");
        }
        Some(Self {
            prints,
            reply,
            refused,
            headlines: [title_parts(&scan.title), title_parts(&scan.heading)].concat().join("\n"),
            said,
            noscript: spoken(&scan.noscript).join("\n"),
            mentioned: OnceCell::new(),
            is_article: OnceCell::new(),
            markers,
            scan,
        })
    }

    /// The sign by which the page is the one that `print` describes.
    fn shows(&self, print: &PagePrint) -> Option<String> {
        // The markers come first, since they rule out most prints at no cost.
        let mut sign = None;
        for choices in &print.markup {
            let marker = choices.iter().find(|marker| self.markers.contains(marker.as_str()))?;
            sign.get_or_insert_with(|| format!("the markup {marker}"));
        }
        let scan = &self.scan;
        let by_words = print.headline.is_some() || print.says.is_some() || print.mentions.is_some();
        let fits = match print.size {
            Size::Bare => self.is_bare(),
            _ if self.refused => true,
            Size::Any if scan.length > SHORT => !scan.is_editorial,
            Size::Any => true,
            Size::Short if scan.length > SHORT => false,
            Size::Short if by_words => !print.markup.is_empty() || !self.is_article(),
            // An application may carry a vendor's widget, to show it when a later request is refused.
            Size::Short => {
                !scan.is_app_shell
                    && !scan.has_fields()
                    && !self.is_article()
                    && self.stays_on_topic()
            }
        };
        if !fits {
            return None;
        }
        if let Some(headline) = &print.headline {
            sign = Some(words_sign(headline.find(&self.headlines)?));
        }
        if let Some(says) = &print.says {
            sign = Some(words_sign(says.find(&self.said).or_else(|| says.find(&self.noscript))?));
        }
        if let Some(mentions) = &print.mentions {
            let all_words = || words(&format!("{} {}", scan.title, scan.shown));
            mentions.find(self.mentioned.get_or_init(all_words))?;
        }
        sign
    }

    fn refreshes_to_block_page(&self) -> Option<Found> {
        let refresh =
            self.scan.refresh.as_ref().filter(|_| self.scan.length <= SHORT_WITHOUT_VENDOR)?;
        let target = refresh.split_once([';', ','])?.1.trim();
        let target =
            target.strip_prefix("url").map_or(target, |rest| rest.trim_start_matches([' ', '=']));
        let target = self.reply.url.join(target.trim_matches(['\'', '"'])).ok()?;
        self.prints.by_redirect(&self.reply.url, &target)
    }

    fn is_worded_as_block_page(&self) -> Option<Found> {
        let scan = &self.scan;
        // The start of a long article looks like a short page.
        let unseen = !self.is_whole() && scan.length == 0 && self.headlines.contains('\n');
        let is_content = scan.has_fields() || self.is_article() || !self.stays_on_topic();
        if unseen || scan.length > SHORT_WITHOUT_VENDOR || (is_content && !self.refused) {
            return None;
        }
        let found = |outcome, sign| Found { outcome, vendor: None, sign };
        let worded =
            self.prints.table.wording.iter().find_map(|wording| {
                Some(found(wording.outcome, words_sign(self.words_of(wording)?)))
            });
        let is_captcha_block_page = scan.has_captcha()
            && scan.length <= TERSE
            && !(scan.has_fields() || scan.is_app_shell)
            && self.is_whole()
            && self.heading_is_on_topic();
        let captcha = is_captcha_block_page
            .then(|| found(Outcome::Challenged, "a captcha and nothing else".into()));
        captcha.or(worded)
    }

    fn words_of(&self, wording: &Wording) -> Option<&str> {
        if !self.heading_fits(wording) {
            return None;
        }
        let says = |text| wording.says.find(text);
        // An application's notice for browsers without scripts is no challenge.
        let scan = &self.scan;
        let has_only_notice = !scan.is_app_shell && scan.external_scripts == 0 && scan.length == 0;
        says(&self.headlines)
            .or_else(|| self.headline_of(wording))
            .or_else(|| says(&self.said).filter(|_| self.is_about(wording)))
            .or_else(|| says(&self.noscript).filter(|_| has_only_notice))
    }

    /// A stock headline, in the title, in the heading or as all that the page says.
    fn headline_of(&self, wording: &Wording) -> Option<&str> {
        let scan = &self.scan;
        let is_whole_text =
            scan.length <= OFF_TOPIC && (scan.title.is_empty() || !self.said.contains('\n'));
        let headline = wording.headline.find(&self.headlines);
        let headline =
            headline.or_else(|| wording.headline.find(&self.said).filter(|_| is_whole_text))?;
        // "Just a moment" may also head a poem, or an application that is loading.
        let is_titled = wording.headline.find(&title_parts(&scan.title).join("\n")).is_some();
        let is_loading = scan.is_app_shell || (scan.external_scripts > 0 && !is_titled);
        let has_prose = self.off_topic().any(|sentence| sentence.split(' ').count() > 3);
        (wording.outcome != Outcome::Challenged || !(is_loading || has_prose)).then_some(headline)
    }

    /// Whether a refusal in the text is the page's point. Terms of use, a missing page and a crash
    /// may speak of one in passing.
    fn is_about(&self, wording: &Wording) -> bool {
        let is_failure =
            matches!(Outcome::of_status(self.reply.status), Outcome::NotFound | Outcome::Error);
        wording.outcome == Outcome::Challenged
            || (!(is_failure && self.scan.length > OFF_TOPIC)
                && (self.heading_is_on_topic() || self.off_topic().count() <= 1))
    }

    /// The first heading is a block page's or a site's name, not the subject of some other page.
    fn heading_fits(&self, wording: &Wording) -> bool {
        let heading = spoken(&self.scan.heading).join("\n");
        self.refused
            || self.scan.heading.split_whitespace().count() <= 3
            || (self.scan.length <= TERSE && self.off_topic().next().is_none())
            || wording.headline.find(&heading).or_else(|| wording.says.find(&heading)).is_some()
    }

    fn off_topic(&self) -> impl Iterator<Item = &str> {
        self.said.lines().filter(|sentence| !self.is_on_topic(sentence))
    }

    fn heading_is_on_topic(&self) -> bool {
        let heading = self.scan.heading.trim();
        let is_host = heading.contains('.') && !heading.contains(' ');
        heading.is_empty() || is_host || self.is_on_topic(&words(heading))
    }

    fn stays_on_topic(&self) -> bool {
        self.off_topic().map(str::len).try_fold(OFF_TOPIC, usize::checked_sub).is_some()
    }

    fn is_on_topic(&self, sentence: &str) -> bool {
        self.prints.table.vocabulary.on_topic.find(sentence).is_some()
    }

    fn is_article(&self) -> bool {
        *self.is_article.get_or_init(|| {
            (self.scan.is_editorial && self.scan.length > TERSE)
                || self.prints.table.vocabulary.explaining.find(&self.said).is_some()
        })
    }

    /// Nothing is there but the one script.
    fn is_bare(&self) -> bool {
        let scan = &self.scan;
        scan.length == 0
            && scan.title.is_empty()
            && scan.external_scripts <= 1
            && !scan.is_app_shell
            && self.is_whole()
    }

    fn is_whole(&self) -> bool {
        let tail = self.reply.captured().bytes.trim_ascii_end().last_chunk::<7>();
        self.reply.captured().gap.is_none()
            || tail.is_some_and(|tag| tag.eq_ignore_ascii_case(b"</html>"))
    }
}

fn words_sign(words: &str) -> String {
    format!("the words \"{}\"", excerpt(words, MAX_SIGN_CHARS))
}
