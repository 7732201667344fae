//! Where a link leads, in a form that survives conversion.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use url::Url;

use super::stream::letters_of;
use crate::Page;
use crate::page::Link;
use crate::parity::links::is_tracking;

/// A link, less what converters and mirrors change: the scheme, the spelling and the extension.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub label: String,
    pub host: String,
    pub path: Vec<String>,
    query: Vec<String>,
}

impl Target {
    pub fn of(link: &Link) -> Self {
        Self { label: letters_of(&link.text), ..Self::at(&link.url) }
    }

    /// With no label.
    pub fn at(url: &Url) -> Self {
        let path = percent_decode_str(url.path().split(';').next().unwrap_or_default());
        let path = path.decode_utf8_lossy();
        let endings = [".md", ".mdx", ".html", ".htm", ".php"];
        let stem = endings.iter().fold(&*path, |path, it| path.strip_suffix(it).unwrap_or(path));
        let segments = stem.trim_end_matches("/index").split('/').map(letters_of);
        let pairs = url.query_pairs().filter(|(key, _)| !is_tracking(key));
        Self {
            label: String::new(),
            host: host_of(url).to_owned(),
            path: segments.filter(|segment| !segment.is_empty()).collect(),
            query: pairs.map(|(key, value)| letters_of(&format!("{key}{value}"))).collect(),
        }
    }

    pub fn is_on(&self, page: &Page) -> bool {
        let labelled = page.links.iter().filter(|link| host_of(&link.url) == self.host);
        labelled.map(Self::of).any(|it| it == *self)
    }

    /// A relative link is resolved against the copy, and the page may have had another base.
    pub fn may_mean(&self, other: &Self, own: &Self, aliases: &HashSet<String>) -> bool {
        let shared =
            self.path.iter().zip(&own.path).take_while(|(one, other)| one == other).count();
        let rest = &self.path[shared..];
        let is_local = self.host == own.host;
        let is_relative = is_local && (shared > 0 || other.host != own.host) && !rest.is_empty();
        let is_same_host = self.host == other.host || is_local || aliases.contains(&self.host);
        self.query == other.query
            && (is_same_host && self.path == other.path
                || is_relative && other.path.ends_with(rest))
    }
}

pub fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_start_matches("www.")
}
