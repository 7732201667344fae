//! `[site.brand]`: what outside sources are asked about. No message quotes a value.

use url::Url;

use super::source_kinds::REGISTRIES;
use super::sources::{base_url, phrase};
use crate::reader::{Mistake, Setting, table, values};

table! {
    /// What is not said here is read from the site.
    #[derive(Clone, Debug)]
    pub struct Brand: Default in "[site.brand]" {
        /// The site's public domain.
        #[key(unset = "from `public_url`, `hosts` or the graded URL", example = "shop.example")]
        pub domain: Option<String> => |it| it.parsed(values::host),
        /// What people call it.
        #[key(unset = "from structured data", example = "Acme Lamps")]
        pub name: Option<String> => |it| it.parsed(phrase),
        /// Up to 16 other names that count as a mention.
        #[key(unset = "from structured data", example = ["Acme"])]
        pub aliases: Vec<String> => |it| it.each(16, |it| it.parsed(phrase)),
        /// What it is or sells, for prompts that must not name it.
        #[key(unset = "from structured data", example = "desk lamps")]
        pub category: Option<String> => |it| it.parsed(phrase),
        /// Where its customers are, for a local business.
        #[key(unset = "from structured data", example = "Leeds, UK")]
        pub location: Option<String> => |it| it.parsed(phrase),
        /// Up to 16 URLs of [its own](reference/sources.md#what-is-the-sites) pages on GitHub, on skills.sh
        /// and in ChatGPT's app directory.
        #[key(unset = "from the site's links", example = ["https://github.com/acme"])]
        pub listings: Vec<Url> => |it| it.each(16, |it| it.parsed(listing)),
        /// Up to 16 packages to look up, such as `"npm:@acme/sdk"`, in `npm`, `pypi`, `crates` or
        /// `rubygems`. Each must still point back to the site.
        #[key(unset = "from the site's name and docs", example = ["npm:@acme/sdk", "pypi:acme"])]
        pub packages: Vec<Package> => |it| it.each(16, |it| it.parsed(package)),
    }
}

/// A registry's key under `[sources]`, and a package's name.
type Package = (&'static str, String);

impl Setting for Package {
    fn show(&self) -> serde_json::Value {
        format!("{}:{}", self.0, self.1).into()
    }
}

/// An address copied from a browser often has a query, which says nothing of the listing.
fn listing(text: &str) -> Result<Url, Mistake> {
    base_url(text.split(['?', '#']).next().unwrap_or_default())
        .map_err(|_| Mistake::new("is not an http or https URL without credentials"))
}

fn package(text: &str) -> Result<Package, Mistake> {
    let (registry, name) = text.split_once(':').unwrap_or_default();
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"@/._-".contains(&byte);
    match REGISTRIES.into_iter().find(|known| *known == registry) {
        Some(registry) if !name.is_empty() && name.bytes().all(is_plain) => {
            Ok((registry, phrase(name)?))
        }
        _ => Err(Mistake::new("is not a registry and a package's name")
            .suggest(format!("write one of {}, a colon, and the name", REGISTRIES.join(", ")))),
    }
}
