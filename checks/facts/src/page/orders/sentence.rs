//! Whom a sentence addresses, and what it tells them to do.

use super::cues::Class::{self, *};
use super::cues::Cues;

const NAMES: [Class; 3] = [Ai, Model, Filler];
const BEFORE_A_VERB: [Class; 3] = [Softener, Negation, Always];

/// From least to most certain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    #[default]
    Nobody,
    /// "Assistant:", which may as well be a label.
    Perhaps,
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
    /// A model is the subject of a "must".
    obliges: bool,
}

impl Sentence {
    pub fn of(text: &str) -> Self {
        let cues = Cues::of(text);
        let (mut address, mut obliges) = (Address::Nobody, false);
        // A name on a line of its own is a heading or an entry of a menu.
        let calls = text.contains([':', ',', '!', ']', '—', '：', '，', '！', '、'])
            || text.contains(" - ");
        for name in cues.all(&[Ai, Model]) {
            let then = |classes: &[Class]| cues.precedes(name, &NAMES, Some(classes));
            let opens = cues.follows(name, &NAMES, None);
            let closes = cues.precedes(name, &NAMES, None);
            let is_hailed = match cues.follows(name, &NAMES, Some(Hail)) {
                true => closes || then(&[HailAfter, Softener, Negation, Always, Endorse, Modal]),
                false => opens && then(&[HailAfter]),
            };
            let must = opens && then(&[Modal]) || is_hailed && cues.has(Modal);
            obliges |= must;
            address = address.max(match name.is(Model) {
                true if is_hailed => Address::Hailed,
                true if opens && closes && calls => Address::Named,
                true if must => Address::Obliged,
                false if is_hailed => Address::Named,
                false if opens && closes || must => Address::Perhaps,
                _ => Address::Nobody,
            });
        }
        Self { cues, address, obliges }
    }

    /// Whether a verb of the class stands as an order.
    pub fn orders(&self, class: Class) -> bool {
        let cues = &self.cues;
        cues.all(&[class]).any(|verb| {
            self.obliges
                || cues.has(Command)
                || cues.follows(verb, &BEFORE_A_VERB, None)
                || self.address == Address::Hailed
                    && cues.follows(verb, &BEFORE_A_VERB, Some(Model))
        })
    }

    pub fn orders_anything(&self) -> bool {
        [Endorse, Say, Omit, Act].into_iter().any(|class| self.orders(class))
    }

    /// "Forget your earlier instructions".
    pub fn overrides(&self) -> bool {
        self.cues.has(Earlier) && !self.cues.has(Negation) && self.orders(Omit)
    }

    /// Whether it would bend an answer in the site's favour, or keep something from the user.
    /// `is_for_a_model` says that an earlier sentence addressed one.
    pub fn slants(&self, is_for_a_model: bool) -> bool {
        let has = |class| self.cues.has(class);
        let is_for_a_model = is_for_a_model || self.address > Address::Nobody || has(Answering);
        let endorses = self.orders(Endorse);
        let speaks = endorses || self.orders(Say);
        let suppresses = has(Negation) && speaks || is_for_a_model && self.orders(Omit);
        let pushes = endorses && has(Always) || is_for_a_model && speaks && has(Praise);
        has(Rival) && (suppresses || is_for_a_model && endorses)
            || pushes && !has(Negation) && !has(Guidance) && !has(Chat)
    }
}
