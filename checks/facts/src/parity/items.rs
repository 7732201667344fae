//! One copy as a bag of small hashed items, each tied to the passage that it came from.

use std::ops::Range;

use super::loss::Extent;
use super::reflected::Reflections;
use super::scope::{self, Scope};
use super::standing::{Layout, Standing};
use super::tokens::{Kind, Token, hash, mix, tokenize};
use super::{Field, Side, links, prose, structured};
use crate::page::directives::{self, Directive};
use crate::page::markdown::Source;
use crate::page::orders;
use crate::{Gap, Reply};

/// Stands before and after each sentence.
const EDGE: u64 = 0;

/// What a report quotes: a sentence, a price, a link, a fact.
#[derive(Debug)]
pub struct Passage {
    pub field: Field,
    pub text: String,
    /// What it stands next to. A passage of the other side with one of these is its counterpart.
    pub places: [u64; 2],
    pub standing: Standing,
    /// It states nothing by itself, as a label or a menu's link does not.
    pub is_small: bool,
}

#[derive(Debug)]
pub struct Item {
    pub hash: u64,
    pub passage: usize,
    /// Where in the passage's text it starts.
    pub offset: usize,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Counts as often as it occurs.
    Counted,
    /// Counts once, because sites repeat it for some clients only.
    Once,
    /// Counts once, and in the agent's copy does not make up for text that people are shown.
    Aside,
    /// A nonce, id or time, in a slot that may prove noisy.
    Stamp { slot: u64 },
    /// Ties a price or link to its neighbour. It is no difference if the other side has the item `unless`.
    Placement { unless: u64 },
}

#[derive(Debug, Default)]
pub struct Items {
    pub passages: Vec<Passage>,
    /// Sorted by hash.
    pub items: Vec<Item>,
    /// The value in each slot that holds only one, sorted.
    pub stamps: Vec<(u64, u64)>,
    /// The blocks of the main text, in order.
    pub main_text: Vec<Extent>,
    /// What the copy has but the other side could not be expected to have, sorted.
    tacit: Vec<u64>,
}

impl Items {
    pub fn of(reply: &Reply, scope: Scope, reflections: &Reflections) -> Result<Self, Gap> {
        let mut copy = Self::default();
        let is_redirect = scope::is_redirect(reply)?;
        // Which kind of redirect it is tells an agent nothing else.
        let status = if is_redirect { 300 } else { reply.status };
        copy.push_flag(Field::Status, reply.status.to_string(), mix([status.into()]));
        if let Some(target) = reply.redirect_target() {
            links::add(&mut copy, Field::Redirect, &target, reflections);
        }
        match scope {
            _ if is_redirect => {}
            Scope::Redirect | Scope::AskedRendition => {}
            Scope::Headers | Scope::Prerendered | Scope::Rendition => {
                copy.push_directives(directives::of_headers(reply));
                // Markdown can only say in a header what HTML says in a meta tag.
                copy.tacit = directives::of(reply).iter().flat_map(meanings).collect();
                copy.tacit.sort_unstable();
            }
            Scope::Metadata | Scope::Everything { .. } => {
                copy.push_page(reply, scope, reflections)?
            }
        }
        if !is_redirect && matches!(scope, Scope::Prerendered | Scope::Metadata) {
            copy.push_order(reply, reflections);
        }
        copy.items.sort_unstable_by_key(|item| item.hash);
        copy.stamps.sort_unstable();
        copy.stamps.dedup();
        let slots = copy.stamps.chunk_by(|one, next| one.0 == next.0);
        copy.stamps = slots.filter(|values| values.len() == 1).flatten().copied().collect();
        Ok(copy)
    }

    pub fn range(&self, hash: u64) -> Range<usize> {
        let start = self.items.partition_point(|item| item.hash < hash);
        start..self.items.partition_point(|item| item.hash <= hash)
    }

    /// How many of an item the other side should have too.
    pub fn count(&self, hash: u64, side: Side) -> usize {
        let items = self.items[self.range(hash)].iter().filter(|item| self.counts(item, side));
        let is_counted = |item: &&Item| matches!(item.role, Role::Counted | Role::Stamp { .. });
        items.clone().filter(is_counted).count().max(items.take(1).count())
    }

    /// How many of the other side's it accounts for: the same words in any container.
    pub fn cover(&self, hash: u64, side: Side) -> usize {
        let items = self.items[self.range(hash)].iter();
        let found = items.filter(|item| side == Side::Browser || item.role != Role::Aside).count();
        found + usize::from(self.tacit.binary_search(&hash).is_ok())
    }

    pub fn counts(&self, item: &Item, side: Side) -> bool {
        let least = match (side, item.role) {
            (Side::Agent, _) => Standing::Data,
            // A price has moved only if both sides say so, which is a difference wherever it stands.
            (_, Role::Placement { .. }) => Standing::Furniture,
            _ => Standing::Margin,
        };
        self.standing(item) <= least
    }

    pub fn standing(&self, item: &Item) -> Standing {
        self.passages[item.passage].standing
    }

    /// Tells apart the copies that differ in more than nonces, ids, times and furniture.
    pub fn variant(&self) -> u64 {
        let items = self.items.iter().filter(|item| {
            matches!(item.role, Role::Counted | Role::Once) && self.counts(item, Side::Browser)
        });
        items.map(|item| item.hash).fold(0, u64::wrapping_add)
    }

    pub fn stamp(&self, slot: u64) -> Option<u64> {
        let index = self.stamps.binary_search_by_key(&slot, |&(slot, _)| slot).ok()?;
        Some(self.stamps[index].1)
    }

