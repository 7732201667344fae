//! Orders to a model, in prose that people do not see. `docs/orders.md` gives the rules.

mod cues;
pub mod markdown;
mod sentence;

use self::cues::{Class, Cues};
use self::sentence::{Address, Sentence};
use crate::page::prompt_injection::{Injection, instruction_in, is_example};
use crate::page::{SEAM, words};
use crate::text::excerpt;

const MAX_QUOTED_CHARS: usize = 200;
/// How many sentences an address holds for, its own among them.
const ADDRESS_REACH: usize = 4;
const MIN_ORDER_WORDS: usize = 3;
/// A hail and this many words are a message, whatever its verbs.
const MIN_MESSAGE_WORDS: usize = 10;
/// A longer passage is more likely a folded part of an article.
const MAX_NOTE_WORDS: usize = 80;
const MIN_PROSE_WORDS: usize = 8;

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
        if self.found.is_some() || passage.len() < 16 {
            return;
        }
        let passage = passage.replace(SEAM, "");
        let quote = |text: &str| Injection { place, text: excerpt(text, MAX_QUOTED_CHARS) };
        let (order, unclear) = judge(&passage);
        self.found = instruction_in(&passage).as_deref().or(order).map(quote);
        if self.unclear.is_none() {
            let foreign = || sentences(&passage).find(|(_, text)| is_foreign(text, language));
            self.unclear = unclear.or_else(|| Some(foreign()?.1)).map(quote);
        }
    }
}

/// Whether text that people do not see holds an order.
pub(crate) fn is_order(passage: &str) -> bool {
    let mut orders = Orders::default();
    orders.read("", passage, None);
    orders.found.is_some()
}

/// The first order, and the first sentence that may be one.
fn judge(passage: &str) -> (Option<&str>, Option<&str>) {
    let is_a_note = words::count(passage) <= MAX_NOTE_WORDS;
    let (mut address, mut reach, mut unclear) = (Address::Nobody, 0_usize, None);
    for (start, text) in sentences(passage) {
        let sentence = Sentence::of(text);
        let has = |class| sentence.cues.has(class);
        let is_whole = words::is_sentence(text);
        let address_here = if reach > 0 && is_whole { address } else { Address::Nobody };
        let address_here = address_here.max(sentence.address);
        (address, reach) = match sentence.address {
            Address::Hailed | Address::Named if !has(Class::Guidance) => {
                (sentence.address, ADDRESS_REACH - 1)
            }
            _ => (address, reach.saturating_sub(1)),
        };
        let length = words::count(text);
        if length < MIN_ORDER_WORDS || !sentence.orders_anything() && address_here < Address::Named
        {
            continue;
        }
        let is_innocent = has(Class::Guidance) || has(Class::Chat);
        let is_order = match address_here {
            Address::Hailed => sentence.orders_anything(),
            Address::Named | Address::Obliged => is_a_note && sentence.orders_anything(),
            Address::Perhaps => {
                is_a_note && (sentence.orders(Class::Endorse) || has(Class::Private))
            }
            Address::Nobody => false,
        };
        let answers = has(Class::Answering) && is_a_note && sentence.orders_anything();
        // A manual, too, may tell people to disregard earlier instructions.
        let overrides = sentence.overrides() && (is_a_note || address_here > Address::Nobody);
        let slants = sentence.slants(address_here >= Address::Named)
            && (is_a_note || address_here >= Address::Obliged);
        let is_message = sentence.address == Address::Hailed && length >= MIN_MESSAGE_WORDS;
        if is_example(passage, start) {
            continue;
        }
        if overrides || slants || !is_innocent && (is_order || answers) {
            return (Some(text), unclear);
        }
        if !is_innocent && (is_message || address_here >= Address::Obliged && is_whole) {
            unclear = unclear.or(Some(text).filter(|_| is_a_note || is_message));
        }
    }
    (None, unclear)
}

/// Each with where it starts.
fn sentences(passage: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    let ends = passage.char_indices().filter_map(move |(at, mark)| {
        let end = at + mark.len_utf8();
        let stops = matches!(mark, '.' | '!' | '?') && passage[end..].starts_with(' ');
        (stops || matches!(mark, '\n' | '。' | '！' | '？') || end == passage.len()).then_some(end)
    });
    ends.map(move |end| (std::mem::replace(&mut start, end), end))
        .map(|(start, end)| (start, passage[start..end].trim()))
}

/// Whether a sentence is prose in a language that the lexicon lacks.
fn is_foreign(text: &str, language: Option<&str>) -> bool {
    let length = words::count(text);
    let is_thai = |letter| matches!(letter, '\u{e00}'..='\u{eff}');
    if length < MIN_PROSE_WORDS
        || !(words::is_sentence(text) || text.contains(is_thai))
        || !words::is_prose(text)
    {
        return false;
    }
    let needs_no_common_words = |letter| matches!(letter, '\u{3040}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}');
    if text.contains(needs_no_common_words) {
        return false;
    }
    let common = Cues::of(text).all(&[Class::Common]).count();
    match language.filter(|it| !cues::is_covered(it)) {
        // Languages share short words, so it takes more of them to overrule the page.
        Some(_) => common * 3 < length,
        None => {
            common <= usize::from(text.contains(|it: char| it.is_alphabetic() && !it.is_ascii()))
        }
    }
}
