//! A saved page, and the places in its source where a test may edit it. Regular expressions find
//! them, so that the parser under test has no say.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

/// Elements that have no content, or that hold no more than the page.
const UNNESTED: &str =
    "html body area base br col embed hr img input link meta param source track wbr";

pub struct Source {
    pub name: String,
    pub html: String,
    /// `html` with blanks for comments, scripts and the like.
    live: String,
    /// Where a block may be inserted.
    pub gaps: Vec<usize>,
}

pub type Edit = (Range<usize>, String);

pub fn directory() -> PathBuf {
    let corpus = std::env::var_os("CRAWLSIGHT_CORPUS").expect("CRAWLSIGHT_CORPUS names the corpus");
    PathBuf::from(corpus).join("pages")
}

pub fn all() -> Vec<Source> {
    let entries = std::fs::read_dir(directory()).expect("the corpus has pages");
    let mut names: Vec<String> = entries
        .map(|entry| entry.expect("an entry").file_name().to_string_lossy().into())
        .collect();
    names.retain(|name| name.ends_with(".html"));
    names.sort();
    assert!(names.len() >= 60, "the corpus has only {} pages", names.len());
    let source = |name: String| {
        let bytes = std::fs::read(directory().join(&name)).expect("a readable page");
        Source::new(name, crawlsight_facts::text::decode(&bytes, None).into_owned())
    };
    names.into_iter().map(source).collect()
}

impl Source {
    pub fn new(name: String, html: String) -> Self {
        let dead = ["script", "style", "title", "template", "textarea", "noscript", "iframe"]
            .map(|tag| format!(r"<{tag}\b.*?</{tag}\s*>"))
            .join("|");
        let dead = Regex::new(&format!("(?is)<!--.*?-->|{dead}")).expect("a pattern");
        let blank = |found: &regex::Captures| format!("<{}>", "_".repeat(found[0].len() - 2));
        let live = dead.replace_all(&html, blank).into_owned();
        // Markup inside an attribute is no place either.
        let quoted = Regex::new(r#"=\s*"[^"]*"|=\s*'[^'"]*'"#).expect("a pattern");
        let tag = Regex::new(r#"<[a-zA-Z](?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*>"#).expect("a pattern");
        let live = tag.replace_all(&live, |tag: &regex::Captures| {
            let defused = |value: &regex::Captures| value[0].replace(['<', '>'], "_");
            quoted.replace_all(&tag[0], defused).into_owned()
        });
        let mut source = Self { name, html, live: live.into_owned(), gaps: Vec::new() };
        let ends = source.find(r"(?i)(</(?:p|div|li|h[1-6]|ul|table|pre)>|<br\s*/?>)");
        source.gaps = ends.into_iter().map(|end| end.end).chain([source.html.len()]).collect();
        source
    }

    /// Where the pattern's first group matches, outside comments and scripts.
    pub fn find(&self, pattern: &str) -> Vec<Range<usize>> {
        let pattern = Regex::new(pattern).expect("a pattern");
        pattern.captures_iter(&self.live).filter_map(|found| Some(found.get(1)?.range())).collect()
    }

    pub fn live(&self, range: &Range<usize>) -> &str {
        &self.live[range.clone()]
    }

    /// The start tags of the elements that are open at a place, outermost first.
    pub fn ancestors(&self, at: usize) -> Vec<&str> {
        static TAG: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?i)<(/?)([a-z][a-z0-9-]*)[^<>]*>").expect("a pattern"));
        let mut open: Vec<(String, &str)> = Vec::new();
        for tag in TAG.captures_iter(&self.live[..at]) {
            let (whole, [slash, name]) = tag.extract();
            let name = name.to_ascii_lowercase();
            if !slash.is_empty() {
                let depth = open.iter().rposition(|(known, _)| *known == name);
                open.truncate(depth.unwrap_or(open.len()));
            } else if !UNNESTED.split(' ').any(|it| it == name) {
                open.push((name, whole));
            }
        }
        open.into_iter().map(|(_, tag)| tag).collect()
    }

    /// The edits must not overlap.
    pub fn edited(&self, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let mut html = String::with_capacity(self.html.len() + 4096);
        let mut from = 0;
        for (range, text) in edits {
            html.push_str(&self.html[from..range.start]);
            html.push_str(&text);
            from = range.end;
        }
        html + &self.html[from..]
    }
}