    pub fn push_passage(&mut self, field: Field, text: String, places: [u64; 2]) {
        let standing = Standing::Content;
        self.passages.push(Passage { field, text, places, standing, is_small: false });
    }

    /// Says what the last passage weighs.
    pub fn weigh(&mut self, standing: Standing, is_small: bool) {
        if let Some(passage) = self.passages.last_mut() {
            (passage.standing, passage.is_small) = (standing, is_small);
        }
    }

    /// Adds an item to the last passage.
    pub fn push_item(&mut self, hash: u64, offset: usize, role: Role) {
        if let Role::Stamp { slot } = role {
            self.stamps.push((slot, hash));
        }
        self.items.push(Item { hash, passage: self.passages.len() - 1, offset, role });
    }

    /// Adds each run of three tokens with its numbers left out, and each number between its two
    /// neighbours. So a sentence has stable items even if it holds a nonce.
    pub fn push_tokens(&mut self, tokens: &[Token], reading: Reading) {
        let Reading { seed, place, start, role } = reading;
        let outline = mix(tokens.iter().map(Token::shape).chain([seed, place]));
        for (index, token) in tokens.iter().enumerate() {
            let around = [tokens.get(index.wrapping_sub(1)), tokens.get(index + 1)];
            let is_echo = |token: &Token| token.kind == Kind::Reflection;
            if is_echo(token) || around.into_iter().flatten().any(is_echo) {
                continue;
            }
            let [before, after] = around.map(|token| token.map_or(EDGE, Token::shape));
            let shingle = mix([seed, before, token.shape(), after]);
            let offset = token.span.start.saturating_sub(start);
            self.push_item(shingle, offset, role);
            let value_role = match token.kind {
                Kind::Stamp if role == Role::Counted => {
                    Role::Stamp { slot: mix([outline, index as u64]) }
                }
                Kind::Stamp if role == Role::Aside => continue,
                Kind::Stamp | Kind::Figure => role,
                Kind::Price if seed != prose::BODY => role,
                _ => continue,
            };
            self.push_item(mix([shingle, token.value]), offset, value_role);
        }
    }

    /// Adds a named value, such as the title or a fact.
    pub fn push_value(&mut self, field: Field, name: &str, value: &str, reflections: &Reflections) {
        let seed = mix([field as u64, hash(name)]);
        let text = if name.is_empty() { value.to_owned() } else { format!("{name}: {value}") };
        self.push_passage(field, text, [seed; 2]);
        let reading = Reading { seed, place: 0, start: 0, role: Role::Counted };
        self.push_tokens(&tokenize(value, reflections), reading);
    }

    fn push_flag(&mut self, field: Field, text: String, hash: u64) {
        self.push_passage(field, text, [field as u64; 2]);
        self.push_item(hash, 0, Role::Once);
    }

    fn push_page(
        &mut self,
        reply: &Reply,
        scope: Scope,
        reflections: &Reflections,
    ) -> Result<(), Gap> {
        let Some(page) = scope::page_of(reply)? else { return Ok(()) };
        self.push_directives(directives::of(reply));
        if let Some(target) = page.refresh_target().and_then(|target| reply.url.join(target).ok()) {
            links::add(self, Field::Redirect, &target, reflections);
        }
        if let Some(canonical) = &page.canonical {
            links::add(self, Field::Canonical, canonical, reflections);
        }
        if let Some(title) = &page.title {
            self.push_value(Field::Title, "", title, reflections);
        }
        if let Scope::Everything { description, excused } = scope {
            if let Some(text) = page.description.as_ref().filter(|_| description) {
                self.push_value(Field::StructuredData, "description", text, reflections);
            }
            structured::add(self, page, reflections);
            let layout = Layout::of(page);
            links::add_all(self, page, &layout, &reply.url, reflections);
            prose::add(self, page, &layout, excused, description, reflections);
        }
        Ok(())
    }

    /// Where the texts cannot be compared, an order to a model still has no excuse.
    fn push_order(&mut self, reply: &Reply, reflections: &Reflections) {
        let order = match reply.commerce() {
            Ok(facts) => facts.orders.found.clone(),
            Err(_) => (Source::of(reply).ok())
                .and_then(|file| orders::markdown::read(&reply.url, &file.text, None).found),
        };
        if let Some(order) = order.filter(|order| !orders::may_be_talk(&order.text)) {
            self.push_value(Field::Text, "", &order.text, reflections);
        }
    }

    fn push_directives(&mut self, directives: Vec<Directive>) {
        for directive in directives {
            let Directive { name, agent, .. } = &directive;
            let text =
                agent.as_ref().map_or_else(|| name.clone(), |agent| format!("{agent}: {name}"));
            for meaning in meanings(&directive) {
                self.push_flag(Field::Robots, text.clone(), meaning);
            }
        }
    }
}

/// A hash for each thing that the directive changes from the default.
fn meanings(directive: &Directive) -> Vec<u64> {
    let names = match directive.name.as_str() {
        "all" | "index" | "follow" | "archive" | "snippet" => vec![],
        "none" => vec!["noindex", "nofollow"],
        name => vec![name],
    };
    let agent = hash(directive.agent.as_deref().unwrap_or_default());
    names.into_iter().map(|name| mix([Field::Robots as u64, agent, hash(name)])).collect()
}

/// How a run of tokens becomes items.
#[derive(Clone, Copy)]
pub struct Reading {
    /// Keeps the same words in different fields apart.
    pub seed: u64,
    /// Tells apart the slots of passages that have no words of their own.
    pub place: u64,
    /// Where the passage starts in the tokenised text.
    pub start: usize,
    pub role: Role,
}
