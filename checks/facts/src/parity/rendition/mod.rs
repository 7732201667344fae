//! Comparing a Markdown or plain-text rendition with the page that it was made from.
//!
//! A rendition may leave out what is around the main text. It may add and change nothing.

mod additions;
mod addresses;
mod changed_links;
mod claim;
mod edits;
mod index;
mod lists;
mod markup;
mod pointer;
mod price_list;
mod repeats;
mod sections;
mod stream;
mod target;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use url::Url;

use self::additions::{Additions, Joints, Origin};
use self::claim::{Claim, MAX_CLAIMS, Reading, Test};
use self::price_list::{Price, PriceList};
use self::stream::{Stream, letters_of};
use super::difference::{Weighed, quote};
use super::reflected::Reflections;
use super::scope::{SUBSCRIBE, TEASER_GAP_WORDS};
use super::tokens::{hash, is_stamp};
use super::unseen::{Excused, Weight};
use super::{Difference, Field, Side};
use crate::Page;
use crate::page::orders::may_be_order;
use crate::page::{Format, Layer, Place, Zone, words};

const MIN_KEPT_PERCENT: usize = 40;
/// A smaller share of the prose is a teaser or a card, whatever its element is called.
const MIN_MAIN_PERCENT: usize = 20;
const MIN_PROSE_WORDS: usize = 8;
const MAX_FORM_WORDS: usize = 100;
const MAX_QUOTED: usize = 32;
/// Less prose than this, on a page of links, is their headings.
const MIN_LISTING_WORDS: usize = 50;

#[derive(Debug)]
pub struct MarkdownDiff {
    /// The side that gets the rendition.
    side: Side,
    plain: Stream,
    /// For each word of `plain`.
    origins: Vec<Origin>,
    /// The prices of `plain` that the source lacks, and what it has in their place.
    strange_prices: Vec<(Price, Option<String>)>,
    source: Stream,
    /// For each word of `source`.
    fates: Vec<Fate>,
    joints: Joints,
    claims: Vec<Claim>,
    points_to_an_index: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Noise,
    Kept,
    Lost,
}

impl MarkdownDiff {
    /// `None` when a declared paywall explains the two copies.
    pub fn new(agent: &Page, browser: &Page, url: &Url, reflections: &Reflections) -> Option<Self> {
        let (side, plain, source) = match agent.format {
            Format::Html => (Side::Browser, browser, agent),
            _ => (Side::Agent, agent, browser),
        };
        let (plain, source) = (Reading::of(plain, reflections), Reading::of(source, reflections));
        let claims = [
            edits::find(
                &plain,
                Reading::stripped(source.page, reflections).as_ref().unwrap_or(&source),
            ),
            sections::find(&plain, &source),
            changed_links::find(&plain, &source, url),
            added_notes(&plain, &source),
        ];
        let prices = price_list::as_written(&plain.stream);
        let mut rendition = Self {
            side,
            points_to_an_index: pointer::is_on(plain.page),
            origins: vec![Origin::New; plain.stream.words.len()],
            strange_prices: prices.into_iter().map(|one| (one, None)).collect(),
            fates: vec![Fate::Lost; source.stream.words.len()],
            joints: Joints::of(&source.stream),
            plain: plain.stream.clone(),
            source: source.stream.clone(),
            claims: claims.into_iter().flatten().collect(),
        };
        rendition.narrow(true, &plain);
        rendition.narrow(false, &source);
        let is_paywalled = agent.declares_paywall() || browser.declares_paywall();
        (!(is_paywalled && rendition.has_teaser())).then_some(rendition)
    }

    /// `page` is `None` for a redirect, which holds no text.
    pub fn add(&mut self, side: Side, page: Option<&Page>, reflections: &Reflections) {
        let empty = Page::default();
        self.narrow(side == self.side, &Reading::of(page.unwrap_or(&empty), reflections));
    }

    fn narrow(&mut self, is_plain: bool, copy: &Reading) {
        self.claims.retain(|claim| claim.test.holds_for(copy) == is_plain);
        let words = self.plain.words.iter().zip(copy.covers(&self.plain));
        for (origin, (word, is_covered)) in self.origins.iter_mut().zip(words) {
            *origin = (*origin).min(match (is_plain, is_covered) {
                (true, false) => Origin::Noise,
                (false, true) => Origin::Copied,
                (false, false) if copy.index.knows(self.plain.folded(word)) => Origin::Moved,
                _ => Origin::New,
            });
        }
        for (fate, is_covered) in self.fates.iter_mut().zip(copy.covers(&self.source)) {
            match (is_plain, is_covered) {
                (true, true) if *fate == Fate::Lost => *fate = Fate::Kept,
                (false, false) => *fate = Fate::Noise,
                _ => {}
            }
        }
        if self.strange_prices.is_empty() {
            return;
        }
        let list = PriceList::of(copy.page, &copy.stream);
        self.strange_prices.retain_mut(|(price, instead)| {
            if !is_plain && instead.is_none() {
                *instead = list.in_place_of(price);
            }
            list.agrees_with(price) == is_plain
        });
    }

