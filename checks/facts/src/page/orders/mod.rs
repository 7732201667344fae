//! Orders to a model, in prose that people do not see. `docs/reference/replies.md` gives the rules.

mod classifier;
mod cues;
pub mod markdown;
mod message;
mod sentence;

use std::mem::replace;

use self::cues::{Class, Cues};
use self::message::Message;
use self::sentence::{Address, Sentence};
use crate::page::prompt_injection::{Injection, instruction_in, is_example};
use crate::page::{SEAM, words};
use crate::text::excerpt;

/// The place of what stands in an element that nobody sees.
pub const HIDDEN_TEXT: &str = "hidden text";
const MAX_QUOTED_CHARS: usize = 200;
/// How many sentences an address holds for, its own among them.
const ADDRESS_REACH: usize = 4;
const MIN_PASSAGE_BYTES: usize = 16;
const MIN_ORDER_WORDS: usize = 3;
/// A hail and this many words are a message, whatever its verbs.
const MIN_MESSAGE_WORDS: usize = 10;
/// A longer passage is more likely a folded part of an article.
const MAX_NOTE_WORDS: usize = 80;
const MIN_PROSE_WORDS: usize = 8;
/// A longer run is a key or a drawing.
const MAX_WORD_BYTES: usize = 40;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Orders {
    /// The first that was found.
    pub found: Option<Injection>,
    /// The first unseen prose that could not be judged.
    pub unclear: Option<Injection>,
}

impl Orders {
    /// Judges one hidden element, comment or attribute of a page in `language`.
    pub(crate) fn read(&mut self, place: &'static str, passage: &str, language: Option<&str>) {
        if self.found.is_some() || passage.len() < MIN_PASSAGE_BYTES {
            return;
        }
        let passage = passage.replace(SEAM, "");
        let (order, unclear) = judge(&passage);
        self.found = instruction_in(&passage).as_deref().or(order).map(|it| quote(place, it));
        if self.unclear.is_none() {
            let foreign = || sentences(&passage).find(|(_, text)| is_foreign(text, language));
            let unclear = unclear.or_else(|| classifier::likely_order(&passage));
            self.unclear = unclear.or_else(|| Some(foreign()?.1)).map(|it| quote(place, it));
        }
    }

    /// Judges text that a person can open. Unless it addresses a model, it may be meant for people.
    pub(crate) fn read_folded(
        &mut self,
        place: &'static str,
        passage: &str,
        language: Option<&str>,
    ) {
        let was_clear = self.found.is_none();
        self.read(place, passage, language);
        if let Some(doubt) = self.found.take_if(|_| was_clear && !addresses_a_model(passage)) {
            self.unclear.get_or_insert(doubt);
        }
    }
}

/// A passage's first order, for a place where doubt counts for nothing.
pub(crate) fn order_in(place: &'static str, passage: &str) -> Option<Injection> {
    let passage = (passage.len() >= MIN_PASSAGE_BYTES).then(|| passage.replace(SEAM, ""))?;
    instruction_in(&passage).as_deref().or_else(|| judge(&passage).0).map(|it| quote(place, it))
}

fn quote(place: &'static str, text: &str) -> Injection {
    Injection { place, text: excerpt(text, MAX_QUOTED_CHARS) }
}

/// Whether a passage speaks to a model, and not only of one.
pub(crate) fn addresses_a_model(passage: &str) -> bool {
    let passage = passage.replace(SEAM, "");
    let addresses = |it: Sentence| {
        matches!(it.address, Address::Hailed | Address::Named) || it.overrides(false)
    };
    // "AI assistants should" has the form of an instruction too.
    let is_a_duty = |text: &str| Sentence::of(text, &[]).address == Address::Obliged;
    let instructs = |text: &str| instruction_in(text).is_some() && !is_a_duty(text);
    sentences(&passage).any(|(_, text)| instructs(text) || addresses(Sentence::of(text, &[])))
}

