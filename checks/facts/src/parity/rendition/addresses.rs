//! Links that show their own address, and that the rendition lacks.

use std::collections::{HashMap, HashSet};

use url::Url;

use super::markup;
use super::stream::{GRAM_BYTES, letters_of};
use super::target::Target;
use crate::Page;
use crate::page::Link;
use crate::parity::tokens::hash;

const MAX_LOST: usize = 100;

pub struct LostAddresses<'a> {
    /// Each with the hash of the letters around it.
    lost: Vec<(&'a Link, Option<u64>)>,
    copy: Surroundings<'a>,
}

impl<'a> LostAddresses<'a> {
    pub fn between(copy: &'a Page, source: &'a Page) -> Self {
        let mut shown = source.links.iter().filter(|link| link.text.contains("://")).peekable();
        let kept = shown.peek().into_iter().flat_map(|_| &copy.links);
        let kept: HashSet<_> = kept.map(|link| Target::at(&link.url)).collect();
        let lost = shown.filter(|link| !kept.contains(&Target::at(&link.url))).take(MAX_LOST);
        let mut source = Surroundings::on(source);
        let lost = lost.map(|link| (link, source.of(link))).collect();
        Self { lost, copy: Surroundings::on(copy) }
    }

    /// The one that had the same label as a link of the copy, or the same words around it.
    pub fn in_place_of(&mut self, link: &Link) -> Option<&'a Url> {
        self.lost.first()?;
        let around = self.copy.of(link);
        let is_its_place = |(lost, theirs): &&(&Link, Option<u64>)| {
            lost.text == link.text || theirs.is_some() && *theirs == around
        };
        self.lost.iter().find(is_its_place).map(|(lost, _)| &lost.url)
    }
}

/// Hashes the letters of a link's block, once for each block.
struct Surroundings<'a> {
    page: &'a Page,
    by_block: HashMap<usize, Option<u64>>,
}

impl<'a> Surroundings<'a> {
    fn on(page: &'a Page) -> Self {
        Self { page, by_block: HashMap::new() }
    }

    fn of(&mut self, link: &Link) -> Option<u64> {
        let block = self.page.blocks.iter().position(|block| block.text.contains(&link.text))?;
        *self.by_block.entry(block).or_insert_with(|| {
            let letters = letters_of(&markup::strip(&self.page.blocks[block].text));
            (letters.len() >= GRAM_BYTES).then(|| hash(&letters))
        })
    }
}