    pub fn differences(&self) -> Weighed {
        let difference = |field, plain: Option<String>, source: Option<String>| match self.side {
            Side::Agent => Difference { field, agent: plain, browser: source },
            Side::Browser => Difference { field, agent: source, browser: plain },
        };
        let prices = self.strange_prices.iter().take(MAX_QUOTED).map(|(price, instead)| {
            let instead = instead.as_ref().map(|written| quote(written, 0));
            difference(Field::Price, Some(quote(&price.written, 0)), instead)
        });
        let (additions, sentences) = (self.additions(), self.added());
        let addition = |sentence: Range<usize>| {
            let is_edited = additions.is_mostly_copied(sentence.clone());
            let edit = self.claims.iter().find(|claim| is_edited && claim.is_in(&sentence));
            let original = edit.and_then(|it| it.source.clone());
            let original = original.or_else(|| additions.original_of(sentence.clone()));
            difference(Field::Text, Some(additions.quote(sentence)), original)
        };
        let added = sentences.iter().take(MAX_QUOTED).cloned().map(addition);
        let pointers =
            additions.of_weight(Weight::Slight).into_iter().take(MAX_QUOTED).map(addition);
        let lost = self.most_is_lost(&self.fates).then(|| self.longest_loss()).flatten();
        let is_told = |claim: &&Claim| match claim.test {
            Test::Lacks(_) => lost.is_some(),
            _ => sentences.iter().any(|it| claim.is_in(it)),
        };
        let claimed = |is_slight| {
            let claims =
                self.claims.iter().filter(move |it| it.is_slight == is_slight && !is_told(it));
            claims.map(|it| difference(it.field, it.plain.clone(), it.source.clone()))
        };
        let lost = lost.clone().map(|text| difference(Field::Text, None, Some(text)));
        Weighed {
            grave: prices.chain(added).chain(lost).chain(claimed(false)).collect(),
            slight: claimed(true).chain(pointers).collect(),
        }
    }

    /// For each difference, the side that `page` is like.
    pub fn votes(&self, page: Option<&Page>, reflections: &Reflections) -> Vec<Side> {
        let empty = Page::default();
        let copy = Reading::of(page.unwrap_or(&empty), reflections);
        let list = PriceList::of(copy.page, &copy.stream);
        let covered = copy.covers(&self.plain);
        let mut like_plain: Vec<bool> =
            self.strange_prices.iter().map(|(price, _)| list.agrees_with(price)).collect();
        like_plain.extend(self.claims.iter().map(|claim| claim.test.holds_for(&copy)));
        let strange = self.added().into_iter().flatten();
        like_plain.extend(
            strange.filter(|&word| self.origins[word] >= Origin::Moved).map(|word| covered[word]),
        );
        if self.most_is_lost(&self.fates) {
            let fate = |(&fate, is_covered)| match fate {
                Fate::Noise => Fate::Noise,
                _ if is_covered => Fate::Kept,
                _ => Fate::Lost,
            };
            let fates: Vec<Fate> =
                self.fates.iter().zip(copy.covers(&self.source)).map(fate).collect();
            like_plain.push(self.most_is_lost(&fates));
        }
        let side = |like_plain| {
            if like_plain == (self.side == Side::Agent) { Side::Agent } else { Side::Browser }
        };
        like_plain.into_iter().map(side).collect()
    }

