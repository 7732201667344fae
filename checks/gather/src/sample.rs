//! Picks the pages of a grade, the same ones every time.

use std::collections::BTreeSet;

use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crawlsight_facts::survey::path_of;

const PAGE_ENDINGS: [&str; 8] = ["html", "htm", "xhtml", "php", "asp", "aspx", "jsp", "cfm"];

/// Keeps the paths with the lowest hashes, so a new page changes the sample by one at most and
/// the order of a sitemap not at all.
pub struct Sample {
    size: usize,
    lowest: BTreeSet<(u64, String)>,
}

impl Sample {
    pub fn new(size: usize) -> Self {
        Self { size, lowest: BTreeSet::new() }
    }

    pub fn offer(&mut self, url: &Url) {
        if !may_be_page(url) {
            return;
        }
        let path = path_of(url);
        self.lowest.insert((xxh3_64(path.as_bytes()), path.to_owned()));
        if self.lowest.len() > self.size {
            self.lowest.pop_last();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lowest.is_empty()
    }

    pub fn into_paths(self) -> impl Iterator<Item = String> {
        self.lowest.into_iter().map(|(_, path)| path)
    }
}

fn may_be_page(url: &Url) -> bool {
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
        sample.into_paths().collect()
    }

    #[test]
    fn the_order_of_a_sitemap_does_not_matter() {
        let forwards = sample((0..100).map(|nth| format!("/p/{nth}")));
        assert_eq!(forwards.len(), 5);
        assert_eq!(forwards, sample((0..100).rev().map(|nth| format!("/p/{nth}"))));
    }

    #[test]
    fn downloads_are_left_out() {
        let mut kept =
            sample(["/a.pdf", "/b.HTML", "/v1.2", "/c.jpeg"].map(String::from).into_iter());
        kept.sort();
        assert_eq!(kept, ["/b.HTML", "/v1.2"]);
    }
}
