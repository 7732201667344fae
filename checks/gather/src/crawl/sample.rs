//! Picks the pages of a grade, the same ones every time.

use url::Url;

use super::inventory::Inventory;

const PAGE_ENDINGS: [&str; 8] = ["html", "htm", "xhtml", "php", "asp", "aspx", "jsp", "cfm"];

/// Takes the sections in turn, and in each the paths with the lowest hashes. So a new page changes
/// the sample little, and the order of a sitemap not at all.
pub fn sample(inventory: &Inventory, size: usize, may_visit: impl Fn(&str) -> bool) -> Vec<String> {
    let ranked = inventory.sections().iter().flat_map(|section| {
        inventory.pages_of(section).filter(|path| may_visit(path)).take(size).enumerate()
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(turn, _)| *turn);
    ranked.into_iter().take(size).map(|(_, path)| path.to_owned()).collect()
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
    use crate::crawl::inventory::InventoryBuilder;

    fn sample(paths: impl Iterator<Item = String>) -> Vec<String> {
        let mut listed = InventoryBuilder::default();
        let urls = paths.map(|path| format!("http://shop.example{path}").parse().unwrap());
        urls.for_each(|url| listed.add(&url, "/sitemap.xml"));
        super::sample(&listed.build(), 5, |_| true)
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
