//! A post whose theme is all there, and whose text is left to a script.

use std::collections::HashSet;

use super::{MAX_ASIDE_WORDS, is_placeholder, is_script_notice};
use crate::page::parts::App;
use crate::page::{Block, Layer, Page, Part, Zone, prices, words};

/// A longer line is prose, with or without a full stop.
const MAX_LINE_WORDS: usize = 12;
/// Published and updated. A listing has more.
const MAX_DATES: usize = 2;

/// What may stand beside a mount point that is taken for a missing text.
struct Allowance {
    prose: usize,
    labels: usize,
    headings: usize,
    links: usize,
    images: usize,
    aside: usize,
}

/// The theme says where the text belongs, so the rest is the theme's: a standfirst, a cover picture.
const BESIDE_THE_TEXT: Allowance =
    Allowance { prose: 25, labels: 40, headings: 40, links: 80, images: 3, aside: usize::MAX };
/// Nothing says so, and whatever else is there may be what the page is for.
const IN_AN_ARTICLE: Allowance =
    Allowance { prose: 0, labels: 4, headings: 20, links: 24, images: 0, aside: MAX_ASIDE_WORDS };

pub fn lacks_its_text(page: &Page) -> bool {
    let signs = &page.signs.post;
    let has_content = signs.has_media_of_its_own() || signs.controls > 0;
    if signs.app.max(signs.app_in_text) == App::No || has_content || signs.may_be_a_picture() {
        return false;
    }
    let rest = Rest::of(page);
    // A plug-in puts its own script beside its own mount point.
    let is_a_widget = signs.app_in_text == App::Perhaps && signs.has_script_in_text;
    let is_named =
        signs.texts == 1 && signs.app_in_text != App::No && !rest.has_text && !is_a_widget;
    // Without a text that is known to be empty, the comments may be the page, as in a forum.
    if !is_named && (rest.has_comments || signs.app.max(signs.app_in_text) != App::Sure) {
        return false;
    }
    let most = if is_named { BESIDE_THE_TEXT } else { IN_AN_ARTICLE };
    let is_a_listing = signs.texts > 1 || !is_named && (rest.teasers > 1 || rest.dates > MAX_DATES);
    !is_a_listing
        && !rest.has_price
        && rest.prose + if is_named { 0 } else { rest.biography + rest.figures } <= most.prose
        && rest.labels + rest.figures <= most.labels
        && rest.headings <= most.headings
        && rest.links <= most.links
        && rest.aside <= most.aside
        && rest.biography + rest.outside <= MAX_ASIDE_WORDS
        && signs.images <= most.images
}

/// The words around the mount point.
#[derive(Default)]
struct Rest {
    /// The text's container holds some.
    has_text: bool,
    has_price: bool,
    has_comments: bool,
    prose: usize,
    /// Sentences in a byline.
    biography: usize,
    /// Short lines with a number that is no date.
    figures: usize,
    labels: usize,
    headings: usize,
    links: usize,
    /// Sentences in side bars, footers and dialogs.
    aside: usize,
    /// Sentences outside the page's `<main>`.
    outside: usize,
    /// These two count lines.
    dates: usize,
    teasers: usize,
}

impl Rest {
    fn of(page: &Page) -> Self {
        let has_main = page.blocks.iter().any(|block| block.zone.main);
        let (mut rest, mut articles) = (Self::default(), HashSet::new());
        for Block { text, zone } in &page.blocks {
            let is_read = matches!(zone.layer, Layer::Body | Layer::Noscript);
            rest.has_comments |=
                is_read && zone.part == Part::Comments && !zone.form && !zone.heading;
            if !is_read || zone.part == Part::Comments || is_placeholder(text) {
                continue;
            }
            if !zone.chrome || zone.lead {
                articles.extend((zone.article > 0).then_some(zone.article));
            }
            if !is_script_notice(text) {
                rest.add(text, *zone, has_main);
            }
        }
        rest.teasers = rest.teasers.max(articles.len());
        rest
    }

    fn add(&mut self, text: &str, zone: Zone, has_main: bool) {
        let count = words::count(text);
        let is_prose = !zone.linked && (words::is_sentence(text) || count > MAX_LINE_WORDS);
        let prose = if is_prose { count } else { 0 };
        if zone.furniture || zone.chrome && !zone.lead {
            return self.aside += prose;
        } else if has_main && !zone.main && zone.layer == Layer::Body {
            return self.outside += prose;
        } else if zone.part == Part::Byline {
            return self.biography += prose;
        }
        // What stands in a `<noscript>` is read apart from its container.
        self.has_text |= matches!(zone.part, Part::Text | Part::Warning)
            || zone.layer == Layer::Noscript && is_prose;
        self.has_price |= !zone.heading && !zone.linked && !prices::find(text).is_empty();
        self.teasers += usize::from(zone.heading && zone.linked);
        match () {
            () if zone.heading => self.headings += count,
            () if is_prose => self.prose += count,
            () if zone.dated => self.dates += 1,
            () if zone.linked => self.links += count,
            () if text.contains(char::is_numeric) => self.figures += count,
            () => self.labels += count,
        }
    }
}