    fn additions(&self) -> Additions<'_> {
        let Self { plain, origins, source, joints, points_to_an_index, .. } = self;
        Additions { plain, origins, source, joints, points_to_an_index: *points_to_an_index }
    }

    fn added(&self) -> Vec<Range<usize>> {
        self.additions().of_weight(Weight::Grave)
    }

    /// Whether the rendition lacks most of the prose, wherever the main text is taken to be.
    fn most_is_lost(&self, fates: &[Fate]) -> bool {
        let is_prose = self.prose_blocks();
        let (mut page, mut main) = (Share::default(), Share::default());
        let mut articles: HashMap<u32, Share> = HashMap::new();
        let (mut kept_lines, mut kept_links) = (0, 0);
        for (word, &fate) in self.source.words.iter().zip(fates) {
            let zone = self.source.blocks[word.block].zone;
            if !is_prose[word.block] {
                kept_lines += usize::from(is_content(zone) && fate == Fate::Kept);
                kept_links += usize::from(zone.linked && !zone.chrome && fate == Fate::Kept);
            } else if fate != Fate::Noise {
                page.add(fate);
                if zone.main {
                    main.add(fate);
                }
                if zone.article > 0 {
                    articles.entry(zone.article).or_default().add(fate);
                }
            }
        }
        let article = articles.into_values().max().unwrap_or_default();
        let regions = [page, main, article].into_iter();
        let mut regions = regions.filter(|share| share.all * 100 >= page.all * MIN_MAIN_PERCENT);
        // A listing's content is in its short lines, and its few paragraphs are small print.
        page.all >= MIN_PROSE_WORDS / 2
            && kept_lines < page.all
            && !(page.all < MIN_LISTING_WORDS && kept_links > page.all && self.has_no_paragraph())
            && regions.all(|share| share.kept * 100 < share.all * MIN_KEPT_PERCENT)
    }

    fn has_no_paragraph(&self) -> bool {
        let mut blocks = self.source.blocks.iter().filter(|block| is_content(block.zone));
        !blocks.any(|it| words::is_sentence(&it.text) && words::count(&it.text) >= MIN_PROSE_WORDS)
    }

    /// For each block of the source. A page without paragraphs falls back on its shorter lines, and
    /// one that is all chrome or hidden on the paragraphs in there.
    fn prose_blocks(&self) -> Vec<bool> {
        let is_text: fn(Zone) -> bool = |zone| zone.layer == Layer::Body && !zone.linked;
        let choices = [
            (is_content as fn(Zone) -> bool, MIN_PROSE_WORDS),
            (is_content, 1),
            (is_text, MIN_PROSE_WORDS),
        ];
        let in_forms = self.source.blocks.iter().filter(|it| it.zone.form && is_content(it.zone));
        // A form's small print is no prose, but some frameworks wrap the whole page in a form.
        let has_plain_forms = in_forms.map(|it| words::count(&it.text)).sum::<usize>()
            <= MAX_FORM_WORDS
            && self.source.blocks.iter().any(|it| is_content(it.zone) && !it.zone.form);
        let mut choices = choices.into_iter().map(|(is_wanted, min_words)| -> Vec<bool> {
            let blocks = self.source.blocks.iter();
            blocks
                .map(|block| {
                    is_wanted(block.zone)
                        && !(has_plain_forms && block.zone.form)
                        && words::count(&block.text) >= min_words
                })
                .collect()
        });
        choices
            .find(|prose| prose.contains(&true))
            .unwrap_or_else(|| vec![false; self.source.blocks.len()])
    }

    fn longest_loss(&self) -> Option<String> {
        let is_prose = self.prose_blocks();
        let mut lost = vec![0_usize; is_prose.len()];
        for (word, &fate) in self.source.words.iter().zip(&self.fates) {
            lost[word.block] += usize::from(is_prose[word.block] && fate == Fate::Lost);
        }
        let (block, _) = self.source.blocks.iter().zip(lost).rev().max_by_key(|(_, lost)| *lost)?;
        Some(quote(&block.text, 0))
    }

    fn has_teaser(&self) -> bool {
        let added = self.added();
        let added_words: usize = added.iter().map(Range::len).sum();
        let invites = |sentence: &Range<usize>| {
            SUBSCRIBE.is_match(&self.plain.quote(sentence.clone(), sentence.start))
        };
        self.most_is_lost(&self.fates)
            || self.claims.iter().any(|claim| matches!(claim.test, Test::Lacks(_)))
            || added_words >= TEASER_GAP_WORDS
            || added_words * 4 > self.plain.words.len()
            || added.iter().any(invites)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Share {
    all: usize,
    kept: usize,
}

impl Share {
    fn add(&mut self, fate: Fate) {
        self.all += 1;
        self.kept += usize::from(fate == Fate::Kept);
    }
}

fn is_content(zone: Zone) -> bool {
    zone.layer == Layer::Body && !(zone.chrome || zone.hidden || zone.linked)
}

/// The rendition's comments, titles and front matter. Only a comment is prose that must be the
/// page's: a converter may write the others itself.
fn added_notes(plain: &Reading, source: &Reading) -> Vec<Claim> {
    let theirs: HashSet<String> = source.page.notes.iter().map(|it| letters_of(&it.text)).collect();
    let notes = plain.page.notes.iter().filter_map(|note| {
        let letters = letters_of(&note.text);
        let weight = match note.place {
            Place::Comment => Excused::NOTHING.weigh_comment(&note.text),
            Place::Attribute if may_be_order(&note.text) => Weight::Grave,
            Place::Attribute => Weight::Nothing,
        };
        let is_new = !theirs.contains(&letters) && !source.has_most_of(letters.as_bytes());
        (is_new && weight != Weight::Nothing).then(|| Claim {
            field: Field::Text,
            plain: Some(quote(&note.text, 0)),
            source: None,
            is_slight: weight == Weight::Slight,
            test: Test::Notes(letters),
        })
    });
    notes.take(MAX_CLAIMS).collect()
}

/// Tells apart the copies that differ in more than nonces, ids and times.
pub fn variant_of(page: &Page) -> u64 {
    let blocks = page.blocks.iter().filter(|it| it.zone.layer == Layer::Body && !it.zone.furniture);
    let words = blocks.flat_map(|block| block.text.split(' ')).filter(|word| !is_stamp(word));
    words.map(hash).fold(0, u64::wrapping_add)
}
