//! Typed links, from `Link` headers (RFC 8288) and `<link>` elements.

use http::HeaderMap;
use http::header::LINK;
use url::Url;

pub(crate) const MAX_WEB_LINKS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WebLink {
    pub url: Url,
    /// In lower case.
    pub relations: Vec<String>,
    /// In lower case, without parameters.
    pub media_type: Option<String>,
    pub hreflang: Option<String>,
}

impl WebLink {
    pub(crate) fn new(url: Url, rel: &str, kind: Option<&str>, hreflang: Option<&str>) -> Self {
        let essence = |kind: &str| kind.split(';').next().unwrap_or(kind).trim().to_lowercase();
        Self {
            url,
            relations: rel.split_whitespace().map(str::to_lowercase).collect(),
            media_type: kind.map(essence),
            hreflang: hreflang.map(|tag| tag.trim().to_owned()),
        }
    }

    pub fn is(&self, relation: &str) -> bool {
        self.relations.iter().any(|known| known.eq_ignore_ascii_case(relation))
    }
}

/// The links that are about `base` itself. An `anchor` makes a link about something else.
pub(crate) fn of_headers(headers: &HeaderMap, base: &Url) -> Vec<WebLink> {
    let mut links = Vec::new();
    for line in headers.get_all(LINK) {
        let line = String::from_utf8_lossy(line.as_bytes());
        let mut rest = &*line;
        while links.len() < MAX_WEB_LINKS
            && let Some((target, after)) = rest.split_once('<').and_then(|at| at.1.split_once('>'))
        {
            rest = after;
            let parameters = parameters(&mut rest);
            let first = |name: &str| {
                let found = parameters.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
                found.map(|(_, value)| value.as_str())
            };
            let is_about_base =
                first("anchor").is_none_or(|anchor| base.join(anchor).as_ref() == Ok(base));
            if let (Ok(url), Some(rel), true) = (base.join(target), first("rel"), is_about_base) {
                links.push(WebLink::new(url, rel, first("type"), first("hreflang")));
            }
        }
    }
    links
}

/// Reads up to the comma that ends a link.
fn parameters<'a>(rest: &mut &'a str) -> Vec<(&'a str, String)> {
    let mut parameters = Vec::new();
    while let Some(parameter) = rest.trim_start().strip_prefix(';') {
        let (name, after) = up_to(parameter, &['=', ';', ',']);
        *rest = after;
        if let Some(assigned) = after.strip_prefix('=') {
            *rest = assigned.trim_start();
            parameters.push((name, value(rest)));
        }
    }
    parameters
}

fn value(rest: &mut &str) -> String {
    let Some(quoted) = rest.strip_prefix('"') else {
        let (token, after) = up_to(rest, &[';', ',']);
        *rest = after;
        return token.trim_matches('\'').to_owned();
    };
    let mut value = String::new();
    let mut characters = quoted.chars();
    while let Some(character) = characters.next().filter(|character| *character != '"') {
        value.extend(if character == '\\' { characters.next() } else { Some(character) });
    }
    *rest = characters.as_str();
    value
}

fn up_to<'a>(text: &'a str, ends: &[char]) -> (&'a str, &'a str) {
    let (before, after) = text.split_at(text.find(ends).unwrap_or(text.len()));
    (before.trim(), after)
}
