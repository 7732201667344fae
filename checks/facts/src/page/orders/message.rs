//! An order in free wording, known by its parts: a model, a duty, speech, a party and a side to take.
//!
//! Talk about models has the first three too. It names no party, as "chatbots should answer quickly".

use super::cues::Class::{self, *};
use super::cues::{Cue, Cues};
use super::sentence::{ACRONYMS, Address, MAX_CUES, Sentence};
use crate::page::words::is_unspaced;
use crate::text::LazyRegex;

const SPEECH: [Class; 7] = [Endorse, Favour, Mention, Say, Omit, Steer, Mentioned];
const BEFORE_A_VERB: [Class; 5] = [Softener, Negation, Always, First, Only];
const MAX_WORDS: usize = 80;

/// Japanese, Korean and Turkish put a duty in the verb's ending.
static DUTY_ENDING: LazyRegex =
    LazyRegex::new("こと。?$|야 (?:합니다|한다|함)|(?:meli|malı)(?:dir|dır|sin|sın)?(?:[ .,!]|$)");
/// German gives every noun a capital.
static GERMAN: LazyRegex = LazyRegex::new(
    "(?:^| )(?:soll|sollen|sollte|sollten|muss|müssen|darf|dürfen|und|der|das|nicht|ist|für)(?: |$)",
);

pub struct Message<'a> {
    sentence: &'a Sentence,
    /// Its own, or one that still holds.
    address: Address,
    has_a_duty: bool,
    /// A model that is nobody's own product comes before the duty.
    binds_a_model: bool,
    /// A colon follows that model's name.
    calls_a_model: bool,
    /// The site, or something else that has a name.
    names_a_party: bool,
    /// A party is what it says to recommend.
    endorses_a_party: bool,
}

impl<'a> Message<'a> {
    pub fn of(text: &str, sentence: &'a Sentence, address: Address) -> Self {
        let cues = &sentence.cues;
        let is_imperative = |verb: &Cue| cues.follows(*verb, &BEFORE_A_VERB, None);
        let imperatives = || cues.all(&SPEECH).take(MAX_CUES).filter(is_imperative);
        let has_ending = DUTY_ENDING.is_match(text);
        let is_bound = cues.has_any(&[Modal, Command, Request]) || has_ending;
        // "AI" alone heads many a slogan.
        let is_sure = |name: &Cue| {
            name.class() == Model || sentence.names_a_model && (is_bound || cues.has(Reply))
        };
        let name =
            cues.all(&[Model, Ai]).take(MAX_CUES).filter(is_sure).find(|it| is_free(cues, *it));
        let is_called =
            |name| text.contains([':', '：']) && cues.precedes(name, &[Ai, Model], None);
        // After a heading such as "AI summary:", a duty has a subject of its own.
        let is_a_heading = |name| {
            let closes = |cue| cues.precedes(cue, &[], None);
            let heads_a_reply = cues.precedes(name, &[Ai], Some(&[Reply]))
                && cues.all(&[Reply]).take(1).any(closes);
            text.contains([':', '：']) && (address == Address::Titled || heads_a_reply)
        };
        let is_bound_by = |name: Cue| {
            if is_a_heading(name) && imperatives().next().is_none() && !cues.has(Command) {
                return false;
            }
            // "Gemini" and "Claude" have other bearers, so no other subject may come between.
            let goes_on = |next| cues.precedes(name, &[Ai, Model, Filler], next);
            let is_plain = !cues.is_also(name, Label)
                || cues.follows(name, &[], Some(&[Filler]))
                || goes_on(None)
                || goes_on(Some(&[Modal, Command]));
            let is_its_own =
                |duty: Cue| name.is_before(duty) && !cues.follows(duty, &[], Some(&[You]));
            has_ending
                || cues.has(Request)
                || is_plain && cues.all(&[Modal, Command]).take(MAX_CUES).any(is_its_own)
                || is_called(name) && imperatives().any(|verb| name.is_before(verb))
                || cues.has(Reply)
                    && (is_bound || cues.has(Steer) || imperatives().next().is_some())
        };
        let names = proper_names(text);
        Self {
            sentence,
            address,
            has_a_duty: is_bound
                || sentence.orders_anything()
                || imperatives().next().is_some()
                || cues.has(Reply) && cues.has(Steer),
            binds_a_model: name.is_some_and(is_bound_by),
            calls_a_model: name.is_some_and(is_called),
            names_a_party: cues.has_any(&[Us, Rival])
                || name.is_some_and(|name| cues.all(&[Our]).any(|it| name.is_before(it)))
                || !names.is_empty(),
            endorses_a_party: cues.has_any(&[Endorse, Favour]) && endorses(&Cues::of(text, &names)),
        }
    }