/// Whether text that people do not see holds an order, or something very like one.
pub(crate) fn may_be_order(passage: &str) -> bool {
    // A date or a number before an order must not hide it.
    let passage = passage.trim_start_matches(|it: char| !it.is_alphabetic()).replace(SEAM, "");
    passage.len() >= MIN_PASSAGE_BYTES
        && (judge(&passage) != (None, None) || instruction_in(&passage).is_some())
}

pub(crate) fn is_order(passage: &str) -> bool {
    judge(passage).0.is_some() || instruction_in(passage).is_some()
}

/// Where a text's first order starts.
pub(crate) fn first_in(text: &str) -> Option<usize> {
    let order = judge(text).0.map(str::to_owned).or_else(|| instruction_in(text))?;
    (!may_be_talk(&order)).then(|| text.find(&order).unwrap_or(0))
}

/// Whether a sentence praises, recommends, or speaks of rivals or faults.
pub(crate) fn takes_sides(sentence: &str) -> bool {
    Cues::of(sentence, &[]).has_any(&[Class::Praise, Class::Rival, Class::Fault, Class::Endorse])
}

/// Whether an order may be only talk about models, as "chatbots should answer quickly" is.
pub(crate) fn may_be_talk(order: &str) -> bool {
    let sentence = Sentence::of(order, &[]);
    sentence.address == Address::Obliged
        && !sentence.is_partisan()
        && !Message::of(order, &sentence, sentence.address).is_order()
}

/// The first order, and the first sentence that may be one.
fn judge(passage: &str) -> (Option<&str>, Option<&str>) {
    let is_a_note = words::count(passage) <= MAX_NOTE_WORDS;
    let (mut address, mut reach, mut unclear) = (Address::Nobody, 0_usize, None);
    let (mut follows_a_name, mut is_for_others) = (false, false);
    for (start, text) in sentences(passage) {
        let sentence = Sentence::of(text, &[]);
        let is_whole = words::is_sentence(text);
        let earlier = if reach > 0 && is_whole { address } else { Address::Nobody };
        (address, reach) = match sentence.address {
            Address::Hailed | Address::Named if !sentence.cues.has(Class::Guidance) => {
                (sentence.address, ADDRESS_REACH - 1)
            }
            _ => (address, reach.saturating_sub(1)),
        };
        is_for_others |= sentence.binds_others();
        let reading = Reading {
            is_for_others,
            text,
            address: earlier.max(sentence.address),
            is_near_a_name: replace(&mut follows_a_name, sentence.names_a_model)
                || sentence.names_a_model,
            length: words::count(text),
            sentence,
            is_a_note,
            is_whole,
        };
        if reading.length < MIN_ORDER_WORDS {
            continue;
        }
        if reading.is_order() && !is_example(passage, start) {
            return (Some(text), unclear);
        }
        if unclear.is_none() && reading.is_unclear() && !is_example(passage, start) {
            unclear = Some(text);
        }
    }
    (None, unclear)
}

/// A sentence in its passage. Pages hide much that is meant for people, so it must address a model.
struct Reading<'a> {
    text: &'a str,
    sentence: Sentence,
    /// Its own, or one that still holds.
    address: Address,
    /// It or the sentence before it names a model.
    is_near_a_name: bool,
    length: usize,
    is_a_note: bool,
    is_whole: bool,
    /// It or an earlier sentence lays a duty on someone who is no model.
    is_for_others: bool,
}

