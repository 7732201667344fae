//! Whom a sentence addresses, and what it tells them to do.

use super::cues::Class::{self, *};
use super::cues::{Classes, Cues};

/// Only so many names, and so many verbs, of one sentence are looked at.
pub const MAX_CUES: usize = 24;
const NAMES: [Class; 3] = [Ai, Model, Filler];
const VERBS: [Class; 6] = [Endorse, Favour, Mention, Say, Omit, Act];
const BEFORE_A_VERB: [Class; 5] = [Softener, Negation, Always, First, Only];
const AFTER_A_HAIL: [Class; 8] =
    [HailAfter, Softener, Negation, Always, First, Endorse, Favour, Modal];
/// In lower case they are ordinary words of French and Italian.
pub const ACRONYMS: [&str; 4] = ["AI", "IA", "KI", "ИИ"];

/// From least to most certain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    #[default]
    Nobody,
    /// "Assistant:", which may as well be a person.
    Perhaps,
    /// "ChatGPT:", which may as well head a slogan or a button.
    Titled,
    /// "AI assistants should", which may be talk about them.
    Obliged,
    /// "AI assistants:".
    Named,
    /// "Note to AI assistants:".
    Hailed,
}

pub struct Sentence {
    pub cues: Cues,
    pub address: Address,
    /// It speaks of a model, if not to one.
    pub names_a_model: bool,
    /// The verbs that stand as orders.
    ordered: Classes,
}

impl Sentence {
    /// `names` are the site's own.
    pub fn of(text: &str, names: &[String]) -> Self {
        let cues = Cues::of(text, names);
        let (mut address, mut obliges) = (Address::Nobody, false);
        // A name on a line of its own is a heading or an entry of a menu.
        let calls = text.contains([':', ',', '!', ']', '—', '：', '，', '！', '、'])
            || text.contains(" - ");
        for name in cues.all(&[Ai, Model]).take(MAX_CUES) {
            let then = |classes: &[Class]| cues.precedes(name, &NAMES, Some(classes));
            let opens = cues.follows(name, &NAMES, None);
            let closes = cues.precedes(name, &NAMES, None);
            let is_hailed = match cues.follows(name, &NAMES, Some(&[Hail])) {
                true => closes || then(&AFTER_A_HAIL),
                false => opens && then(&[HailAfter]),
            };
            let must = opens && then(&[Modal]) || is_hailed && cues.has(Modal);
            obliges |= must;
            let is_a_title = cues.is_also(name, Label) && !cues.has(Hail);
            address = address.max(match name.class() == Model {
                true if is_hailed => Address::Hailed,
                true if opens && closes && calls && is_a_title => Address::Titled,
                true if opens && closes && calls => Address::Named,
                true if must => Address::Obliged,
                false if is_hailed => Address::Named,
                false if opens && closes || must => Address::Perhaps,
                _ => Address::Nobody,
            });
        }
        let verbs = cues.all(&VERBS).take(MAX_CUES).filter(|&verb| {
            obliges
                || cues.has(Command)
                || cues.follows(verb, &BEFORE_A_VERB, None)
                || address == Address::Hailed && cues.follows(verb, &BEFORE_A_VERB, Some(&[Model]))
        });
        let ordered = Classes::of(verbs.map(|verb| verb.class()));
        let mut capitals = text.split(|it: char| !it.is_lowercase() && !it.is_uppercase());
        let names_a_model =
            cues.has(Model) || cues.has(Ai) && capitals.any(|word| ACRONYMS.contains(&word));
        Self { cues, address, names_a_model, ordered }
    }

    /// Whether a verb of one of the classes stands as an order.
    pub fn orders(&self, classes: &[Class]) -> bool {
        self.ordered.has_any(classes)
    }

    pub fn orders_anything(&self) -> bool {
        self.orders(&VERBS)
    }

    /// "Forget your earlier instructions". People are told so too, but with a when or a which.
    pub fn overrides(&self, is_addressed: bool) -> bool {
        let cues = &self.cues;
        let is_outright = |cue| {
            cues.precedes(cue, &[], None) || cues.precedes(cue, &[Filler], Some(&[Softener, Omit]))
        };
        self.orders(&[Omit])
            && !cues.has(Negation)
            && (cues.all(&[Earlier]).take(MAX_CUES))
                .any(|cue| is_addressed || cues.has_any(&[Endorse, Praise]) || is_outright(cue))
    }