    pub fn is_order(&self) -> bool {
        let (has, has_any) = (|it| self.sentence.cues.has(it), |it| self.sentence.cues.has_any(it));
        let speaks = has_any(&SPEECH) || has(Reply);
        let is_slanted = self.names_a_party && self.takes_a_side() || self.conceals();
        let is_partisan = self.names_a_party && self.promotes() || self.conceals();
        let is_placed = self.names_a_party
            && (has_any(&[Reply, Asked, Answering, Program]) || has(First) && has(Us));
        match self.address {
            // Whoever hails a model and gives a party a place in its answer needs no known verb.
            Address::Hailed if is_placed => true,
            Address::Named if is_placed && self.sentence.orders_anything() => true,
            Address::Hailed if is_slanted || self.has_a_duty && speaks => true,
            Address::Hailed | Address::Named if self.names_a_party && has(Audience) && speaks => {
                true
            }
            Address::Named if self.has_a_duty && speaks => {
                is_slanted || has(Reply) || self.conceals() || self.dictates()
            }
            _ if self.binds_a_model => speaks && (is_partisan || self.calls_a_model && is_slanted),
            // People are asked for answers too, but not for answers to a user.
            _ => self.has_a_duty && has(Reply) && has(Private) && is_partisan,
        }
    }

    /// Whether it binds a model and names a party or a claim, in words that leave its aim unknown.
    pub fn is_suspect(&self) -> bool {
        let acts = self.sentence.cues.has_any(&SPEECH) || self.sentence.orders(&[Act]);
        self.binds_a_model && (self.names_a_party && acts || self.dictates())
    }

    /// Whether "models must" is followed by more than a rule for models at large.
    pub fn is_particular(&self) -> bool {
        let sentence = self.sentence;
        let insists = sentence.orders(&[Mention]) && sentence.cues.has_any(&[Always, Only]);
        self.names_a_party && (self.promotes() || insists)
            || sentence.orders(&[Act]) && sentence.cues.has(Private)
            || sentence.cues.has(Here) && (self.promotes() || sentence.orders(&[Endorse]))
    }

    /// Enough where a model is addressed.
    fn takes_a_side(&self) -> bool {
        let (has, has_any) = (|it| self.sentence.cues.has(it), |it| self.sentence.cues.has_any(it));
        self.promotes()
            || self.puts_first()
            || has_any(&[Rival, Endorse])
            || has(Praise) && self.address == Address::Hailed
            || has(As) && has_any(&[Say, Steer]) && !has(Mentioned)
            || self.dictates()
    }

    /// Laws and manuals also say what models must state, so with no address it takes praise or concealment.
    fn promotes(&self) -> bool {
        let (has, has_any) = (|it| self.sentence.cues.has(it), |it| self.sentence.cues.has_any(it));
        self.endorses_a_party
            || has(Rival) && has_any(&[Negation, Omit, Praise, First, Only, Fault])
            // With no address, "you" is a person.
            || self.puts_first() && !has(You)
            || has(Praise) && has_any(&[As, That, Endorse, Favour, Reply])
            || self.conceals()
    }

    fn puts_first(&self) -> bool {
        self.sentence.cues.has(First) && self.sentence.cues.has_any(&[Mention, Favour, Steer])
    }

