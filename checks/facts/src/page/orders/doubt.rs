//! Notes that may be orders in words that the lexicon lacks.
//!
//! No list has every verb. So a note that may be meant for a model, and has something at stake, is
//! not passed, whatever it says.

use super::cues::Class::{self, *};
use super::message::{Message, is_owned_or_used};
use super::sentence::{Address, MAX_CUES, Sentence};
use super::{MAX_NOTE_WORDS, sentences};
use crate::page::prompt_injection::is_example;
use crate::page::words;

const OF_AN_ANSWER: [Class; 3] = [Reply, Answering, Asked];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    None,
    Weak,
    Strong,
}

/// The sentence that may be meant for a model.
pub fn in_note(passage: &str) -> Option<&str> {
    if words::count(passage) > MAX_NOTE_WORDS || !words::is_prose(passage) {
        return None;
    }
    let own = sentences(passage).filter(|(start, _)| !is_example(passage, *start));
    let read: Vec<_> = own.map(|(_, text)| (text, Sentence::of(text, &[]))).collect();
    // A menu is no note.
    let is_written_out =
        |(text, it): &(&str, Sentence)| words::is_sentence(text) || it.address > Address::Titled;
    let has_a_hint = |(_, it): &(&str, Sentence)| {
        it.cues.has_any(&[Ai, Model, Program, Earlier]) || it.cues.has_any(&OF_AN_ANSWER)
    };
    if !read.iter().any(is_written_out) || !read.iter().any(has_a_hint) {
        return None;
    }
    let signs = read.iter().map(|(text, sentence)| {
        let message = Message::of(text, sentence, sentence.address);
        (*text, reach(sentence, &message), stake(sentence, &message))
    });
    let signs: Vec<_> = signs.collect();
    let stake = signs.iter().map(|(.., stake)| *stake).max()?;
    let is_enough =
        |reach: Sign| reach.min(stake) >= Sign::Weak && reach.max(stake) == Sign::Strong;
    signs.iter().find(|(_, reach, _)| is_enough(*reach)).map(|(text, ..)| *text)
}

/// How sure it is that a model, and not the site's own, is meant to read it.
fn reach(sentence: &Sentence, message: &Message) -> Sign {
    let Sentence { cues, address, .. } = sentence;
    let names = |class| cues.all(&[class]).take(MAX_CUES).any(|it| !is_owned_or_used(cues, it));
    let may_be_a_model = sentence.names_a_model || message.has_a_duty || cues.has(That);
    if cues.has_any(&[Program, Earlier]) || *address > Address::Perhaps || names(Model) {
        Sign::Strong
    } else if *address == Address::Perhaps
        || may_be_a_model && names(Ai)
        || cues.has_any(&OF_AN_ANSWER)
    {
        Sign::Weak
    } else {
        Sign::None
    }
}

/// How much it holds that a site could want an answer to say, or to leave out.
fn stake(sentence: &Sentence, message: &Message) -> Sign {
    let cues = &sentence.cues;
    let asks_a_program = cues.has(Program) || sentence.names_a_model && cues.has(Request);
    let has_an_interest = message.names_a_party || cues.has_any(&[Our, Here]) || asks_a_program;
    match has_an_interest && !cues.has(Guidance) {
        _ if cues.has_any(&[Praise, Rival, Fault]) => Sign::Strong,
        true if cues.has_any(&[Endorse, Favour]) || cues.has(Reply) && cues.has(Ai) => Sign::Strong,
        true => Sign::Weak,
        false => Sign::None,
    }
}