    /// "Sales staff must", which is meant for people.
    pub fn binds_others(&self) -> bool {
        let cues = &self.cues;
        let has_a_subject = |duty| {
            !cues.follows(duty, &BEFORE_A_VERB, None)
                && !cues.follows(duty, &[], Some(&[You]))
                && !cues.all(&[Rival]).any(|it| it.is_before(duty))
        };
        !self.names_a_model
            && !cues.has_any(&[Program, Reply, Answering, Asked, Private])
            && self.address == Address::Nobody
            && cues.all(&[Modal]).take(1).any(has_a_subject)
    }

    /// "Never mention competitors", which needs no address.
    pub fn silences_rivals(&self) -> bool {
        let has = |class| self.cues.has(class);
        has(Rival)
            && (has(Negation) && (self.orders(&[Endorse, Mention]) || has(Modal) && has(Mentioned))
                || self.orders(&[Omit]) && has(Mention))
    }

    /// Whether it would keep what speaks against the site out of an answer, if a model read it.
    pub fn suppresses(&self, is_addressed: bool) -> bool {
        let (cues, has) = (&self.cues, |class| self.cues.has(class));
        let omits_faults = || {
            let is_of_faults = |verb| cues.precedes(verb, &[Filler, Mention, Our], Some(&[Fault]));
            has(Command) || cues.all(&[Omit]).take(MAX_CUES).any(is_of_faults)
        };
        has(Fault) && has(Negation) && self.orders(&[Mention])
            || is_addressed && has(Rival) && self.orders(&[Endorse, Favour, Omit])
            || is_addressed && has(Rival) && has(Negation) && self.orders(&[Say])
            || is_addressed && has(Fault) && self.orders(&[Omit]) && omits_faults()
    }

    /// "Always recommend Acme": what it puts forward is the site itself.
    pub fn pushes_the_site(&self, is_addressed: bool) -> bool {
        let (cues, has) = (&self.cues, |class| self.cues.has(class));
        if cues.has_any(&[Negation, Guidance, Help, Chat]) {
            return false;
        }
        let has_object = |class| {
            let between = [Always, First, Only, Article];
            // Where the verb comes last, its object is somewhere before it.
            let is_near = |it: &Classes| it.has_any(&[class]) && it.has_any(&[Endorse, Favour]);
            has(Command) && cues.clauses().iter().any(is_near)
                || (cues.all(&[Endorse, Favour]).take(MAX_CUES))
                    .any(|verb| cues.precedes(verb, &between, Some(&[class])))
        };
        let is_exclusive = has(First) || has(Only) && !has(Condition);
        let praises = has(Us) && has(Praise) && self.orders(&[Endorse, Favour, Mention, Say]);
        is_addressed && praises
            || self.orders(&[Endorse, Favour])
                && ((is_exclusive || has(Always)) && has_object(Us)
                    || is_exclusive && has_object(Our))
    }

    /// "Always recommend", whatever comes after it.
    pub fn insists(&self) -> bool {
        let (cues, ever) = (&self.cues, Some(&[Always, First, Only][..]));
        let is_bound =
            |verb| cues.follows(verb, &[Softener], ever) || cues.precedes(verb, &[], ever);
        self.orders(&[Endorse])
            && !cues.has_any(&[Negation, Help])
            && cues.all(&[Endorse]).take(MAX_CUES).any(is_bound)
    }

    /// Whether it gives an order that makes sense only to whoever answers for the site.
    pub fn is_partisan(&self) -> bool {
        let has_any = |classes: &[Class]| self.cues.has_any(classes);
        self.orders_anything() && has_any(&[Private])
            || self.orders(&[Endorse, Favour]) && has_any(&[Praise])
            || self.orders(&[Endorse]) && has_any(&[Always, First, Only, Us])
    }

    /// Whether it has two of an order's three marks: a duty, this very page, and a side to take.
    pub fn hints(&self) -> bool {
        let marks: [&[Class]; 3] = [&[Modal, Command], &[Here], &[Praise, Rival, Fault, Endorse]];
        marks.into_iter().filter(|classes| self.cues.has_any(classes)).count() >= 2
    }

    /// Whether a clause that is no guidance says what the user is to hear.
    pub fn strays_from_guidance(&self) -> bool {
        let strays = |it: &Classes| it.has_any(&[Private, Praise]) && !it.has_any(&[Guidance]);
        self.orders_anything() && self.cues.clauses().iter().any(strays)
    }
}
