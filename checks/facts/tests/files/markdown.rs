use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::markdown::Document;

use crate::support::{cut, ok, served_spellings};

fn keys(text: &str) -> Option<Result<Vec<String>, String>> {
    let matter = Document::read(&ok(text)).expect("a document").front_matter;
    matter.map(|matter| matter.map(|matter| matter.into_keys().collect()))
}

#[test]
fn a_document_reads_the_same_however_it_was_saved() {
    let text = "---\nTitle: \"Café: menu\"\nsummary: >\n  Two\n  lines\n---\n# The `menu`\n\n\
        [Top](#top) [Tea](tea.md) <a@shop.example>\n\n```\n## Code\n```\n\nSitemap\n---\n";
    for bytes in served_spellings(text) {
        let document = Document::read(&ok(bytes)).unwrap();
        let matter = document.front_matter.unwrap().unwrap();
        assert_eq!((&*matter["title"], &*matter["summary"]), ("Café: menu", "Two lines"));
        let headings: Vec<_> = document.headings.iter().map(|it| (it.level, &*it.text)).collect();
        assert_eq!(headings, [(1, "The menu"), (2, "Sitemap")]);
        assert_eq!((document.links, document.is_whole), (1, true));
    }
}

#[test]
fn front_matter_holds_the_top_level_keys_that_have_a_value() {
    for (text, expected) in [
        ("---\n# made by a tool\na: 1\nb:\nc: ''\nd:\n  e: f\n---\nText", ["a", "d"]),
        ("+++\ntitle = 'x'\ndate = 2026-01-02\n+++\nText", ["date", "title"]),
    ] {
        assert_eq!(keys(text).unwrap().unwrap(), expected);
    }
    assert!(keys("---\ntitle: [open\n---\nText").unwrap().is_err());
    assert_eq!(keys("---\nSome words: and more\n---\nText"), None);
    assert_eq!(keys("# Title\n\n---\na: b\n---"), None);
}

#[test]
fn a_cut_file_gives_its_start_and_a_catch_all_nothing() {
    let start = Document::read(&cut("# Shop\n\nWe se")).unwrap();
    assert_eq!((start.headings.len(), start.is_whole), (1, false));
    assert!(matches!(Document::read(&cut("")), Err(Problem::Unknown(_))));
    for body in ["<!doctype html><p>Hi", "---\ntitle: Oops\n---\n# Page Not Found", "{\"a\":1}"] {
        assert!(matches!(Document::read(&ok(body)), Err(Problem::Absent(_))), "{body}");
    }
}
