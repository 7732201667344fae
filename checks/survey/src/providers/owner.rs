//! Tells what is the site's, among things of a similar name in other people's directories.

use crawlsight_facts::Gap;
use crawlsight_facts::text::distinct;
use url::Url;

use super::Brand;
use super::github::Place;
use crate::text::words;

/// What a company adds to its name when the plain one is taken.
const BEFORE: [&str; 6] = ["", "get", "use", "try", "the", "team"];
const AFTER: [&str; 12] =
    ["", "inc", "hq", "labs", "ai", "io", "app", "dev", "oss", "org", "com", "official"];

#[derive(Clone, Debug)]
pub struct Owner {
    pub brand: Brand,
    /// Addresses that the settings or the organization's `sameAs` give as the site's own.
    pub declared: Vec<Url>,
    /// The site's links to other domains.
    pub links: Vec<Url>,
    /// Why something may be the site's and not be known for it.
    pub doubt: Option<Gap>,
    /// The accounts and repositories on GitHub that are known to be the site's.
    pub code: Vec<Place>,
    pub(crate) packages: Vec<(&'static str, String)>,
    /// The program and the package of each install command.
    pub(crate) installs: Vec<(String, String)>,
}

impl Owner {
    /// Whether finding nothing shows that there is nothing.
    pub fn may_deny(&self) -> Result<(), Gap> {
        self.doubt.clone().map_or(Ok(()), Err)
    }

    /// Whatever on GitHub the site points to, its own or not.
    pub fn linked_code(&self) -> Vec<Place> {
        let linked = self.declared.iter().chain(&self.links).filter_map(Place::at);
        let added = self.installs.iter().filter(|(program, _)| program == "skills");
        distinct(linked.chain(added.filter_map(|(_, path)| Place::parse(path))))
    }

    /// The GitHub accounts of what is the site's.
    pub fn accounts(&self) -> Vec<&str> {
        distinct(self.code.iter().map(|place| place.account.as_str()))
    }

    pub fn has_code(&self, place: &Place) -> bool {
        self.code.iter().any(|own| own.holds(place))
    }

    /// Whether a URL is on the site's domain, or in one of its repositories.
    pub fn holds(&self, url: &Url) -> bool {
        self.brand.domain.holds(url) || Place::at(url).is_some_and(|it| self.has_code(&it))
    }

    /// What the site goes by in a directory: in lower case, with hyphens for spaces.
    pub fn handles(&self) -> Vec<String> {
        let name = self.brand.name.to_lowercase();
        let spelt = name.is_ascii().then(|| words(&name).collect::<Vec<_>>().join("-"));
        let spelt = spelt.filter(|it| !it.is_empty() && name != self.brand.domain.name);
        distinct(spelt.into_iter().chain([self.brand.domain.label().to_owned()]))
    }

    /// Whether a handle is the brand's, as `acme-inc` is and `acme-markets` is not. A namesake
    /// has the same, so this alone shows nothing.
    pub fn is_named(&self, handle: &str) -> bool {
        let Brand { name, aliases, domain, .. } = &self.brand;
        let handle = letters(handle);
        let names = aliases.iter().chain([name, &domain.name]).map(String::as_str);
        names.chain([domain.label()]).map(letters).filter(|it| !it.is_empty()).any(|name| {
            let around = handle.split_once(&name);
            around.is_some_and(|(before, after)| BEFORE.contains(&before) && AFTER.contains(&after))
        })
    }
}

/// A website as people write it in a form or a manifest: `git+https://…`, `git@host:…`, or with
/// no scheme.
pub(super) fn address(text: &str) -> Option<Url> {
    let text = text.trim().trim_start_matches("git+");
    match text.strip_prefix("github:") {
        Some(path) => Url::parse(&format!("https://github.com/{path}")).ok(),
        None if text.contains("://") => Url::parse(text).ok(),
        None if text.contains('@') && !text.starts_with("git@") => None,
        None => Url::parse(&format!("https://{}", text.replacen(':', "/", 1))).ok(),
    }
}

fn letters(text: &str) -> String {
    words(text).collect::<String>().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_however_a_manifest_spells_it() {
        for text in [
            "git+https://github.com/Acme/sdk.git",
            "git@github.com:acme/sdk.git",
            "git+ssh://git@github.com/acme/sdk.git",
            "github:acme/sdk",
            "github.com/acme/sdk#readme",
        ] {
            assert_eq!(Place::at(&address(text).unwrap()), Place::parse("acme/sdk"), "{text}");
        }
        assert_eq!(address("someone@shop.example"), None);
    }
}
