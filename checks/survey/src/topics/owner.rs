//! What a site says is its own elsewhere: its profiles, its links and the packages that it installs.

use std::collections::HashSet;

use crawlsight_facts::Page;
use crawlsight_facts::page::SEAM;
use crawlsight_facts::text::words::clip;
use crawlsight_facts::text::{LazyRegex, distinct};
use url::Url;

use crate::Survey;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Variant;
use crate::providers::github::Place;
use crate::providers::{Brand, Owner};
use crate::topics::commerce::Business;
use crate::topics::linked_docs::{self, State};

const MAX_LINKS: usize = 5000;
const MAX_TEXT_BYTES: usize = 256 * 1024;
const MAX_INSTALLS: usize = 100;

static INSTALL: LazyRegex = LazyRegex::new(
    r#"(?-u)\b(npm|pnpm|yarn|bun|pip3?|pipx|uv|poetry|cargo|gem|bundle|skills) (?:tool )?(?:install|add|i) (?:-[A-Za-z-]+ )*["']?(@?[A-Za-z0-9][A-Za-z0-9._/-]{0,200})"#,
);

/// What the settings say is the site's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Claims<'a> {
    pub listings: &'a [Url],
    /// Each registry's name, with a package's.
    pub packages: &'a [(&'static str, String)],
}

pub fn owner(survey: &Survey, brand: &Brand, claims: Claims) -> Owner {
    let lookup = Lookup::of(survey);
    let seen = Business::of(survey).map(|site| site.pages).unwrap_or_default();
    let docs = linked_docs::docs(&lookup).into_iter().filter_map(|followed| match followed.state {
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
    let mut owner = Owner {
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
    let found = INSTALL.captures_iter(clip(text, MAX_TEXT_BYTES));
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
}
