//! Links of the rendition that lead elsewhere than the page's do.

use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;
use url::Url;

use super::addresses::LostAddresses;
use super::claim::{Claim, MAX_CLAIMS, Reading, Test};
use super::markup;
use super::stream::letters_of;
use crate::Page;
use crate::page::{Layer, Link, SEAM};
use crate::parity::Field;
use crate::parity::difference::quote;
use crate::parity::links::is_tracking;
use crate::text::LazyRegex;

/// A label with more links, such as "Read more", says nothing of any one of them.
const MAX_LINKS_A_LABEL: usize = 200;
const MAX_SEARCHES: usize = 1000;
const MAX_LINKS_IN_CODE: usize = 5000;

static WRITTEN_LINK: LazyRegex = LazyRegex::new(r#"!?\[([^\[\]]+)\]\(([^\s()<>\\]+)(?:\)| ")"#);

/// A link, less what converters and mirrors change: the scheme, the spelling and the extension.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    label: String,
    host: String,
    path: Vec<String>,
    query: Vec<String>,
}

impl Target {
    fn of(Link { url, text, .. }: &Link) -> Self {
        let path = percent_decode_str(url.path().split(';').next().unwrap_or_default());
        let path = path.decode_utf8_lossy();
        let endings = [".md", ".mdx", ".html", ".htm", ".php"];
        let stem = endings.iter().fold(&*path, |path, it| path.strip_suffix(it).unwrap_or(path));
        let segments = stem.trim_end_matches("/index").split('/').map(letters_of);
        let pairs = url.query_pairs().filter(|(key, _)| !is_tracking(key));
        Self {
            label: letters_of(text),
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
    fn may_mean(&self, other: &Self, own: &Self, aliases: &HashSet<String>) -> bool {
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

fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_start_matches("www.")
}

/// Converters write the links of a `<pre>` into its code block, where a parser leaves them as text.
/// Those that the page shows in the same way are code, such as `table[key](value)`. Each comes
/// with its spelling.
fn links_in_code(copy: &Page, source: &Reading, url: &Url) -> Vec<(Link, String)> {
    let bracketed = source.page.blocks.iter().filter(|block| block.text.contains(']'));
    let shown: Vec<_> = bracketed.map(|block| block.text.replace(SEAM, "")).collect();
    let shown = shown.iter().flat_map(|text| WRITTEN_LINK.find_iter(text));
    let shown: HashSet<String> = shown.map(|found| letters_of(found.as_str())).collect();
    let link = |found: regex::Captures| {
        let url = url.join(&found[2]).ok().filter(|it| it.scheme().starts_with("http"))?;
        let link = Link { url, text: found[1].into(), nofollow: false, zone: Default::default() };
        Some((link, found[0].to_owned()))
    };
    let written = copy.blocks.iter().flat_map(|block| WRITTEN_LINK.captures_iter(&block.text));
    let links = written
        .filter(|found| !found[0].starts_with('!') && !shown.contains(&letters_of(&found[0])));
    links.filter_map(link).take(MAX_LINKS_IN_CODE).collect()
}

pub fn find(plain: &Reading, source: &Reading, url: &Url) -> Vec<Claim> {
    let own =
        Link { url: url.clone(), text: String::new(), nofollow: false, zone: Default::default() };
    let own = Target::of(&own);
    let mut by_label: HashMap<String, Vec<(Target, &Url)>> = HashMap::new();
    let mut known = HashSet::new();
    for link in &source.page.links {
        let target = Target::of(link);
        known.insert((target.host.clone(), target.path.clone()));
        // What looks like a tag is lost from the rendition's label.
        if link.text.contains('<') {
            let bare = letters_of(&markup::strip(&link.text));
            by_label.entry(bare).or_default().push((target.clone(), &link.url));
        }
        by_label.entry(target.label.clone()).or_default().push((target, &link.url));
    }
    let links: Vec<_> = plain.page.links.iter().map(|link| (Target::of(link), link)).collect();
    // The site's name in production, where the copy has it for the page's own links.
    let mut moved: HashMap<&str, HashSet<&[String]>> = HashMap::new();
    for (Target { host, path, .. }, _) in &links {
        if known.contains(&(own.host.clone(), path.clone())) && !path.is_empty() {
            moved.entry(host).or_default().insert(path);
        }
    }
    let aliases = moved.into_iter().filter(|(_, paths)| paths.len() > 1).map(|(host, _)| host);
    let aliases: HashSet<String> =
        aliases.chain(source.page.canonical.as_ref().map(host_of)).map(str::to_owned).collect();

    let alts = source.page.blocks.iter().filter(|it| it.zone.layer == Layer::Alt && it.zone.linked);
    let alts: HashSet<String> = alts.map(|block| letters_of(&block.text)).collect();
    let hosts: HashSet<&str> = known.iter().map(|(host, _)| host.as_str()).collect();
    let lost = LostAddresses::between(plain.page, source.page);
    let mut searches = 0;
    let mut claim = |target: &Target, link: &Link| {
        if target.label.is_empty() || target.path == own.path && target.host == own.host {
            return None;
        }
        // A bare address may be one that a converter has made a link of, or one that it has cut.
        if link.text.contains("://") {
            let is_new = target.host != own.host
                && !aliases.contains(&target.host)
                && !hosts.contains(target.host.as_str());
            searches += usize::from(is_new);
            let lost = (is_new && searches <= MAX_SEARCHES).then(|| lost.in_place_of(link))??;
            return Some(changed(target, link, Some(quote(lost.as_str(), 0))));
        }
        // Converters label a linked image with its alt text.
        let mut images = by_label.get("").into_iter().flatten().take(MAX_LINKS_A_LABEL);
        let is_an_image = alts.contains(&target.label);
        if is_an_image && images.any(|(it, _)| target.may_mean(it, &own, &aliases)) {
            return None;
        }
        let instead = match by_label.get(&target.label) {
            Some(theirs) if theirs.len() > MAX_LINKS_A_LABEL => return None,
            Some(theirs) if theirs.iter().any(|(it, _)| target.may_mean(it, &own, &aliases)) => {
                return None;
            }
            Some(theirs) => theirs.first().map(|(_, url)| quote(url.as_str(), 0)),
            None if is_an_image
                && by_label.get("").is_some_and(|it| it.len() <= MAX_LINKS_A_LABEL)
                && !known.contains(&(target.host.clone(), target.path.clone())) =>
            {
                None
            }
            // Templates add links under labels of their own, and converters cut labels.
            None => {
                let is_new = target.host != own.host
                    && !aliases.contains(&target.host)
                    && !known.contains(&(target.host.clone(), target.path.clone()));
                let is_in_the_text = || {
                    memchr::memmem::find(source.stream.letters(), target.label.as_bytes()).is_some()
                };
                searches += usize::from(is_new);
                if !is_new || searches > MAX_SEARCHES || !is_in_the_text() {
                    return None;
                }
                None
            }
        };
        Some(changed(target, link, instead))
    };
    let mut claims: Vec<_> =
        links.iter().filter_map(|(target, link)| claim(target, link)).take(MAX_CLAIMS).collect();
    let in_code =
        links_in_code(plain.page, source, url).into_iter().filter_map(|(link, written)| {
            let target = Some(Target::of(&link)).filter(|it| by_label.contains_key(&it.label))?;
            Some(Claim { test: Test::Writes(written), ..claim(&target, &link)? })
        });
    claims.extend(in_code.take(MAX_CLAIMS));
    claims
}

fn changed(target: &Target, link: &Link, instead: Option<String>) -> Claim {
    let (plain, test) = (Some(quote(link.url.as_str(), 0)), Test::LinksTo(target.clone()));
    Claim { field: Field::Link, plain, source: instead, is_slight: false, test }
}
