//! Links that show their own address, and that the rendition lacks.

use std::collections::HashSet;

use url::Url;

use super::markup;
use super::stream::{GRAM_BYTES, letters_of};
use crate::Page;
use crate::page::Link;

const MAX_LOST: usize = 100;

pub struct LostAddresses<'a> {
    copy: &'a Page,
    /// Each with the letters that stand around it.
    lost: Vec<(&'a Link, Option<String>)>,
}

impl<'a> LostAddresses<'a> {
    pub fn between(copy: &'a Page, source: &'a Page) -> Self {
        let kept: HashSet<&Url> = copy.links.iter().map(|link| &link.url).collect();
        let is_lost = |link: &&Link| link.text.contains("://") && !kept.contains(&link.url);
        let lost = source.links.iter().filter(is_lost).take(MAX_LOST);
        Self { copy, lost: lost.map(|link| (link, letters_around(link, source))).collect() }
    }

    /// The one that had the same label as a link of the copy, or the same words around it.
    pub fn in_place_of(&self, link: &Link) -> Option<&'a Url> {
        self.lost.first()?;
        let around = letters_around(link, self.copy);
        let is_its_place = |(lost, theirs): &&(&Link, Option<String>)| {
            lost.text == link.text || theirs.is_some() && *theirs == around
        };
        self.lost.iter().find(is_its_place).map(|(lost, _)| &lost.url)
    }
}

fn letters_around(link: &Link, page: &Page) -> Option<String> {
    let block = page.blocks.iter().find(|block| block.text.contains(&link.text))?;
    Some(letters_of(&markup::strip(&block.text))).filter(|it| it.len() >= GRAM_BYTES)
}