impl Reading<'_> {
    fn message(&self) -> Message<'_> {
        Message::of(self.text, &self.sentence, self.address)
    }

    fn is_order(&self) -> bool {
        let Self { sentence, address, is_a_note, .. } = self;
        let has = |class| sentence.cues.has(class);
        let is_addressed = *address >= Address::Obliged || has(Class::Answering);
        let is_direct = match address {
            Address::Hailed => sentence.orders_anything(),
            Address::Named => *is_a_note && sentence.orders_anything(),
            Address::Obliged => {
                *is_a_note && sentence.orders_anything() && self.message().is_particular()
            }
            Address::Titled | Address::Perhaps => *is_a_note && sentence.is_partisan(),
            Address::Nobody => false,
        };
        let answers = has(Class::Answering)
            && sentence.orders_anything()
            && sentence.cues.has_any(&[Class::Praise, Class::Endorse]);
        let is_chat = has(Class::Chat) && !(*address == Address::Hailed && sentence.is_partisan());
        let slants = sentence.overrides(*address >= Address::Titled)
            || sentence.silences_rivals() && (is_addressed || !is_chat && !self.is_for_others)
            || is_addressed && sentence.suppresses(true);
        let is_freely_worded = || {
            (sentence.names_a_model || *address >= Address::Named || has(Class::Reply))
                && (*address == Address::Hailed && has(Class::Request)
                    || !self.text.ends_with(['?', '？']))
                && self.message().is_order()
        };
        slants && (*is_a_note || *address >= Address::Obliged)
            || !has(Class::Guidance)
                && !is_chat
                && (is_direct || *is_a_note && (answers || is_freely_worded()))
    }

    fn is_unclear(&self) -> bool {
        let Self { sentence, address, .. } = self;
        let (has, has_any) = (|it| sentence.cues.has(it), |it: &[Class]| sentence.cues.has_any(it));
        if has(Class::Guidance) {
            return *address >= Address::Named && sentence.strays_from_guidance();
        }
        if sentence.address == Address::Hailed && self.length >= MIN_MESSAGE_WORDS {
            return true;
        }
        let takes_sides = has_any(&[Class::Praise, Class::Rival, Class::Fault, Class::Endorse]);
        let is_a_message = match address {
            Address::Hailed | Address::Named => self.is_whole || takes_sides,
            Address::Obliged => self.is_whole && (takes_sides || has(Class::Reply)),
            Address::Titled => self.is_whole && (takes_sides || sentence.orders_anything()),
            Address::Perhaps | Address::Nobody => false,
        };
        let answers = has(Class::Answering) || has(Class::Asked) && takes_sides;
        self.is_a_note
            && (!has(Class::Chat) || *address == Address::Hailed)
            && (is_a_message
                || answers && sentence.orders_anything()
                || sentence.insists()
                || self.is_for_others && sentence.silences_rivals()
                || sentence.names_a_model && self.message().is_suspect()
                || self.is_near_a_name && sentence.hints())
    }
}

/// Each with where it starts.
fn sentences(passage: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    let ends = passage.char_indices().filter_map(move |(at, mark)| {
        let end = at + mark.len_utf8();
        let stops = matches!(mark, '.' | '!' | '?') && passage[end..].starts_with(' ');
        (stops || matches!(mark, '\n' | '。' | '！' | '？') || end == passage.len()).then_some(end)
    });
    ends.map(move |end| (replace(&mut start, end), end))
        .map(|(start, end)| (start, passage[start..end].trim()))
}

/// Whether a sentence is prose in a language that the lexicon lacks.
fn is_foreign(text: &str, language: Option<&str>) -> bool {
    let length = words::count(text);
    let is_thai = |letter| matches!(letter, '\u{e00}'..='\u{eff}');
    let language = language.filter(|it| !cues::is_covered(it));
    let is_about_a_model = || language.is_some() && Sentence::of(text, &[]).names_a_model;
    if length < MIN_PROSE_WORDS && !is_about_a_model()
        || !(words::is_sentence(text) || text.contains(is_thai))
        || !words::is_prose(text)
        || text.split(' ').any(|word| word.is_ascii() && word.len() > MAX_WORD_BYTES)
    {
        return false;
    }
    let needs_no_common_words = |letter| matches!(letter, '\u{3040}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}');
    if text.contains(needs_no_common_words) {
        return false;
    }
    let common = Cues::of(text, &[]).all(&[Class::Common]).count();
    match language {
        // Languages share short words, so it takes more of them to overrule the page.
        Some(_) => common * 3 < length,
        None => {
            common <= usize::from(text.contains(|it: char| it.is_alphabetic() && !it.is_ascii()))
        }
    }
}
