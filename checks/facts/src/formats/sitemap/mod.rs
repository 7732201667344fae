//! Sitemaps in every format that search engines take: XML, indexes, RSS, Atom and plain text.

mod ages;
mod xml;

use chrono::NaiveDate;
use url::Url;

pub use self::ages::Ages;
use crate::http::body;
use crate::http::reply::MAX_INFLATED_BYTES;
use crate::http::sniff::{self, Shape};
use crate::outcome::file::{self, Problem};
use crate::{Reply, text};

/// The protocol's own limit for one file.
pub const MAX_ENTRIES: usize = 50_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sitemap {
    pub pages: Vec<Entry>,
    /// The sitemaps that an index lists.
    pub children: Vec<String>,
    /// False when the file was capped, cut or broken part-way. What was read is kept.
    pub complete: bool,
    /// How the file is not well-formed, and where.
    pub fault: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// As written, which need not be an absolute URL.
    pub loc: String,
    pub lastmod: Option<String>,
}

impl Entry {
    /// Whether `lastmod` starts with a year, month or day that exists, in the W3C's notation.
    pub fn is_dated(&self) -> bool {
        self.day().is_some()
    }

    /// The first day of what `lastmod` names.
    fn day(&self) -> Option<NaiveDate> {
        let lastmod = self.lastmod.as_deref().unwrap_or_default().trim();
        let day = match lastmod.split(['T', ' ']).next().unwrap_or_default() {
            year if year.len() == 4 => format!("{year}-01-01"),
            month if month.len() == 7 => format!("{month}-01"),
            day => day.to_owned(),
        };
        NaiveDate::parse_from_str(&day, "%Y-%m-%d").ok().filter(|_| day.len() == 10)
    }
}

impl Sitemap {
    pub fn read(reply: &Reply) -> Result<Self, Problem> {
        file::served(reply)?;
        let capture = body::gunzip_file(reply.captured().clone(), MAX_INFLATED_BYTES);
        // The protocol demands UTF-8, so bytes that are valid UTF-8 overrule any declaration.
        let utf8 = std::str::from_utf8(&capture.bytes).is_ok().then_some("utf-8");
        let text = text::decode(&capture.bytes, utf8);
        let is_whole = capture.gap.is_none();
        let read = match sniff::shape(&text) {
            Shape::HtmlDocument => return Err(Problem::catch_all("an HTML page")),
            Shape::Json => return Err(Problem::catch_all("a JSON document")),
            shape if shape == Shape::HtmlFragment || sniff::holds_html(&text) => {
                xml::read(&text, is_whole).map_err(|_| Problem::catch_all("an HTML page"))
            }
            Shape::Xml => xml::read(&text, is_whole),
            _ => Self::from_lines(&text, is_whole)
                .or_else(|problem| xml::read(&text, is_whole).or(Err(problem))),
        };
        match (read, capture.gap) {
            (Ok(sitemap), Some(gap)) if sitemap.len() == 0 => Err(gap.into()),
            (Err(_), Some(gap)) => Err(gap.into()),
            (read, _) => read,
        }
    }

    fn from_lines(text: &str, is_whole: bool) -> Result<Self, Problem> {
        let mut sitemap = Self { complete: is_whole, ..Self::default() };
        let whole_lines =
            if is_whole { text } else { &text[..text.rfind(['\n', '\r']).unwrap_or(0)] };
        for (line, number) in text::lines(whole_lines).map(str::trim).zip(1..) {
            if !is_web_url(line) {
                if !line.is_empty() {
                    sitemap.fault.get_or_insert_with(|| format!("line {number} is not a URL"));
                }
            } else if sitemap.len() == MAX_ENTRIES {
                sitemap.complete = false;
                break;
            } else {
                sitemap.pages.push(Entry { loc: line.to_owned(), lastmod: None });
            }
        }
        if sitemap.len() > 0 && !text.contains("<loc>") {
            Ok(sitemap)
        } else if file::says_not_found(text) {
            Err(Problem::catch_all("a \"not found\" message"))
        } else if text.trim().is_empty() {
            Err(Problem::Malformed("the file is empty".into()))
        } else {
            Err(Problem::Malformed("the file is neither XML nor a list of URLs".into()))
        }
    }

    fn len(&self) -> usize {
        self.pages.len() + self.children.len()
    }
}

fn is_web_url(line: &str) -> bool {
    !line.contains(char::is_whitespace)
        && Url::parse(line).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}
