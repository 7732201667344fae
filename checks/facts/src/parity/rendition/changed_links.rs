//! Links of the rendition that lead elsewhere than the page's do.

use std::collections::{HashMap, HashSet};

use url::Url;

use super::addresses::LostAddresses;
use super::claim::{Claim, MAX_CLAIMS, Reading, Test};
use super::markup;
use super::stream::letters_of;
use super::target::{Target, host_of};
use crate::Page;
use crate::page::{Layer, Link, SEAM};
use crate::parity::Field;
use crate::parity::difference::quote;
use crate::text::LazyRegex;

/// A label with more links, such as "Read more", says nothing of any one of them.
const MAX_LINKS_A_LABEL: usize = 200;
const MAX_SEARCHES: usize = 1000;
const MAX_LINKS_IN_CODE: usize = 5000;

static WRITTEN_LINK: LazyRegex = LazyRegex::new(r#"!?\[([^\[\]]+)\]\(([^\s()<>\\]+)(?:\)| ")"#);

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
    let links: Vec<_> = plain.page.links.iter().map(|link| (Target::of(link), link)).collect();
    let mut page = PageLinks::of(source, url, &links);
    let mut lost = LostAddresses::between(plain.page, source.page);
    let claims = links.iter().filter_map(|(target, link)| page.claim(target, link, &mut lost));
    let mut claims: Vec<_> = claims.take(MAX_CLAIMS).collect();
    let in_code =
        links_in_code(plain.page, source, url).into_iter().filter_map(|(link, written)| {
            let target =
                Some(Target::of(&link)).filter(|it| page.by_label.contains_key(&it.label))?;
            Some(Claim { test: Test::Writes(written), ..page.claim(&target, &link, &mut lost)? })
        });
    claims.extend(in_code.take(MAX_CLAIMS));
    claims
}

/// The source's links, ready for look-ups.
struct PageLinks<'a> {
    own: Target,
    source: &'a Reading<'a>,
    by_label: HashMap<String, Vec<(Target, &'a Url)>>,
    paths_by_host: HashMap<String, HashSet<Vec<String>>>,
    /// The letters of the linked images' alt texts.
    alts: HashSet<String>,
    /// Other names of the page's host.
    aliases: HashSet<String>,
    searches: usize,
}

impl<'a> PageLinks<'a> {
    fn of(source: &'a Reading, url: &Url, copied: &[(Target, &Link)]) -> Self {
        let alts =
            source.page.blocks.iter().filter(|it| it.zone.layer == Layer::Alt && it.zone.linked);
        let mut page = Self {
            own: Target::at(url),
            source,
            by_label: HashMap::new(),
            paths_by_host: HashMap::new(),
            alts: alts.map(|block| letters_of(&block.text)).collect(),
            aliases: source.page.canonical.iter().map(|it| host_of(it).to_owned()).collect(),
            searches: 0,
        };
        source.page.links.iter().for_each(|link| page.add(link));
        // The site's name in production, where the copy has it for the page's own links.
        let mut moved: HashMap<&str, HashSet<&[String]>> = HashMap::new();
        for (Target { host, path, .. }, _) in copied {
            if !path.is_empty() && page.links_to(&page.own.host, path) {
                moved.entry(host).or_default().insert(path);
            }
        }
        moved.retain(|_, paths| paths.len() > 1);
        page.aliases.extend(moved.into_keys().map(str::to_owned));
        page
    }

    fn add(&mut self, link: &'a Link) {
        let target = Target::of(link);
        self.paths_by_host.entry(target.host.clone()).or_default().insert(target.path.clone());
        // What looks like a tag is lost from the rendition's label.
        if link.text.contains('<') {
            let bare = letters_of(&markup::strip(&link.text));
            self.by_label.entry(bare).or_default().push((target.clone(), &link.url));
        }
        self.by_label.entry(target.label.clone()).or_default().push((target, &link.url));
    }

    fn claim(&mut self, target: &Target, link: &Link, lost: &mut LostAddresses) -> Option<Claim> {
        if target.label.is_empty() || target.path == self.own.path && target.host == self.own.host {
            return None;
        }
        if link.text.contains("://") {
            let instead = self.is_new_address(target, link).then(|| lost.in_place_of(link))??;
            return Some(changed(target, link, Some(instead)));
        }
        // Converters label a linked image with its alt text.
        let images = self.by_label.get("").filter(|_| self.alts.contains(&target.label));
        if images.is_some_and(|it| self.may_have(target, it)) {
            return None;
        }
        if let Some(theirs) = self.by_label.get(&target.label) {
            let is_changed = theirs.len() <= MAX_LINKS_A_LABEL && !self.may_have(target, theirs);
            return is_changed.then(|| changed(target, link, theirs.first().map(|(_, url)| *url)));
        }
        let is_an_image = images.is_some_and(|it| it.len() <= MAX_LINKS_A_LABEL);
        // Templates add links under labels of their own, and converters cut labels.
        let is_added = !self.links_to(&target.host, &target.path)
            && (is_an_image || self.is_foreign(target) && self.may_search() && self.shows(target));
        is_added.then(|| changed(target, link, None))
    }

    /// Converters make links of the addresses that a page only shows, and cut long ones.
    fn is_new_address(&mut self, target: &Target, link: &Link) -> bool {
        let leads_as_shown = Url::parse(&link.text).is_ok_and(|it| host_of(&it) == target.host);
        self.is_foreign(target)
            && !self.paths_by_host.contains_key(&target.host)
            && self.may_search()
            && !(leads_as_shown && self.shows_address(&link.text))
    }

    fn may_have(&self, target: &Target, theirs: &[(Target, &Url)]) -> bool {
        let mut theirs = theirs.iter().take(MAX_LINKS_A_LABEL);
        theirs.any(|(it, _)| target.may_mean(it, &self.own, &self.aliases))
    }

    fn links_to(&self, host: &str, path: &[String]) -> bool {
        self.paths_by_host.get(host).is_some_and(|paths| paths.contains(path))
    }

    fn is_foreign(&self, target: &Target) -> bool {
        target.host != self.own.host && !self.aliases.contains(&target.host)
    }

    fn shows(&self, target: &Target) -> bool {
        memchr::memmem::find(self.source.stream.letters(), target.label.as_bytes()).is_some()
    }

    /// To the letter, since a look-alike may differ by a hyphen or by its end.
    fn shows_address(&self, address: &str) -> bool {
        let is_bare_host = address.matches('/').count() == 2;
        let goes_on = |rest: &str| {
            rest.trim_start_matches(['.', '-']).starts_with(|it: char| it.is_ascii_alphanumeric())
        };
        self.source.page.blocks.iter().any(|block| {
            let mut places = block.text.match_indices(address);
            places.any(|(at, _)| !(is_bare_host && goes_on(&block.text[at + address.len()..])))
        })
    }

    fn may_search(&mut self) -> bool {
        self.searches += 1;
        self.searches <= MAX_SEARCHES
    }
}

fn changed(target: &Target, link: &Link, instead: Option<&Url>) -> Claim {
    let source = instead.map(|url| quote(url.as_str(), 0));
    let (plain, test) = (Some(quote(link.url.as_str(), 0)), Test::LinksTo(target.clone()));
    Claim { field: Field::Link, plain, source, is_slight: false, test }
}
