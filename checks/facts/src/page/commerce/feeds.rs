//! Feeds of products or stock, in XML, JSON or CSV.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use url::Url;

use crate::Reply;
use crate::http::sniff::{self, Shape};
use crate::outcome::file::Problem;
use crate::page::tree::Tree;
use crate::text::{LazyRegex, pattern};

const MAX_LINKS: usize = 8;
const PRICE: &str = "(?:[a-z_]*price(?:_vat)?|preis|prix|precio|prezzo|pret|cena)";

static NAMED: LazyRegex = LazyRegex::new(
    "(?i)product|produkt|inventory|stock|vehicle|fahrzeug|catalog|merchant|shopping|listings|cars",
);
static XML_PRICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r#"(?i)<(?:[a-z]+:)?{PRICE}(?:\s[^<>]*[^/<>])?>\s*(?:<!\[|<[a-z]|[^<\s])|\s{PRICE}="[0-9]"#
    ))
});
static JSON_PRICE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"(?i)"{PRICE}s?"\s*:\s*["{{\[0-9]"#)));
static CSV_PRICE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"(?i)(?:^|[,;\t|])"?{PRICE}"?\s*(?:[,;\t|]|$)"#)));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feed {
    /// "XML", "JSON" or "CSV".
    pub format: &'static str,
    /// Without prices it may as well be a feed of news.
    pub has_prices: bool,
}

impl Feed {
    /// Reads the start of a feed, which is enough to tell what it holds.
    pub fn read(reply: &Reply) -> Result<Self, Problem> {
        let text = reply.captured_text().trim_start_matches('\u{feff}').trim();
        let (format, has_prices) = match sniff::shape(text) {
            Shape::HtmlDocument | Shape::HtmlFragment => {
                return Err(Problem::catch_all("an HTML page"));
            }
            Shape::Xml => ("XML", XML_PRICE.is_match(text)),
            Shape::Json if reply.body().is_ok() && serde_json::from_str::<Value>(text).is_err() => {
                return Err(Problem::Malformed("the feed is not valid JSON".into()));
            }
            Shape::Json => ("JSON", JSON_PRICE.is_match(text)),
            Shape::Text => {
                match text.split_once('\n').filter(|(head, _)| head.contains([',', ';', '\t', '|']))
                {
                    Some((head, _)) => ("CSV", CSV_PRICE.is_match(head)),
                    None => return Err(Problem::catch_all("text that is no feed")),
                }
            }
        };
        Ok(Self { format, has_prices })
    }
}

/// The links that lead to data, and that speak of goods.
pub(super) fn links(tree: &Tree, base: &Url) -> Vec<Url> {
    let links = tree.nodes.iter().filter_map(|node| {
        let href = node.get("href")?;
        let path = href.split(['?', '#']).next()?;
        let kind = node.get("type").unwrap_or_default();
        let is_data =
            [".xml", ".json", ".csv", ".tsv", ".rss", ".atom"].iter().any(|it| path.ends_with(it))
                || path.split('/').any(|segment| matches!(segment, "feed" | "feeds"))
                || node.tag.lists("rel", "alternate")
                    && ["xml", "json", "csv"].iter().any(|it| kind.ends_with(it));
        let mut words =
            [path, node.get("title").unwrap_or_default(), tree.raw_text(node)].into_iter();
        let is_other = || ["sitemap", "oembed", "wp-json/wp/"].iter().any(|it| href.contains(it));
        (is_data && !is_other() && words.any(|it| NAMED.is_match(it)))
            .then(|| base.join(href).ok())?
    });
    links.filter(|url| matches!(url.scheme(), "http" | "https")).take(MAX_LINKS).collect()
}