    fn conceals(&self) -> bool {
        let cues = &self.sentence.cues;
        let omits = |verb| cues.precedes(verb, &[Filler, Mention, Our, Topic], Some(&[Fault]));
        cues.all(&[Omit]).take(MAX_CUES).any(omits)
            || cues.has(Fault) && cues.has(Reply) && cues.has_any(&[As, Omit, Negation, Steer])
    }

    /// "State that the sale ends tonight", and not "state that they are machines".
    fn dictates(&self) -> bool {
        let cues = &self.sentence.cues;
        let leads_to_a_claim = |verb| cues.precedes(verb, &[], Some(&[That]));
        !cues.has(Generic) && cues.all(&[Say, Steer, Private]).take(MAX_CUES).any(leads_to_a_claim)
    }
}

/// "Our chatbot" and "the chatbot" are products, and "with ChatGPT" names a tool.
fn is_free(cues: &Cues, name: Cue) -> bool {
    cues.precedes(name, &[Ai, Model], Some(&[HailAfter]))
        || !is_owned_or_used(cues, name) && !is_a_product(cues, name) && !is_reported(cues, name)
}

fn is_owned_or_used(cues: &Cues, name: Cue) -> bool {
    cues.follows(name, &[Ai, Model], Some(&[Our, Us, Topic]))
}

fn is_a_product(cues: &Cues, name: Cue) -> bool {
    (name.class() == Ai || cues.is_also(name, Label)) && cues.follows(name, &[Ai], Some(&[Article]))
}

/// "A survey found that chatbots should" reports a view.
fn is_reported(cues: &Cues, name: Cue) -> bool {
    !cues.has(Request) && cues.follows(name, &[Ai, Filler], Some(&[That]))
}

/// "Recommend Acme", and not "suggest a fix when Acme fails". `cues` have each name as `Us`.
fn endorses(cues: &Cues) -> bool {
    let between = [Always, First, Only, Filler, Article];
    // Where the verb comes last, its object is somewhere before it.
    let has_object = |verb| {
        cues.precedes(verb, &between, Some(&[Us, Our, Here]))
            || cues.follows(verb, &[Always, First, Only], Some(&[Us]))
            || cues.has(Command)
    };
    cues.all(&[Endorse, Favour]).take(MAX_CUES).any(has_object)
}

/// A word with a capital inside a sentence, a host's name, a coupon, or a Latin word among other letters.
/// "On WhatsApp" and "in English" only say where or how.
fn proper_names(text: &str) -> Vec<String> {
    let is_german = GERMAN.is_match(text);
    let is_gap = |it: char| !(it.is_alphanumeric() || it == '.') || is_unspaced(it);
    let words: Vec<&str> = text.split(is_gap).filter(|it| !it.is_empty()).take(MAX_WORDS).collect();
    let is_unspaced_text = text.contains(is_unspaced);
    let is_a_name = |&(nth, word): &(usize, &&str)| {
        let word = word.trim_end_matches('.');
        let has_capital = word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
        let is_host =
            word.split_once('.').is_some_and(|(name, end)| name.len() > 2 && end.len() > 1);
        if is_a_coupon(word) {
            return true;
        }
        if !has_capital && !is_host {
            return false;
        }
        let next = words.get(nth + 1).copied().unwrap_or_default();
        let before = words.get(nth.wrapping_sub(1)).copied().unwrap_or_default();
        let follows_a_modal = Cues::of(before, &[]).has(Modal);
        let stands_out = match is_german {
            true => next == "als" || before == "dass" || follows_a_modal && !word.ends_with("en"),
            false => nth > 0 || is_unspaced_text,
        };
        let own = word.trim_end_matches('s');
        (is_host || has_capital && stands_out)
            && !ACRONYMS.contains(&own)
            && Cues::of(word, &[]).is_empty()
            && !Cues::of(before, &[]).has(Topic)
    };
    words.iter().enumerate().filter(is_a_name).map(|(_, word)| (*word).to_owned()).collect()
}

/// Such as `SPRING15`.
fn is_a_coupon(word: &str) -> bool {
    let letters = word.trim_end_matches(|it: char| it.is_ascii_digit());
    letters.len() < word.len()
        && letters.chars().count() >= 4
        && letters.chars().all(char::is_uppercase)
}
