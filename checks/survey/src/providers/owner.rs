//! Tells what is the site's, among things of a similar name in other people's directories.

use std::collections::HashSet;
use std::sync::LazyLock;

use crawlsight_facts::page::SEAM;
use crawlsight_facts::text::distinct;
use crawlsight_facts::{Gap, Page};
use regex::Regex;
use url::Url;

use super::Brand;
use super::github::Place;
use crate::Survey;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Variant;
use crate::topics::commerce::Business;
use crate::topics::linked_docs::{self, State};

const MAX_LINKS: usize = 5000;
const MAX_TEXT_BYTES: usize = 256 * 1024;
const MAX_INSTALLS: usize = 100;
/// What a company adds to its name when the plain one is taken.
const BEFORE: [&str; 6] = ["", "get", "use", "try", "the", "team"];
const AFTER: [&str; 12] =
    ["", "inc", "hq", "labs", "ai", "io", "app", "dev", "oss", "org", "com", "official"];

static INSTALL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?-u)\b(npm|pnpm|yarn|bun|pip3?|pipx|uv|poetry|cargo|gem|bundle|skills) (?:tool )?(?:install|add|i) (?:-[A-Za-z-]+ )*["']?(@?[A-Za-z0-9][A-Za-z0-9._/-]{0,200})"#,
    )
    .ok()
});

/// What the settings say is the site's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Claims<'a> {
    pub listings: &'a [Url],
    /// Each registry's name, with a package's.
    pub packages: &'a [(&'static str, String)],
}

#[derive(Clone, Debug)]
#[non_exhaustive]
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
    pub(super) packages: Vec<(&'static str, String)>,
    /// The program and the package of each install command.
    pub(super) installs: Vec<(String, String)>,
}

impl Owner {
    pub fn of(survey: &Survey, brand: &Brand, claims: Claims) -> Self {
        let lookup = Lookup::of(survey);
        let seen = Business::of(survey).map(|site| site.pages).unwrap_or_default();
        let docs = linked_docs::docs(&lookup).into_iter().filter_map(|lead| match lead.state {
            State::Open(reply) => reply.page().ok(),
            _ => None,
        });
        let pages: Vec<&Page> = seen.iter().map(|seen| seen.page).chain(docs).collect();

        let organization = super::brand::organization(&seen, &brand.domain);
        let profiles = organization.into_iter().flat_map(|it| it.texts("sameAs"));
        let profiles = profiles.take(MAX_LINKS).filter_map(|it| Url::parse(it).ok());
        let listed = survey.llms_txt.file.iter().flat_map(|file| &file.links).map(|it| &it.url);
        let linked = pages.iter().flat_map(|page| &page.links).map(|link| &link.url);
        let mut met = HashSet::new();
        let is_away = |url: &&Url| url.host() != survey.scope.root.host();
        let links = linked.chain(listed).filter(is_away).filter(|url| met.insert(*url));

        let guide = survey.resources.get(&survey.llms_txt.url, Variant::Browser).ok();
        let guide = guide.and_then(|it| it.file().ok()).map(|it| it.captured_text().to_owned());
        let texts = guide.into_iter().chain(pages.iter().copied().map(text_of));
        let mut owner = Self {
            brand: brand.clone(),
            declared: claims.listings.iter().cloned().chain(profiles).collect(),
            links: links.take(MAX_LINKS).cloned().collect(),
            doubt: linked_docs::sees_home_links(&lookup).err(),
            code: Vec::new(),
            packages: claims.packages.to_vec(),
            installs: texts.flat_map(|text| installs(&text)).take(MAX_INSTALLS).collect(),
        };
        let named = owner.linked_code().into_iter().filter(|it| owner.is_named(&it.account));
        let declared = owner.declared.iter().filter_map(Place::at);
        owner.code = distinct(declared.chain(named.map(|it| it.whole_account())));
        owner
    }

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

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether one of `known`, which bars divide, is a word of `text`.
pub(super) fn has_word(text: &str, known: &str) -> bool {
    words(text).any(|word| known.split('|').any(|it| it.eq_ignore_ascii_case(word)))
}

fn letters(text: &str) -> String {
    words(text).collect::<String>().to_lowercase()
}

fn text_of(page: &Page) -> String {
    let mut text = String::new();
    for block in &page.blocks {
        if text.len() > MAX_TEXT_BYTES {
            break;
        }
        text.extend(block.text.chars().filter(|it| *it != SEAM).chain(['\n']));
    }
    text
}

fn installs(text: &str) -> Vec<(String, String)> {
    let text = text.get(..text.floor_char_boundary(MAX_TEXT_BYTES)).unwrap_or_default();
    let found = INSTALL.iter().flat_map(|pattern| pattern.captures_iter(text));
    distinct(found.map(|it| (it[1].to_owned(), it[2].trim_end_matches('.').to_owned())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_install_command_gives_its_package_without_flags_or_version() {
        for (line, package) in [
            ("Run `npm i -g @acme/cli@latest`", "@acme/cli"),
            ("python -m pip install --upgrade 'acme[async]>=2'", "acme"),
            ("Then uv tool install acme-cli.", "acme-cli"),
            ("npx skills add acme/skills --all", "acme/skills"),
        ] {
            assert_eq!(installs(line)[0].1, package);
        }
        assert_eq!(installs("npm install\nand a gem is added"), []);
    }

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
