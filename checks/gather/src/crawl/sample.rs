//! Picks the pages of a grade, the same ones every time.

use std::collections::{BTreeMap, BTreeSet};

use crawlsight_facts::http::scope::path_of;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

const PAGE_ENDINGS: [&str; 8] = ["html", "htm", "xhtml", "php", "asp", "aspx", "jsp", "cfm"];

const MAX_SECTIONS: usize = 100;

/// Takes the sections in turn, and in each the paths with the lowest hashes. So a new page changes
/// the sample little, and the order of a sitemap not at all.
pub struct Sample {
    size: usize,
    /// By the hash of the first path segment.
    sections: BTreeMap<u64, BTreeSet<(u64, String)>>,
}

impl Sample {
    pub fn new(size: usize) -> Self {
        Self { size, sections: BTreeMap::new() }
    }

    pub fn offer(&mut self, url: &Url) {
        if !may_be_page(url) {
            return;
        }
        let path = path_of(url);
        // Pages at the top are one section, or each would be its own.
        let section = url.path().trim_matches('/').split_once('/').map_or("", |(first, _)| first);
        let lowest = self.sections.entry(xxh3_64(section.as_bytes())).or_default();
        lowest.insert((xxh3_64(path.as_bytes()), path.to_owned()));
        if lowest.len() > self.size {
            lowest.pop_last();
        }
        if self.sections.len() > MAX_SECTIONS.max(self.size) {
            self.sections.pop_last();
        }
    }

    pub fn into_paths(self) -> Vec<String> {
        let ranked = self.sections.into_values().flat_map(|lowest| lowest.into_iter().enumerate());
        let in_turn: BTreeSet<_> = ranked.collect();
        in_turn.into_iter().take(self.size).map(|(_, (_, path))| path).collect()
    }
}

/// By the ending of its name.
pub fn may_be_page(url: &Url) -> bool {
    let name = url.path().rsplit('/').next().unwrap_or_default();
    let Some((_, ending)) = name.rsplit_once('.') else { return true };
    let is_file_type =
        ending.len() <= 5 && ending.starts_with(|first: char| first.is_ascii_alphabetic());
    !is_file_type || PAGE_ENDINGS.iter().any(|page| page.eq_ignore_ascii_case(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(paths: impl Iterator<Item = String>) -> Vec<String> {
        let mut sample = Sample::new(5);
        paths.for_each(|path| sample.offer(&format!("http://shop.example{path}").parse().unwrap()));
        sample.into_paths()
    }

    #[test]
    fn the_order_of_a_sitemap_does_not_matter() {
        let forwards = sample((0..100).map(|nth| format!("/p/{nth}")));
        assert_eq!(forwards.len(), 5);
        assert_eq!(forwards, sample((0..100).rev().map(|nth| format!("/p/{nth}"))));
    }

    #[test]
    fn a_small_section_is_not_crowded_out() {
        let paths = sample(
            (0..500).map(|nth| format!("/p/{nth}")).chain(["/docs/a".into(), "/about".into()]),
        );
        assert!(paths.contains(&"/docs/a".into()) && paths.contains(&"/about".into()), "{paths:?}");
    }

    #[test]
    fn downloads_are_left_out() {
        let mut kept =
            sample(["/a.pdf", "/b.HTML", "/v1.2", "/c.jpeg"].map(String::from).into_iter());
        kept.sort();
        assert_eq!(kept, ["/b.HTML", "/v1.2"]);
    }
}
